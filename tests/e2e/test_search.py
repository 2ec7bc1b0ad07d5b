"""Starts, the race between them, acceleration, and the choice of a count."""

import math
from pathlib import Path

import numpy as np
import pytest
from harness import column, posteriors, two_clusters, write_csv
from scipy import optimize, stats

PLAIN = ["--restarts", 1, "--no-acceleration"]
KINDS = ["kmeans++", "random-rows", "random-responsibilities", "quantiles", "categories"]


def grid_of_clusters(rows, seed=0):
    """Twelve clusters of unequal sizes, and their log-likelihood under the true parameters."""
    random = np.random.default_rng(seed)
    centres = 5.0 * np.array([(i, j) for i in range(4) for j in range(3)])
    weights = np.linspace(1, 6, 12) / 42
    points = random.normal(centres[random.choice(12, rows, p=weights)])
    densities = np.array([stats.multivariate_normal(centre).pdf(points) for centre in centres])
    return write_csv(x=points[:, 0], y=points[:, 1]), np.log(weights @ densities).sum()


@pytest.mark.parametrize("rows", [1500, 60_000])
def test_the_default_finds_the_optimum_that_single_starts_miss(service, rows):
    data, truth = grid_of_clusters(rows)
    model = "mixture(12, gaussian(x, y))"
    singles = [
        service.fit(data, model, "--restarts", 1, "--init", "random-rows", "--seed", seed)
        for seed in range(3)
    ]
    assert min(single["log_likelihood"] for single in singles) < truth
    for seed in range(2):
        fit = service.fit(data, model, "--seed", seed)
        assert fit["log_likelihood"] > truth
        assert fit["converged"]
        assert 1 <= fit["starts_at_best"] < fit["starts"]
        assert fit["dropped_starts"] > 0


def separated_clusters(count, rows, columns=6):
    random = np.random.default_rng(count)
    truth = random.choice(count, rows, p=random.dirichlet(np.full(count, 8)))
    points = random.normal(random.normal(0, 15, (count, columns))[truth])
    return write_csv(**{f"x{j}": cells for j, cells in enumerate(points.T)}), truth


@pytest.mark.parametrize(
    ("count", "form", "flags"),
    [(30, "full", []), (120, "diagonal", []), (120, "diagonal", ["--restarts", 1])],
)
def test_separated_clusters_are_all_found_in_few_passes(service, count, form, flags):
    data, truth = separated_clusters(count, 20_000)
    for seed in range(3):
        fit = service.fit(data, f"mixture({count}, mvn(x*, form={form}))", "--seed", seed, *flags)
        assert fit["passes"] < 60
        sizes = np.sort(np.bincount(truth))[::-1]
        assert np.array(fit["model"]["weights"]) * 20_000 == pytest.approx(sizes, abs=3)


def test_seeds_reach_a_group_that_is_too_rare_for_a_sample(service):
    x = np.random.default_rng(0).normal(np.repeat([0, 30, 300], [30_000, 20_000, 15]))
    fit = service.given(write_csv(x=x), "mixture(3, gaussian(x))", "--restarts", 1)
    means = [component["mean"] for component in fit["model"]["components"]]
    assert means == pytest.approx([0, 30, 300], abs=1)


def test_moves_mend_a_poor_start_however_many_components_it_misplaced(service):
    data, truth = separated_clusters(40, 8000)
    model, flags = "mixture(40, gaussian(x*))", ["--init-fraction", 0.01, "--init"]
    poor = service.fit(data, model, *flags, "kmeans++", "--restarts", 1)
    fit = service.fit(data, model, *flags, "split-merge")
    sizes = np.sort(np.bincount(truth))[::-1]
    assert poor["log_likelihood"] < fit["log_likelihood"] - 100
    assert np.array(fit["model"]["weights"]) * 8000 == pytest.approx(sizes, abs=3)


def test_the_effort_follows_the_size_of_the_data(service):
    model = "mixture(2, gaussian(x, y))"
    assert service.fit(write_csv(**two_clusters(300)), model)["starts"] < 20
    overlapping = np.random.default_rng(0).normal(np.repeat([0, 2], 150), size=(2, 300))
    small = service.fit(write_csv(x=overlapping[0], y=overlapping[1]), model)
    assert small["starts"] >= 200
    assert small["starts_at_best"] > 10
    service.json("load", write_csv(**two_clusters(1_000_000)), "--name", "million")
    large = service.fit("@million", model)
    assert large["starts"] > 3
    assert large["passes"] <= 5 * service.fit("@million", model, *PLAIN)["passes"]
    service.run("delete", "@million")


