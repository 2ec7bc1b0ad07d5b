"""Factor analysers, against likelihoods that form the whole covariance."""

import numpy as np
import pytest
from harness import column, write_csv
from scipy import optimize, stats

LOADINGS = np.array([[3, 1], [3, -1], [2, 1.5], [2, -0.5], [1, 2], [2, 0]])
NOISE = np.array([1, 2, 1, 1.5, 2, 1])
TWO = "mvn(x*, factors=2)"
EXACT = ["--tolerance", 1e-12]


def draw(rows, seed=0, loadings=LOADINGS):
    random = np.random.default_rng(seed)
    factors = random.normal(size=(rows, loadings.shape[1]))
    return factors @ loadings.T + random.normal(size=(rows, len(NOISE))) * np.sqrt(NOISE)


def write_cells(cells, **others):
    return write_csv(**{f"x{j}": each for j, each in enumerate(cells.T)}, **others)


def covariance_of(node):
    loadings = np.array(node["loadings"])
    return loadings @ loadings.T + np.diag(node["noise"])


def log_densities(gaps, covariance):
    """Of the cells that each row has."""
    result = np.zeros(len(gaps))
    for known in np.unique(~np.isnan(gaps), axis=0):
        rows = (np.isnan(gaps) != known).all(1)
        if known.any():
            normal = stats.multivariate_normal(cov=covariance[np.ix_(known, known)])
            result[rows] = normal.logpdf(gaps[np.ix_(rows, known)])
    return result


def assert_is_maximum(fit, log_likelihood, *parameters):
    """The fit has the function's value, and no small step along one entry raises it."""
    parameters = [np.array(each, dtype=float) for each in parameters]
    best = log_likelihood(*parameters)
    assert fit["log_likelihood"] == pytest.approx(best, rel=1e-9)
    for values in parameters:
        for entry in np.ndindex(values.shape):
            for step in (1e-3, -2e-3):
                values[entry] += step
                assert log_likelihood(*parameters) < best + 1e-6
            values[entry] += 1e-3


def test_weights_missing_cells_and_predictors_reach_the_maximum(service):
    random = np.random.default_rng(1)
    year, group = random.normal(2000, 1, 300), random.integers(2, size=300)
    weights = random.integers(1, 4, 300)
    cells = draw(300) + np.outer(year - 2000, np.arange(6)) + group[:, None]
    cells[:40, 0] = cells[30:60, 4] = cells[60] = np.nan
    data = write_cells(cells, year=year, group=np.array(["a", "b"])[group], w=weights)
    fit = service.fit(data, "mvn(x*, factors=2, given=[year, group])", "--weights", "w", *EXACT)
    node = fit["model"]
    terms = np.column_stack([year - 2000, group])

    def log_likelihood(level, slopes, loadings, noise):
        covariance = loadings @ loadings.T + np.diag(noise)
        return weights @ log_densities(cells - level - terms @ slopes, covariance)

    level = np.array(node["intercept"]) + 2000 * np.array(node["coefficients"][0])
    rest = [node[name] for name in ("coefficients", "loadings", "noise")]
    assert_is_maximum(fit, log_likelihood, level, *rest)
    assert fit["free_parameters"] == 23 + 12


@pytest.mark.parametrize("tie", ["loadings", "noise", "loadings, noise"])
def test_components_share_what_is_tied(service, tie):
    groups = [draw(200), draw(100, seed=1, loadings=LOADINGS[::-1]) + 100 * (-1) ** np.arange(6)]
    model = f"mixture(2, mvn(x*, factors=2, tie=[{tie}]))"
    fit = service.fit(write_cells(np.vstack(groups)), model, "--restarts", 2, *EXACT)
    nodes = fit["model"]["components"]

    def log_likelihood(loadings, noise):
        return sum(
            log_densities(
                cells - cells.mean(0), loadings[-k] @ loadings[-k].T + np.diag(noise[-k])
            ).sum()
            + len(cells) * np.log(len(cells) / 300)
            for k, cells in enumerate(groups)
        )

    def distinct(name):
        assert (nodes[0][name] == nodes[1][name]) == (name in tie)
        return [node[name] for node in nodes[: 1 if name in tie else 2]]

    assert_is_maximum(fit, log_likelihood, distinct("loadings"), distinct("noise"))


