"""`fit_by` and its result."""

import pickle

import numpy as np
import pandas as pd
import pytest

import emfold

SPEC = "mixture(2, gaussian(x))"


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    shop = random.integers(3, size=600)
    x = random.normal(10 * shop + 5 * (random.random(600) < 0.4))
    return pd.DataFrame({"shop": shop, "x": x}, index=np.arange(600) * 2)


def test_each_group_is_the_model_of_its_rows_alone(frame):
    groups = emfold.fit_by(frame, "shop", SPEC)
    assert (groups.by, list(groups), groups.errors) == ("shop", ["0", "1", "2"], {})
    rows = groups.score_rows(frame)
    assert rows.index.equals(frame.index)
    for shop, own in frame.groupby("shop"):
        alone = emfold.fit(own, SPEC)
        assert groups[shop].to_dict() == alone.to_dict()
        assert groups[shop].bic == alone.bic
        assert rows.component[own.index].equals(alone.predict(own))
        assert isinstance(groups[shop].sample(3), pd.DataFrame)
    assert groups.score(frame) == pytest.approx(groups.result.log_likelihood, rel=1e-13)


def test_groups_are_saved_and_pickled_together(frame, tmp_path):
    groups = emfold.fit_by(frame, "shop", SPEC)
    groups.save(tmp_path / "groups.json")
    for copy in (emfold.load_groups(tmp_path / "groups.json"), pickle.loads(pickle.dumps(groups))):
        assert copy.predict(frame).equals(groups.predict(frame))
    with pytest.raises(emfold.InputError, match="load_groups"):
        emfold.load_model(tmp_path / "groups.json")
    with pytest.raises(emfold.InputError, match="for each group"):
        emfold.Model((tmp_path / "groups.json").read_bytes()).predict(np.zeros((1, 1)))


def test_a_group_is_found_by_its_own_value(frame):
    for values in (pd.date_range("2024-01-01", periods=3), [0.5, 2.0, 1e20], [True, False, True]):
        frame["key"] = pd.Index(values)[frame.shop]
        groups = emfold.fit_by(frame, "key", "gaussian(x)")
        for value, own in frame.groupby("key"):
            assert groups[value].result.rows == len(own)


def test_a_group_that_cannot_be_fitted_has_an_error(frame):
    frame["x"] = frame.x.abs().where(frame.shop != 1)
    with pytest.warns(emfold.EmfoldWarning, match="1 of 3 groups could not be fitted"):
        groups = emfold.fit_by(frame, "shop", "gamma(x)")
    assert list(groups) == ["0", "2"]
    assert "missing" in groups.errors["1"]
    with pytest.warns(emfold.EmfoldWarning, match="there is no model"):
        assert (groups.predict(frame) == -1).equals(frame.shop == 1)
