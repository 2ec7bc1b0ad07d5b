"""Every kind of table gives the same dataset, and gets its results in its own form."""

import json
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pytest
from harness import emfold
from scipy import stats

import emfold as ef

BIRDS = "mixture(3, record(gaussian(bill_*), categorical(island)))"


def saved(write, path):
    write(path)
    return path


FORMS = {
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "dictionary": lambda frame: frame.to_dict("list"),
    "records": lambda frame: frame.to_records(index=False),
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "categories": lambda frame: frame.astype({"island": "category"}),
    "objects": lambda frame: frame.astype(object),
    "parquet": lambda frame: saved(frame.to_parquet, "birds.parquet"),
    "feather": lambda frame: saved(frame.reset_index().to_feather, "birds.arrow"),
}


@pytest.fixture
def gappy(birds):
    birds.iloc[::7, 0] = np.nan
    birds.iloc[::11, 2] = None
    return birds


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_bits_of_the_command(gappy, form):
    gappy.to_csv("birds.csv")
    # One island is called NA, which is missing only in a file.
    flags = [] if form in ("parquet", "feather") else ["--no-default-missing"]
    wanted = emfold("fit", "birds.csv", "--model", BIRDS, *flags, "--json")
    document = ef.fit(FORMS[form](gappy), BIRDS).to_dict()
    del document["running"]
    assert document == json.loads(wanted.stdout)["model"]


def test_results_keep_the_index_and_match_the_formula(birds):
    model = ef.fit(birds, BIRDS)
    parameters = model.parameters
    joint = parameters["weights"] * np.ones((len(birds), 1))
    for name in ("bill_length", "bill_depth"):
        spread = np.sqrt(parameters[f"{name}.variance"])
        joint *= stats.norm.pdf(birds[[name]], parameters[f"{name}.mean"], spread)
    categories = model.root.children[0].children[-1].categories
    joint *= parameters["island.probabilities"][:, birds.island.map(categories.index)].T

    posteriors = model.predict_proba(birds)
    assert posteriors.index.equals(birds.index)
    np.testing.assert_allclose(posteriors, joint / joint.sum(axis=1, keepdims=True), atol=1e-12)
    pd.testing.assert_series_equal(model.predict(birds), birds.kind.rename("component"))
    np.testing.assert_allclose(model.score_samples(birds), np.log(joint.sum(axis=1)))
    assert model.score(birds) == model.log_likelihood
    rows = model.score_rows(birds, keep="kind")
    assert list(rows) == ["kind", "log_density", "component", "p_0", "p_1", "p_2", "status"]
    assert rows.kind.equals(birds.kind)


def test_kept_columns_come_back_as_they_were(birds):
    model = ef.fit(birds, BIRDS)
    extra = {"zip": ["02134", "7"], "code": ["1e3", "2"], "is_old": [True, False]}
    rows = birds.head(2).assign(**extra)
    assert model.score_rows(rows, keep=list(extra))[list(extra)].to_dict("list") == extra
    of_polars = model.score_rows(pl.from_pandas(rows), keep=list(extra))
    assert of_polars[list(extra)].to_dict(as_series=False) == extra
    rows.to_csv("rows.csv", index=False)
    assert list(model.score_rows("rows.csv", keep="zip")["zip"]) == extra["zip"]


def test_a_sparse_column_is_its_dense_one(birds):
    sparse = birds.astype({"kind": pd.SparseDtype(int, 0)})
    assert ef.fit(sparse, "poisson(kind)").root.rate == pytest.approx(birds.kind.mean())


def test_what_cannot_be_honoured_is_refused(birds):
    model = ef.fit(birds, BIRDS)
    for complaint, call in {
        "another index": lambda: ef.fit(birds, BIRDS, weights=birds.kind.sort_index()),
        "both tables": lambda: ef.fit(birds, BIRDS, weights=birds.kind, validation=birds),
        "skip_lines= says how to read a file": lambda: ef.fit(birds, BIRDS, skip_lines=1),
        "single value": lambda: model.predict({"bill_length": 40}),
        "list of dictionaries": lambda: model.predict(birds.to_dict("records")),
        "pass the data too": lambda: model.plot(weights="kind"),
        "those columns": lambda: model.plot(columns="typo"),
        "takes no token": lambda: ef.connect(ranks=1, token="secret"),
    }.items():
        with pytest.raises(ef.InputError, match=complaint):
            call()


