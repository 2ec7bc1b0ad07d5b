"""`score --expected`, and imputing and sampling with predictors, against plain formulas."""

import itertools

import numpy as np
import pytest
from harness import column, read_csv, write_csv
from scipy import special, stats

LINES = (
    "mixture(record(gaussian(x, mean=0, variance=1), "
    "gaussian(y, given=[x], intercept=1, coefficients=[2], variance=1)), "
    "record(gaussian(x, mean=2, variance=1), "
    "gaussian(y, given=[x], intercept=0, coefficients=[-1], variance=1)), weights=[0.5, 0.5])"
)
MOVES = np.array([[0.8, 0.2], [0.3, 0.7]])


def test_the_own_cell_plays_no_part(service):
    x = np.array([-1, 0.5, 1, 3])
    service.given(write_csv(x=x, y=[0, 5, -2, 1]), LINES)
    second = special.expit(2 * x - 2)
    expected = (1 - second) * (1 + 2 * x) - second * x
    for columns in ({"y": [0, 5, -2, 1]}, {"y": [None, 1, None, 9]}, {}):
        _, rows = service.score(write_csv(x=x, **columns), "--expected", "y")
        assert column(rows, "expected_y") == pytest.approx(expected)
    words = ["score", "data.csv", "--model-file", "model.json", "--output", "rows.csv"]
    write_csv(x=x, y=x, z=x)
    assert 'column "z" no distribution' in service.refusal(*words, "--expected", "z")


@pytest.mark.parametrize("filtered", [False, True])
@pytest.mark.parametrize("gap", [2, 100])
def test_an_hmm_hides_one_step_at_a_time(service, filtered, gap):
    means = np.array([0, gap])
    y = gap * np.array([0, 0, 1, 0, 1, 1]) + np.array([0.3, -0.5, 0.1, 0.9, -1, 0.2])
    model = (
        f"hmm(2, gaussian(y, mean={means.tolist()}, variance=1), initial=[0.5, 0.5], "
        f"transitions={MOVES.tolist()})"
    )
    service.given(write_csv(y=y), model, "--one-sequence")
    _, rows = service.score("data.csv", "--expected", "y", *["--filtered"] * filtered)
    paths = np.array(list(itertools.product(range(2), repeat=len(y))))
    of_chain = np.log(MOVES[paths[:, :-1], paths[:, 1:]]).sum(1)
    emitted, steps = stats.norm.logpdf(y, means[paths]), np.arange(len(y))
    for t, row in enumerate(rows):
        weights = special.softmax(
            of_chain + emitted[:, steps < t if filtered else steps != t].sum(1)
        )
        assert float(row["expected_y"]) == pytest.approx(weights @ means[paths[:, t]])


def test_a_gap_in_an_autoregression_is_filled_from_both_sides(service):
    y = np.array([1, 2, np.nan, np.nan, np.nan, 6, 3, 1, np.nan, np.nan])
    data = write_csv(t=range(len(y)), y=y)
    model = "sequence(gaussian(y, lags=1, intercept=0, coefficients=[0.8], variance=1))"
    service.given(data, model, "--one-sequence")
    steps, gaps = np.arange(len(y)), np.isnan(y)
    covariance = 0.8 ** np.abs(steps[:, None] - steps)
    y[gaps] = covariance[gaps][:, ~gaps] @ np.linalg.solve(covariance[~gaps][:, ~gaps], y[~gaps])
    assert column(service.impute(data), "y") == pytest.approx(y)


def test_a_count_informs_its_missing_predictor(service):
    data = write_csv(x=[0, 1, -1, 0.5, None], n=[1, 4, 0, 2, 6])
    counts = "poisson(n, given=[x], intercept=0.5, coefficients=[0.8])"
    service.given(data, f"record(gaussian(x, mean=0, variance=1), {counts})")
    grid = np.linspace(-6, 6, 2001)
    weights = stats.norm.pdf(grid) * stats.poisson.pmf(6, np.exp(0.5 + 0.8 * grid))
    filled = column(service.impute(data), "x")[-1]
    assert filled == pytest.approx(np.average(grid, weights=weights), abs=0.02)


def test_a_sample_can_be_fitted_again(service):
    random = np.random.default_rng(0)
    x, zone, y = random.normal(5, 2, 3000), random.choice(["a", "b", "c"], 3000), np.zeros(3000)
    for t in range(1, 3000):
        y[t] = 0.5 * y[t - 1] + x[t] + 2 * (zone[t] == "c") + random.normal()
    model = "sequence(gaussian(y, given=[x, zone], lags=1))"
    service.fit(write_csv(x=x, zone=zone, y=y), model, "--one-sequence")
    service.run("sample", "--model-file", "model.json", "--rows", 4000, "--output", "drawn.csv")
    rows = read_csv("drawn.csv")
    x, y = column(rows, "x"), column(rows, "y")
    is_c = np.array([row["zone"] == "c" for row in rows])
    design = np.column_stack([np.ones(4000), x, is_c, np.roll(y, 1)])
    later = np.arange(4000) % 100 > 0
    slopes = np.linalg.lstsq(design[later], y[later], rcond=None)[0][1:]
    assert slopes == pytest.approx([1, 2, 0.5], abs=0.15)
    assert (x.mean(), x.std(), is_c.mean()) == pytest.approx((5, 2, 1 / 3), rel=0.1)
    assert service.fit("drawn.csv", model, "--group-by", "sequence")["rows"] == 3960
