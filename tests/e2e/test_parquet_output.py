"""What `impute` and `sample` write as Parquet."""

import datetime
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from harness import BIN, read_csv, read_json_lines, write_csv, write_json_lines

NOON = datetime.datetime(2024, 1, 31, 12, tzinfo=datetime.UTC)


def written(service, command, *words, output="out.parquet"):
    service.run(command, *words, "--model-file", "model.json", "--output", output)
    return pq.read_table(output) if output.endswith(".parquet") else output


def types_of(table):
    return {field.name: str(field.type) for field in table.schema}


def test_impute_copies_the_columns_that_it_does_not_fill(sharing):
    pq.write_table(
        pa.table(
            {
                "id": pa.array([2**64 - 1, 0, None], pa.uint64()),
                "x": pa.array([1, None, 2], pa.float32()),
                "text": ["NA", "", None],
                "nan": [float("nan"), None, -0.0],
                "price": pa.array([Decimal("1.50"), None, Decimal(3)], pa.decimal128(9, 2)),
                "at": pa.array([NOON, None, NOON], pa.timestamp("ns", "Asia/Tokyo")),
                "took": pa.array([1, 2, None], pa.duration("us")),
                "bytes": [b"\xff\x00", b"text", None],
                "size": pa.array(["S", None, "L"]).dictionary_encode(),
                "user": [{"age": 3, "tags": ["a", None]}, None, {"age": None, "tags": []}],
                "deep": [[[1, 2], [3]], [], None],
                "map": pa.array([[("k", 1.5)], None, []], pa.map_(pa.string(), pa.float64())),
            }
        ),
        "rows",
    )
    # The model's name for the column differs in case.
    sharing.fit(write_csv(X=[1, 2]), "gaussian(X)")
    given, filled = pq.read_table("rows"), written(sharing, "impute", "rows")
    assert filled.schema == given.schema
    assert filled["x"].to_pylist() == [1, 1.5, 2]
    assert str(filled["nan"].to_pylist()) == "[nan, None, -0.0]"
    assert filled.drop(["x", "nan"]) == given.drop(["x", "nan"])


def test_a_filled_column_keeps_its_type_if_that_holds_the_new_cells(sharing):
    cells = {
        "whole": pa.array([1, 3, 2, None], pa.int8()),
        "fraction": pa.array([1, 2, 2, None], pa.int8()),
        "flag": [True, True, False, None],
        "code": ["007", "007", "8", None],
        "at": pa.array([NOON, NOON, NOON, None], pa.timestamp("ms", "Asia/Tokyo")),
        "steps": pa.array([[1, None], None, [], [3]], pa.list_(pa.float32())),
        "user": [{"age": 1.0, "name": "a"}] * 2 + [{"age": 4.0, "name": "b"}, None],
    }
    pq.write_table(given := pa.table(cells), "rows")
    sharing.fit(
        "rows",
        "record(gaussian(whole), gaussian(fraction), bernoulli(flag), categorical(code, at), "
        "sequence(gaussian(steps)), gaussian(user.age))",
    )
    filled = written(sharing, "impute", "rows")
    for name in ("whole", "flag", "code", "at", "steps"):
        assert filled[name].type == given[name].type
    assert filled["steps"].to_pylist() == [[1, 2], None, [], [3]]
    assert filled.drop(["steps"]).to_pylist()[-1] == {
        "whole": 2,
        "fraction": pytest.approx(5 / 3),
        "flag": True,
        "code": "007",
        "at": NOON,
        "user.age": 2,
        "user.name": None,
    }


@pytest.mark.parametrize("index", [[7, 3, 5, 1], pd.Index(list("abcd"), name="key")])
def test_pandas_gets_its_index_and_its_categories_back(sharing, index):
    size = pd.Categorical(["L", None, "L", "S"], ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"size": size, "n": pd.array([1, None, 2, 3], "Int16")}, index=index)
    frame.to_parquet("rows")
    sharing.fit("rows", "categorical(size)")
    written(sharing, "impute", "rows")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), frame.fillna({"size": "L"}))


@pytest.mark.parametrize("index", [pd.RangeIndex(100, 103), pd.Index([7, 3, 5], name="key")])
def test_pandas_gets_its_index_and_its_ids_back_when_a_column_changes_type(sharing, index):
    cells = {"x": [1, None, 2], "id": [2**60 + 1, None, 2]}
    frame = pd.DataFrame({name: pd.array(each, "Int64") for name, each in cells.items()}, index)
    frame.to_parquet("rows")
    sharing.fit("rows", "gaussian(x)")
    written(sharing, "impute", "rows")
    expected = frame.assign(x=[1, 1.5, 2])
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), expected)


def test_labels_that_spell_one_number_stay_apart(sharing):
    data = write_csv(version=["1.1", "1.10", "1.10", ""], size=[1, 2, 2, None])
    sharing.fit(data, "categorical(version, size)")
    assert written(sharing, "impute", data).to_pydict() == {
        "version": ["1.1", "1.10", "1.10", "1.10"],
        "size": [1, 2, 2, 2],
    }


