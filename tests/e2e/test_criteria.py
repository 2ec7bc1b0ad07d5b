"""The information criteria and the goodness of fit, against their formulas."""

from itertools import combinations, product

import numpy as np
import pytest
from harness import ROOT, posteriors, two_clusters, write_csv
from scipy import special

VALUES = [ROOT / "docs/examples/values.csv", "mixture(2, bernoulli(A, B, C, D))"]
ITEMS = "record(bernoulli(a, b, c), categorical(d))"


def survey(rows=500):
    random = np.random.default_rng(0)
    z = random.normal(size=rows)
    kind = random.random(rows) < special.expit(z)
    cells = {name: 1.0 * (random.random(rows) < 0.2 + 0.6 * kind) for name in "abc"}
    return cells | {"d": 1.0 * random.binomial(2, 0.25 + 0.5 * kind), "z": z}


def table_of(model):
    """The probability of each pattern of a, b, c and d."""

    def leaves(node):
        return (
            [leaf for each in node["fields"] for leaf in leaves(each)]
            if "fields" in node
            else [node]
        )

    def levels(leaf):
        if leaf["family"] == "bernoulli":
            return [1 - leaf["probability"], leaf["probability"]]
        return np.array(leaf["probabilities"])[np.argsort(leaf["categories"])]

    return sum(
        weight * np.einsum("a,b,c,d", *map(levels, leaves(each)))
        for weight, each in zip(model["weights"], model["components"], strict=True)
    )


def observed(cells, weights, names, shape):
    rows = np.column_stack([cells[name] for name in names])
    return np.reshape(
        [weights[(rows == pattern).all(axis=1)].sum() for pattern in product(*map(range, shape))],
        shape,
    )


def pearson(counts, probabilities):
    expected = counts.sum() * probabilities
    return np.sum((counts - expected) ** 2 / expected)


@pytest.mark.parametrize("hmm", [False, True])
def test_each_criterion_has_its_formula(service, hmm):
    data = write_csv(**two_clusters(), id=np.arange(400) // 20)
    flags = ["--group-by", "id"] * hmm
    fit = service.fit(data, f"{'hmm' if hmm else 'mixture'}(1..2, gaussian(x))", *flags)
    one, two = fit["candidates"]
    for row in (one, two):
        count, deviance = row["free_parameters"], -2 * row["log_likelihood"]
        assert row["sabic"] == pytest.approx(deviance + count * np.log(402 / 24))
        assert row["caic"] == pytest.approx(deviance + count * (np.log(400) + 1))
    assert (one["entropy"], one["smallest_share"], one["blrt_p"]) == (None, 1, None)
    shares = posteriors(service.score(data, *flags)[1])
    assert two["entropy"] == pytest.approx(1 - special.entr(shares).sum() / (400 * np.log(2)))
    assert two["smallest_share"] == pytest.approx(shares.mean(axis=0).min())
    assert fit["criteria"].items() <= two.items()


def test_the_criteria_choose_differently(service):
    # The second Gaussian gains 7.1 nats for 3 parameters: SABIC asks for 3.2, and CAIC for 9.4.
    quantiles = special.ndtri((np.arange(100) + 0.5) / 100)
    data = write_csv(x=np.concatenate([quantiles, quantiles + 2.6]))
    for criterion, chosen in (("sabic", 2), ("caic", 1)):
        rows = service.fit(data, "mixture(1..2, gaussian(x))", "--select", criterion)["candidates"]
        assert [row["counts"] for row in rows if row["chosen"]] == [[chosen]]


def test_the_published_fit_of_stouffer_and_toby(service):
    goodness = service.fit(*VALUES, "--weights", "people")["goodness_of_fit"]
    assert [goodness["g2"], goodness["chi2"]] == pytest.approx([2.720, 2.720], abs=0.002)
    assert (goodness["df"], goodness["complete_rows"]) == (6, 216)
    printed = service.run("fit", VALUES[0], "--model", VALUES[1], "--weights", "people").stdout
    assert "G-squared 2.72 and chi-squared 2.72 on 6 degrees of freedom" in printed
    assert "-504.47 9 1026.94 1057.31 1028.79 1066.31" in " ".join(printed.split())


@pytest.mark.parametrize("given", ["", ", given=[z]"])
def test_goodness_of_fit_with_weights_and_gaps(one_rank, three_ranks, given):
    cells = survey()
    cells["a"][:50] = cells["d"][30:80] = np.nan
    weights = np.arange(500) % 3
    data = write_csv(**cells, w=weights)
    fit, other = (
        each.fit(data, f"mixture(2, {ITEMS}{given})", "--weights", "w", "--restarts", 2)
        for each in (one_rank, three_ranks)
    )
    goodness, table = fit["goodness_of_fit"], table_of(fit["model"])
    assert goodness == other["goodness_of_fit"]
    counts = observed(cells, weights, "abcd", table.shape)
    assert goodness["g2"] == pytest.approx(2 * special.rel_entr(counts, counts.sum() * table).sum())
    assert goodness["chi2"] == pytest.approx(pearson(counts, table))
    assert (goodness["df"], goodness["complete_rows"]) == (24 - 1 - 11, counts.sum())
    for found, axes in zip(goodness["bivariate_residuals"], combinations(range(4), 2), strict=True):
        names = ["abcd"[j] for j in axes]
        pair = table.sum(axis=tuple(set(range(4)) - set(axes)))
        residual = pearson(observed(cells, weights, names, pair.shape), pair) / (pair.shape[1] - 1)
        assert found == {"columns": names, "residual": pytest.approx(residual)}


def test_sampling_weights_count_as_their_effective_rows(service):
    data = write_csv(**survey(), w=np.full(500, 7.5))
    plain, weighted = (
        service.fit(data, f"mixture(2, {ITEMS})", "--restarts", 2, *flags)["goodness_of_fit"]["g2"]
        for flags in ([], ["--weights", "w"])
    )
    assert weighted == pytest.approx(plain, rel=1e-3)


@pytest.mark.parametrize(("items", "has_g2"), [(40, True), (60, False)])
def test_a_table_too_large_to_hold(service, items, has_g2):
    rows = 300
    answers = np.random.default_rng(0).integers(2, size=(items, rows))
    data = write_csv(**{f"q{j}": each for j, each in enumerate(answers)})
    fit = service.fit(data, "mixture(2, bernoulli(q*))", "--restarts", 1, "--max-iterations", 3)
    goodness = fit["goodness_of_fit"]
    # Every pattern occurs once.
    g2 = -2 * (fit["log_likelihood"] + rows * np.log(rows))
    assert goodness["g2"] == (pytest.approx(g2) if has_g2 else None)
    assert len(goodness["bivariate_residuals"]) == items * (items - 1) // 2


def test_other_models_have_no_goodness_of_fit(service):
    spec = "mixture(2, record(bernoulli(a, b), gaussian(z)))"
    fit = service.fit(write_csv(**survey()), spec, "--restarts", 1)
    assert (fit["goodness_of_fit"], fit["candidates"]) == (None, [])
    assert fit["criteria"]["bic"] == fit["bic"]
