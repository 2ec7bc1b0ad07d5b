"""Parquet and Arrow IPC, against the same table as CSV or JSON Lines."""

import datetime
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.ipc
import pyarrow.parquet as pq
import pytest
from harness import ranks_below, read_csv, read_json_lines, serve, write_json_lines

FLAT = (
    "mixture(2, record(gaussian(x, single, price, small), poisson(count), "
    "categorical(town, coded, flag, day, id)))"
)
FEW = ["--restarts", 2, "--max-iterations", 15]


def flat_table(rows=5000):
    random = np.random.default_rng(0)
    far = random.random(rows) < 0.4

    def gappy(cells, kind=None):
        return pa.array(cells, kind, mask=random.random(rows) < 0.1)

    towns = np.array(["Oslo", "Tromsø", 'a "b", c', "NA", ""])
    return pa.table(
        {
            "x": gappy(random.normal(5.0 * far)),
            "single": gappy(random.normal(size=rows).astype(np.float32)),
            "price": gappy(
                [Decimal(int(cents)) / 100 for cents in random.integers(10**6, size=rows)],
                pa.decimal128(12, 2),
            ),
            "small": gappy(random.integers(-100, 100, rows), pa.int8()),
            "count": gappy(random.poisson(2 + 6 * far), pa.uint32()),
            "id": gappy(2**62 + random.integers(3, size=rows)),
            "town": gappy(random.choice(towns, rows)),
            "coded": gappy(random.choice(["u", "v"], rows)).dictionary_encode(),
            "flag": gappy(far ^ (random.random(rows) < 0.2)),
            "day": gappy(19_000 + random.integers(3, size=rows, dtype=np.int32), pa.date32()),
            "time": pa.array(random.permutation(rows) * 1500, pa.timestamp("ms", "UTC")),
            "user": random.integers(40, size=rows),
        }
    )


def write_ipc(table, path, new=pa.ipc.new_file, **options):
    with new(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=700)


def write_parts(table, path):
    """As Spark leaves them, and with the columns of one part in another order."""
    Path(path).mkdir()
    pq.write_table(table[:0], f"{path}/part-0.parquet")
    pq.write_table(table[:1200], f"{path}/part-1.parquet", row_group_size=500)
    write_ipc(table[1200:].select(table.column_names[::-1]), f"{path}/part-2.arrow")
    Path(path, "_SUCCESS").touch()
    Path(path, ".part-0.parquet.crc").write_bytes(b"crc\0")


WRITERS = {
    "one row group": pq.write_table,
    "many row groups": lambda table, path: pq.write_table(
        table, path, row_group_size=311, compression="zstd", data_page_version="2.0"
    ),
    "no schema of Arrow's": lambda table, path: pq.write_table(table, path, store_schema=False),
    "an IPC file": lambda table, path: write_ipc(table, path, compression="lz4"),
    "an IPC stream": lambda table, path: write_ipc(table, path, pa.ipc.new_stream),
    "a folder": write_parts,
}


def outcome(service, data, model, *flags):
    fit = service.fit(data, model, *FEW, *flags)
    return fit["log_likelihood"], fit["model"]


def both_ways(path):
    return [(path,), (Path(path).resolve(), "--remote")]


@pytest.mark.parametrize("form", WRITERS)
def test_a_fit_has_the_bits_of_the_same_table_as_csv(sharing, one_rank, form):
    table = flat_table()
    pyarrow.csv.write_csv(table, "rows.csv")
    WRITERS[form](table, "rows")
    for model, *flags in (
        [FLAT],
        ["hmm(2, gaussian(x))", "--group-by", "user", "--order-by", "time"],
    ):
        expected = outcome(one_rank, "rows.csv", model, *flags)
        for path, *way in both_ways("rows"):
            assert outcome(sharing, path, model, *flags, *way) == expected


def nested_rows():
    random = np.random.default_rng(1)

    def perhaps(value):
        return None if random.random() < 0.1 else value

    def event():
        return perhaps({"page": perhaps(str(random.choice(["a", "b"]))), "wait": random.gamma(2)})

    return [
        {
            "user": perhaps({"age": perhaps(random.normal(40, 9)), "home": {"town": "Oslo"}}),
            "tags": perhaps([str(tag) for tag in random.choice(["p", "q", "r"], row % 4)]),
            "events": perhaps([event() for _ in range(row % 5)]),
        }
        for row in range(600)
    ]


