"""Folders of parts, and --columns."""

from pathlib import Path

import numpy as np
import pytest
from harness import read_csv, two_clusters, write_csv, write_json_lines


def names(service, *words):
    return [column["name"] for column in service.json("describe", *words)["columns"]]


def test_a_folder_stands_for_its_parts(sharing):
    Path("parts").mkdir()
    assert "no file matches" in sharing.refusal("describe", "parts")
    write_csv("parts/b.csv", x=[3, 4])
    write_csv("parts/a.csv", x=[1, 2])
    Path("parts/_SUCCESS").touch()
    Path("parts/.a.csv.crc").write_bytes(bytes(9))
    sharing.fit("parts", "gaussian(x)")
    ways = [["parts"], [Path("parts").resolve(), "--remote"]]
    for words in ways:
        assert [row["x"] for row in sharing.impute(*words)] == ["1", "2", "3", "4"]
    Path("parts/older").mkdir()
    for words in ways:
        assert "parts/*/*'" in sharing.refusal("describe", *words)


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_the_names_of_partitions_are_columns(sharing, kind):
    parts = {
        "year=2023/town=S%C3%A3o%20Paulo": [1, 2],
        "year=2024/town=Oslo": [3],
        "year=2024/town=__HIVE_DEFAULT_PARTITION__": [4],
    }
    for folder, cells in parts.items():
        Path("sales", folder).mkdir(parents=True)
        path = f"sales/{folder}/part-0.{kind}"
        if kind == "csv":
            write_csv(path, x=cells)
        else:
            write_json_lines([{"x": x} for x in cells], path)
    expected = [("1", "2023", "São Paulo"), ("2", "2023", "São Paulo"), ("3", "2024", "Oslo")]
    sharing.fit("sales", "gaussian(x)")
    for words in (["sales"], ["sales/*/*/*"], [Path("sales").resolve(), "--remote"]):
        found = [(row["x"], row["year"], row["town"]) for row in sharing.impute(*words)]
        assert found == [*expected, ("4", "2024", "")]
        assert names(sharing, *words, "--columns", "year,x") == ["x", "year"]


def test_a_files_own_column_wins_over_its_folders(sharing):
    Path("year=2024").mkdir()
    path = write_csv("year=2024/a.csv", year=[1, 3])
    assert sharing.fit(path, "gaussian(year)")["model"]["mean"] == 2


def test_parts_are_matched_by_name_and_spell_each_time_one_way(sharing):
    write_csv("a.csv", day=["2024-01-31", "2024-02-01"], x=[1, 2])
    write_csv("b.csv", x=[6.0], day=["2024-01-31T00:00:00.000"])
    fit = sharing.json("fit", "a.csv", "b.csv", "--model", "record(gaussian(x), categorical(day))")
    x, day = fit["model"]["fields"]
    assert x["mean"] == pytest.approx(3)
    assert day["categories"] == ["2024-01-31", "2024-02-01"]
    assert sharing.json("describe", "a.csv", "b.csv", "--group-by", "day")["observations"] == 2


def test_chosen_columns_fit_as_if_they_were_alone(sharing):
    data = two_clusters() | {"w": np.arange(400) % 3, "id": np.arange(400)}
    expected = sharing.fit(write_csv("few.csv", **data), "mixture(2, mvn(x, y))", "--weights", "w")
    write_csv("a.csv", junk=["?"] * 100, **{name: cells[:100] for name, cells in data.items()})
    write_csv("b.csv", **{name: data[name][100:] for name in reversed(data)}, other=[1] * 300)
    flags = ["--columns", "Y,x", "--weights", "w"]
    found = sharing.json("fit", "a.csv", "b.csv", "--model", "mixture(2, mvn(*))", *flags)
    assert found["model"] == expected["model"]

    files = ["--model-file", "model.json", "--output", "rows.csv"]
    sharing.run("score", "a.csv", *files, "--columns", "x,y", "--keep", "id")
    assert read_csv("rows.csv")[7]["id"] == "7"
    assert names(sharing, "a.csv", "--columns", "j*", "--group-by", "w") == ["junk", "w"]
    message = sharing.refusal("describe", "a.csv", "b.csv", "--columns", "junk")
    assert 'b.csv: --columns: there is no column "junk"' in message


def test_a_choice_reaches_into_json(sharing):
    rows = [
        {"user": {"age": row, "town": "Oslo"}, "events": [{"page": "a", "wait": 1}] * row, "n": 1}
        for row in range(3)
    ]
    path = write_json_lines(rows)
    assert set(names(sharing, path, "--columns", "user,events.wait")) == {
        "user.age",
        "user.town",
        "events.wait",
    }
    assert 'did you mean "user.age"' in sharing.refusal("describe", path, "--columns", "user.agee")


def test_appended_rows_keep_the_choice(sharing):
    path = write_csv(x=[1, 2], y=[3, 4])
    sharing.run("load", path, "--name", "narrow", "--columns", "y")
    assert sharing.json("load", path, "--name", "narrow", "--append")["rows"] == 4
    assert names(sharing, "@narrow") == ["y"]
    flags = ["--name", "narrow", "--append", "--columns", "x"]
    assert "keeps the columns" in sharing.refusal("load", path, *flags)


def test_a_header_that_starts_like_parquet_is_text(sharing):
    for name in ("PAR1", "PARENT", "ARROW1"):
        assert names(sharing, write_csv(**{name: [1, 2]})) == [name]
