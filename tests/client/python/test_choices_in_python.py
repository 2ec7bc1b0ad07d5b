"""Alternatives, `auto` and `exclude`, as Python writes and shows them."""

import numpy as np

import emfold as ef


def test_the_functions_write_autos_and_alternatives():
    assert str(ef.mixture(3, ef.auto())) == str(ef.mixture(3, ef.auto)) == "mixture(3, auto)"
    assert str(ef.auto("a b", "c*")) == 'auto("a b", c*)'
    assert str(ef.mvn("*", form=["EEE", "VVV"])) == "mvn(*, form=[EEE, VVV])"
    assert str(ef.mvn("*", factors=range(1, 4))) == "mvn(*, factors=1..3)"


def test_the_criteria_name_each_variant_with_the_best_first():
    random = np.random.default_rng(0)
    x, y = random.normal(6.0 * (random.random(300) < 0.4), size=(2, 300))
    spec = ef.mixture(range(1, 4), ef.mvn("*", form=["VVV", "EII"]))
    table = ef.fit({"x": x, "y": y, "note": ["a"] * 300}, spec, exclude="note").criteria()
    assert list(table["bic"]) == sorted(table["bic"])
    assert (table["variant"][0], table["spec"][0]) == ("form=EII", "mixture(2, mvn(*, form=EII))")
