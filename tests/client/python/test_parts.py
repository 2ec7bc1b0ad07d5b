"""Files, and folders of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

import emfold as ef


def write_parts(*parts, write=pa.parquet.write_table):
    Path("parts").mkdir()
    for number, part in enumerate(parts):
        write(pa.table(part), f"parts/part-{number}")
    return "parts"


@pytest.mark.parametrize("write", [pa.parquet.write_table, pa.feather.write_feather])
def test_parts_match_by_name_and_keep_their_own_values(write):
    second = pa.array([1, 2], pa.duration("s"))
    parts = write_parts(
        {"a": [1, 2], "b": pa.array([0.1, 0.2], pa.float32()), "t": second, "w": [None, None]},
        {"t": second.cast(pa.duration("ms")), "w": ["u", "v"], "B": [1e-50, 7], "a": [0.5, 4.25]},
        write=write,
    )
    whole = {"a": [1, 2, 0.5, 4.25], "b": [0.1, 0.2, 1e-50, 7], "t": [1, 2, 1, 2]}
    whole["w"] = [None, None, "u", "v"]
    spec = "record(gaussian(a, b, t), categorical(w))"
    assert ef.fit(parts, spec).to_dict() == ef.fit(whole, spec).to_dict()


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        ({"b": [3]}, 'part-1: it lacks the first file\'s column "a"'),
        ({"a": [1], "b": [3], "c": [1]}, 'part-1: it has a column "c"'),
        ({"a": [[1]], "b": [3]}, "one form"),
    ],
)
def test_parts_that_differ_otherwise_are_refused(second, complaint):
    parts = write_parts({"a": [1, 2], "b": [1, 2]}, second)
    with pytest.raises(ef.InputError, match=complaint):
        ef.fit(parts, "gaussian(b)")
    assert ef.fit(parts, "gaussian(b)", columns="b").root.mean == 2


@pytest.mark.parametrize("cells", [["one"], [True], pa.array([1], pa.timestamp("s"))])
def test_a_part_of_another_type_is_named_where_numbers_are_needed(cells):
    parts = write_parts({"a": [2, 3]}, {"a": cells})
    with pytest.raises(ef.InputError, match=r"parts/part-1.* is not a number"):
        ef.fit(parts, "gaussian(a)")


@pytest.mark.parametrize(
    "form",
    [
        lambda times: times,
        lambda times: times.normalize(),
        lambda times: times.tz_localize("Asia/Tokyo"),
        lambda times: times.time,
    ],
)
def test_times_are_the_same_labels_in_a_frame_and_in_its_file(form):
    times = pd.DatetimeIndex(["2024-01-31 09:30:00.0"] * 2 + ["2024-02-01 00:00:00.5"])
    frame = pd.DataFrame({"at": form(times)})
    frame.to_parquet("rows")
    expected = 2 * np.log(2 / 3) + np.log(1 / 3)
    assert ef.fit(frame, "categorical(at)").score("rows") == pytest.approx(expected)
    assert ef.fit("rows", "categorical(at)").score(frame) == pytest.approx(expected)


def test_a_part_with_only_empty_lists_has_the_same_columns():
    events = pa.list_(pa.struct({"wait": pa.float64()}))
    parts = write_parts(
        {"events": pa.array([[], None], events)}, {"events": [[{"wait": 1.0}, {"wait": 5.0}]]}
    )
    assert ef.fit(parts, "sequence(gaussian(events.wait))").parameters["events.wait.mean"] == 3


@pytest.mark.filterwarnings("ignore:detected.*the names of the folders")
def test_the_names_of_folders_are_columns():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "x": random.normal(size=200),
            "year": random.choice([2023, 2024], 200),
            "town": random.choice(np.array(["São Paulo", "a/b=c", "007", None]), 200),
        }
    )
    frame.to_parquet("sales", partition_cols=["year", "town"])
    Path("sales/_SUCCESS").touch()
    spec = "record(regression(x, year), categorical(town))"
    model, wanted = ef.fit("sales", spec), ef.fit(frame, spec)
    assert model.root.children[1].categories == ["007", "São Paulo", "a/b=c"]
    assert model.log_likelihood == pytest.approx(wanted.log_likelihood)
    assert model.score("sales") == model.log_likelihood
    rows = pd.DataFrame(model.score_rows("sales", keep=["x", "year"]))
    assert sorted(zip(rows.x, rows.year, strict=True)) == sorted(
        zip(frame.x, frame.year, strict=True)
    )


def test_a_folder_that_is_no_partition_is_not_passed_over():
    parts = write_parts({"a": [1, 2]})
    Path("parts/late").mkdir()
    pa.parquet.write_table(pa.table({"a": [6]}), "parts/late/part-0")
    with pytest.raises(ef.InputError, match="parts/late is a folder inside a folder"):
        ef.fit(parts, "gaussian(a)")
    assert ef.fit("parts/*", "gaussian(a)").root.mean == 3
