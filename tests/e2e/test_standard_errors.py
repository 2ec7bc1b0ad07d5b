"""Observed and robust standard errors, against likelihoods that are written out here."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, read_model, two_clusters, write_csv
from scipy import special, stats

ERRORS = "--standard-errors"
Z = stats.norm.ppf(0.975)


def errors_of(log_likelihood, estimates):
    """From second differences of the log-likelihood, on the scale of the estimates."""
    point = np.array(estimates, dtype=float)
    steps = np.diag(1e-4 * np.maximum(np.abs(point), 0.1))
    hessian = [
        [
            sum(s * t * log_likelihood(point + s * a + t * b) for s in (1, -1) for t in (1, -1))
            / (4 * a.sum() * b.sum())
            for a in steps
        ]
        for b in steps
    ]
    return np.sqrt(np.diag(np.linalg.inv(-np.array(hessian))))


def close_to(expected, rel=2e-3):
    return pytest.approx(np.array(expected), rel=rel)


def values_of(tree, name, key="components"):
    return [child[name] for child in tree[key]]


def test_a_covariance_has_its_textbook_errors_and_intervals(service):
    rows = np.random.default_rng(0).multivariate_normal([1, 50], [[1, 4], [4, 25]], 300)
    fit = service.fit(write_csv(x=rows[:, 0], y=rows[:, 1]), "mvn(x, y)", ERRORS, "--level", 0.9)
    assert (fit["standard_error_method"], fit["level"]) == ("observed", 0.9)
    covariance = np.cov(rows.T, bias=True)
    variances = np.diag(covariance)
    errors = np.sqrt((np.outer(variances, variances) + covariance**2) / 300)
    assert fit["standard_errors"]["mean"] == close_to(np.sqrt(variances / 300), rel=1e-4)
    assert np.array(fit["standard_errors"]["covariance"]) == close_to(errors, rel=1e-4)
    z = stats.norm.ppf(0.95)
    assert fit["upper"]["covariance"][0][1] == close_to(covariance[0, 1] + z * errors[0, 1])
    assert fit["lower"]["covariance"][1][1] == close_to(
        variances[1] * np.exp(-z * (2 / 300) ** 0.5)
    )


@pytest.mark.parametrize("model", ["mvn(x, y)", "mvn(x, y, given=[z])"])
def test_nearly_equal_columns_have_their_errors(service, model):
    x, noise, z = np.random.default_rng(0).normal(size=(3, 1000))
    fit = service.fit(write_csv(x=x, y=x + 0.005 * noise, z=z), model, ERRORS)
    covariance = np.array(fit["model"]["covariance"])
    variances = np.diag(covariance)
    errors = np.sqrt((np.outer(variances, variances) + covariance**2) / 1000)
    assert np.array(fit["standard_errors"]["covariance"]) == close_to(errors)


def test_ties_fixed_values_and_missing_cells(service):
    random = np.random.default_rng(1)
    far = random.random(400) < 0.35
    x = np.where(random.random(400) < 0.2, np.nan, random.normal(3.0 * far))
    n = random.poisson(np.where(far, 6, 2))
    model = (
        "mixture(record(gaussian(x, key=v, tie=[variance]), poisson(n, rate=2, fixed=[rate])),"
        " record(gaussian(x, key=v, tie=[variance]), poisson(n)))"
    )
    fit = service.fit(write_csv(x=x, n=n), model, ERRORS)

    def free_values(tree):
        (first, _), (second, counts) = values_of(tree, "fields")
        return [
            tree["weights"][1],
            first["mean"],
            second["mean"],
            first["variance"],
            counts["rate"],
        ]

    def log_likelihood(values):
        weight, first, second, variance, rate = values
        of_x = np.nan_to_num(stats.norm.pdf(x[:, None], [first, second], variance**0.5), nan=1)
        return np.log(of_x * stats.poisson.pmf(n[:, None], [2, rate]) @ [1 - weight, weight]).sum()

    errors = fit["standard_errors"]
    assert free_values(errors) == close_to(errors_of(log_likelihood, free_values(fit["model"])))
    (first, fixed), (second, _) = values_of(errors, "fields")
    assert first["variance"] == second["variance"]
    assert fixed["rate"] is None


@pytest.mark.parametrize("initial", ["", ", initial=stationary"])
def test_an_hmm_of_one_sequence(service, initial):
    random = np.random.default_rng(2)
    counts = random.poisson(np.where(np.cumsum(random.random(300) < 0.1) % 2, 9, 3))
    fit = service.fit(write_csv(n=counts), f"hmm(2, poisson(n){initial})", "--one-sequence", ERRORS)

    def free_values(tree):
        moves = tree["transitions"]
        return [moves[0][1], moves[1][0], *values_of(tree, "rate", "states")]

    def log_likelihood(values):
        up, down, *rates = values
        belief = (
            np.array([down, up]) / (up + down) if initial else np.array(fit["model"]["initial"])
        )
        total = 0
        for densities in stats.poisson.pmf(counts[:, None], rates):
            total += np.log(belief @ densities)
            belief = belief * densities / (belief @ densities) @ [[1 - up, up], [down, 1 - down]]
        return total

    expected = errors_of(log_likelihood, free_values(fit["model"]))
    assert free_values(fit["standard_errors"]) == close_to(expected)
    assert fit["standard_errors"]["initial"] == [None, None]
    assert 0 < np.min(fit["lower"]["transitions"]) < np.max(fit["upper"]["transitions"]) < 1


@pytest.mark.parametrize("kind", ["frequency", "sampling"])
@pytest.mark.parametrize("method", [None, "observed", "robust"])
def test_a_regression_on_a_year_under_each_kind_of_weight(service, kind, method):
    random = np.random.default_rng(3)
    year, w = random.integers(2015, 2025, 300), random.integers(0, 5, 300)
    y = random.poisson(np.exp(1 + 0.1 * (year - 2020)) * random.gamma(2, 0.5, 300))
    flags = ["--weights", "w", "--weight-kind", kind, ERRORS, *filter(None, [method])]
    fit = service.fit(write_csv(y=y, year=year, w=w), "poisson(y, given=[year])", *flags)
    method = method or ("robust" if kind == "sampling" else "observed")
    assert fit["standard_error_method"] == method

    design = np.column_stack([np.ones(300), year - 2020])
    mean = np.exp(fit["model"]["intercept"] + fit["model"]["coefficients"][0] * year)
    covariance = np.linalg.inv(design.T * (w * mean) @ design)
    if method == "robust":
        copies = w**2 if kind == "sampling" else w
        covariance = covariance @ (design.T * (copies * (y - mean) ** 2) @ design) @ covariance
    elif kind == "sampling":
        covariance *= (w**2).sum() / w.sum()
    to_raw = np.array([[1, -2020], [0, 1]])
    errors = fit["standard_errors"]
    expected = np.sqrt(np.diag(to_raw @ covariance @ to_raw.T))
    assert [errors["intercept"], *errors["coefficients"]] == close_to(expected, rel=1e-3)


def test_robust_errors_take_a_sequence_as_one_observation(service):
    random = np.random.default_rng(4)
    x = random.normal(size=(40, 1)) + random.normal(size=(40, 6))
    data = write_csv(id=np.repeat(np.arange(40), 6), x=x.ravel())
    fit = service.fit(data, "sequence(gaussian(x))", "--group-by", "id", ERRORS, "robust")
    expected = np.sqrt(((x - x.mean()).sum(axis=1) ** 2).sum()) / x.size
    assert fit["standard_errors"]["of"][0]["mean"] == close_to(expected, rel=1e-4)


def test_a_prior_adds_its_information(service):
    fit = service.fit(write_csv(k=list("aaaaaaabbc")), "categorical(k, pseudo_count=6)", ERRORS)
    p = np.array(fit["model"]["probabilities"])
    rows = 10 + 3 * 6
    errors = np.sqrt(p * (1 - p) / rows)
    assert fit["standard_errors"]["probabilities"] == close_to(errors, rel=1e-4)
    upper = special.expit(special.logit(p) + Z * errors / (p * (1 - p)))
    assert fit["upper"]["probabilities"] == close_to(upper, rel=1e-4)


def test_unidentified_parameters_are_named_and_the_others_keep_their_errors(service):
    random = np.random.default_rng(5)
    x, heads = random.normal(size=200), random.binomial(2, random.choice([0.2, 0.8], 200))
    # Two trials give two free shares, which cannot determine three parameters.
    model = "record(gaussian(x), mixture(2, binomial(heads, trials=2)))"
    fit = service.fit(write_csv(x=x, heads=heads), model, ERRORS)
    gaussian, mixture = fit["standard_errors"]["fields"]
    assert gaussian["mean"] == close_to(x.std() / 200**0.5, rel=1e-4)
    assert mixture["weights"] == [None, None]
    (warning,) = [each for each in fit["warnings"] if "does not identify" in each]
    assert "weights of mixture" in warning
    assert "gaussian" not in warning


@pytest.mark.parametrize("method", ["observed", "bootstrap"])
def test_more_classes_than_the_patterns_determine_get_no_errors(service, method):
    # No row has b without a, so every maximum lies on a boundary.
    a, b = np.repeat([[0, 0], [1, 0], [1, 1]], [80, 50, 70], axis=0).T
    fit = service.fit(write_csv(a=a, b=b), "mixture(2, bernoulli(a, b))", ERRORS, method)
    assert fit["standard_errors"]["weights"] == [None, None]
    (warning,) = [each for each in fit["warnings"] if "does not identify" in each]
    assert "weights of mixture" in warning


@pytest.mark.parametrize("method", ["observed", "bootstrap"])
def test_three_classes_of_four_items_are_not_identified(service, method):
    # Goodman (1974): the table has a degree of freedom to spare, but the rank is 13 and not 14.
    data = ROOT / "docs/examples/values.csv"
    fit = service.fit(
        data, "mixture(3, bernoulli(A, B, C, D))", "--weights", "people", ERRORS, method
    )
    assert fit["goodness_of_fit"]["df"] == 1
    assert any("does not identify" in each and "weights of" in each for each in fit["warnings"])
    assert fit["standard_errors"] is None or fit["standard_errors"]["weights"] == [None] * 3


def test_a_tiny_table_is_checked_and_so_is_a_fit_from_given_values(service):
    data = write_csv(a=[0, 1, 1], b=[0, 0, 1], n=[80, 50, 70])
    weights = ["--weights", "n", "--weight-kind", "frequency"]
    service.fit(data, "mixture(3, bernoulli(a, b))", *weights, "--restarts", 2)
    flags = [*weights, ERRORS, "bootstrap", "--replicates", 10]
    fit = service.json("fit", data, "--init-from", "model.json", *flags)
    assert any("does not identify" in each for each in fit["warnings"])


def test_an_unidentified_part_on_a_boundary_leaves_the_rest_its_errors(service):
    a, b = np.repeat([[0, 0], [1, 0], [1, 1]], [800, 500, 700], axis=0).T
    x = np.random.default_rng(7).normal(size=2000)
    model = "record(gaussian(x), mixture(2, bernoulli(a, b)))"
    gaussian, mixture = service.fit(write_csv(x=x, a=a, b=b), model, ERRORS)["standard_errors"][
        "fields"
    ]
    assert gaussian["mean"] == close_to(x.std() / 2000**0.5)
    assert mixture["weights"] == [None, None]


def test_a_large_log_likelihood_does_not_hide_an_unidentified_part(service):
    random = np.random.default_rng(0)
    items = random.random((4, 1000)) < random.choice([0.1, 0.5, 0.9], 1000)
    answers = {f"q{j}": item.astype(int) for j, item in enumerate(items)}
    # These units add to each row's log-likelihood as much as a thousand columns would.
    others = {f"x{j}": 1e30 * random.normal(size=1000) for j in range(20)}
    model = "record(gaussian(x*), mixture(3, bernoulli(q*)))"
    flags = ["--restarts", 1, ERRORS, "bootstrap", "--replicates", 10]
    fit = service.fit(write_csv(**answers, **others), model, *flags)
    assert any("does not identify" in each for each in fit["warnings"])


def test_few_distinct_rows_do_not_make_a_model_unidentified(service):
    items = {f"q{j}": np.repeat([0, 1], [60, 40]) for j in range(5)}
    fit = service.fit(write_csv(**items), "mixture(2, bernoulli(q*))", ERRORS)
    assert fit["standard_errors"]["weights"] == close_to([(0.6 * 0.4 / 100) ** 0.5] * 2)
    assert not any("identify" in each for each in fit["warnings"])


def test_a_separated_level_loses_only_its_own_error(service):
    group = np.repeat(["a", "b", "c"], 20)
    y = np.concatenate([np.arange(20) < 5, np.arange(20) < 10, np.ones(20)]).astype(int)
    fit = service.fit(write_csv(y=y, g=group), "bernoulli(y, given=[g])", ERRORS)
    errors = fit["standard_errors"]
    assert errors["intercept"] == close_to((1 / 5 + 1 / 15) ** 0.5)
    assert errors["coefficients"][0] == close_to((1 / 5 + 1 / 15 + 2 / 10) ** 0.5)
    assert errors["coefficients"][1] is None


def test_rows_left_out_as_outliers_add_nothing(service):
    x = two_clusters()["x"]
    fits = [
        service.fit(write_csv(x=rows), "mixture(2, gaussian(x))", ERRORS) for rows in (x, [*x, 1e6])
    ]
    clean, dirty = (values_of(fit["standard_errors"], "variance") for fit in fits)
    assert dirty == close_to(clean)


def test_a_loose_tolerance_is_tightened_and_a_cap_is_reported(service):
    data = write_csv(x=np.random.default_rng(6).normal(2.5 * (np.arange(1000) % 3 == 0)))
    usual, loose, capped = (
        service.fit(data, "mixture(2, gaussian(x))", ERRORS, *flags)
        for flags in ([], ["--tolerance", 0.01], ["--max-iterations", 0, "--restarts", 1])
    )
    assert loose["standard_errors"]["weights"] == close_to(usual["standard_errors"]["weights"])
    assert capped["standard_errors"] is None
    assert any("no standard errors" in each for each in capped["warnings"])


@pytest.mark.parametrize(
    ("model", "flags", "complaint"),
    [
        ("hmm(2, gaussian(x))", ["robust", "--one-sequence"], "the data has 1 sequence"),
        ("gaussian(x, given=[y], ridge=1)", [], "ridge="),
        ("mixture(2, gaussian(x))", ["--validation-fraction", 0.2], "held-out data"),
        ("mixture(2, gaussian(x))", ["--batch-size", 50], "--batch-size"),
        ("mixture(200, mvn(x, y))", [], "1199 free parameters"),
        ("gaussian(x)", ["--weights", "w"], "--weight-kind"),
        ("gaussian(x)", ["--level", 95], "--level must be between 0 and 1"),
        ("gaussian(x)", ["--replicates", 50], "--replicates belongs to a bootstrap"),
        ("gaussian(x)", ["jackknife"], "jackknife"),
    ],
)
def test_refusals_name_their_cause(service, model, flags, complaint):
    data = write_csv(**two_clusters(), w=np.arange(400) + 100)
    assert complaint in service.refusal("fit", data, "--model", model, ERRORS, *flags)


def test_the_model_keeps_its_errors_until_its_values_change(service):
    data = write_csv(**two_clusters())
    plain = service.fit(data, "mixture(2, mvn(x, y))")
    fit = service.fit(data, "mixture(2, mvn(x, y))", ERRORS)
    assert plain["standard_errors"] is None
    assert fit["model"] == plain["model"] == read_model()

    def shown(path):
        return json.loads(service.run("show", path, "--json").stdout)

    saved = shown("model.json")
    for key in ("standard_errors", "lower", "upper"):
        assert saved["uncertainty"][key] == fit[key]
    service.run("update", data, "--model-file", "model.json", "--output", "updated.json")
    assert "uncertainty" not in shown("updated.json")
    saved["components"][1]["mean"][0] += 1e-9
    Path("edited.json").write_text(json.dumps(saved))
    assert "uncertainty" not in shown("edited.json")


def test_the_ranks_change_no_bit(service, one_rank):
    data = write_csv(**two_clusters(3000))
    fits = [
        each.fit(data, "mixture(2, mvn(x, y))", ERRORS, "robust") for each in (service, one_rank)
    ]
    assert fits[0]["standard_errors"]["weights"][0] > 0
    assert fits[0]["standard_errors"] == fits[1]["standard_errors"]
