"""Priors against their posterior modes, and known labels against the joint likelihood."""

import numpy as np
import pytest
from harness import column, two_clusters, write_csv, write_json_lines
from scipy import stats
from sklearn import mixture

TIGHT = ["--tolerance", 1e-14]
X = np.array([0.0, 1, 1, 2, 6])


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("categorical(x, pseudo_count=0.5)", {"probabilities": np.array([1.5, 2.5, 1.5, 1.5]) / 7}),
        (
            "categorical(x, prior_probabilities=[1, 0, 0, 0], prior_probabilities_weight=3)",
            {"probabilities": np.array([4, 2, 1, 1]) / 8},
        ),
        ("binomial(x, trials=6, pseudo_count=2)", {"probability": 12 / 34}),
        ("poisson(x, prior_rate=9, prior_rate_weight=2)", {"rate": 4}),
        ("exponential(x, prior_rate=0.25)", {"rate": 6 / 14}),
        ("gaussian(x, ridge=0.5)", {"mean": 2, "variance": X.var() + 0.5}),
        (
            "gaussian(x, prior_mean=8, prior_variance=3, prior_variance_weight=2)",
            {"mean": 3, "variance": (((X - 3) ** 2).sum() + 25 + 6) / 7},
        ),
    ],
)
def test_the_fit_is_the_posterior_mode(service, spec, expected):
    data = write_csv(x=X.astype(int))
    fit = service.fit(data, spec, *TIGHT)
    for name, value in expected.items():
        assert fit["model"][name] == pytest.approx(value)
    assert service.score(data)[0]["log_likelihood"] == fit["log_likelihood"] >= fit["objective"]


def test_the_objective_is_the_log_posterior(service):
    rows = np.column_stack(list(two_clusters(30).values()))
    mean, scale = np.array([1, -1]), np.array([[2, 0.5], [0.5, 1]])
    priors = f"""prior_mean=[1, -1], prior_mean_weight=3,
        prior_covariance={scale.tolist()}, prior_covariance_weight=8"""
    fit = service.fit(write_csv(x=rows[:, 0], y=rows[:, 1]), f"mvn(x, y, {priors})", *TIGHT)
    centre = (rows.sum(0) + 3 * mean) / 33
    covariance = (
        (rows - centre).T @ (rows - centre) + 3 * np.outer(centre - mean, centre - mean) + 8 * scale
    ) / 38
    assert np.array(fit["model"]["covariance"]) == pytest.approx(covariance)

    def log_prior(at, spread):
        return stats.invwishart.logpdf(spread, 4, 8 * scale) + stats.multivariate_normal.logpdf(
            at, mean, spread / 3
        )

    penalty = log_prior(mean, scale) - log_prior(centre, covariance)
    assert fit["log_likelihood"] - fit["objective"] == pytest.approx(penalty)


def test_a_prior_on_coefficients_is_ridge_regression(service):
    table = two_clusters(50)
    x, y = table["x"] - table["x"].mean(), table["y"]
    spec = "regression(y, x, prior_coefficients=[0], prior_coefficients_weight=100)"
    assert service.fit(write_csv(**table), spec)["model"]["coefficients"] == pytest.approx(
        [x @ y / (x @ x + 100)]
    )


def test_pseudo_counts_spare_structural_zeros_and_count_once_under_a_tie(service):
    spec = "markov(x, categories=[a, b], initial=[1, 0], pseudo_count=1)"
    model = service.fit(write_json_lines([{"x": list("aaab")}]), spec)["model"]
    assert model["initial"] == [1, 0]
    assert np.array(model["transitions"]) == pytest.approx(np.array([[0.6, 0.4], [0.5, 0.5]]))
    spec = "record(bernoulli(a, key=k, pseudo_count=1), bernoulli(b, key=k, pseudo_count=1))"
    fit = service.fit(write_csv(a=[1, 1], b=[1, 0]), spec)
    assert fit["model"]["fields"][0]["probability"] == pytest.approx(4 / 6)