def test_the_rows_of_many_parts_stay_aligned(sharing):
    rows = 150_000
    x = np.random.default_rng(0).normal(size=rows)
    table = pa.table({"id": np.arange(rows), "x": pa.array(x, mask=x > 2), "n": np.ones(rows, int)})
    for year in (2023, 2024):
        Path(f"parts/year={year}").mkdir(parents=True)
    pq.write_table(table[:0], "parts/year=2023/a")
    pq.write_table(table[:70_001], "parts/year=2023/b", row_group_size=9000)
    rest = table[70_001:].select(["x", "id"]).append_column("n", [np.full(rows - 70_001, 0.5)])
    pyarrow.feather.write_feather(rest, "parts/year=2024/a")
    sharing.fit("parts", "gaussian(x)")
    filled = written(sharing, "impute", "parts")
    assert types_of(filled) == {"id": "int64", "x": "double", "n": "double", "year": "int64"}
    assert filled["id"] == table["id"]
    np.testing.assert_allclose(filled["x"], np.where(x > 2, x[x <= 2].mean(), x))
    assert filled.slice(70_000, 2).select(["n", "year"]).to_pydict() == {
        "n": [1, 0.5],
        "year": [2023, 2024],
    }
    assert written(sharing, "impute", Path("parts").resolve(), "--remote") == filled


def test_a_type_that_parquet_lacks_is_written_as_its_text(sharing):
    interval = pa.array([(1, 2, 3), None], pa.month_day_nano_interval())
    polars = pa.DictionaryArray.from_arrays([1, 0], pa.array(["a", "b"], "string_view"))
    pyarrow.feather.write_feather(pa.table({"x": [1, 2], "gap": interval, "kind": polars}), "rows")
    sharing.fit("rows", "gaussian(x)")
    filled = written(sharing, "impute", "rows")
    assert filled["gap"].type == pa.string()
    assert filled["kind"].to_pylist() == ["b", "a"]


def test_the_columns_of_text_files_get_types(sharing):
    cells = {
        "x": (["1.50", "", "2.50"], "double", [1.5, 2, 2.5]),
        "n": (["1", "NA", "-3"], "int64", [1, None, -3]),
        "id": ([str(2**62 + 1), "2", "3"], "int64", [2**62 + 1, 2, 3]),
        "longer": ([str(2**70), "2", "3"], "string", [str(2**70), "2", "3"]),
        "zip": (["007", "12", ""], "string", ["007", "12", None]),
        "flag": (["TRUE", "", "false"], "bool", [True, None, False]),
        "answer": (["yes", "no", "no"], "string", ["yes", "no", "no"]),
        "country": (["NO", "NA", "SE"], "string", ["NO", "NA", "SE"]),
    }
    sharing.fit(data := write_csv(**{name: each[0] for name, each in cells.items()}), "gaussian(x)")
    filled = written(sharing, "impute", data)
    assert types_of(filled) == {name: each[1] for name, each in cells.items()}
    assert filled.to_pydict() == {name: each[2] for name, each in cells.items()}
    data = write_json_lines([{"x": None, "code": "12", "tags": [1, 2]}, {"x": 1.5, "code": "3"}])
    assert written(sharing, "impute", data).to_pylist() == [
        {"x": 2, "code": "12", "tags": [1, 2]},
        {"x": 1.5, "code": "3", "tags": None},
    ]


def test_a_sample_has_the_cells_of_the_csv(sharing):
    data = write_csv(x=[0.5, 2, 4], n=[1, 0, 7], code=["007", "8", "8"], flag=["true", "false", ""])
    sharing.fit(data, "record(gaussian(x), poisson(n), categorical(code, flag))")
    sample = written(sharing, "sample", "--rows", 60_000)
    assert types_of(sample) == {"x": "double", "n": "int64", "code": "string", "flag": "bool"}
    lines = read_csv(written(sharing, "sample", "--rows", 60_000, output="out.csv"))
    for name, parse in {"x": float, "n": int, "code": str, "flag": "true".__eq__}.items():
        assert sample[name].to_pylist() == [parse(line[name]) for line in lines]
    assert written(sharing, "sample", "--rows", 0).shape == (0, 4)


def test_a_sample_of_nested_sequences_has_lists(sharing):
    rows = [{"user": row // 2, "words": ["a", "b", "a"][: 1 + row % 3]} for row in range(8)]
    model = "sequence(sequence(categorical(words)))"
    sharing.fit(write_json_lines(rows), model, "--group-by", "user")
    words = ["sample", "--rows", 9, "--length", 3]
    lines = read_json_lines(written(sharing, *words, output="out.jsonl"))
    assert written(sharing, *words).to_pylist() == lines


def test_a_command_without_its_module_names_it(sharing):
    sharing.fit(write_csv(x=[1, 2]), "gaussian(x)")
    Path("bin").mkdir()
    shutil.copy(BIN / "emfold", "bin")
    words = ["sample", "--rows", "1", "--model-file", "model.json", "-o", "a.parquet"]
    done = subprocess.run(["bin/emfold", *words], capture_output=True, text=True, check=False)
    assert "lib/emfold/parquet_writer.so" in done.stderr
    assert "install emfold whole" in done.stderr


def test_an_unread_column_is_text_if_numbers_would_merge_its_cells(sharing):
    data = write_csv(version=["1.1", "1.10", "2"], price=["1.10", "2.50", "1.10"], x=[1, 2, None])
    sharing.fit(data, "gaussian(x)")
    cells = written(sharing, "impute", data).to_pydict()
    assert cells["version"] == ["1.1", "1.10", "2"]
    assert cells["price"] == [1.1, 2.5, 1.1]


def test_parts_with_durations_and_with_plain_numbers_are_refused(sharing):
    pq.write_table(pa.table({"wait": pa.array([1, 2], pa.duration("ms"))}), "a.parquet")
    pq.write_table(pa.table({"wait": [3, 4]}), "b.parquet")
    refusal = sharing.refusal("fit", "a.parquet", "b.parquet", "--model", "gaussian(wait)")
    assert all(each in refusal for each in ('"wait" holds durations', "a.parquet", "b.parquet"))
