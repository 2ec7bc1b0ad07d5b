"""Standard errors and intervals are keyed like the parameters, and travel with the model."""

import pickle

import numpy as np
import pytest

import emfold as ef

X = np.random.default_rng(0).normal(np.repeat([0, 20], [300, 100]))
MODEL = "mixture(2, gaussian(x, variance=1, fixed=[variance]))"


def test_they_are_keyed_like_the_parameters():
    model = pickle.loads(pickle.dumps(ef.fit({"x": X}, MODEL, standard_errors=True, level=0.9)))
    assert model.standard_errors.keys() == model.parameters.keys()
    errors = model.standard_errors["x.mean"]
    rows = np.where(model.parameters["x.mean"] < 10, 300, 100)
    assert errors == pytest.approx(rows**-0.5, rel=1e-4)
    assert model.upper["x.mean"] - model.lower["x.mean"] == pytest.approx(3.2897 * errors, rel=1e-4)
    assert np.isnan(model.standard_errors["x.variance"]).all()


def test_a_model_has_none_unless_they_belong_to_its_values():
    assert ef.fit({"x": X}, MODEL, standard_errors=False).standard_errors is None
    document = ef.fit({"x": X}, MODEL, standard_errors="robust").to_dict()
    assert document["uncertainty"]["method"] == "robust"
    assert ef.Model(document).lower is not None
    document["weights"] = [0.5, 0.5]
    assert ef.Model(document).lower is None


def test_an_unknown_method_is_refused():
    with pytest.raises(ef.InputError, match="observed, robust, bootstrap"):
        ef.fit({"x": X}, MODEL, standard_errors="sandwich")
