"""`auto` models the columns that describe the rows, each with a family that suits it."""

import re

import numpy as np
import pytest
from harness import column, write_csv

ROWS = 600
GROUP = np.arange(ROWS) % 3 == 0
X = np.random.default_rng(0).normal(8.0 * GROUP).round(3)


def fit_auto(service, *flags, **columns):
    return service.json("fit", write_csv(**columns), "--output", "model.json", *flags)


def is_modelled(fit, name):
    return re.search(rf"[( ]{name}[,)]", fit["chosen_spec"]) is not None


def test_ratings_are_not_poisson_counts(service):
    random = np.random.default_rng(1)
    ratings = {name: random.binomial(10, np.where(GROUP, 0.15, 0.85)) for name in "abc"}
    spec = fit_auto(service, **ratings)["chosen_spec"]
    assert spec.startswith("mixture(2, binomial(a, b, c, ")
    assert "trials=10" in spec


def test_proportions_get_beta(service):
    random = np.random.default_rng(2)
    share = np.where(GROUP, random.beta(0.8, 9, ROWS), random.beta(9, 0.8, ROWS))
    assert fit_auto(service, share=share)["chosen_spec"] == "mixture(2, beta(share))"


def test_rounded_proportions_get_beta_although_they_reach_both_ends(service):
    share = np.random.default_rng(0).beta(0.7, 0.7, 1000).round(2)
    spec = fit_auto(service, share=share)["chosen_spec"]
    assert spec.startswith("mixture(1, zero_inflated(mixture(beta(share), gaussian(share, fixed=")


def test_a_group_of_proportions_may_have_no_cell_of_1(service):
    random = np.random.default_rng(0)
    share = np.where(GROUP, random.beta(0.8, 9, ROWS), random.beta(9, 0.8, ROWS)).round(2)
    fit = fit_auto(service, x=X, share=share)
    assert fit["chosen_spec"].startswith("mixture(2, ")
    assert "beta(share)" in fit["chosen_spec"]
    assert not fit["warnings"]


@pytest.mark.parametrize("seed", range(3))
def test_small_counts_get_no_density(service, seed):
    n = np.random.default_rng(seed).poisson(0.8, 2000)
    assert fit_auto(service, n=n)["chosen_spec"] == "mixture(1, poisson(n))"


def test_noise_gains_nothing_from_the_ends_of_a_short_scale(service):
    random = np.random.default_rng(0)
    items = np.clip(random.normal(np.where(GROUP, 2, 4), 1, (5, ROWS)).round(), 1, 5).astype(int)
    spec = fit_auto(service, **{f"q{j}": item for j, item in enumerate(items)})["chosen_spec"]
    assert spec.startswith("mixture(2, ")
    assert "noise" not in spec


def test_a_few_large_amounts_or_consecutive_settings_are_not_ids(service):
    price = np.linspace(600_003, 1_300_000, 40).astype(int)
    assert is_modelled(fit_auto(service, price=price), "price")
    assert is_modelled(fit_auto(service, height=np.arange(58, 73)), "height")


def test_a_family_is_judged_within_components(service):
    # The margin is far more dispersed than a Poisson's.
    visits = np.random.default_rng(3).poisson(np.where(GROUP, 2, 14))
    spec = fit_auto(service, x=X, visits=visits)["chosen_spec"]
    assert spec.startswith("mixture(2, ")
    assert "poisson(visits)" in spec


def test_numbers_that_name_things_are_left_out(service):
    random = np.random.default_rng(4)
    names = {
        "patient_no": random.integers(1000, 1200, ROWS),
        "who": np.repeat(np.arange(1, 101), 6),
        "gaps": random.permutation(np.cumsum(random.integers(1, 6, ROWS))),
        "postcode": random.choice(random.integers(10_000, 99_999, 80), ROWS),
        "area": [f"{code:05}" for code in random.integers(500, 20_000, ROWS)],
        "phone": random.integers(2 * 10**9, 3 * 10**9, ROWS),
        "year": 1400 + np.arange(ROWS),
        "seen": 20240000 + 100 * random.integers(1, 13, ROWS) + random.integers(1, 29, ROWS),
        "day": [f"2024-03-{day:02}" for day in random.integers(1, 32, ROWS)],
    }
    fit = fit_auto(service, x=X, **names)
    assert fit["chosen_spec"] == "mixture(2, gaussian(x, tie=[variance]))"
    for name in names:
        assert any("left out" in text and f'"{name}"' in text for text in fit["warnings"]), name


def test_whole_measurements_are_kept_and_a_few_codes_are_labels(service):
    random = np.random.default_rng(5)
    measured = {
        "age": random.integers(18, 90, ROWS),
        "built": random.integers(1900, 2020, ROWS),
        "income": random.lognormal(11, 1, ROWS).astype(int),
        "phone_calls": random.poisson(30, ROWS),
    }
    fit = fit_auto(service, x=X, zip=random.choice(10_001 + np.arange(15), ROWS), **measured)
    assert all(is_modelled(fit, name) for name in measured)
    assert "categorical(zip" in fit["chosen_spec"]


def test_a_named_column_is_not_suspected(service):
    fit = fit_auto(service, "--model", "auto(x, year)", x=X, year=1400 + np.arange(ROWS))
    assert is_modelled(fit, "year")


@pytest.mark.parametrize(("mark", "share"), [("?", 0.2), ("?", 0.6), ("-", 0.6), (".", 0.2)])
def test_a_mark_among_numbers_is_a_missing_cell(service, mark, share):
    random = np.random.default_rng(6)
    y = random.normal(5.0 * GROUP).round(1)
    gaps = random.random(ROWS) < share
    blank = fit_auto(service, x=X, y=np.where(gaps, np.nan, y))
    marked = fit_auto(service, x=X, y=np.where(gaps, mark, y.astype(str)))
    assert is_modelled(marked, "y")
    assert marked["log_likelihood"] == blank["log_likelihood"]
    totals, _ = service.score("data.csv")
    assert totals["log_likelihood"] == pytest.approx(marked["log_likelihood"])


def test_a_mark_stays_text_where_it_may_be_a_value(service):
    write_csv(vote=["y", "n", "?"], strand=["+", "-", "-"], cost=["$5", "-", "$7"], n=[1, "?", 3])
    columns = service.json("describe", "data.csv")["columns"]
    assert [entry["type"] for entry in columns] == ["text", "text", "text", "number"]
    columns = service.json("describe", "data.csv", "--as-typed", "n")["columns"]
    assert columns[3]["type"] == "text"


def test_a_label_that_a_component_never_saw_has_a_sane_score(service):
    fit_auto(service, x=X, kind=np.where(GROUP, "a", "b"))
    _, rows = service.score(write_csv("new.csv", x=[8, 8], kind=["a", "b"]))
    usual, unusual = column(rows, "log_density")
    assert 3 < usual - unusual < 12
