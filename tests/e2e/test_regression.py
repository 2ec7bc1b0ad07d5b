"""Regressions against least squares, alone and inside other models."""

import numpy as np
import pytest
from harness import column, read_csv, write_csv

RANDOM = np.random.default_rng(0)
X, Z, NOISE = RANDOM.normal(size=(3, 600))
GROUP = np.repeat(RANDOM.random(60) < 0.35, 10).astype(int)
TIGHT = ["--tolerance", 1e-14]


def solve(y, *columns, weights=None):
    root = np.sqrt(np.ones(len(y)) if weights is None else weights)
    design = np.column_stack(np.broadcast_arrays(*columns)) * root[:, None]
    solution, squares, *_ = np.linalg.lstsq(design, y * root)
    return solution, squares[0] / (root**2).sum()


def test_weighted_least_squares_drops_incomplete_rows_with_a_warning(service):
    y, weights = 2 + X - 3 * Z + NOISE, np.random.default_rng(1).uniform(0, 2, 600)
    lacks_x, lacks_y = np.arange(600) % 7 == 0, np.arange(600) % 11 == 0
    data = write_csv(x=np.where(lacks_x, np.nan, X), y=np.where(lacks_y, np.nan, y), z=Z, w=weights)
    fit = service.fit(data, "regression(y, *)", "--weights", "w")
    line, variance = solve(y, 1, X, Z, weights=weights * ~lacks_x * ~lacks_y)
    model = fit["model"]
    assert [model["intercept"], *model["coefficients"], model["variance"]] == pytest.approx(
        [*line, variance], rel=1e-11
    )
    assert fit["free_parameters"] == 4
    assert 'lack the predictor "x"' in fit["warnings"][0]
    filled = column(service.impute(data), "y")
    assert filled[lacks_y & ~lacks_x] == pytest.approx(
        (line @ [np.ones(600), X, Z])[lacks_y & ~lacks_x]
    )
    assert np.isnan(filled[lacks_y & lacks_x]).all()


def test_timestamps_as_predictors(service):
    y = 5 * X + NOISE
    expected = service.fit(write_csv(x=X, y=y), "regression(y, x)")
    fit = service.fit(write_csv(x=X + 1.7e9, y=y + 1.7e9), "regression(y, x)")
    assert fit["converged"]
    assert fit["model"]["coefficients"] == pytest.approx(
        expected["model"]["coefficients"], rel=1e-6
    )
    assert fit["log_likelihood"] == pytest.approx(expected["log_likelihood"], abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "design", "free"),
    [
        ("tie=[variance]", [GROUP, 1 - GROUP, X * GROUP, X * (1 - GROUP)], 6),
        ("tie=[coefficients, variance]", [GROUP, 1 - GROUP, X], 5),
        ("tie=[intercept, variance]", [1, X * GROUP, X * (1 - GROUP)], 5),
        ("tie=[intercept, coefficients, variance]", [1, X], 4),
        ("tie=[variance], intercept=0, fixed=[intercept]", [X * GROUP, X * (1 - GROUP)], 4),
        ("tie=[variance], coefficients=[0], fixed=[coefficients]", [GROUP, 1 - GROUP], 4),
    ],
)
def test_ties_and_fixed_values_are_a_design_matrix(service, settings, design, free):
    y = 1 + 3 * GROUP + (2 - GROUP) * X + NOISE
    data = write_csv(x=X, y=y, group=GROUP)
    fit = service.fit(
        data, f"mixture(2, regression(y, x, {settings}))", "--labels", "group", *TIGHT
    )
    assert fit["model"]["components"][1]["variance"] == pytest.approx(
        solve(y, *design)[1], rel=1e-10
    )
    assert fit["free_parameters"] == free


@pytest.mark.parametrize(
    ("spec", "flags", "key"),
    [
        ("mixture(2, regression(y, x))", [], "components"),
        ("hmm(2, regression(y, x))", ["--one-sequence"], "states"),
    ],
)
def test_crossing_lines_are_told_apart(service, spec, flags, key):
    data = write_csv(x=X, y=np.where(GROUP, -3, 2) * X + 0.3 * NOISE)
    lines = service.fit(data, spec, *flags)["model"][key]
    assert [line["coefficients"][0] for line in lines] == pytest.approx([2, -3], abs=0.1)


def test_a_steep_line_keeps_its_noise(service):
    fit = service.fit(write_csv(x=X, y=1e8 * X + NOISE), "regression(y, x)")
    assert fit["warnings"] == []
    assert fit["model"]["variance"] == pytest.approx(solve(NOISE, 1, X)[1], rel=1e-6)


def test_a_sample_takes_a_predictor_from_its_label(service):
    service.fit(
        write_csv(d=GROUP, y=100 * GROUP + NOISE), "record(regression(y, d), categorical(d))"
    )
    service.run("sample", "--model-file", "model.json", "--rows", 50, "--output", "drawn.csv")
    rows = read_csv("drawn.csv")
    assert column(rows, "y") == pytest.approx(100 * column(rows, "d"), abs=6)


def test_collinear_predictors_and_exact_fits_are_named(service):
    data = write_csv(x=X, twice=2 * X, y=X + NOISE)
    refusal = service.refusal("fit", data, "--model", "regression(y, x, twice)")
    assert '"x", "twice" of "y" are collinear' in refusal
    (warning,) = service.fit(data, "regression(twice, x)")["warnings"]
    assert "exact linear function" in warning
    assert "circle" in service.refusal(
        "fit", data, "--model", "record(regression(y, x), regression(x, y))"
    )