def test_on_large_data_a_count_that_cannot_win_is_not_run_to_its_end(service):
    fit = service.fit(write_csv(**two_clusters(400_000)), "mixture(2..4, gaussian(x, y))")
    assert [row["chosen"] for row in fit["candidates"]] == [True, False, False]
    assert [row["converged"] for row in fit["candidates"]] == [True, False, False]
    assert fit["warnings"] == []


@pytest.mark.parametrize("kind", [*KINDS, "split-merge"])
def test_each_kind_of_start_works_on_a_nested_model(service, kind):
    random = np.random.default_rng(1)
    state = np.repeat(random.integers(3, size=120), 10)
    labels = np.array(list("abcdef"))[2 * state + random.integers(2, size=1200)]
    x = random.normal(8.0 * state + 3 * random.integers(2, size=1200), 0.5)
    data = write_csv(id=np.arange(1200) // 60, x=x, label=labels)
    model = "hmm(3, record(mixture(2, gaussian(x)), categorical(label)))"
    best = service.fit(data, model, "--group-by", "id")
    fit = service.fit(data, model, "--group-by", "id", "--init", kind, "--restarts", 60)
    assert fit["starts"] == 60
    assert fit["log_likelihood"] == pytest.approx(best["log_likelihood"], abs=1e-3)


def test_a_start_at_quantiles_cuts_the_column(service):
    data = write_csv(x=np.arange(3000.0))
    flags = ["--init", "quantiles", "--restarts", 1]
    fit = service.given(data, "mixture(3, gaussian(x))", *flags)
    means = sorted(component["mean"] for component in fit["model"]["components"])
    assert means == pytest.approx([500, 1500, 2500], abs=150)


def test_a_start_sees_only_its_fraction_of_the_rows(service):
    x = np.random.default_rng(0).normal(size=4000)
    data = write_csv(x=x)
    means = [
        service.given(data, "gaussian(x)", "--init-fraction", 0.01, "--seed", seed)["model"]["mean"]
        for seed in range(12)
    ]
    assert np.std(means) == pytest.approx(40**-0.5, rel=0.5)
    assert service.fit(data, "gaussian(x)", "--init-fraction", 0.01)["model"][
        "mean"
    ] == pytest.approx(x.mean())


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--init-fraction", 0], "above 0 and at most 1"),
        (["--init-fraction", 1.5], "above 0 and at most 1"),
        (["--init-fraction", "nan"], "above 0 and at most 1"),
        (["--init-fraction", 1e-9], "kept none of the 400 observations"),
        (["--init", "categories"], "needs a column of labels"),
        (["--select", "validation"], "needs held-out data"),
        (["--select", "aic"], "no range to choose from"),
        (["--weight-kind", "sampling"], "requires --weights"),
        (["--validation-fraction", 1], "above 0 and below 1"),
        (["--validation-fraction", 1e-9], "held out none"),
        (["--validation", "data.csv", "--validation-fraction", 0.2], "exclude each other"),
        (["--validation", "other.csv"], '--validation: the data has no column "x"'),
        (["--batch-size", 0], "1 or more"),
        (["--epochs", 3], "belongs to --batch-size"),
        (["--batch-size", 10, "--no-acceleration"], "exclude each other"),
    ],
)
def test_bad_options_are_refused_and_leave_no_upload(service, flags, words):
    write_csv("other.csv", z=[1, 2])
    data = write_csv(**two_clusters())
    assert words in service.refusal("fit", data, "--model", "mixture(2, gaussian(x))", *flags)
    assert service.json("datasets")["datasets"] == []


def test_acceleration_needs_a_tenth_of_the_passes_and_ends_at_the_maximum(service, stubs):
    values = np.arange(12)
    counts = np.round(5000 * np.array([0.4, 0.6]) @ stats.poisson([[1.4], [2.6]]).pmf(values))
    data = write_csv(n=values, w=counts)

    def loss(p):
        return -counts @ np.log([p[0], 1 - p[0]] @ stats.poisson(p[1:, None]).pmf(values))

    options = {"xatol": 1e-9, "fatol": 1e-11}
    best = -optimize.minimize(loss, [0.4, 1.4, 2.6], method="Nelder-Mead", options=options).fun
    model, flags = "mixture(2, poisson(n))", ["--weights", "w", "--tolerance", 1e-10]
    plain = service.fit(data, model, *flags, *PLAIN)
    fast = service.fit(data, model, *flags, "--restarts", 1)
    assert fast["passes"] < plain["passes"] / 10
    assert plain["log_likelihood"] < fast["log_likelihood"] == pytest.approx(best, abs=1e-6)
    path = [step.objective for step in service.history(stubs, fast["job"])]
    assert np.diff(path).min() > -1e-9