@pytest.mark.parametrize("form", ["many row groups", "an IPC file", "a folder"])
def test_lists_and_structs_are_read_as_json_is(sharing, form):
    rows = nested_rows() * 3
    WRITERS[form](pa.Table.from_pylist(rows), "rows")
    model = (
        "mixture(2, record(gaussian(user.age), multinomial(tags), "
        "sequence(record(categorical(events.page), gamma(events.wait)))))"
    )
    expected = outcome(sharing, write_json_lines(rows), model)
    for path, *way in both_ways("rows"):
        assert outcome(sharing, path, model, *way) == expected


def test_rarer_types_come_back_from_impute(sharing):
    moment = datetime.datetime(2024, 1, 31, 9, 30, tzinfo=datetime.UTC)
    cells = {
        "x": (pa.array([0.5, 1.5]), 0.5),
        "half": (pa.array(np.float16([0.5, 2])), 0.5),
        "nothing": (pa.nulls(2), None),
        "huge": (pa.array([2**64 - 1, 0], pa.uint64()), 2**64 - 1),
        "bytes": (pa.array([b"\xff\x00", b"text"]), "ff00"),
        "uuid": (pa.array([uuid.UUID(int=2**128 - 1).bytes] * 2, pa.uuid()), "f" * 32),
        "view": (pa.array(["007", "b"], pa.string_view()), "007"),
        "zoned": (pa.array([moment] * 2, pa.timestamp("s", "Asia/Tokyo")), "2024-01-31 09:30:00Z"),
        "clock": (pa.array([moment.time()] * 2, pa.time32("s")), "09:30:00"),
        "wait": (pa.array([90_500, 1], pa.duration("ms")), 90.5),
        "polars": (
            pa.DictionaryArray.from_arrays([1, 0], pa.array(["a", "b"], "string_view")),
            "b",
        ),
        "runs": (pa.RunEndEncodedArray.from_arrays([1, 3], ["a", "b"])[1:], "b"),
        "pair": (pa.array([[1, 2], None], pa.list_(pa.int16(), 2)), [1, 2]),
        "large": (pa.array([[True], []], pa.large_list(pa.bool_())), [True]),
        "viewed": (pa.array([["a"], None], pa.list_view(pa.string())), ["a"]),
    }
    table = {name: array for name, (array, _) in cells.items()}
    table["map"] = pa.array([[("k", 1.5)], None], pa.map_(pa.string(), pa.float64()))
    table["deep"] = pa.array([[[1, 2], [3]], []])
    write_ipc(pa.table(table), "rows")
    sharing.fit("rows", "gaussian(x)")
    sharing.run("impute", "rows", "--model-file", "model.json", "--output", "back.jsonl")
    first, _ = read_json_lines("back.jsonl")
    assert first.pop("deep") == ["[1, 2]", "[3]"]
    assert first == {name: value for name, (_, value) in cells.items()} | {
        "map.key": ["k"],
        "map.value": [1.5],
    }


def test_each_rank_reads_its_own_row_groups_of_the_chosen_columns(sharing):
    random = np.random.default_rng(2)
    table = pa.table({name: random.normal(size=40_000) for name in "abcdefgh"})
    pq.write_table(table, path := Path("rows.parquet").resolve(), row_group_size=5000)
    before = sharing.metric("emfold_rank_parsed_bytes_total")
    found = sharing.json("describe", "--remote", path, "--columns", "g,B")
    assert [column["name"] for column in found["columns"]] == ["b", "g"]
    for rank, total in sharing.metric("emfold_rank_parsed_bytes_total").items():
        assert total - before[rank] == pytest.approx(path.stat().st_size / 8, rel=0.1)
    assert 'did you mean "a"' in sharing.refusal("describe", path, "--columns", "aa")


@pytest.mark.parametrize("group_rows", [250_001, 100_000])
def test_threads_share_a_large_row_group_and_any_ranks_find_its_fingerprint(tmp_path, group_rows):
    numbers = np.arange(250_001)
    tags = [None if i % 7 == 0 else [f"t{i % 5}"] * (i % 3) for i in range(len(numbers))]
    table = pa.table({"n": numbers, "x": numbers / 7, "tags": tags})
    pq.write_table(table, "rows", row_group_size=group_rows)
    flags = ["service.log", "--state-dir", "state", "--data-root", tmp_path, "--threads", 1]

    def rows_of(service):
        service.fit("@rows", "gaussian(x)")
        service.run("impute", "@rows", "--model-file", "model.json", "--output", "rows.jsonl")
        return read_json_lines("rows.jsonl")

    with serve(2, *flags) as service:
        service.run("load", "--remote", "rows", "--name", "rows")
        assert min(service.metric("emfold_rank_parsed_bytes_total").values()) > 500_000
        assert rows_of(service) == table.to_pylist()
    with serve(3, *flags) as service:
        assert rows_of(service) == table.to_pylist()


