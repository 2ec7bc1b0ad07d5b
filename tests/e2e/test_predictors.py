"""Families with predictors, against least squares and likelihoods that SciPy maximises."""

import numpy as np
import pytest
from harness import column, read_csv, write_csv
from scipy import optimize, special, stats

ROWS = 600
RANDOM = np.random.default_rng(0)
X, Z, NOISE, OTHER = RANDOM.normal(size=(4, ROWS))
ZONE = RANDOM.integers(3, size=ROWS)
ZONES = np.array(["east", "north", "west"])[ZONE]
DESIGN = np.column_stack([np.ones(ROWS), ZONE == 1, ZONE == 2, X])
ETA = DESIGN @ [0.5, -0.7, 0.4, 0.6]
COUNTS = RANDOM.poisson(np.exp(ETA))
TIGHT = ["--tolerance", 1e-13]


def maximise(log_likelihood, size):
    found = optimize.minimize(
        lambda at: -log_likelihood(at), np.zeros(size), jac="3-point", options={"gtol": 1e-7}
    )
    return found.x, -found.fun


def line_of(model):
    return np.array([model["intercept"], *model["coefficients"]])


def test_a_poisson_with_a_factor_an_exposure_and_missing_cells(service):
    exposure = np.random.default_rng(1).uniform(1, 50, ROWS)
    counts = np.random.default_rng(2).poisson(exposure * np.exp(ETA))
    kept = np.arange(ROWS) % 9 > 0
    data = write_csv(n=counts, zone=ZONES, x=np.where(kept, X, np.nan), t=exposure)
    fit = service.fit(data, "poisson(n, given=[zone, x], exposure=t)", *TIGHT)
    line, best = maximise(
        lambda at: stats.poisson.logpmf(counts, exposure * np.exp(DESIGN @ at))[kept].sum(), 4
    )
    assert line_of(fit["model"]) == pytest.approx(line, abs=1e-6)
    assert fit["log_likelihood"] == pytest.approx(best, abs=1e-6)
    assert fit["free_parameters"] == 4


def test_the_units_of_a_predictor_do_not_matter(service):
    spec = "negative_binomial(n, given=[x])"
    plain = service.fit(write_csv(n=COUNTS, x=X), spec, *TIGHT)
    moved = service.fit(write_csv(n=COUNTS, x=2e9 + 1e5 * X), spec, *TIGHT)
    assert moved["log_likelihood"] == pytest.approx(plain["log_likelihood"], abs=1e-6)
    assert 1e5 * moved["model"]["coefficients"][0] == pytest.approx(
        plain["model"]["coefficients"][0], rel=1e-5
    )


def test_one_extreme_row_does_not_derail_the_fit(service):
    rare, counts = np.arange(ROWS) == 0, np.where(np.arange(ROWS) == 0, 5000, COUNTS)
    fit = service.fit(write_csv(n=counts, rare=rare.astype(int)), "poisson(n, given=[rare])")
    assert np.exp(line_of(fit["model"]).cumsum()) == pytest.approx(
        [counts[1:].mean(), 5000], rel=1e-4
    )


@pytest.mark.parametrize(
    ("settings", "columns"),
    [
        ("tie=[coefficients]", lambda k: [k, 1 - k, X + 3]),
        ("tie=[intercept]", lambda k: [np.ones(ROWS), (X + 3) * k, (X + 3) * (1 - k)]),
        ("intercept=0, fixed=[intercept]", lambda k: [(X + 3) * k, (X + 3) * (1 - k)]),
    ],
)
def test_ties_and_fixed_values_are_a_design_matrix(service, settings, columns):
    group = (ZONE == 1).astype(int)
    data = write_csv(n=COUNTS, x=X + 3, group=group)
    spec = f"mixture(2, poisson(n, given=[x], {settings}))"
    fit = service.fit(data, spec, "--labels", "group", *TIGHT)
    design = np.column_stack(columns(group))
    _, best = maximise(
        lambda at: stats.poisson.logpmf(COUNTS, np.exp(design @ at)).sum(), design.shape[1]
    )
    of_labels = stats.bernoulli.logpmf(group, group.mean()).sum()
    assert fit["objective"] == pytest.approx(best + of_labels, abs=1e-6)


def test_a_prior_shrinks_collinear_coefficients(service):
    data = write_csv(n=COUNTS, x=X, same=X)
    spec = "poisson(n, given=[x, same], prior_coefficients=[0, 0], prior_coefficients_weight=300)"
    line, _ = maximise(
        lambda at: (
            stats.poisson.logpmf(COUNTS, np.exp(at[0] + (at[1] + at[2]) * X)).sum()
            - 150 * at[1:] @ at[1:]
        ),
        3,
    )
    assert line_of(service.fit(data, spec, *TIGHT)["model"]) == pytest.approx(line, abs=1e-6)


def test_two_factors_with_many_levels(service):
    random = np.random.default_rng(3)
    shop, day = np.tile(np.arange(1000), 6), random.integers(5, size=6000)
    y = random.normal(size=1000)[shop] + day + random.normal(size=6000)
    fit = service.fit(
        write_csv(y=y, shop=shop, day=day), "gaussian(y, given=[factor(shop), factor(day)])"
    )
    # Taking out each shop's mean leaves a regression on the days alone.
    within = np.column_stack([y, day[:, None] == np.arange(1, 5)]).reshape(6, 1000, 5)
    within = (within - within.mean(axis=0)).reshape(6000, 5)
    days, squares, *_ = np.linalg.lstsq(within[:, 1:], within[:, 0])
    assert fit["model"]["coefficients"][-4:] == pytest.approx(days, rel=1e-8)
    assert fit["model"]["variance"] == pytest.approx(squares[0] / 6000, rel=1e-8)