@pytest.fixture
def three_clusters():
    random = np.random.default_rng(2)
    write_csv("held.csv", x=random.normal(random.choice([0, 4.5, 12], 2000)))
    return write_csv(x=random.normal(random.choice([0, 4.5, 12], 600)))


def test_a_range_gives_the_whole_table_and_the_best_by_bic(service, three_clusters):
    fit = service.fit(three_clusters, "mixture(1..5, gaussian(x))")
    table = fit["candidates"]
    assert [row["counts"] for row in table] == [[k] for k in range(1, 6)]
    assert [row["chosen"] for row in table] == [False, False, True, False, False]
    assert fit["bic"] == min(row["bic"] for row in table)
    for k, row in enumerate(table, 1):
        assert row["free_parameters"] == 3 * k - 1
        assert row["aic"] == pytest.approx(2 * (3 * k - 1) - 2 * row["log_likelihood"])
        assert row["bic"] == pytest.approx(row["aic"] + (3 * k - 1) * (math.log(600) - 2))
    totals, rows = service.score(three_clusters)
    assert totals["log_likelihood"] == fit["log_likelihood"]
    entropy = stats.entropy(posteriors(rows), axis=1).sum()
    assert table[2]["icl"] == pytest.approx(fit["bic"] + 2 * entropy)
    printed = service.run("fit", three_clusters, "--model", "mixture(1..5, gaussian(x))").stdout
    assert f"{fit['bic']:.2f}" in next(line for line in printed.splitlines() if "chosen" in line)


@pytest.mark.parametrize(
    ("criterion", "key", "best"),
    [("aic", "aic", min), ("icl", "icl", min), ("validation", "validation_log_likelihood", max)],
)
def test_other_criteria_choose_by_their_own_column(service, three_clusters, criterion, key, best):
    flags = ["--select", criterion, "--validation", "held.csv", "--restarts", 12]
    fit = service.fit(three_clusters, "mixture(2..6, gaussian(x))", *flags)
    sound = [row for row in fit["candidates"] if not row["collapsed"]]
    chosen = best(sound, key=lambda row: row[key])
    assert chosen["chosen"]
    assert len(fit["model"]["components"]) == chosen["counts"][0]
    held_out = service.score("held.csv")[0]["log_likelihood"]
    assert fit["validation_log_likelihood"] == pytest.approx(held_out, abs=1e-6)


def test_held_out_data_picks_an_iterate_before_the_fit_overfits(service):
    random = np.random.default_rng(3)
    data = write_csv(x=random.normal(size=80))
    write_csv("held.csv", x=random.normal(size=2000))
    model, flags = "mixture(4, gaussian(x))", [*PLAIN, "--init", "random-responsibilities"]
    overfitted = service.fit(data, model, *flags)
    worse = service.score("held.csv")[0]["log_likelihood"]
    fit = service.fit(data, model, *flags, "--validation", "held.csv")
    assert fit["iterations"] < overfitted["iterations"]
    assert fit["validation_log_likelihood"] > worse + 10


def test_a_fraction_is_held_out_of_the_fit(service):
    x = np.random.default_rng(4).normal(size=5000)
    fit = service.fit(write_csv(x=x), "gaussian(x)", "--validation-fraction", 0.3)
    assert 0 < abs(fit["model"]["mean"] - x.mean()) < 0.05
    assert fit["validation_log_likelihood"] / fit["log_likelihood"] == pytest.approx(0.3, abs=0.03)
    assert fit["log_likelihood"] == service.score("data.csv")[0]["log_likelihood"]


def test_a_range_skips_counts_above_the_distinct_rows(service):
    fit = service.fit(write_csv(n=[0, 9, 30] * 20), "mixture(1..5, poisson(n))")
    assert [row["counts"] for row in fit["candidates"]] == [[1], [2], [3]]
    assert "skipped" in fit["warnings"][-1]


def test_a_collapsed_count_loses_however_well_it_scores(service):
    x = np.concatenate([np.full(8, 2.0), np.random.default_rng(5).normal(size=60)])
    fit = service.fit(write_csv(x=x), "mixture(1..2, gaussian(x, mean=2))", "--restarts", 1)
    one, two = fit["candidates"]
    assert two["collapsed"]
    assert two["bic"] < one["bic"]
    assert one["chosen"]
    assert "2 components scored better, but was set aside" in fit["warnings"][0]


