"""Forecasts against enumerated paths and independently simulated futures."""

import gzip
import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import column, posteriors, read_csv, write_csv
from scipy import special, stats

INITIAL = np.array([0.6, 0.4])
MOVES = np.array([[0.9, 0.1], [0.25, 0.75]])
CHAIN = f"initial={INITIAL.tolist()}, transitions={MOVES.tolist()}"
INTERCEPTS, SLOPES, SPREADS = np.array([0.0, 3.0]), np.array([0.7, -0.3]), np.array([0.5, 1.5])
SWITCHING = (
    "hmm(gaussian(y, lags=1, intercept=0, coefficients=[0.7], variance=0.25), "
    f"gaussian(y, lags=1, intercept=3, coefficients=[-0.3], variance=2.25), {CHAIN})"
)
# The counts are large, so that an interval of whole numbers can cover nearly its level.
RATES = np.array([400.0, 470.0])
COUNTS = f"hmm(2, poisson(y, rate={RATES.tolist()}), {CHAIN})"
AUTOREGRESSION = "sequence(gaussian(y, lags=1, intercept=1, coefficients=[0.5], variance=4))"


def simulate(model, sequences, steps):
    random = np.random.default_rng(3)
    y = np.zeros((sequences, steps))
    state = (random.random(sequences) < INITIAL[1]).astype(int)
    for t in range(steps):
        state = (random.random(sequences) < MOVES[state, 1]).astype(int)
        if model == COUNTS:
            y[:, t] = random.poisson(RATES[state])
        else:
            y[:, t] = random.normal(INTERCEPTS[state] + SLOPES[state] * y[:, t - 1], SPREADS[state])
    return y


def write_sequences(y):
    return write_csv(id=np.arange(len(y)).repeat(y.shape[1]), y=y.ravel())


def forecast(service, data, ahead, *flags):
    files = ["--model-file", "model.json", "--output", "ahead.csv"]
    service.run("forecast", data, *files, "--ahead", ahead, *flags)
    return read_csv("ahead.csv")


@pytest.mark.parametrize("model", [SWITCHING, COUNTS], ids=["switching", "counts"])
def test_intervals_cover_their_level(service, model):
    y = simulate(model, 2400, 13)
    data = write_sequences(y[:, :10])
    service.given(data, model, "--group-by", "id")
    rows = forecast(service, data, 3, "--level", 0.9)
    lower, upper = (column(rows, name).reshape(-1, 3) for name in ("y_lower", "y_upper"))
    covered = ((lower <= y[:, 10:]) & (y[:, 10:] <= upper)).mean(axis=0)
    assert np.all((covered >= 0.87) & (covered <= 0.93)), covered


def test_a_switching_autoregression_has_exact_means(service):
    y = simulate(SWITCHING, 1, 6)[0]
    data = write_csv(y=y)
    service.given(data, SWITCHING, "--one-sequence")
    rows = forecast(service, data, 3)

    paths = np.array(list(itertools.product(range(2), repeat=8)))
    past = paths[:, :5]
    logs = np.log(INITIAL[paths[:, 0]]) + np.log(MOVES[paths[:, :-1], paths[:, 1:]]).sum(1)
    logs += stats.norm.logpdf(y[1:], INTERCEPTS[past] + SLOPES[past] * y[:-1], SPREADS[past]).sum(1)
    weights, mean = special.softmax(logs), y[-1]
    assert list(rows[0]) == ["step", "p_0", "p_1", "y_mean", "y_lower", "y_upper"]
    for row, state in zip(rows, paths[:, 5:].T, strict=True):
        mean = INTERCEPTS[state] + SLOPES[state] * mean
        assert float(row["y_mean"]) == pytest.approx(weights @ mean)
        assert float(row["p_1"]) == pytest.approx(weights @ state)


