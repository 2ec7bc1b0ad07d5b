"""What the pictures draw is what the model and the data say."""

import io

import numpy as np
import pytest
from scipy import stats

import emfold as ef
from emfold.v1 import summary_pb2


def test_a_mixture(birds):
    model = ef.fit(birds, "mixture(1..4, record(mvn(bill_*), categorical(island)))")
    length, _, island, pair, likelihood, _, bic = model.plot(birds).axes
    x, density = length.lines[-1].get_data()
    parameters = {key.split(".")[-1]: value for key, value in model.parameters.items()}
    spread = np.sqrt(parameters["covariance"][:, 0, 0])
    wanted = stats.norm.pdf(x[:, None], parameters["mean"][:, 0], spread) @ parameters["weights"]
    np.testing.assert_allclose(density, wanted, rtol=1e-3)
    top = length.patches[-1].get_data()
    np.testing.assert_allclose(
        top.values, np.histogram(birds.bill_length, top.edges, density=True)[0], atol=1e-6
    )
    assert [label.get_text() for label in island.get_yticklabels()] == ["Biscoe", "Dream", "NA"]

    assert sorted(pair.collections[0].get_offsets()[:, 0]) == sorted(birds.bill_length)
    gaps = pair.lines[0].get_xydata() - parameters["mean"][0]
    distances = np.sum(gaps @ np.linalg.inv(parameters["covariance"][0]) * gaps, axis=1)
    np.testing.assert_allclose(stats.chi2.cdf(distances, 2), 0.95, atol=1e-3)
    np.testing.assert_array_equal(likelihood.lines[0].get_ydata(), model.history["log_likelihood"])
    assert bic.lines[-1].get_xydata().tolist() == [[3, model.bic]]
    assert len(model.plot().axes) == 6


def test_auto_draws_its_own_score_under_whole_names(birds):
    model = ef.fit(birds)
    (axes,) = model.plot(kind="selection").axes
    assert axes.lines[-1].get_xydata().tolist() == [[model.n_components, 0]]
    names = {text.get_text() for text in axes.get_legend().get_texts()}
    assert {each.variant for each in model.result.candidates if each.chosen} < names
    assert model.result.explanation[0] in str(model.summary())


def test_an_hmm(clicks, service):
    spec = "hmm(2, record(gaussian(wait), categorical(page)))"
    dataset = service.upload(clicks, "clicks", group_by="user", order_by="time")
    model = ef.fit(dataset, spec)
    first = clicks[clicks.user == clicks.user.iloc[0]].sort_values("time")
    for data in (clicks, dataset):
        trace, heat = model.plot(data, ["states", "transitions"], columns=["wait"]).axes
        np.testing.assert_array_equal(trace.lines[0].get_ydata(), first.wait)
        assert len(trace.patches) == 1 + np.count_nonzero(np.diff(first.mood))
        np.testing.assert_array_equal(heat.images[0].get_array(), model.parameters["transitions"])


def test_a_kind_that_the_package_has_never_heard_of(birds):
    band = {"mark": "MARK_AREA", "x": [0, 1, 1], "y": [0, 0, 0.5], "name": "95% band"}
    y = {"limits": [0, 1], "scale": "SCALE_PERCENT"}
    chart = {"x": {"labels": ["smokes", "drinks"]}, "y": y, "series": [band]}
    model = ef.fit(birds, "gaussian(bill_depth)")
    model._kept_plots.sections.append(summary_pb2.Section(kind="new", blocks=[{"chart": chart}]))
    (axes,) = model.plot(kind="new").axes
    assert axes.patches[0].get_xy()[:3].tolist() == [[0, 0], [1, 0], [1, 0.5]]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["smokes", "drinks"]
    assert (axes.get_ylim(), axes.get_yticklabels()[-1].get_text()) == ((0, 1), "100%")
    assert axes.get_legend().get_texts()[0].get_text() == "95% band"


def test_labels_are_never_typeset(birds):
    birds = birds.assign(island=birds.island + r"$\oops{$").rename(columns={"bill_depth": r"$\no$"})
    figure = ef.fit(
        birds, ef.mixture(2, ef.record(ef.gaussian(r"$\no$", "bill_*"), ef.categorical("island")))
    ).plot(birds)
    figure.savefig(picture := io.BytesIO(), format="png")
    assert picture.getvalue().startswith(b"\x89PNG")
    (gains,) = (axes for axes in figure.axes if axes.get_yscale() == "log")
    assert not any("$" in label.get_text() for label in gains.get_yticklabels(which="both"))


@pytest.mark.parametrize(
    ("kind", "complaint"),
    [
        ("states", "top-level hmm"),
        ("selection", "over a range"),
        ("pairs", "needs the data"),
        ("pie", "kind must be"),
    ],
)
def test_a_picture_that_does_not_apply_says_why(birds, kind, complaint):
    with pytest.raises(ef.InputError, match=complaint):
        ef.fit(birds, "mixture(2, gaussian(bill_*))").plot(kind=kind)