def test_a_handle_from_before_an_append_says_so(birds):
    with ef.connect(ranks=1) as service:
        before = service.upload(birds, "birds")
        service.upload(birds, "birds", append=True)
        with pytest.raises(ef.NotFoundError, match=r"dataset\('birds'\) again"):
            ef.fit(before, BIRDS)


def test_each_library_is_answered_in_its_own_form(birds):
    model = ef.fit(birds, BIRDS)
    wanted = model.predict_proba(birds).to_numpy()
    for data, vector, table in (
        (pl.from_pandas(birds), pl.Series, pl.DataFrame),
        (pa.Table.from_pandas(birds), pa.Array, pa.Table),
        (birds.to_dict("list"), np.ndarray, np.ndarray),
    ):
        assert isinstance(model.predict(data), vector)
        posteriors = model.predict_proba(data)
        assert isinstance(posteriors, table)
        np.testing.assert_array_equal(np.asarray(posteriors), wanted)


def test_a_frame_of_many_batches_keeps_its_order():
    random = np.random.default_rng(0)
    far = random.random(150_000) < 0.3
    frame = pd.DataFrame({"x": random.normal(20 * far), "word": np.where(far, "é" * 9, "b")})
    frame.index = frame.index[::-1]
    model = ef.fit(frame, "mixture(2, record(gaussian(x), categorical(word)))", restarts=1)
    assert model.predict(frame).equals(pd.Series(far.astype(int), frame.index))


def test_an_array_has_columns_x0_and_so_on(birds):
    array = birds[["bill_length", "bill_depth"]].to_numpy(np.float32)
    model = ef.fit(array, ef.mixture(3, ef.mvn("x*")), weights=np.full(300, 2))
    assert model.result.rows == 600
    assert model.parameters["x0,x1.covariance"].shape == (3, 2, 2)
    np.testing.assert_array_equal(model.predict(array), birds.kind)
    masked = np.ma.masked_greater(array, 55)
    filled = model.impute(masked)
    assert filled.shape == array.shape
    np.testing.assert_array_equal(filled != array, masked.mask)


def test_sequences_are_remembered_and_answered_by_row_or_by_group(clicks):
    grouping = {"group_by": "user", "order_by": "time"}
    model = ef.fit(clicks, ef.hmm(2, ef.gaussian("wait", mean=[0, 6])), **grouping)
    states = model.predict(clicks)
    assert states.index.equals(clicks.index)
    assert (states == clicks.mood).mean() > 0.99
    assert np.diag(model.parameters["transitions"]).min() > 0.85
    now, next_step = (model.predict_proba(clicks, filtered=True, ahead=h) for h in (0, 1))
    np.testing.assert_allclose(next_step, now @ model.parameters["transitions"], atol=1e-12)

    whole = ef.fit(clicks, "markov(page)", **grouping).score_samples(clicks)
    assert list(whole.index) == list(clicks.user.unique())
    assert whole.index.name == "user"


def test_lists_and_structs_are_read_as_json_is():
    random = np.random.default_rng(0)
    rows = [
        {
            "who": {"age": float(random.normal(40, 9))},
            "events": [
                {"page": str(page), "wait": random.normal()}
                for page in random.choice(list("abc"), n % 5)
            ],
        }
        for n in range(60)
    ]
    rows[3]["events"] = rows[4]["who"] = None
    frame = pd.DataFrame(rows).set_axis(range(100, 160))
    frame.to_json("rows.jsonl", orient="records", lines=True, double_precision=15)
    spec = "record(gaussian(who.age), markov(events.page), sequence(gaussian(events.wait)))"
    with pytest.warns(ef.EmfoldWarning, match="JSON Lines"):
        wanted = ef.fit("rows.jsonl", spec).log_likelihood
    for data in (frame, pa.Table.from_pylist(rows), pl.DataFrame(rows)):
        assert ef.fit(data, spec).log_likelihood == pytest.approx(wanted, rel=1e-12)

    chain = ef.Model(
        {
            "family": "hmm",
            "initial": [1],
            "transitions": [[1]],
            "states": [
                {"family": "gaussian", "columns": ["events.wait"], "mean": 0, "variance": 1}
            ],
        }
    )
    waits = frame.events.explode().dropna().map(lambda event: event["wait"]).astype(float)
    scores = chain.score_samples(frame)
    assert scores.index.equals(waits.index)
    np.testing.assert_allclose(scores, stats.norm.logpdf(waits))


