"""Writing models, and what a fitted one offers."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, emfold

import emfold as ef
from emfold import _families, _options
from emfold.v1 import dataset_pb2, fit_pb2


def test_every_family_of_the_manual_has_a_builder():
    listed = set(re.findall(r"^\| `(\w+)\(", (ROOT / "docs/families.md").read_text(), re.MULTILINE))
    assert listed == set(_families.__all__) <= set(ef.__all__)
    assert all(str(getattr(ef, name)("x")) == f"{name}(x)" for name in listed)


def test_builders_write_the_language():
    spec = ef.mixture(
        range(1, 4),
        ef.record(
            ef.mvn(["a*", "b c"], ef.column("d*"), form="diagonal", mean=np.arange(3), tie="mean"),
            ef.categorical('say "hi"', categories=[1.0, "x y", True], key=None),
            ef.sequence("poisson(n)", length=ef.geometric(zero_truncated=True)),
        ),
    )
    assert str(spec) == (
        'mixture(1..3, record(mvn(a*, "b c", "d*", form=diagonal, mean=[0, 1, 2], tie=mean), '
        'categorical("say \\"hi\\"", categories=[1, "x y", true]), '
        "sequence(poisson(n), length=geometric(zero_truncated=true))))"
    )


def test_errors_carry_the_message_and_speak_of_keywords(birds):
    with pytest.raises(ef.InputError) as caught:
        ef.fit(birds, "hmm(2, gaussian(bill_depth))")
    assert "--group-by" in caught.value.message
    assert "group_by=" in str(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).code == "INVALID_ARGUMENT"
    with pytest.raises(ValueError, match="bill_depth"):
        ef.fit(birds, "gaussian(bill_dept)")
    with pytest.raises(ef.InputError, match="row 1"):
        ef.fit(birds, "gaussian(bill_depth)", weights=-np.ones(300))
    with pytest.raises(TypeError, match="did you mean 'restarts'"):
        ef.fit(birds, restart=3)
    with pytest.raises(ef.InputError, match="select must be one of bic, aic"):
        ef.fit(birds, select="best")
    with pytest.raises(ef.InputError, match="seed cannot be -1"):
        ef.fit(birds, seed=-1)


def test_warnings_point_at_the_caller(birds):
    with pytest.warns(ef.EmfoldWarning, match="max_iterations=") as caught:
        model = ef.fit(birds, "mixture(2, categorical(island, kind))", max_iterations=1)
    assert caught[0].filename == __file__
    with pytest.warns(ef.EmfoldWarning, match="unknown to the model"):
        rows = model.score_rows(birds.assign(island="Mars"))
    assert set(rows.status) == {"unseen_category"}


def test_a_model_survives_files_pickles_and_its_service(birds):
    with ef.connect(ranks=2) as service:
        assert len(service.status().ranks) == 2
        model = service.submit(birds, "mixture(2..4, mvn(bill_*))", validation=birds[:50]).result()
    model.save("model.json")
    assert "mixture" in emfold("show", "model.json").stdout
    for copy in (model, ef.load_model("model.json"), pickle.loads(pickle.dumps(model))):
        assert copy.score(birds) == model.log_likelihood
    assert [each.counts[0] for each in model.result.candidates] == [2, 3, 4]
    assert model.result.HasField("validation_log_likelihood")
    assert model.root.children[0].mean.shape == (2,)


def test_a_summary_is_what_the_command_prints(birds):
    birds.to_csv("birds.csv", index=False)
    spec = "mixture(2..4, record(gaussian(bill_*), poisson(kind)))"
    printed = emfold("fit", "birds.csv", "--model", spec, "--output", "model.json").stdout.rstrip()
    assert str(pickle.loads(pickle.dumps(ef.fit("birds.csv", spec))).summary()) == printed
    for loaded in (ef.load_model("model.json"), ef.Model(Path("model.json").read_text())):
        assert str(loaded.summary()).split("\n\n")[1] == printed.split("\n\n")[-1]
        assert len(loaded.plot(birds, "pairs").axes) == 3


def test_labels_name_the_components(birds):
    known = birds.kind.map({0: "adelie", 1: "gentoo", 2: "<b>$x_"}).where(np.arange(300) < 30)
    model = ef.fit(birds, "mixture(3, gaussian(bill_*))", labels=known)
    assert model.score_rows(birds).label[:30].tolist() == known[:30].tolist()
    text, page = str(model.summary()), model._repr_html_()
    assert re.search(r"<b>\$x_ +adelie +gentoo", text)
    assert f"{model.parameters['bill_length.mean'][1]:.5g}" in text
    assert "&lt;b&gt;$x_" in page
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("spec", "key", "shape"),
    [
        ("mixture(2, mixture(2, mixture(2, gaussian(wait))))", "wait.weights", (2, 2)),
        ("mixture(gaussian(wait), student_t(wait))", "1.wait.df", ()),
        ("mixture(2, regression(wait, mood))", "wait,mood.coefficients", (2, 1)),
        ("zero_inflated(poisson(mood))", "mood.zero_probability", ()),
        ("mixture(2, hmm(3, categorical(page)))", "page.transitions", (2, 3, 3)),
        ("mixture(2, markov(page))", "page.initial", (2, 4)),
        ("lda(2, page)", "page.topics", (2, 4)),
        ("sequence(multivariate_t(wait, mood), length=poisson)", "length.rate", ()),
    ],
)
@pytest.mark.filterwarnings("ignore::emfold.EmfoldWarning")
def test_any_model_has_parameters_a_summary_and_a_picture(clicks, spec, key, shape):
    grouping = {"group_by": "user"} if re.search("page|sequence", spec) else {}
    model = ef.fit(clicks, spec, restarts=1, max_iterations=5, **grouping)
    assert model.parameters[key].shape == shape
    assert model.summary()._repr_html_().count("<tr><td") >= 2
    assert len(model.plot(clicks).axes) >= 3


def test_an_update_equals_a_fit_where_the_statistics_are_sufficient(birds):
    first = ef.fit(birds[:100], "mvn(bill_*)")
    second = first.update(birds[100:])
    np.testing.assert_allclose(second.root.covariance, birds.iloc[:, :2].cov(ddof=0))
    assert (second.result.version, second.result.total_rows) == (2, 300)
    np.testing.assert_allclose(
        first.update(birds[100:], rho=1).root.mean, birds.iloc[100:, :2].mean()
    )
    assert second.statistics(birds).statistics[0].values[0] == 300


def test_scoring_passes_on_the_warnings_of_the_service():
    rows = {"x": [1.0, 2, 3, 5], "y": [2.0, 4, 7, 9]}
    model = ef.fit(rows, "regression(y, x)")
    gappy = {"x": [1, None], "y": [2, None]}
    for call in (model.score, model.predict, model.score_samples, model.score_rows, model.impute):
        with pytest.warns(ef.EmfoldWarning) as caught:
            call(gappy)
        assert "predictor" in str(caught[0].message)
    words = {"w": [["a", "b", "a"], ["c", "c"], ["b", "a"]]}
    with pytest.warns(ef.EmfoldWarning, match="lower bound"):
        topics = ef.fit(words, "lda(1, w)")
    with pytest.warns(ef.EmfoldWarning, match="lower bound"):
        topics.update(words)
    with pytest.warns(ef.EmfoldWarning, match="density zero") as caught:
        ef.fit(rows, "gamma(x)").predict({"x": [-1, 1]})
    assert len(caught) == 1


def test_a_key_that_the_package_does_not_know_passes_through(birds):
    document = ef.fit(birds, "mixture(2, mvn(bill_*))").to_dict()
    known = ef.Model(document)
    extra = {"note": "7", "by": {"a": [1]}, "on": True, "none": None, "ragged": [[1], [1, 2]]}
    document |= extra
    document["components"][0] |= extra
    model = pickle.loads(pickle.dumps(ef.Model(document)))
    assert model.parameters.keys() == known.parameters.keys()
    assert repr(model) == repr(known)
    model.save("model.json")
    assert json.loads(Path("model.json").read_text()) == document

    document["components"][1]["skew"] = [0.5]
    assert ef.Model(document).parameters["1.bill_length,bill_depth.skew"] == 0.5


def test_every_option_of_the_api_is_a_keyword():
    for message, keywords, others in (
        (dataset_pb2.ReadOptions, _options.Reading, {"keep_spellings", "optional_columns"}),
        (fit_pb2.FitOptions, _options.Searching, set()),
    ):
        fields = {_options._FIELDS.get(name, name) for name in keywords.__annotations__}
        assert fields | others == set(message.DESCRIPTOR.fields_by_name)
    options = _options.read_options({"format": "xlsx", "sheet": 2024, "skip_footer": 0})
    assert options == dataset_pb2.ReadOptions(format="FORMAT_XLSX", sheet="2024", skip_footer=0)