def test_a_multinomial_logit(service):
    logits = np.column_stack([np.zeros(ROWS), ETA, -X])
    label = (logits + np.random.default_rng(4).gumbel(size=logits.shape)).argmax(axis=1)
    data = write_csv(answer=np.array(["a", "b", "c"])[label], zone=ZONES, x=X)
    fit = service.fit(data, "categorical(answer, given=[zone, x])", *TIGHT)

    def log_likelihood(at):
        all_logits = np.column_stack([np.zeros(ROWS), DESIGN @ at.reshape(4, 2)])
        return special.log_softmax(all_logits, axis=1)[np.arange(ROWS), label].sum()

    table, best = maximise(log_likelihood, 8)
    assert line_of(fit["model"]) == pytest.approx(
        np.column_stack([np.zeros(4), table.reshape(4, 2)]), abs=1e-5
    )
    assert fit["log_likelihood"] == pytest.approx(best, abs=1e-6)
    assert fit["free_parameters"] == 8


@pytest.mark.parametrize(
    ("form", "shape"),
    [("full", np.asarray), ("diagonal", np.diag), ("spherical", lambda full: np.trace(full) / 2)],
)
def test_every_form_of_mvn_is_least_squares(service, form, shape):
    y = np.column_stack([ETA + NOISE, 2 * X + NOISE + OTHER])
    data = write_csv(a=y[:, 0], b=y[:, 1], zone=ZONES, x=X)
    model = service.fit(data, f"mvn(a, b, given=[zone, x], form={form})")["model"]
    table = np.linalg.lstsq(DESIGN, y)[0]
    residuals = y - DESIGN @ table
    assert line_of(model) == pytest.approx(table, rel=1e-9)
    assert np.array(model["covariance"]) == pytest.approx(shape(residuals.T @ residuals / ROWS))


def test_missing_cells_of_an_mvn_are_summed_over_and_imputed(service):
    a, b, seen = X + NOISE, 2 * X + NOISE + OTHER, np.arange(ROWS) % 4 > 0
    data = write_csv(a=a, b=np.where(seen, b, np.nan), x=X)
    fit = service.fit(data, "mvn(a, b, given=[x])", *TIGHT)
    # The likelihood factors into a given x, and b given both.
    both = np.column_stack([np.ones(ROWS), X, a])
    first = np.linalg.lstsq(both[:, :2], a)
    second = np.linalg.lstsq(both[seen], b[seen])
    best = sum(
        -rows / 2 * (np.log(2 * np.pi * squares[0] / rows) + 1)
        for rows, squares in [(ROWS, first[1]), (seen.sum(), second[1])]
    )
    assert fit["log_likelihood"] == pytest.approx(best, abs=1e-6)
    filled = column(service.impute(data), "b")
    assert filled[~seen] == pytest.approx((both @ second[0])[~seen], abs=1e-4)


def test_a_lognormal_is_a_regression_of_the_logs(service):
    logs = ETA + NOISE
    fit = service.fit(write_csv(y=np.exp(logs), zone=ZONES, x=X), "lognormal(y, given=[zone, x])")
    line, squares, *_ = np.linalg.lstsq(DESIGN, logs)
    expected = stats.norm.logpdf(logs, DESIGN @ line, np.sqrt(squares[0] / ROWS)) - logs
    assert line_of(fit["model"]) == pytest.approx(line, rel=1e-9)
    assert fit["log_likelihood"] == pytest.approx(expected.sum())


def test_a_sample_draws_its_own_predictors(service):
    data = write_csv(y=10 * ETA + 0.1 * NOISE, zone=ZONES, x=X)
    service.fit(data, "regression(y, zone, x)")
    service.run("sample", "--model-file", "model.json", "--rows", 300, "--output", "drawn.csv")
    rows = read_csv("drawn.csv")
    of_zone = [{"east": 5, "north": -2, "west": 9}[row["zone"]] for row in rows]
    assert len(set(of_zone)) == 3
    assert column(rows, "y") == pytest.approx(of_zone + 6 * column(rows, "x"), abs=0.6)


@pytest.mark.parametrize(
    ("outcome", "named"),
    [
        (X > 0.3, '"x"'),
        ((NOISE > 0) & (ZONE != 2), '"zone"'),
        ((NOISE > 0) | (ZONE == 0), '"zone"'),
    ],
)
def test_separation_is_named(service, outcome, named):
    data = write_csv(y=outcome.astype(int), zone=ZONES, x=X)
    fit = service.fit(data, "bernoulli(y, given=[zone, x])")
    (warning,) = fit["warnings"]
    assert "separation" in warning
    assert named in warning
    assert np.isfinite(line_of(fit["model"])).all()
    assert fit["iterations"] < 100


def test_overlapping_outcomes_get_no_warning(service):
    data = write_csv(y=(4 * X + NOISE > 0).astype(int), zone=ZONES, x=X)
    assert service.fit(data, "bernoulli(y, given=[zone, x])")["warnings"] == []


@pytest.mark.parametrize("family", ["gaussian", "poisson", "categorical"])
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("x, other, z, total", '"x", "z", "total" of "n" are collinear'),
        ("x, north, zone", '"north", "zone" of "n" are collinear'),
        ("x, year", '"year" of "n" is constant'),
    ],
)
def test_collinear_predictors_are_named(service, family, given, message):
    data = write_csv(
        n=np.minimum(COUNTS, 3),
        x=X,
        z=Z,
        other=OTHER,
        total=X + Z,
        zone=ZONES,
        north=(ZONE == 1).astype(int),
        year=np.full(ROWS, 2024),
    )
    assert message in service.refusal("fit", data, "--model", f"{family}(n, given=[{given}])")