def test_a_ridge_reaches_scikit_learns_fixed_point(service):

    table = two_clusters()
    table["z"] = table["x"] + table["y"]
    fit = service.fit(write_csv(**table), "mixture(2, mvn(*, ridge=0.7))", *TIGHT)
    rows = np.column_stack(list(table.values()))
    peer = mixture.GaussianMixture(2, reg_covar=0.7, tol=1e-14, max_iter=1000, random_state=0).fit(
        rows
    )
    assert (fit["converged"], fit["warnings"]) == (True, [])
    assert fit["log_likelihood"] == pytest.approx(peer.score(rows) * len(rows), rel=1e-9)


def test_a_few_labels_pin_and_name_the_components(service):
    x = two_clusters()["x"]
    # One label is wrong, and must be believed.
    labels = np.full(400, "", dtype=object)
    labels[np.flatnonzero(x < 1)[:5]] = "low"
    labels[np.flatnonzero(x > 5)[:5]] = ["high"] * 4 + ["low"]
    data = write_csv(x=x, kind=labels)
    fit = service.fit(data, "mixture(2, gaussian(*))", "--labels", "kind", *TIGHT)
    model = fit["model"]
    assert model["labels"] == ["high", "low"]
    means, variances = (
        np.array([each[name] for each in model["components"]]) for name in ("mean", "variance")
    )
    joint = model["weights"] * stats.norm.pdf(x[:, None], means, variances**0.5)
    assert fit["log_likelihood"] == pytest.approx(np.log(joint.sum(1)).sum())
    joint *= (labels[:, None] == "") | (labels[:, None] == np.array(model["labels"]))
    assert fit["objective"] == pytest.approx(np.log(joint.sum(1)).sum())
    shares = joint / joint.sum(1, keepdims=True)
    assert means == pytest.approx(x @ shares / shares.sum(0), abs=1e-6)
    assert means == pytest.approx([6, 0], abs=0.3)
    _, rows = service.score(write_csv(x=[0, 6]))
    assert [row["label"] for row in rows] == ["low", "high"]


def test_spare_components_take_what_has_no_label(service):
    random = np.random.default_rng(0)
    centres = np.repeat([0, 8, 16], 100)
    data = write_csv(
        x=random.normal(centres),
        kind=np.where((centres == 16) & (random.random(300) < 0.1), "known", ""),
    )
    model = service.fit(data, "mixture(3, gaussian(x))", "--labels", "kind")["model"]
    assert model["labels"] == ["known"]
    assert model["components"][0]["mean"] == pytest.approx(16, abs=0.3)


def test_labelled_states_are_counted(service):
    data = write_csv(id=[1] * 5 + [2] * 3, state="aabbaabb", x=[1, 3, 8, 6, 2, 2, 7, 7])
    fit = service.fit(
        data, "hmm(2, poisson(x), labels=[b, a])", "--group-by", "id", "--labels", "state"
    )
    assert np.array(fit["model"]["transitions"]) == pytest.approx(np.array([[2, 1], [2, 1]]) / 3)
    assert [state["rate"] for state in fit["model"]["states"]] == pytest.approx([7, 2])
    assert fit["warnings"] == []
    assert list(column(service.score(data, "--group-by", "id")[1], "state")) == [
        1,
        1,
        0,
        0,
        1,
        1,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        ("mixture(2, gaussian(x))", ["--labels", "kind"], '3 labels ("a", "b", "c")'),
        ("gaussian(x)", ["--labels", "kind"], "--labels names the components"),
        ("mixture(2, gaussian(x))", ["--labels", "none"], "no row has a label"),
        ("gaussian(x, pseudo_count=1)", [], 'gaussian has no setting "pseudo_count"'),
        ("gaussian(x, ridge=-1)", [], "ridge must be 0 or more"),
        ("gaussian(x, prior_mean_weight=1)", [], "add prior_mean="),
        ("categorical(kind, prior_probabilities=[0.5, 0.5])", [], "must be a list of 3 numbers"),
        ("poisson(x)", [], 'row 2, column "x": 2.5 is impossible under poisson'),
        ("mixture(beta(x), bernoulli(x))", [], 'row 2, column "x": 2.5 is impossible under beta'),
    ],
)
def test_refusals_come_before_the_job_is_queued(service, model, flags, message):
    data = write_csv(x=[1, 2.5, 7], kind="abc", none=[None] * 3)
    jobs = service.json("jobs")
    assert message in service.refusal("fit", data, "--model", model, *flags)
    assert service.json("jobs") == jobs
