"""`auto` finds groups by comparing structures, and says why it chose one."""

import re

import numpy as np
import pytest
from harness import column, two_clusters, write_csv


def fit_auto(service, cells, *flags):
    data = write_csv(**{f"x{j}": each for j, each in enumerate(np.transpose(cells))})
    return service.json("fit", data, "--output", "model.json", *flags)


def chosen(fit):
    (row,) = [row for row in fit["candidates"] if row["chosen"]]
    return row


def test_parallel_groups_share_their_covariance(service):
    random = np.random.default_rng(0)
    size, group = random.normal(0, 5, (300, 1)), np.arange(300) % 3
    cells = size + 4 * np.eye(3)[group] + random.normal(0, 0.4, (300, 3))
    assert fit_auto(service, cells)["chosen_spec"] == "mixture(3, mvn(x0, x1, x2, form=EEE))"


def test_correlation_among_many_columns_takes_factors_and_no_components(service):
    random = np.random.default_rng(1)
    cells = random.normal(size=(300, 2)) @ random.normal(size=(2, 20)) + random.normal(
        size=(300, 20)
    )
    spec = fit_auto(service, cells)["chosen_spec"]
    assert spec.startswith("mixture(1, mvn(")
    assert "factors=2" in spec


def test_heavy_tails_take_no_components(service):
    random = np.random.default_rng(2)
    cells = random.normal(size=(600, 3)) / np.sqrt(random.chisquare(3, (600, 1)) / 3)
    cells[:250] += 9
    assert fit_auto(service, cells)["chosen_spec"].startswith("mixture(2, multivariate_t(")


def test_scattered_rows_become_noise(service):
    random = np.random.default_rng(3)
    cells = random.normal(8.0 * (np.arange(500) % 2)[:, None], 1, (500, 2))
    cells[:100] = random.uniform(-20, 28, (100, 2))
    fit = fit_auto(service, cells)
    assert chosen(fit)["counts"] == [2]
    assert "noise=true" in fit["chosen_spec"]


def test_a_copied_column_makes_no_tails_heavy(service):
    cells = np.random.default_rng(0).normal(6.0 * (np.arange(300) % 2)[:, None], 1, (300, 2))
    assert "_t(" not in fit_auto(service, cells[:, [0, 0, 1]])["chosen_spec"]


def test_a_t_neither_wins_nor_fails_by_sitting_on_repeated_rows(service):
    cells = np.random.default_rng(0).normal(size=(10, 3)).round(3).repeat(30, axis=0)
    assert "_t(" not in fit_auto(service, cells)["chosen_spec"]
    fit = fit_auto(service, cells, "--model", "mixture(2, multivariate_t(*, tie=[df]))")
    assert fit["model"]["components"][0]["df"] >= 1e-3


def test_components_do_not_restate_the_levels_of_a_column(service):
    age = np.tile([3, 5, 10, 15, 20, 25], 14)
    height = np.random.default_rng(0).normal(2.5 * age, 1.5).round(2)
    fit = fit_auto(service, np.column_stack([height, age]))
    components = fit["model"]["components"]
    assert 2 * sum(bool(re.search(r"\de-1\d", str(each))) for each in components) <= len(components)


def test_two_groups_are_found_in_a_dozen_rows(service):
    cells = np.random.default_rng(0).normal(50.0 * (np.arange(12) % 2)[:, None], 1, (12, 2))
    assert chosen(fit_auto(service, cells))["counts"] == [2]


def test_skew_that_no_family_has_takes_no_components(service):
    random = np.random.default_rng(4)
    cells = -random.gamma(5, size=(2000, 2))
    cells[:800] += 25
    assert chosen(fit_auto(service, cells))["counts"] == [2]
    assert chosen(fit_auto(service, cells, "--select", "bic"))["counts"][0] > 2