def test_awkward_types_arrive_typed(service):
    frame = pd.DataFrame(
        {
            "id": pd.array([2**62 + 1, 2**62 + 2, None], dtype="Int64"),
            "huge": np.array([2**64 - 1, 2**64 - 2, 0], dtype=np.uint64),
            "paid": pd.array([True, None, False], dtype="boolean"),
            "price": [Decimal("1.50"), None, Decimal("2.25")],
            "day": [date(2024, 1, 31), None, date(2023, 5, 6)],
            "zoned": pd.to_datetime(["2024-01-31T09:00", None, "2024-02-01T10:00"]).tz_localize(
                "UTC"
            ),
            "took": pd.to_timedelta([1.5, None, 60], "s"),
            7: [None, None, None],
        }
    )
    columns = {column.name: column for column in service.upload(frame).info.columns}
    assert [column.missing_cells for column in columns.values()] == [1, 0, 1, 1, 1, 1, 1, 3]
    assert (columns["id"].category_count, columns["huge"].category_count) == (2, 3)
    assert columns["paid"].type == columns["paid"].TYPE_BOOLEAN
    assert (columns["price"].least.text, columns["took"].greatest.text) == ("1.5", "60")
    assert columns["day"].first_text.text == "2024-01-31"


@pytest.mark.parametrize("form", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_imputing_changes_only_the_gaps(gappy, form):
    gappy = gappy.astype({"island": "category"}).assign(tame=pd.array(gappy.kind == 0, "boolean"))
    whole = gappy.copy()
    gappy.iloc[::5, 4] = None
    model = ef.fit(gappy, "mixture(3, record(gaussian(bill_*), categorical(island, tame)))")
    filled = model.impute(data := form(gappy.reset_index(drop=True)))
    assert type(filled) is type(data)
    if not isinstance(filled, pd.DataFrame):
        assert filled.schema == data.schema
        filled = filled.to_pandas().astype({"island": str}).astype(gappy.dtypes)
    filled = filled.set_axis(gappy.index)
    assert filled.dtypes.equals(gappy.dtypes)
    assert filled.notna().all().all()
    pd.testing.assert_frame_equal(filled.mask(gappy.isna()), gappy)
    assert (filled.tame == whole.tame).mean() > 0.97
    means = model.predict_proba(gappy) @ model.parameters["bill_length.mean"]
    np.testing.assert_allclose(filled.bill_length[::7], means[::7])


def test_a_sample_has_the_form_of_the_fitted_data(birds):
    model = ef.fit(pl.from_pandas(birds), BIRDS)
    drawn = model.sample(4000, seed=3)
    assert drawn.columns == ["bill_length", "bill_depth", "island"]
    assert drawn["bill_length"].mean() == pytest.approx(birds.bill_length.mean(), abs=0.5)
    assert set(drawn["island"]) == set(birds.island)
    assert drawn.equals(model.sample(4000, seed=3))


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "two columns are named 'x'"),
        (pd.DataFrame({"x": []}), "the data is empty"),
        ({"x": [1, 2], "y": [1]}, "'y' has 1 rows, but the first column has 2"),
        ({"x": [[1], 2]}, "holds lists, but 2 at position 1"),
        (np.zeros((2, 2, 2)), "1 or 2 dimensions"),
        (np.ones(3, complex), "complex numbers"),
        (pl.LazyFrame({"x": [1]}), r"pass its collect\(\)"),
        (7, "cannot read rows from a int"),
    ],
)
def test_bad_data_is_named(data, complaint):
    with pytest.raises(ef.InputError, match=complaint):
        ef.fit(data)


def test_a_damaged_parquet_file_leaves_nothing_behind(birds, service, tmp_path):
    birds.to_parquet(path := tmp_path / "birds.parquet")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ef.InputError, match=r"birds\.parquet"):
        service.upload(path, "broken")
    assert "broken" not in [dataset.name for dataset in service.datasets()]
