"""`score --expected`, and imputing and sampling with predictors, against plain formulas."""

import itertools
import json
from pathlib import Path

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


def expect(service, model, *flags, **columns):
    service.given(write_csv(**columns), model, "--one-sequence")
    return service.score("data.csv", "--expected", "y", *flags)


def by_brute_force(y, lags, values, initial, moves, log_density):
    """Each step's mean given the others, summed over every path and every value of its cell."""
    paths = np.array(list(itertools.product(range(len(initial)), repeat=len(y) - lags)))
    chances = initial[paths[:, 0]] * moves[paths[:, :-1], paths[:, 1:]].prod(1)
    paths, chances = paths[chances > 0], chances[chances > 0]
    means = []
    for hidden in range(lags, len(y)):
        cells = [values if t == hidden else np.full(len(values), y[t]) for t in range(len(y))]
        logs = np.log(chances)[:, None]
        for t in range(lags, len(y)):
            of_states = [log_density(k, *cells[t - lags : t + 1]) for k in range(len(initial))]
            logs = logs + np.array(of_states)[paths[:, t - lags]]
        means.append(special.softmax(logs).sum(0) @ values)
    return means


def test_an_autoregression_is_expected_from_both_sides(service):
    # It is longer than a page.
    y = np.random.default_rng(0).normal(size=700)
    model = "sequence(gaussian(y, lags=1, intercept=0, coefficients=[0.8], variance=1))"
    _, rows = expect(service, model, y=y)
    assert [row["status"] for row in rows[:2]] == ["lag", "ok"]
    inner = 0.8 * (y[:-2] + y[2:]) / (1 + 0.8**2)
    assert column(rows[1:], "expected_y") == pytest.approx([*inner, 0.8 * y[-2]])
    assert column(rows[1:], "log_density") == pytest.approx(stats.norm.logpdf(y[1:], 0.8 * y[:-1]))
    _, rows = expect(service, model, "--filtered", y=y)
    assert column(rows[1:], "expected_y") == pytest.approx(0.8 * y[:-1])


def test_a_mixture_of_switching_autoregressions(service):
    y = np.array([0.3, 1.2, 2.5, 0.4, -0.6, 1.9, 2.2])
    lines = [(0, 0.6, 0.2, 0.7), (2, -0.4, 0.1, 1.2), (1, 0.1, -0.5, 0.8), (-1, 0.9, 0, 1)]
    states = [
        f"gaussian(y, lags=2, intercept={a}, coefficients=[{b}, {c}], variance={spread**2})"
        for a, b, c, spread in lines
    ]
    chain = f"initial=[0.5, 0.5], transitions={MOVES.tolist()}"
    chains = [f"hmm({states[k]}, {states[k + 1]}, {chain})" for k in (0, 2)]
    totals, rows = expect(service, f"mixture({', '.join(chains)}, weights=[0.3, 0.7])", y=y)

    def log_density(k, second, first, cell):
        a, b, c, spread = lines[k]
        return stats.norm.logpdf(cell, a + b * first + c * second, spread)

    initial, moves = np.repeat([0.15, 0.35], 2), np.kron(np.eye(2), MOVES)
    means = by_brute_force(y, 2, np.linspace(-12, 12, 481), initial, moves, log_density)
    assert column(rows[2:], "expected_y") == pytest.approx(means)
    assert column(rows[2:], "log_density").sum() == pytest.approx(totals["log_likelihood"])
    assert "state" not in rows[0]
    assert len({row["component"] for row in rows[2:]}) == 1


def test_steps_in_lists_and_in_rows_on_any_ranks(one_rank, three_ranks):
    random = np.random.default_rng(0)
    lists = [random.normal(size=2 + n % 9).tolist() for n in range(900)]
    Path("lists.jsonl").write_text("".join(json.dumps({"y": each}) + "\n" for each in lists))
    ids = np.repeat(np.arange(len(lists)), [len(each) for each in lists])
    data = write_csv(id=ids, y=np.concatenate(lists))
    model = "mixture(2, sequence(gaussian(y, lags=1)))"
    one_rank.fit(data, model, "--group-by", "id", "--restarts", 1, "--max-iterations", 3)
    results = [
        [row["expected_y"] for row in service.score(each, "--expected", "y")[1]]
        for service, each in ((one_rank, data), (three_ranks, data), (three_ranks, "lists.jsonl"))
    ]
    assert results[0] == results[1] == results[2]
    assert results[0].count("") == len(lists)


def test_later_counts_inform_a_count(service):
    y = np.array([2, 5, 9, 1, 0, 4])
    lines = [(0.2, 0.15), (1.5, -0.1)]
    states = ", ".join(f"poisson(y, lags=1, intercept={a}, coefficients=[{b}])" for a, b in lines)
    _, rows = expect(
        service, f"hmm({states}, initial=[0.5, 0.5], transitions={MOVES.tolist()})", y=y
    )

    def log_density(k, first, cell):
        return stats.poisson.logpmf(cell, np.exp(lines[k][0] + lines[k][1] * first))

    means = by_brute_force(y, 1, np.arange(60), np.full(2, 0.5), MOVES, log_density)
    assert column(rows[1:], "expected_y") == pytest.approx(means)
    gappy = write_csv(t=range(6), y=[2, 5, None, 1, 0, 4])
    assert column(service.impute(gappy), "y")[2] == pytest.approx(means[1])


def test_extra_zeros_with_lags(service):
    y = np.array([2, 0, 9, 1, 0, 4])
    counts = "poisson(y, lags=1, intercept=0.5, coefficients=[0.1])"
    _, rows = expect(service, f"sequence(zero_inflated({counts}, zero_probability=0.3))", y=y)

    def log_density(_, first, cell):
        of_counts = np.log(0.7) + stats.poisson.logpmf(cell, np.exp(0.5 + 0.1 * first))
        return np.where(cell == 0, np.logaddexp(np.log(0.3), of_counts), of_counts)

    means = by_brute_force(y, 1, np.arange(60), np.ones(1), np.ones((1, 1)), log_density)
    assert column(rows[1:], "expected_y") == pytest.approx(means)


def test_the_next_label_informs_a_label(service):
    # After "a" either label is nearly as likely, but "b" hardly ever follows "b".
    model = "sequence(categorical(y, lags=1, intercept=[0, 0.2], coefficients=[[0, -5]]))"
    _, rows = expect(service, model, y=["a", "a", "b", "a", "a"])
    assert [row["expected_y"] for row in rows] == ["", "a", "b", "a", "b"]
    assert service.impute(write_csv(t=range(3), y=["a", None, "b"]))[1]["y"] == "a"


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
