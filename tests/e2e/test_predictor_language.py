"""How predictors are bound to the data: levels, gaps, lags, lists, and cells that are refused."""

import numpy as np
import pytest
from harness import read_model, write_csv, write_json_lines

ROWS = 120
RANDOM = np.random.default_rng(3)
X = RANDOM.normal(size=ROWS)
ZONE = np.array(["south", "east", "north"] * (ROWS // 3))
Y = 1 + 2 * X + 3 * (ZONE == "north") + RANDOM.normal(size=ROWS)
COUNTS = RANDOM.poisson(np.where(X > 0, 12, 2))


def least_squares(y, *columns):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), *columns]), y, rcond=None)[0]


def line_of(node):
    return [node["intercept"], *node["coefficients"]]


def with_cell(values, row, cell):
    cells = list(values)
    cells[row - 1] = cell
    return cells


@pytest.mark.parametrize("model", ["gaussian(y, given=[x, zone])", "regression(y, x, zone)"])
def test_text_is_a_factor_without_the_levels_of_weight_zero(service, model):
    weights = with_cell(np.ones(ROWS), 1, 0)
    data = write_csv(y=Y, x=X, zone=with_cell(ZONE, 1, "abroad"), w=weights)
    fit = service.fit(data, model, "--weights", "w")
    saved = read_model()
    assert saved["levels"] == {"zone": ["east", "north", "south"]}
    assert list(saved["terms"]) == ["x", "zone=north", "zone=south"]
    expected = least_squares(Y[1:], X[1:], ZONE[1:] == "north", ZONE[1:] == "south")
    assert line_of(saved) == pytest.approx(expected)
    totals, _ = service.score(data, "--weights", "w")
    assert totals["log_likelihood"] == pytest.approx(fit["log_likelihood"])


def test_a_gap_in_a_predictor_of_a_mixture_leaves_the_row_out(three_ranks):
    data = write_csv(n=COUNTS, x=with_cell(X, 7, None))
    fit = three_ranks.fit(data, "mixture(2, poisson(n), given=[x])")
    assert (fit["left_out"], fit["rows"]) == (1, ROWS - 1)
    totals, rows = three_ranks.score(data)
    assert [i for i, row in enumerate(rows) if row["status"] == "missing_predictor"] == [6]
    without, _ = three_ranks.score(write_csv("rest.csv", n=np.delete(COUNTS, 6), x=np.delete(X, 6)))
    assert totals["log_likelihood"] == pytest.approx(without["log_likelihood"])


def test_the_first_steps_are_only_predictors(service):
    data = write_csv(y=Y, id=["short"] + ["long"] * (ROWS - 1))
    fit = service.fit(data, "hmm(1, gaussian(y, lags=2))", "--group-by", "id")
    assert fit["rows"] == ROWS - 3
    assert any("no step to fit in 1 sequence" in warning for warning in fit["warnings"])
    expected = least_squares(Y[3:], Y[2:-1], Y[1:-2])
    assert line_of(read_model()["states"][0]) == pytest.approx(expected)
    totals, rows = service.score(data)
    assert [row["status"] for row in rows[:4]] == ["lag", "lag", "lag", "ok"]
    assert (totals["rows"], totals["impossible"]) == (ROWS - 3, 0)


def test_a_column_of_the_row_predicts_each_step_of_its_list(service):
    ages = X[:30]
    steps = Y.reshape(30, 4)
    rows = [{"age": age, "y": y.tolist()} for age, y in zip(ages, steps, strict=True)]
    service.fit(write_json_lines(rows), "sequence(gaussian(y, given=[age]))")
    assert line_of(read_model()["of"][0]) == pytest.approx(least_squares(Y, np.repeat(ages, 4)))


@pytest.mark.parametrize(
    ("model", "usual", "cell", "message"),
    [
        ("poisson(n, exposure=c)", 1, 0, "must be above 0"),
        ("binomial(n, trials=c)", 99, -1, "no number of trials"),
        ("binomial(n, trials=c)", 99, 3, "fewer than the successes"),
        ("gaussian(n, censored=c)", 0, 2, "no censoring code"),
        ("hmm(2, poisson(n), given=[c])", X, None, "at every step"),
        ("poisson(n, given=[c])", X, "oops", "is not a number"),
    ],
)
def test_a_bad_cell_is_named(service, model, usual, cell, message):
    cells = with_cell(np.broadcast_to(usual, ROWS), 5, cell)
    data = write_csv(n=with_cell(COUNTS, 5, 4), c=cells)
    flags = ["--one-sequence"] if model.startswith("hmm") else []
    refusal = service.refusal("fit", data, "--model", model, *flags)
    assert "row 5" in refusal
    assert message in refusal


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        ("gaussian(y, lags=1)", [], "inside sequence"),
        ("sequence(gaussian(y, lags=1))", ["--group-by", "id"], "every one is shorter"),
        ("gaussian(y, censored=one)", [], "is censored"),
        ("gaussian(y, given=[id])", [], "leave out ids"),
        ("gaussian(y, given=[factor(one)])", [], "two or more"),
        ("mixture(2, sequence(gaussian(y)), given=[x])", ["--group-by", "zone"], "differs"),
    ],
)
def test_a_model_that_the_data_cannot_support_is_refused(service, model, flags, message):
    data = write_csv(y=Y, x=X, zone=ZONE, one=[1] * ROWS, id=[f"p{i}" for i in range(ROWS)])
    assert message in service.refusal("fit", data, "--model", model, *flags)