@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
def test_a_remote_file_is_read_once_with_its_fingerprint(tmp_path, kind):
    table = pa.table({name: np.random.default_rng(0).normal(size=500_000) for name in "abcd"})
    if kind == "parquet":
        pq.write_table(table, "rows", row_group_size=50_000)
    else:
        with getattr(pa.ipc, f"new_{kind}")("rows", table.schema) as writer:
            writer.write_table(table, 50_000)
    with serve(1, "service.log", "--data-root", tmp_path, "--threads", 1) as service:
        (rank,) = ranks_below(service.process.pid)
        # The first load also reads the module.
        service.run("load", "--remote", "rows", "--name", "first")
        before = rank.io_counters().read_chars
        service.run("load", "--remote", "rows", "--name", "second")
        assert 1 <= (rank.io_counters().read_chars - before) / Path("rows").stat().st_size < 1.25


def test_patterns_pass_over_an_index_of_pandas(sharing):
    frame = flat_table().select(["x"]).to_pandas().sample(frac=1, random_state=0)
    frame.to_parquet("shuffled")
    frame.reset_index(drop=True).to_parquet("in order")
    assert len(sharing.json("describe", "shuffled", "in order")["columns"]) == 1
    frame.set_index(frame.index / 2).to_parquet("rows")
    assert sharing.fit("rows", "gaussian(*)")["free_parameters"] == 2


def test_a_long_id_has_one_spelling_in_every_row_group(sharing):
    table = pa.table({"id": [10**15, 2**62, 10**15, 5, 10**15, 5], "x": np.arange(6.0)})
    pq.write_table(table, "rows", row_group_size=2)
    sharing.fit("rows", "gaussian(x)")
    for words in both_ways("rows"):
        sharing.run("score", *words, "--model-file", "model.json", "--keep", "id", "-o", "out.csv")
        assert [line["id"] for line in read_csv("out.csv")] == [str(i) for i in table["id"]]