def test_groups_that_overlap_are_kept_if_the_mixture_fits_them_exactly(service):
    x = np.random.default_rng(5).normal(2.8 * (np.arange(8000) % 2))
    fit = fit_auto(service, x[:, None])
    one, two = (
        min(row["icl"] for row in fit["candidates"] if row["counts"] == [k]) for k in (1, 2)
    )
    assert one < two
    assert chosen(fit)["counts"] == [2]
    assert "no charge for overlap" in fit["explanation"][0]


def test_a_group_too_rare_for_the_sample_is_found_on_all_the_rows(service):
    cells = np.random.default_rng(6).normal(size=(40_000, 2))
    cells[:20_000] += 8
    cells[:25] += 8
    fit = fit_auto(service, cells)
    assert chosen(fit)["counts"] == [3]
    assert "on a sample of" in fit["explanation"][0]
    assert chosen(fit)["log_likelihood"] == fit["log_likelihood"]


def test_the_choice_does_not_depend_on_the_units(service):
    random = np.random.default_rng(7)
    counts = random.poisson(np.where(np.arange(500) % 2, 30, 70))[:, None]
    cells = np.hstack([counts, random.normal(counts > 50, 0.2).round(2)])
    plain, scaled = fit_auto(service, cells), fit_auto(service, cells * [1, 1e-4])
    assert "poisson(x0)" in plain["chosen_spec"]
    assert scaled["chosen_spec"] == plain["chosen_spec"]


def test_it_says_what_came_close_as_models_that_can_be_pasted_back(service):
    data = write_csv(**two_clusters())
    fit = service.json("fit", data)
    first, second, *_ = sorted(fit["candidates"], key=lambda row: row["behind"])
    assert first["chosen"]
    assert first["spec"] == fit["chosen_spec"]
    again = service.fit(data, second["spec"])
    assert again["log_likelihood"] == pytest.approx(second["log_likelihood"], abs=0.2)
    fewer = min(row["behind"] for row in fit["candidates"] if row["counts"] == [1])
    printed = service.run("fit", data).stdout
    assert f"{fewer:.1f} with fewer components" in printed
    assert f"next best --model '{second['spec']}'" in printed


@pytest.mark.parametrize("criterion", ["aic", "bic", "icl"])
def test_select_replaces_its_criterion(service, criterion):
    fit = service.json("fit", write_csv(**two_clusters()), "--select", criterion)
    for row in fit["candidates"]:
        if not row["collapsed"]:
            assert row["behind"] == pytest.approx(row[criterion] - chosen(fit)[criterion], abs=2)


def test_held_out_data_or_the_test_can_choose(service):
    data = write_csv(**two_clusters())
    fit = service.json("fit", data, "--select", "validation", "--validation-fraction", 0.3)
    sound = [row for row in fit["candidates"] if not row["collapsed"] and not row["chosen"]]
    best = min(sound, key=lambda row: row["behind"])
    assert best["validation_log_likelihood"] == max(r["validation_log_likelihood"] for r in sound)
    fit = service.json("fit", data, "--select", "blrt", "--replicates", 19)
    assert chosen(fit)["counts"] == [2]
    assert chosen(fit)["blrt_p"] == 0.05


def test_a_range_around_auto_has_a_row_for_every_count(service):
    fit = service.fit(write_csv(**two_clusters()), "mixture(1..7, auto)")
    assert {row["counts"][0] for row in fit["candidates"]} == set(range(1, 8))
    assert chosen(fit)["counts"] == [2]


def test_known_labels_name_its_components(service):
    cells = two_clusters()
    is_far = cells["x"] > 3
    known = np.where(np.arange(len(is_far)) % 10 == 0, np.where(is_far, "far", "near"), "")
    data = write_csv(**cells, known=known)
    service.json("fit", data, "--labels", "known", "--output", "model.json")
    rows = service.score(data)[1]
    assert np.mean((np.array([row["label"] for row in rows]) == "far") == is_far) > 0.98
    assert set(column(rows, "component")) == {0, 1}


def test_a_column_that_the_sample_lacks_is_still_modelled(service):
    cells = np.random.default_rng(8).normal(size=(30_000, 2))
    cells[3:, 1] = np.nan
    assert "x1" in fit_auto(service, cells)["chosen_spec"]