def test_a_heywood_case_reaches_the_boundary_and_warns(service):
    correlations = [[1, 0.8, 0.7], [0.8, 1, 0.5], [0.7, 0.5, 1]]
    cells = np.random.default_rng(0).multivariate_normal(np.zeros(3), correlations, 500)
    fit = service.fit(write_cells(cells), "mvn(x*, factors=1)", "--standard-errors", "observed")
    # The factor is x0, and the other columns are regressions on it.
    scatter = np.cov(cells.T, bias=True)
    variances = [scatter[0, 0], *(np.diag(scatter) - scatter[0] ** 2 / scatter[0, 0])[1:]]
    bound = -250 * (np.log(2 * np.pi * np.array(variances)) + 1).sum()
    assert fit["log_likelihood"] == pytest.approx(bound, abs=1e-3)
    assert fit["converged"]
    assert fit["iterations"] < 60
    assert any("Heywood" in warning and "x0" in warning for warning in fit["warnings"])


def test_missing_cells_get_their_conditional_means(service):
    cells = draw(200)
    node = service.fit(write_cells(cells), TWO)["model"]
    mean, covariance = np.array(node["mean"]), covariance_of(node)
    expected = mean[:2] + (cells[:, 2:] - mean[2:]) @ np.linalg.solve(
        covariance[2:, 2:], covariance[2:, :2]
    )
    cells[:, :2] = np.nan
    rows = service.impute(write_cells(cells))
    assert np.column_stack([column(rows, "x0"), column(rows, "x1")]) == pytest.approx(expected)


def principal_axes(loadings):
    rotated = loadings @ np.linalg.svd(loadings)[2].T
    return rotated * np.sign(rotated.sum(0))


def test_errors_are_those_of_the_principal_axes(service):
    cells = draw(1000)
    data = write_cells(cells)
    fit = service.fit(data, TWO, "--standard-errors", "observed", *EXACT)
    node = fit["model"]
    loadings = np.array(node["loadings"])
    assert loadings == pytest.approx(principal_axes(loadings))

    # The information is singular along the rotation, which the principal axes do not depend on.
    def gradient(point):
        own = point[:12].reshape(6, 2)
        precision = np.linalg.inv(own @ own.T + np.diag(point[12:]))
        slope = 1000 * (precision - precision @ np.cov(cells.T, bias=True) @ precision)
        return np.r_[(slope @ own).ravel(), np.diag(slope) / 2]

    point = np.r_[loadings.ravel(), node["noise"]]
    inverse = np.linalg.pinv(optimize.approx_fprime(point, gradient, 1e-7), rcond=1e-4)
    turn = optimize.approx_fprime(point, lambda at: principal_axes(at[:12].reshape(6, 2)).ravel())
    expected = np.sqrt(np.diag(turn @ inverse @ turn.T))
    assert np.ravel(fit["standard_errors"]["loadings"]) == pytest.approx(expected, rel=1e-3)
    resampled = service.fit(data, TWO, "--standard-errors", "bootstrap")
    assert np.ravel(resampled["standard_errors"]["loadings"]) == pytest.approx(expected, rel=0.3)


def test_a_range_chooses_the_number_of_factors(service):
    fit = service.fit(write_cells(draw(500)), "mvn(x*, factors=1..3)")
    assert np.shape(fit["model"]["loadings"]) == (6, 2)


def test_states_of_a_chain_recover_their_covariances(service):
    states = np.arange(2000) // 50 % 2
    other = LOADINGS * [[1], [-1], [1], [-1], [1], [-1]]
    cells = np.where(states[:, None], draw(2000), draw(2000, seed=1, loadings=other))
    data = write_cells(cells, id=np.arange(2000) // 500)
    fit = service.fit(data, f"hmm(2, {TWO})", "--group-by", "id", "--restarts", 4)
    found = sorted(map(covariance_of, fit["model"]["states"]), key=lambda each: each[0, 1])
    for state, covariance in enumerate(found):
        assert covariance == pytest.approx(np.cov(cells[states == state].T), abs=0.5)


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ("mvn(x*, factors=4)", "use at most factors=3"),
        ("mvn(x0, x1, factors=1)", "leave factors= out"),
        ("mvn(x*, factors=1, form=diagonal)", "give only one"),
        ("multivariate_t(x*, factors=1)", "a setting of mvn"),
    ],
)
def test_what_cannot_be_fitted_is_refused(service, model, advice):
    assert advice in service.refusal("fit", write_cells(draw(20)), "--model", model)