def test_a_gap_at_the_end_widens_the_interval(service):
    data = write_csv(t=range(5), y=[0, 3, 1, 10, None])
    service.given(data, AUTOREGRESSION, "--one-sequence")
    (row,) = forecast(service, data, 1)
    assert float(row["y_mean"]) == pytest.approx(4)
    assert float(row["y_upper"]) == pytest.approx(4 + 1.96 * np.sqrt(5), abs=0.15)


def test_a_mixture_weighs_its_sequences_and_names_a_label(service):
    data = write_csv(id=["a", "a", "b", "b"], y=[0.2, 0.1, 0.9, 1.4], sky=["sun", "rain"] * 2)
    steps = (
        f"sequence(record(gaussian(y, mean={mean}, variance=1), "
        f'categorical(sky, categories=["rain", "sun"], probabilities={shares})))'
        for mean, shares in ((0, [0.1, 0.9]), (1, [0.9, 0.1]))
    )
    service.given(data, f"mixture({', '.join(steps)}, weights=[0.5, 0.5])", "--group-by", "id")
    rows = forecast(service, data, 2)
    second = special.expit([0.3 - 1, 2.3 - 1]).repeat(2)
    assert posteriors(rows)[:, 1] == pytest.approx(second)
    assert column(rows, "y_mean") == pytest.approx(second)
    assert [row["id"] + row["sky_likeliest"] for row in rows] == ["asun"] * 2 + ["brain"] * 2


def test_any_ranks_give_the_same_bytes_and_a_report(one_rank, three_ranks):
    data = write_sequences(simulate(SWITCHING, 15, 30))
    one_rank.given(data, SWITCHING, "--group-by", "id")
    alone = forecast(one_rank, data, 2, "--report", "fan.html")
    assert forecast(three_ranks, data, 2) == alone != forecast(one_rank, data, 2, "--seed", 1)
    page = Path("fan.html").read_text()
    assert page.count("<polygon") == 12
    assert "first 12 of 15" in page
    histories = re.findall(r'stroke="#111"[^>]*><polyline points="([^"]*)"', page)
    assert len(histories) == 12
    known = np.reshape(column(read_csv(data), "y"), (15, 30))
    for points, cells in zip(histories, known, strict=False):
        heights = [float(point.split(",")[1]) for point in points.split()]
        assert np.corrcoef(heights, cells[-len(heights) :])[0, 1] < -0.999


def test_future_predictors(service):
    data = write_csv(id=["a"] * 3 + ["b"] * 3, x=[0, 1, 2, 1, 0, 3], n=[1, 3, 2, 2, 0, 5])
    model = "sequence(poisson(n, given=[x], intercept=0.5, coefficients=[0.25]))"
    service.given(data, model, "--group-by", "id")
    future = write_csv("future.csv", id=["b", "a", "b", "a"], x=[1, 2, 3, 4])
    rows = forecast(service, data, 2, "--future", future)
    assert column(rows, "n_mean") == pytest.approx(np.exp(0.5 + 0.25 * np.array([2, 4, 1, 3])))
    rows = forecast(service, data, 1, "--future", write_csv("future.csv", x=[2]))
    assert column(rows, "n_mean") == pytest.approx([np.e, np.e])

    words = ["forecast", data, "--model-file", "model.json", "--ahead", 1]
    assert 'future values of "x"' in service.refusal(*words)
    for columns, message in (
        ({"id": ["a", "c"], "x": [1, 2]}, 'no rows for the sequence "b"'),
        ({"id": ["a", "b", "c"], "x": [1, 2, 3]}, "the data has only 2"),
        ({"shop": ["a", "b"], "x": [1, 2]}, "no column says whose they are"),
        ({"id": ["a", "b"], "x": [1, None]}, 'row 2, column "x": it is missing'),
    ):
        future = write_csv("future.csv", **columns)
        assert message in service.refusal(*words, "--future", future)
    words[-1] = 2
    assert "--ahead is 2" in service.refusal(*words, "--future", write_csv("future.csv", x=[1]))