@pytest.mark.parametrize("form", ["many row groups", "an IPC file", "an IPC stream"])
def test_a_truncated_file_is_refused(sharing, form):
    WRITERS[form](flat_table(), "whole")
    whole = Path("whole").read_bytes()
    for size in (9, 100, len(whole) // 2 + 1, len(whole) - 11):
        Path("rows").write_bytes(whole[:size])
        for words in both_ways("rows"):
            message = sharing.refusal("describe", *words)
            assert "rows: it cannot be read as" in message
            assert "cut short" in message


def test_a_page_that_fails_its_checksum_is_refused(sharing):
    table = pa.table({"x": np.random.default_rng(0).normal(size=9000)})
    pq.write_table(table, "rows", write_page_checksum=True, compression="none")
    damaged = bytearray(Path("rows").read_bytes())
    damaged[30_000] ^= 1
    Path("rows").write_bytes(damaged)
    for words in both_ways("rows"):
        assert "checksum" in sharing.refusal("describe", *words)


@pytest.mark.parametrize("form", ["one row group", "an IPC file", "an IPC stream"])
def test_damage_anywhere_leaves_the_service_running(sharing, form):
    table = pa.Table.from_pylist(nested_rows()[:20])
    for name in flat_table(20).column_names[:-1]:
        table = table.append_column(name, flat_table(20)[name])
    WRITERS[form](table, "whole")
    random, refused = np.random.default_rng(3), 0
    for attempt in range(60):
        damaged = np.fromfile("whole", np.uint8)
        damaged[random.integers(8, len(damaged), 3)] = random.integers(256, size=3)
        damaged.tofile("rows")
        done = sharing.run("describe", *both_ways("rows")[attempt % 2], status=(0, 2))
        refused += done.returncode == 2
    assert refused > 10
    assert sharing.json("status")["restarts"] == 0


def test_files_that_do_not_belong_together_are_named(sharing):
    pq.write_table(pa.table({"x": [1.5]}), "a")
    for table, complaint in [
        (pa.table({"y": [1.5]}), 'b: it has a column "y" that the first file lacks'),
        (pa.table({"x": [[1.5]]}), 'b: column "x" is in a list in only some files'),
        (pa.table([[1], [2]], names=["x", "x"]), 'b: two columns are named "x"'),
    ]:
        write_ipc(table, "b")
        assert complaint in sharing.refusal("describe", "a", "b")
    Path("b").write_text("x\n2\n")
    assert "cannot be read together" in sharing.refusal("describe", "a", "b")
    assert "cannot be read as Parquet" in sharing.refusal("describe", "b", "--format", "parquet")
    pq.write_table(pa.table({"x": [1.5]})[:0], "a")
    assert "a: the file has no rows" in sharing.refusal("describe", "a")


def test_a_partitioned_folder_has_its_folders_as_columns(sharing):
    table = flat_table().select(["x", "count", "user"]).sort_by("user")
    table = table.append_column("year", pa.array(2020 + table["user"].to_numpy() // 10))
    pq.write_table(table, "whole")
    pq.write_to_dataset(table, "parts", partition_cols=["year"], use_threads=False)
    model = "mixture(2, record(gaussian(x), categorical(year)))"
    expected = outcome(sharing, "whole", model)
    for path, *way in both_ways("parts"):
        assert outcome(sharing, path, model, *way) == expected
        assert outcome(sharing, path, model, "--columns", "year,x", *way) == expected


def test_parts_may_differ_in_the_order_and_the_types_of_their_columns(sharing):
    noon = [datetime.datetime(2024, 1, 31, 12)]
    Path("parts").mkdir()
    pq.write_table(pa.table({"x": [1], "at": pa.array(noon, pa.timestamp("ms"))}), "parts/a")
    pq.write_table(pa.table({"at": pa.array(noon, pa.timestamp("us")), "x": [2.5]}), "parts/b")
    for words in both_ways("parts"):
        x, at = sharing.json("describe", *words)["columns"]
        assert (x["least"], x["greatest"], at["category_count"]) == (1, 2.5, 1)


def test_datasets_come_back_on_other_ranks_unless_a_file_has_changed(tmp_path):
    flags = ["service.log", "--state-dir", "state", "--data-root", tmp_path]
    table = flat_table()
    for name in ("kept", "changed"):
        pq.write_table(table, name, row_group_size=600, compression="none")
    with serve(2, *flags) as service:
        service.run("load", "kept", "--name", "uploaded")
        for name in ("kept", "changed"):
            service.run("load", "--remote", name, "--name", name)
        expected = outcome(service, "@kept", FLAT)
    number = np.float64(table["x"].drop_null()[2000].as_py())
    bytes_before = Path("changed").read_bytes()
    Path("changed").write_bytes(bytes_before.replace(number.tobytes(), (number + 1).tobytes()))
    with serve(3, *flags) as service:
        assert outcome(service, "@kept", FLAT) == outcome(service, "@uploaded", FLAT) == expected
        assert "has changed" in service.refusal("fit", "@changed", "--model", FLAT)


@pytest.mark.parametrize("grouping", [[], ["--group-by", "user"]])
def test_scores_as_parquet_are_those_of_the_csv(sharing, grouping):
    table = flat_table(30_000)
    pq.write_table(table, "rows")
    sharing.fit("rows", f"{'hmm' if grouping else 'mixture'}(2, poisson(count))", *FEW, *grouping)
    # The negative ones are impossible.
    pq.write_table(table.drop(["count"]).append_column("count", table["small"]), "rows")
    for output in ("scores.csv", "scores.parquet"):
        files = ["--model-file", "model.json", "--output", output]
        sharing.run("score", "rows", *files, "--keep", "id", *grouping)
    scores, lines = pq.read_table("scores.parquet"), read_csv("scores.csv")
    assert scores.column_names == list(lines[0])
    assert scores["p_0"].type == pa.float64()
    assert scores["p_0"].null_count > 0
    for field in scores.schema:
        parse = str if field.type == pa.string() else float
        expected = [parse(line[field.name]) if line[field.name] else None for line in lines]
        assert scores[field.name].to_pylist() == expected, field.name


def test_only_a_process_that_reads_parquet_loads_arrow():
    def processes_with_arrow():
        return sum(
            any("libarrow" in each.path for each in process.memory_maps())
            for process in psutil.Process(service.process.pid).children(recursive=True)
        )

    pq.write_table(table := pa.table({"x": [1.5, 2]}), "rows.parquet")
    pyarrow.csv.write_csv(table, "rows.csv")
    with serve(2, "service.log") as service:
        service.run("describe", "rows.csv")
        assert processes_with_arrow() == 0
        service.run("describe", "rows.parquet")
        assert processes_with_arrow() == 1