def test_auto_picks_families_skips_ids_and_prints_a_spec_that_fits_the_same(service):
    random = np.random.default_rng(6)
    rich = random.random(900) < 0.4
    data = write_csv(
        customer_id=random.permutation(900) + 1000,
        note=[f"called on day {i}" for i in range(900)],
        height=random.normal(160 + 25.0 * rich, 5),
        visits=random.poisson(2 + 9.0 * rich),
        spend=random.lognormal(2 + 2.0 * rich, 0.8),
        region=np.where(random.random(900) < 0.2 + 0.6 * rich, "north", "south"),
    )
    fit = service.json("fit", data, "--output", "model.json")
    spec = fit["chosen_spec"]
    assert spec.startswith("mixture(2, record(")
    for part in ("gaussian(height", "poisson(visits)", "lognormal(spend)", "categorical(region"):
        assert part in spec
    for name in ("customer_id", "note"):
        assert any(f'left out "{name}"' in warning for warning in fit["warnings"])
    assert np.mean(column(service.score(data)[1], "component") == rich) > 0.98
    assert f"--model '{spec}'" in service.run("fit", data, "--model", "auto").stdout
    assert service.fit(data, spec)["log_likelihood"] == pytest.approx(fit["log_likelihood"])


def test_auto_tells_the_values_of_a_frequency_table_from_ids(service):
    counts = np.round(1000 * stats.poisson(3).pmf(np.arange(11)))
    fit = service.json("fit", write_csv(n=np.arange(11), w=counts), "--weights", "w")
    assert fit["chosen_spec"] == "mixture(1, poisson(n))"
    numbers = np.random.default_rng(0).choice(9 * 10**6, 400, replace=False) + 10**6
    fit = service.json("fit", write_csv(customer=numbers, **two_clusters()))
    assert fit["chosen_spec"] == "mixture(2, mvn(x, y, form=EII))"


@pytest.mark.parametrize(
    ("model", "flags", "words"),
    [
        ("mixture(2, gaussian(x))", ["--batch-size", 400], "ordinary EM"),
        ("mixture(gaussian(x), student_t(x))", ["--init", "split-merge"], "kmeans++ was used"),
    ],
)
def test_a_flag_that_does_not_do_what_it_seems_to_is_warned_of(service, model, flags, words):
    data = write_csv(**two_clusters())
    assert any(words in warning for warning in service.fit(data, model, *flags)["warnings"])


def test_mini_batches_judge_a_thin_component(service):
    x = np.concatenate([np.full(3000, 9.0), np.random.default_rng(0).normal(size=3000)])
    fit = service.fit(write_csv(x=x), "mixture(2, gaussian(x, mean=[0, 9]))", "--batch-size", 500)
    assert "3000 rows that barely vary" in fit["warnings"][0]


def test_auto_gives_sequences_an_hmm(service):
    random = np.random.default_rng(7)
    x = random.normal(np.repeat(6.0 * random.integers(2, size=100), 10))
    fit = service.json("fit", write_csv(id=np.arange(1000) // 50, x=x), "--group-by", "id")
    assert fit["chosen_spec"] == "hmm(2, gaussian(x, tie=[variance]))"


def test_auto_says_when_nothing_can_be_modelled(service):
    data = write_csv(name=[f"n{i}" for i in range(50)])
    assert "no column can be modelled" in service.refusal("fit", data)


@pytest.mark.parametrize(
    "flags",
    [
        ["--model", "auto"],
        ["--model", "mixture(2..4, mvn(x, y))", "--validation-fraction", 0.2],
        ["--model", "mixture(3, gaussian(x, y))", "--init-fraction", 0.1, "--restarts", 8],
        ["--model", "mixture(3, gaussian(x, y))", "--batch-size", 1000],
        ["--model", "hmm(2, gaussian(x))", "--one-sequence"],
    ],
)
def test_a_search_has_the_same_bits_on_any_cluster(one_rank, three_ranks, flags):
    data = write_csv(**two_clusters(30_000))
    results = []
    for cluster in (one_rank, three_ranks):
        fit = cluster.json("fit", data, "--output", "model.json", *flags)
        results.append((fit | {"job": "", "model_id": ""}, Path("model.json").read_text()))
    assert results[0] == results[1]