@pytest.fixture
def shops(service):
    data = write_csv(id=[7, 7, 8, 8], t=[1, 2, 1, 2], x=[0, 1, 2, 4], y=[0, 1, 2, 3])
    model = "sequence(gaussian(y, given=[x], intercept=0, coefficients=[1], variance=1))"
    service.given(data, model, "--group-by", "id", "--order-by", "t")
    return data


FUTURE = pd.DataFrame({"id": [8.0, 8.0, 7.0, 7.0], "t": [4, 3, 3, 4], "x": [4.5, 3.5, 1.5, 2.5]})


@pytest.mark.parametrize(
    "write",
    [
        lambda path: FUTURE.to_csv(path, index=False, sep=";", decimal=","),
        lambda path: FUTURE.to_json(path, orient="records", lines=True),
        lambda path: path.write_bytes(gzip.compress(FUTURE.to_csv(index=False).encode())),
        FUTURE.to_parquet,
    ],
    ids=["semicolons", "json", "gzip", "parquet"],
)
def test_the_future_is_any_data_and_is_sorted_like_the_history(service, shops, write):
    write(Path("future"))
    rows = forecast(service, shops, 2, "--future", "future")
    assert column(rows, "y_mean") == pytest.approx([1.5, 2.5, 3.5, 4.5])


def test_a_future_may_be_resident_and_an_uploaded_one_is_not_kept(service, shops):
    service.run("load", "--name", "plans", write_csv("future.csv", t=[3], x=[2.5]))
    before = service.json("datasets")["datasets"]
    for future in ("@plans", "future.csv"):
        assert (
            column(forecast(service, shops, 1, "--future", future), "y_mean").tolist() == [2.5] * 2
        )
    assert len(service.json("datasets")["datasets"]) == len(before) > 0
    service.run("delete", "@plans")


def test_a_future_larger_than_a_message(three_ranks, shops):
    x = np.random.default_rng(0).random(300_000)
    future = write_csv("future.csv", id=np.repeat([8, 7], len(x) // 2), x=x)
    assert Path(future).stat().st_size > 5 << 20
    rows = forecast(three_ranks, shops, 1, "--future", future)
    assert column(rows, "y_mean") == pytest.approx(x[[len(x) // 2, 0]])


def test_forecasts_and_expected_columns_as_parquet(service, shops):
    FUTURE.to_csv("future.csv", index=False)
    for words in (
        ["forecast", "--ahead", 2, "--future", "future.csv"],
        ["score", "--expected", "y"],
    ):
        for output in ("rows.csv", "rows.parquet"):
            service.run(
                words[0], shops, *words[1:], "--model-file", "model.json", "--output", output
            )
        typed = pd.read_parquet("rows.parquet").astype({"id": int})
        pd.testing.assert_frame_equal(typed, pd.read_csv("rows.csv"), check_dtype=False)
        assert (typed.filter(regex="^y_|^expected|^p_").dtypes == "float64").all()


def test_refusals_and_short_sequences(service):
    data = write_csv(id=[1, 1, 1, 1, 2], y=[1, 2, 4, 3, 5])
    words = ["forecast", data, "--model-file", "model.json", "--ahead"]
    service.given(data, "gaussian(y, mean=0, variance=1)")
    assert "needs an hmm or a sequence" in service.refusal(*words, 1)
    model = "sequence(gaussian(y, lags=2, intercept=0, coefficients=[1, 0], variance=1))"
    service.given(
        write_csv("long.csv", id=[1] * 9, y=np.arange(9) ** 3 % 7), model, "--group-by", "id"
    )
    assert "--ahead must be from 1" in service.refusal(*words, 0)
    assert "--level must be between" in service.refusal(*words, 1, "--level", 90)
    done = service.run(*words, 1)
    assert "no forecast for 1 sequence" in done.stderr
    assert done.stdout.splitlines()[2] == "2,1,,,,"
