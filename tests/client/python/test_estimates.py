"""The frames and the pictures give each estimate with its error and its interval."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import emfold as ef


def test_each_value_is_named_and_an_edit_drops_the_errors():
    def tree(weights, yes):
        item = {"family": "categorical", "columns": ["q"]}
        items = [item | {"probabilities": each} for each in ([None, None], yes)]
        return {"family": "mixture", "weights": weights, "components": items}

    document = tree([0.25, 0.75], [0.4, 0.6])
    document["components"][0]["probabilities"] = [1, 0]
    for each in document["components"]:
        each["categories"] = ["a", "b"]
    errors = {
        "estimates": document,
        "standard_errors": tree([0.1, 0.1], [0.2, 0.2]),
        "lower": tree([0.1, 0.5], [0.1, 0.2]),
        "upper": tree([0.5, 0.9], [0.8, 0.9]),
    }
    table = pd.DataFrame(ef.Model(document | {"uncertainty": errors}).estimates())
    assert list(table.entry) == ["0", "1", "a", "b", "a", "b"]
    assert list(table.iloc[5]) == [
        "1",
        "categorical",
        "q",
        "probabilities",
        "b",
        0.6,
        0.2,
        0.2,
        0.9,
    ]
    assert list(table.standard_error.isna()) == [False, False, True, True, False, False]
    edited = ef.Model(document | {"uncertainty": errors, "weights": [0.5, 0.5]}).estimates()
    assert np.isnan(edited["standard_error"]).all()


def test_a_regression_agrees_with_least_squares():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.uniform(size=500)})
    data["y"] = 1 + 2 * data.x + random.normal(size=500)
    model = ef.fit(data, "gaussian(y, given=[x])", standard_errors=True)
    line, table = stats.linregress(data.x, data.y), model.coefficients()
    # Maximum likelihood divides the squares by n, and not by n - 2.
    wanted = np.array([line.intercept_stderr, line.stderr]) * np.sqrt(498 / 500)
    np.testing.assert_allclose(table.standard_error, wanted, rtol=1e-4)
    everything = model.estimates()
    assert list(everything.parameter) == ["intercept", "coefficients", "variance"]
    assert list(everything.entry) == ["", "x", ""]
    assert list(everything.upper[:2]) == list(table.upper)

    (axes,) = model.plot(kind="coefficients").axes
    assert list(axes.lines[-1].get_xdata()) == [table.lower[1], table.upper[1]]
    with pytest.raises(ef.InputError, match="standard errors"):
        ef.fit(data, "gaussian(y, given=[x])").plot(kind="coefficients")
    assert not any(cell.tobytes() in pickle.dumps(model) for cell in data.y.to_numpy()[:20])


def test_latent_classes_have_a_profile():
    random = np.random.default_rng(0)
    chances = np.where(random.random((800, 1)) < 0.4, 0.8, 0.2)
    data = pd.DataFrame(random.random((800, 4)) < chances, columns=["a", "b", "c", "d"])
    model = ef.fit(data, "mixture(2, bernoulli(*))", standard_errors=True)
    (axes,) = model.plot(kind="profile").axes
    assert [label.get_text() for label in axes.get_xticklabels()] == list(data)
    own = model.estimates().query("component == '1'")
    *_, dots, intervals = (line.get_ydata() for line in axes.lines)
    np.testing.assert_array_equal(dots, own.estimate)
    np.testing.assert_array_equal([intervals[::3], intervals[1::3]], [own.lower, own.upper])
