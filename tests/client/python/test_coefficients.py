"""Coefficients are named alike in the table, the summary and the pictures."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import emfold as ef


@pytest.fixture(scope="module")
def shop():
    random = np.random.default_rng(0)
    price, age = random.uniform(1, 3, 600), random.normal(40, 10, 600)
    zone = random.choice(["east", "north", "west"], 600)
    is_keen = random.random(600) < special.expit((age - 45) / 10)
    sold = random.poisson(np.exp(np.where(is_keen, 4, 2) - 0.5 * price + 0.3 * (zone == "west")))
    spend = 5 + 2 * price + random.normal(size=600)
    return pd.DataFrame({"price": price, "age": age, "zone": zone, "sold": sold, "spend": spend})


def test_a_model_written_by_hand():
    state = {"family": "gaussian", "columns": ["y"], "lags": 1, "variance": 1}
    table = ef.Model(
        {
            "family": "hmm",
            "given": ["zone"],
            "levels": {"zone": ["a", "b"]},
            "initial": [1, 0],
            "intercept": [[0, 1], [0, 2]],
            "coefficients": [[[0, 3], [0, 4]]],
            "states": [state | {"intercept": k, "coefficients": [k + 1]} for k in (5, 7)],
        }
    ).coefficients()
    for name in ("standard_error", "lower", "upper"):
        assert np.isnan(table.pop(name)).all()
    assert list(zip(*table.values(), strict=True)) == [
        ("", "hmm", "", "0", "1", "0", "intercept", 1),
        ("", "hmm", "", "0", "1", "0", "zone=b", 3),
        ("", "hmm", "", "1", "1", "0", "intercept", 2),
        ("", "hmm", "", "1", "1", "0", "zone=b", 4),
        ("0", "gaussian", "y", "", "", "", "intercept", 5),
        ("0", "gaussian", "y", "", "", "", "y[t-1]", 6),
        ("1", "gaussian", "y", "", "", "", "intercept", 7),
        ("1", "gaussian", "y", "", "", "", "y[t-1]", 8),
    ]


@pytest.mark.filterwarnings("ignore::emfold.EmfoldWarning")
def test_a_mixture_of_regressions(shop):
    gappy = shop.assign(age=shop.age.where(shop.index >= 7))
    model = ef.fit(gappy, "mixture(2, poisson(sold, given=[price, zone]), given=[age])", restarts=2)
    table, text = model.coefficients(), repr(model.summary())
    terms = ["intercept", "price", "zone=north", "zone=west"]
    assert list(table.term) == ["intercept", "age", *terms, *terms]
    assert list(table.estimate[table.term == "price"]) == pytest.approx([-0.5, -0.5], abs=0.15)
    assert "left out 7 observations" in text
    for row in table[table.term != "intercept"].itertuples():
        (line,) = (line for line in text.splitlines() if f"* {row.term} " in line)
        assert line.split()[-2:][int(row.component or row.outcome)] == f"{row.estimate:.5g}"

    weights, counts = model.plot(None, ["curves"]).axes
    assert (counts.get_xlabel(), counts.get_ylabel()) == ("price", "sold")
    age, share = weights.lines[1].get_data()
    np.testing.assert_allclose(share, special.expit(table.estimate[0] + table.estimate[1] * age))
    for line, node in zip(counts.lines, model.root.children, strict=True):
        price, mean = line.get_data()
        of_zones = node.coefficients[1:] @ node.predictor_mean[1:]
        np.testing.assert_allclose(
            np.log(mean), node.intercept + node.coefficients[0] * price + of_zones
        )


@pytest.mark.parametrize("spec", ["regression(spend, price)", "gaussian(spend, given=[price])"])
def test_a_regression_is_drawn_upright_with_its_line(shop, spec):
    (axes,) = ef.fit(shop, spec).plot(shop, ["pairs"]).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("price", "spend")
    assert sorted(axes.collections[0].get_offsets()[:, 1]) == sorted(shop.spend)
    x, y = axes.lines[0].get_data()
    np.testing.assert_allclose(y, np.polyval(np.polyfit(shop.price, shop.spend, 1), x), rtol=1e-6)


def test_a_factor_of_many_levels_leaves_the_summary_short(shop):
    stores = shop.assign(store=np.arange(600) % 100)
    model = ef.fit(stores, "gaussian(spend, given=[factor(store), price])")
    text = repr(model.summary())
    assert text.count("* store=") == 3
    assert "* price" in text
    assert "omits some parameters" in text
    assert len(model.coefficients()) == 101


def test_transitions_have_curves(shop):
    model = ef.fit(shop, "hmm(2, poisson(sold), given=[age])", one_sequence=True, restarts=1)
    charts = model.plot(None, ["curves"]).axes
    assert [axes.get_ylabel() for axes in charts] == ["P(next | state 0)", "P(next | state 1)"]
    for state, axes in enumerate(charts):
        age, share = axes.lines[1].get_data()
        logit = model.root.intercept[state, 1] + model.root.coefficients[0, state, 1] * age
        np.testing.assert_allclose(share, special.expit(logit))
