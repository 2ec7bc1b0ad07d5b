"""Ties, priors, floors and outliers of nodes that have covariates."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import write_csv
from scipy import stats

ROWS = 300
RANDOM = np.random.default_rng(6)
X, Z, NOISE = RANDOM.normal(size=(3, ROWS))
GROUP = RANDOM.integers(2, size=ROWS)
EXPOSURE = RANDOM.uniform(1, 3, ROWS)
COUNTS = RANDOM.poisson(EXPOSURE * np.where(GROUP, 20, 3))
TIGHT = ["--tolerance", 1e-13]


def test_weights_beside_predictors_are_refused_in_any_order(service):
    data = write_csv(n=COUNTS, x=X)
    spec = "mixture(2, poisson(n), weights=[0.3, 0.7], given=[x])"
    assert "only an average" in service.refusal("fit", data, "--model", spec)
    model = service.fit(data, "mixture(2, poisson(n), given=[x])")["model"]
    del model["intercept"], model["coefficients"]
    Path("edited.json").write_text(json.dumps(model))
    assert "only an average" in service.refusal("fit", data, "--init-from", "edited.json")


@pytest.mark.parametrize(
    ("family", "name", "scale"),
    [("gaussian", "variance", np.asarray), ("lognormal", "variance_log", np.exp)],
)
@pytest.mark.parametrize("given", [[], ["z", "x"]])
def test_components_with_different_predictors_share_a_variance(service, family, name, scale, given):
    y = np.where(np.arange(ROWS) % 7 > 0, GROUP * X + NOISE * (1 + GROUP), np.nan)
    other = f"{family}(y, given=[{', '.join(given)}], tie=[{name}])"
    spec = f"mixture({other}, {family}(y, given=[x], tie=[{name}]))"
    data = write_csv(y=scale(y), x=X, z=Z, group=GROUP)
    fit = service.fit(data, spec, "--labels", "group", *TIGHT)
    rest = 1 - GROUP
    columns = [GROUP, GROUP * X, rest, *([rest * Z, rest * X] if given else [])]
    seen = ~np.isnan(y)
    squares = np.linalg.lstsq(np.column_stack(columns)[seen], y[seen])[1][0]
    variances = [each[name] for each in fit["model"]["components"]]
    assert variances == pytest.approx([squares / seen.sum()] * 2)
    assert fit["free_parameters"] == len(columns) + 2


@pytest.mark.parametrize(
    ("spec", "flags", "message"),
    [
        (
            "mixture(student_t(x, given=[z], tie=[scale]), student_t(x, tie=[scale]))",
            [],
            "cannot share parameters",
        ),
        (
            "mixture(markov(group), sequence(categorical(group, lags=1)))",
            ["--group-by", "id"],
            "markov describes every step",
        ),
        ("poisson(n, given=[x, twice], intercept=0, fixed=[intercept])", [], "collinear"),
        ("bernoulli(group, given=[x], pseudo_count=1)", [], "use prior_coefficients"),
        ("poisson(n, given=[x], prior_rate=1)", [], "use prior_coefficients"),
    ],
)
def test_what_cannot_be_honoured_is_refused(service, spec, flags, message):
    data = write_csv(n=COUNTS, x=X, z=Z, twice=2 * X, group=GROUP, id=np.arange(ROWS) // 10)
    assert message in service.refusal("fit", data, "--model", spec, *flags)


def test_a_fixed_intercept_makes_room_for_a_constant(service):
    data = write_csv(y=3 + X + NOISE, x=X, one=np.ones(ROWS))
    model = service.fit(data, "gaussian(y, given=[x, one], intercept=0, fixed=[intercept])")[
        "model"
    ]
    assert model["coefficients"] == pytest.approx(np.polyfit(X, 3 + X + NOISE, 1))


@pytest.mark.parametrize(
    ("started", "reference"),
    [
        ("poisson(n, given=[year], intercept=-900)", "poisson(n, given=[x])"),
        (
            "mixture(2, poisson(n, given=[year], coefficients=[[0.5], [-0.5]]))",
            "mixture(2, poisson(n, given=[x]))",
        ),
        (
            "mixture(2, poisson(n), given=[year], coefficients=[[0, 0.5]], fixed=[coefficients])",
            "mixture(2, poisson(n), given=[x], coefficients=[[0, 0.5]], fixed=[coefficients])",
        ),
    ],
)
def test_half_of_a_line_may_be_given_for_a_year(service, started, reference):
    data = write_csv(n=COUNTS, x=X, year=2000 + X)
    expected = service.fit(data, reference)["log_likelihood"]
    assert service.fit(data, started)["log_likelihood"] == pytest.approx(expected, abs=1e-3)


def test_priors_keep_their_meaning(service):
    data = write_csv(n=COUNTS, t=EXPOSURE, y=X + NOISE, x=X, trials=COUNTS + 5)
    spec = "poisson(n, exposure=t, prior_rate=2, prior_rate_weight=100)"
    rate = (COUNTS.sum() + 200) / (EXPOSURE.sum() + 100)
    assert service.fit(data, spec, *TIGHT)["model"]["rate"] == pytest.approx(rate)
    spec = "binomial(n, trials=trials, pseudo_count=500)"
    share = (COUNTS.sum() + 500) / ((COUNTS + 5).sum() + 1000)
    assert service.fit(data, spec, *TIGHT)["model"]["probability"] == pytest.approx(share)
    spec = "gaussian(y, given=[x], prior_variance=5, prior_variance_weight=100)"
    variance = (np.polyfit(X, X + NOISE, 1, full=True)[1][0] + 500) / (ROWS + 100)
    assert service.fit(data, spec, *TIGHT)["model"]["variance"] == pytest.approx(variance)


@pytest.mark.parametrize(("outcome", "separates"), [(X > 0, True), (X + NOISE > 0, False)])
def test_separation_of_tied_coefficients_is_named(service, outcome, separates):
    data = write_csv(y=outcome.astype(int), x=X, group=GROUP)
    spec = "mixture(2, bernoulli(y, given=[x], tie=[coefficients]))"
    warnings = service.fit(data, spec, "--labels", "group")["warnings"]
    assert any("separation" in each for each in warnings) == separates


def test_a_fit_that_stops_early_is_not_called_separated(service):
    y = 1 * (0.2 * X + NOISE > 0)
    data = write_csv(y=y, x=X)
    best = service.fit(data, "bernoulli(y, given=[x])")["model"]
    line = f"intercept={best['intercept']}, coefficients=[{best['coefficients'][0] - 0.015}]"
    (warning,) = service.given(data, f"bernoulli(y, given=[x], {line})")["warnings"]
    assert "without converging" in warning


@pytest.mark.parametrize("settings", ["censored=never", "given=[x]"])
def test_an_exponential_does_not_collapse_onto_zeros(service, settings):
    days = np.floor(np.random.default_rng(7).exponential(np.where(GROUP, 30, 2)))
    data = write_csv(days=days, never=np.zeros(ROWS, int), x=X)
    plain = service.fit(data, "mixture(2, exponential(days))")
    fit = service.fit(data, f"mixture(2, exponential(days, {settings}))")
    assert fit["log_likelihood"] == pytest.approx(plain["log_likelihood"], abs=5)


@pytest.mark.parametrize(("family", "step", "at"), [("gamma", 1, 40), ("beta", 0.01, 0.8)])
def test_a_censored_component_at_its_floor_keeps_its_mean(service, family, step, at):
    cells = np.where(GROUP, at, step * (1 + COUNTS)).round(2)
    data = write_csv(y=cells, never=np.zeros(ROWS, int), group=GROUP)
    fit = service.fit(data, f"mixture(2, {family}(y, censored=never))", "--labels", "group")
    node = fit["model"]["components"][1]
    fitted = (
        stats.gamma(node["shape"], scale=1 / node["rate"])
        if family == "gamma"
        else stats.beta(node["alpha"], node["beta"])
    )
    assert fit["converged"]
    assert fitted.mean() == pytest.approx(at, rel=2e-4)


@pytest.mark.parametrize(
    "node",
    ["poisson(n, exposure=size)", "binomial(n, trials=size)", "poisson(n, given=[log_size])"],
)
def test_a_large_count_that_is_explained_is_no_outlier(service, node):
    size = np.where(np.arange(ROWS) == 9, 50_000, (50 * EXPOSURE).astype(int))
    counts = np.random.default_rng(8).binomial(size, np.where(GROUP, 0.3, 0.05))
    fit = service.fit(write_csv(n=counts, size=size, log_size=np.log(size)), f"mixture(2, {node})")
    assert fit["warnings"] == []


def test_a_response_that_is_not_explained_is_an_outlier(service):
    y = np.where(np.arange(ROWS) == 9, 9999, 5 * GROUP + X + 0.5 * NOISE)
    fit = service.fit(write_csv(y=y, x=X), "mixture(2, gaussian(y, given=[x]))")
    assert any("row 10 lies" in each for each in fit["warnings"])
    assert sorted(each["intercept"] for each in fit["model"]["components"]) == pytest.approx(
        [0, 5], abs=0.2
    )


def test_a_fit_stands_if_its_predictors_are_collinear_without_the_outliers(service):
    data = write_csv(y=np.append(9999, (5 * GROUP + NOISE)[1:]), x=X, z=np.append(9999, X[1:]))
    fit = service.fit(data, "mixture(2, gaussian(y, given=[x, z]))")
    assert any("row 1 lies" in each for each in fit["warnings"])


def test_a_start_beyond_the_range_of_exp_is_not_taken_for_a_maximum(service):
    data = write_csv(n=COUNTS, year=2000 + X)
    spec = "poisson(n, given=[year], intercept=0, coefficients=[1])"
    output = service.run("fit", data, "--model", spec, "--max-iterations", 5)
    assert "converged after" not in str(output)
