"""The noise component of mixture(K, m, noise=true)."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import column, posteriors, read_csv, read_model, write_csv
from scipy import stats

BLOBS = "mixture(2, mvn(x, y), noise=true)"
MODEL = ["--model-file", "model.json"]


def blobs(strays=40):
    """240 rows about (0, 0), 120 about (8, 6), and some strewn over a wide square."""
    random = np.random.default_rng(0)
    parts = [random.normal(size=(240, 2)), random.normal([8, 6], size=(120, 2))]
    return np.vstack([*parts, random.uniform(-30, 30, (strays, 2))])


def write_points(points):
    return write_csv(x=points[:, 0], y=points[:, 1])


def ranges_of(model):
    return [[leaf["lower"], leaf["upper"]] for leaf in model["components"][-1]["fields"]]


def test_the_fit_is_a_fixed_point_of_plain_em(service):
    points = blobs()
    fit = service.fit(write_points(points), BLOBS)
    model = fit["model"]
    assert ranges_of(model) == np.column_stack([points.min(0), points.max(0)]).tolist()
    densities = [
        stats.multivariate_normal(each["mean"], each["covariance"]).pdf(points)
        for each in model["components"][:2]
    ]
    uniform = np.full(len(points), 1 / np.ptp(points, axis=0).prod())
    joint = np.column_stack([*densities, uniform]) * model["weights"]
    shares = joint / joint.sum(1, keepdims=True)
    assert fit["log_likelihood"] == pytest.approx(np.log(joint.sum(1)).sum(), rel=1e-10)
    assert model["weights"] == pytest.approx(shares.mean(0), abs=1e-3)
    assert model["weights"] == pytest.approx([0.6, 0.3, 0.1], abs=0.02)
    # Two means, two covariances, two free weights and the volume.
    assert fit["bic"] == pytest.approx(-2 * fit["log_likelihood"] + 13 * np.log(len(points)))
    assert not fit["warnings"]


def test_a_row_beyond_the_ranges_is_noise(service):
    points = blobs()
    model = service.fit(write_points(points), BLOBS)["model"]
    rows = service.score(write_csv(x=[0, 500, 500], y=[0, -500, None]))[1]
    assert [row["label"] for row in rows] == ["", "noise", "noise"]
    widths = np.ptp(points, axis=0)
    expected = np.log(model["weights"][2] / np.array([widths.prod(), widths[0]]))
    assert column(rows, "log_density")[1:] == pytest.approx(expected)


def test_the_noise_stays_last_when_it_is_largest_and_takes_no_part_in_a_tie(service):
    spec = "mixture(2, mvn(x, y, tie=[covariance]), noise=true)"
    model = service.fit(write_points(blobs(strays=500)), spec)["model"]
    first, second, _ = model["components"]
    assert model["weights"][2] > model["weights"][0] > model["weights"][1]
    assert first["covariance"] == second["covariance"]
    assert second["mean"] == pytest.approx([8, 6], abs=0.4)


@pytest.mark.parametrize("start", [[], ["--restarts", 1, "--init", "kmeans++"]])
def test_far_rows_take_no_component_and_bring_no_warning(service, start):
    points = np.vstack([blobs(strays=0), [[300, 200], [-250, 280], [90, -300]]])
    fit = service.fit(write_points(points), BLOBS, *start)
    assert fit["model"]["weights"] == pytest.approx(np.array([240, 120, 3]) / 363, abs=2e-3)
    assert not fit["warnings"]


def test_noise_that_no_row_needs_vanishes_quietly(service):
    x = np.concatenate([np.linspace(-1, 1, 100), np.linspace(99, 101, 50)])
    plain = service.fit(write_csv(x=x), "mixture(2, gaussian(x))")
    fit = service.fit("data.csv", "mixture(2, gaussian(x), noise=true)")
    assert fit["model"]["weights"][2] < 1e-4
    assert fit["log_likelihood"] == pytest.approx(plain["log_likelihood"], abs=0.01)
    assert not fit["warnings"]


def test_a_range_of_counts_counts_the_real_components(service):
    model = service.fit(write_points(blobs()), "mixture(1..3, mvn(x, y), noise=true)")["model"]
    assert [each["family"] for each in model["components"]] == ["mvn", "mvn", "record"]


def test_each_kind_of_column_has_its_own_measure(service):
    fields = (
        "poisson(n), categorical(c), bernoulli(b), zero_inflated(gamma(z)), "
        "von_mises(a, period=360), gaussian(y, given=x)"
    )
    data = write_csv(
        n=[2, 11, 5, 3, 900],
        c=["p", "q", "r", None, "s"],
        b=[0, 1, 1, 0, 1],
        z=[0, 1.5, 5.5, 2, 900],
        a=[10, 50, 200, 30, 20],
        y=[1, 4, 9, 3, 900],
        x=[1, 2, 3.5, None, 5],
        w=[1, 1, 1, 1, 0],
    )
    spec = f"mixture(1, record({fields}), noise=true, weights=[0, 1])"
    service.given(data, spec, "--weights", "w")
    whole = 1 / (10 * 3 * 2 * 2 * 360 * 8)
    # The fourth row has no label, and its response has no predictor.
    expected = [whole, whole / 4, whole / 4, whole / 4 * 3 * 8]
    rows = service.score(data)[1]
    assert column(rows, "log_density")[:4] == pytest.approx(np.log(expected))


def test_samples_imputed_cells_and_updates_use_the_stored_ranges(service):
    model = service.fit(write_points(blobs()), BLOBS)["model"]
    (left, right), (bottom, top) = ranges_of(model)
    service.run("sample", *MODEL, "--rows", 4000, "--output", "drawn.csv")
    drawn = column(read_csv("drawn.csv"), "x")
    assert left <= drawn.min() <= drawn.max() <= right
    share = model["weights"][2] * (-6 - left) / (right - left)
    assert np.mean(drawn < -6) == pytest.approx(share, abs=0.012)
    filled = service.impute(write_csv(x=[-25, 0], y=[None, 0]))
    assert column(filled, "y")[0] == pytest.approx((bottom + top) / 2)
    batch = write_points(np.vstack([blobs(), [[900, 900]]]))
    service.run("update", batch, *MODEL, "--output", "updated.json")
    assert ranges_of(read_model("updated.json")) == ranges_of(model)
    refit = service.fit(batch, BLOBS, "--init-from", "updated.json")["model"]
    assert ranges_of(refit) == [[left, 900], [bottom, 900]]


def test_the_weight_of_distinct_noise_has_about_a_binomial_error(service):
    points = blobs()
    weight = service.fit(write_points(points), BLOBS, "--standard-errors")["model"]["weights"][2]
    errors = json.loads(Path("model.json").read_text(encoding="utf-8"))["uncertainty"]
    binomial = np.sqrt(weight * (1 - weight) / len(points))
    assert errors["standard_errors"]["weights"][2] == pytest.approx(binomial, rel=0.15)


def test_the_states_of_an_hmm_can_have_noise(service):
    random = np.random.default_rng(1)
    x = random.normal(np.repeat([0, 6, 0, 6], 100))
    x[[50, 150, 250, 350]] = [80, -70, -90, 60]
    spec = "hmm(2, mixture(1, gaussian(x), noise=true))"
    states = service.fit(write_csv(x=x), spec, "--one-sequence")["model"]["states"]
    means = sorted(state["components"][0]["mean"] for state in states)
    assert means == pytest.approx([0, 6], abs=0.3)
    assert posteriors(service.score("data.csv")[1]).max(1).mean() > 0.99


@pytest.mark.parametrize(
    ("inner", "complaint"),
    [
        ("sequence(gaussian(x))", "describes sequences"),
        ("dirichlet(x, y)", "cannot vary by themselves"),
        ("weibull(x, censored=c)", "only limits"),
    ],
)
def test_what_has_no_range_is_refused(service, inner, complaint):
    data = write_csv(x=[0.2, 0.5, 0.7], y=[0.8, 0.5, 0.3], c=[0, 1, 0])
    assert complaint in service.refusal("fit", data, "--model", f"mixture(2, {inner}, noise=true)")
