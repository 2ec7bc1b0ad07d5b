"""Loads, appends and subsets claim what they take, and wait for memory that others hold."""

import gzip
import json
import queue
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pandas as pd
import pytest
from faults import is_fitting, outcome, submit
from harness import (
    BIN,
    ENDLESS,
    FREE_PORTS,
    PATIENCE,
    SERVER,
    Service,
    column,
    command_line,
    read_model,
    serve,
    wait_until,
    write_csv,
)
from memory_gauge import MB, Gauge, measures_memory, promised

import emfold as ef

ONE_START = ["--restarts", 1, "--max-iterations", 3]


def peak(service):
    return Gauge(service).peak().max()


def warm_up(service):
    """Returns what a rank takes once it has done a little of everything."""
    service.run("fit", write_csv("tiny.csv", x=[1, 2, 4]), "--model", "gaussian(x)")
    return Gauge(service).resident().max()


def claimed(service):
    return Gauge(service).claimed().max()


def normal_frame(rows, columns, seed=0):
    cells = np.random.default_rng(seed).normal(size=(rows, columns)).round(6)
    return pd.DataFrame(cells, columns=[f"x{j}" for j in range(columns)])


def write_repeated(path, rows, columns):
    """Eight bytes a cell once loaded. Repeating a block is far quicker than formatting them all."""
    header, block = normal_frame(5000, columns).to_csv(index=False).split("\n", 1)
    Path(path).write_text(header + "\n" + block * (rows // 5000))
    return path


@pytest.fixture(scope="module")
def embeddings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embeddings")
    frame = normal_frame(4000, 768)
    names = ",".join(frame)
    np.savetxt(folder / "wide.csv", frame, "%.6f", ",", header=names, comments="")
    frame.to_json(folder / "wide.jsonl", orient="records", lines=True)
    return folder, frame


@measures_memory
@pytest.mark.parametrize(
    ("way", "threads"), [("csv", 1), ("csv", 32), ("remote", 32), ("jsonl", 32), ("batches", 32)]
)
def test_embeddings_take_under_twice_their_numbers(embeddings, way, threads):
    folder, frame = embeddings
    flags = ["--threads", threads, "--memory-limit", "500MB", "--data-root", folder]
    with serve(1, "service.log", *flags) as service:
        before = warm_up(service)
        if way == "batches":
            with ef.connect(service.address) as connection:
                connection.upload(frame, name="wide")
        else:
            source = {"csv": [folder / "wide.csv"], "jsonl": [folder / "wide.jsonl"]}
            service.run("load", *source.get(way, ["wide.csv", "--remote"]), "--name", "wide")
        numbers = 8 * frame.size
        assert peak(service) - before < 2 * numbers
        assert numbers < claimed(service) < 1.2 * numbers


def write_doses(path, rows=600):
    """Beside 400 measurements, fractions in several spellings that serve as labels."""
    frame = normal_frame(rows, 400)
    doses = ["0.5", "1.50", "2.5e-01", "0.12345678901234567", "+3.5", "4"]
    doses += [f"{7 + i / 100:.3f}" for i in range(94)]
    frame["dose"] = np.resize(doses, rows)
    frame.to_csv(path, index=False)
    return doses


def distinct(service, data, *flags):
    return {
        each["name"]: each["category_count"]
        for each in service.json("describe", data, *flags)["columns"]
    }


def test_a_wide_table_keeps_its_fewest_fractions_as_labels(one_rank, sharing):
    doses = write_doses("doses.csv")
    remote = [Path("doses.csv").resolve(), "--remote"]
    counts = distinct(one_rank, "doses.csv")
    assert counts == {f"x{j}": None for j in range(400)} | {"dose": 100}
    assert distinct(sharing, "doses.csv") == distinct(sharing, *remote) == counts

    for service in (one_rank, sharing):
        service.fit("doses.csv", "categorical(dose)")
        assert sorted(json.loads(Path("model.json").read_text())["categories"]) == sorted(doses)
        assert column(service.score("doses.csv")[1], "log_density") == pytest.approx(
            np.full(600, np.log(0.01)), rel=1e-6
        )
    assert "--as-typed" in sharing.refusal("fit", "doses.csv", "--model", "categorical(x7)")
    assert distinct(sharing, "doses.csv", "--as-typed", "x7")["x7"] > 590


@pytest.mark.parametrize("measurements", [32, 33])
def test_the_labels_of_a_wide_table_do_not_depend_on_where_its_fractions_lie(
    one_rank, sharing, measurements
):
    # 400 columns have a share of 327. The last measurement passes it only in the last rows.
    frame = normal_frame(1500, 400).round(0)
    frame.iloc[:, :measurements] = normal_frame(1500, measurements, seed=1)
    frame.iloc[:1150, measurements - 1] = 0.5
    frame.to_csv("late.csv", index=False)
    counts = distinct(one_rank, "late.csv")
    assert counts == distinct(sharing, Path("late.csv").resolve(), "--remote")
    assert counts["x0"] == (frame["x0"].nunique() if measurements == 32 else None)


def test_appending_to_a_wide_table_gives_the_labels_of_one_load(sharing):
    write_doses("half.csv", 300)
    frame = pd.read_csv("half.csv", dtype={"dose": str})
    frame.iloc[:, :400] += 0.0000005
    frame.to_csv("other.csv", index=False)
    sharing.run("load", "half.csv", "--name", "halves")
    assert distinct(sharing, "@halves")["x0"] > 290
    sharing.run("load", "other.csv", "--name", "halves", "--append")
    assert distinct(sharing, "@halves") == distinct(sharing, "half.csv", "other.csv")


def test_appended_fractions_count_beside_columns_that_have_already_lost_their_labels(sharing):
    for part in range(2):
        frame = normal_frame(400, 400, seed=part)
        frame["dose"] = part + (np.arange(400) % 200 + 1) / 512
        frame.to_csv(f"{part}.csv", index=False)
    sharing.run("load", "0.csv", "--name", "parts")
    assert distinct(sharing, "@parts")["dose"] == 200
    sharing.run("load", "1.csv", "--name", "parts", "--append")
    assert distinct(sharing, "@parts") == distinct(sharing, "0.csv", "1.csv")


def test_embeddings_reload_on_more_threads_within_the_limit(embeddings):
    flags = ["--state-dir", "state", "--memory-limit", "100MB"]
    model = ["--model", "mixture(2, mvn(x*, form=diagonal))", *ONE_START]
    with serve(1, "service.log", "--threads", 1, *flags) as service:
        service.run("load", embeddings[0] / "wide.csv", "--name", "wide")
        expected = outcome(service.json("fit", "@wide", *model))
    with serve(1, "service.log", "--threads", 32, *flags) as service:
        assert outcome(service.json("fit", "@wide", *model)) == expected


@measures_memory
@pytest.mark.parametrize("ranks", [1, 2])
def test_an_append_and_a_held_out_fraction_claim_what_they_use(ranks):
    size = 32 * MB / ranks
    write_repeated("rows.csv", 1_000_000, 4)
    limit = 2.4 * size
    with serve(ranks, "service.log", "--memory-limit", int(limit)) as service:
        service.run("load", "rows.csv", "--name", "rows")
        Path("one.csv").write_text("x0,x1,x2,x3\n1,2,3,4\n")
        assert service.json("load", "one.csv", "--name", "rows", "--append")["rows"] == 1_000_001
        # A copy of all the columns would not fit beside the dataset, with each row's number.
        flags = ["--model", "mixture(2, gaussian(x0))", "--validation-fraction", 0.2]
        service.run("fit", "@rows", *flags, *ONE_START)
        assert peak(service) < promised(limit)


@pytest.mark.parametrize("has_empty_rows", [False, True])
def test_a_subset_tells_empty_rows_by_the_columns_that_it_leaves_out(service, has_empty_rows):
    x = np.random.default_rng(0).normal(size=900)
    x[::3] = np.nan
    other = np.ones(900)
    other[1] = np.nan
    if has_empty_rows:
        other[::9] = np.nan
    write_csv(x=x, other=other)
    # A row that counts but has no x pulls the weights towards their starting values.
    mixture = "mixture(2, gaussian(x, mean=[0, 3], variance=1), weights=[0.5, 0.5])"
    flags = ["--validation-fraction", 0.3, "--max-iterations", 1, "--no-acceleration"]
    service.fit("data.csv", f"record({mixture}, categorical(other))", *flags)
    with_both_columns = read_model()["fields"][0]["weights"]
    service.fit("data.csv", mixture, *flags)
    assert read_model()["weights"] == pytest.approx(with_both_columns, rel=1e-9)
    assert 0.6 < with_both_columns[0] < 0.9


@measures_memory
@pytest.mark.parametrize("order", [[], ["--order-by", "t"]], ids=["as written", "by time"])
def test_sequences_whose_rows_lie_together_take_little_memory_to_arrange(order):
    sequence = "".join(f"u{{0}},{t}\n" for t in range(100))
    Path("rows.csv").write_text("id,t\n" + "".join(map(sequence.format, range(30_000))))
    with serve(1, "service.log", "--threads", 1, "--data-root", ".") as service:
        before = warm_up(service)
        service.run("load", "rows.csv", "--remote", "--group-by", "id", *order, "--name", "rows")
        assert peak(service) - before < 1.25 * claimed(service)


def write_grouped():
    ids = np.random.default_rng(0).integers(200_000, size=600_000)
    Path("rows.csv").write_text("id,t\n" + "".join(f"u{id},{id % 97}\n" for id in ids))
    return ["rows.csv", "--group-by", "id", "--order-by", "t"]


def write_frame():
    pd.concat([normal_frame(5000, 8)] * 30, ignore_index=True).to_json("frame.json")
    return ["frame.json"]


def write_labels():
    words = (",".join(f"w{row}-{j}" for j in range(8)) + "\n" for row in range(40_000))
    Path("rows.csv").write_text("a,b,c,d,e,f,g,h\n" + "".join(words))
    return ["rows.csv", "--header"]


def write_zeros():
    Path("zeros.gz").write_bytes(gzip.compress(b"x,y,z\n" + b"0,0,0\n" * 3_000_000))
    return ["zeros.gz", "--remote"]


@measures_memory
@pytest.mark.parametrize("write", [write_grouped, write_frame, write_labels, write_zeros])
def test_a_load_is_refused_before_it_passes_the_limit_and_not_long_before(write):
    load = ["load", *write(), "--name", "rows"]
    flags = ["--threads", 2, "--data-root", "."]
    with serve(1, "service.log", *flags) as service:
        before = warm_up(service)
        service.run(*load)
        used = peak(service) - before
    assert used > 60 * MB
    with serve(1, "service.log", *flags, "--memory-limit", int(2 * used)) as service:
        service.run(*load)
    limit = int(0.6 * used)
    with serve(1, "service.log", *flags, "--memory-limit", limit) as service:
        assert "whose limit is" in service.run(*load, status=1).stderr
        assert peak(service) < promised(limit)


def start(service, *words):
    command = command_line(*words, "--json", "--server", service.address)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def result_of(process):
    output, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, errors
    return json.loads(output)


@pytest.mark.parametrize("way", ["upload", "remote", "append"])
def test_a_load_waits_for_memory_that_a_job_holds(way):
    write_repeated("rows.csv", 120_000, 16)
    write_repeated("half.csv", 60_000, 16)
    model = ["--model", "mixture(2, gaussian(x*))"]
    with serve(1, "service.log", "--memory-limit", "36MB", "--data-root", ".") as service:
        service.run("load", write_repeated("hog.csv", 200_000, 16), "--name", "hog")
        expected = outcome(service.json("fit", "rows.csv", *model, *ONE_START))
        if way == "append":
            service.run("load", "half.csv", "--name", "rows")
        hog = submit(service, "@hog", *model, "--restarts", 1, *ENDLESS)
        wait_until(lambda: is_fitting(service, hog))
        source = {"upload": ["rows.csv"], "remote": ["rows.csv", "--remote"]}
        load = start(service, "load", *source.get(way, ["half.csv", "--append"]), "--name", "rows")
        wait_until(lambda: re.search(r"data-\w+ waits for memory", service.log.read_text()))
        assert load.poll() is None
        service.run("cancel", hog)
        assert result_of(load)["rows"] == 120_000
        assert outcome(service.json("fit", "@rows", *model, *ONE_START)) == expected


def test_an_upload_that_stalls_makes_way_and_then_goes_on(stubs):
    text = Path(write_repeated("rows.csv", 200_000, 16)).read_bytes()
    messages = queue.SimpleQueue()

    def send(part, **fields):
        for begin in range(0, len(part), 1 << 20):
            content = part[begin : begin + (1 << 20)]
            messages.put(stubs.dataset.UploadDatasetRequest(content=content, **fields))
            fields = {}

    with serve(1, "service.log", "--memory-limit", "40MB") as service, service.channel() as channel:
        datasets = stubs.service.DatasetServiceStub(channel)
        stalled = datasets.UploadDataset.future(iter(messages.get, None))
        try:
            send(text[:-1000], name="stalled")
            wait_until(lambda: claimed(service) > 20 * MB)
            assert service.json("load", "rows.csv", "--name", "other")["rows"] == 200_000
            send(text[-1000:])
        finally:
            messages.put(None)
        assert stalled.result(PATIENCE).rows == 200_000


@measures_memory
@pytest.mark.parametrize("rows", [50_000, 60_000], ids=["sent", "lent"])
def test_many_uploads_at_once_stay_within_the_limit(rows):
    write_repeated("rows.csv", rows, 16)
    with serve(1, "service.log", "--memory-limit", "60MB", "--threads", 4) as service:
        loads = [start(service, "load", "rows.csv", "--name", f"n{i}") for i in range(48)]
        assert {result_of(load)["rows"] for load in loads} == {rows}
        assert peak(service) < promised(60 * MB)


def test_a_private_service_lets_its_uploads_wait_for_each_other(monkeypatch):
    monkeypatch.setenv("PATH", str(BIN), prepend=":")
    write_repeated("rows.csv", 200_000, 16)

    def fit(_):
        return connection.submit(Path("rows.csv"), "gaussian(x0)").result().log_likelihood

    with ef.connect(ranks=1, memory_limit="45MB") as connection, ThreadPoolExecutor(3) as threads:
        assert len(set(threads.map(fit, range(3)))) == 1


@pytest.mark.parametrize("has_job", [True, False])
def test_an_upload_waits_for_one_that_has_no_file_unless_no_job_takes_that(stubs, has_job):
    text = Path(write_repeated("rows.csv", 200_000, 16)).read_bytes()
    messages = [
        stubs.dataset.UploadDatasetRequest(content=text[begin : begin + (1 << 20)])
        for begin in range(0, len(text), 1 << 20)
    ]
    command = [SERVER, *FREE_PORTS, "--memory-limit", "45MB"]
    with Service(command, "service.log") as service, service.channel() as channel:
        upload = stubs.service.DatasetServiceStub(channel).UploadDataset
        first = upload(iter(messages))
        if not has_job:
            with pytest.raises(grpc.RpcError, match="whose limit is 45 MB"):
                upload(iter(messages))
            return
        request = stubs.job.SubmitFitRequest(
            dataset=first.id,
            spec_text="mixture(2, gaussian(x0))",
            options={"restarts": 1, "tolerance": 0, "max_iterations": 2**31 - 1},
        )
        job = stubs.service.JobServiceStub(channel).SubmitFit(request).id
        wait_until(lambda: is_fitting(service, job))
        second = upload.future(iter(messages))
        wait_until(lambda: re.search(r"data-\w+ waits for memory", service.log.read_text()))
        service.run("cancel", job)
        assert second.result(PATIENCE).rows == 200_000


def test_a_table_of_mostly_zeros_loads_and_a_bomb_does_not(sharing):
    block = b"0,0,0,0,0,0,0,0\n" * 20_000 + b"1,0,0,2,0,0,0,0\n"
    text = b"a,b,c,d,e,f,g,h\n" + block * 110
    packed = Path("zeros.gz")
    packed.write_bytes(gzip.compress(text))
    assert len(text) > max(32 << 20, 500 * packed.stat().st_size)
    bomb = Path("bomb.zst")
    bomb.write_bytes(
        subprocess.run(
            ["zstd"], input=b"x\n" + b"0\n" * (24 << 20), capture_output=True, check=True
        ).stdout
        * 1000
    )
    for way in ([], ["--remote"]):
        flags = [*way, "--columns", "a"]
        assert sharing.json("describe", packed.resolve(), *flags)["rows"] == 110 * 20_001
        assert "times its size" in sharing.refusal("describe", bomb.resolve(), *way)


def test_the_columns_that_one_model_derived_make_way_for_another_s():
    shares = np.random.default_rng(0).uniform(0.1, 0.9, size=(4, 200_000)).round(2)
    data = write_csv(**{f"x{j}": cells for j, cells in enumerate(shares)})
    with serve(1, "service.log", "--memory-limit", "30MB", "--threads", 1) as service:
        service.run("load", data, "--name", "shares")
        # Each derives 13 MB, beside the 10 MB of the dataset.
        for family in ("beta", "von_mises", "beta"):
            assert service.json("fit", "@shares", "--model", f"{family}(x*)")["rows"] == 200_000
        assert service.log.read_text().count("reloaded") == 2
