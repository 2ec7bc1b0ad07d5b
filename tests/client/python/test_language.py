"""Python's share of the model language, which is generated from the service's tables."""

import runpy

import pytest
from harness import BIN, ROOT

import emfold as ef


def test_the_generated_files_are_up_to_date():
    generator = runpy.run_path(str(ROOT / "client/generate_language.py"))
    for path, text in generator["generated_files"](BIN / "emfold-describe-language").items():
        assert path.read_text() == text, f"{path.name} is out of date; run ./dev generate"


def test_a_docstring_has_the_keywords_of_its_own_family():
    assert "trials: The number of trials in each row, or a column" in ef.binomial.__doc__
    assert "Required." in ef.binomial.__doc__
    assert "prior_covariance: The mode of a conjugate prior on `covariance`." in ef.mvn.__doc__
    assert "ridge:" in ef.gaussian.__doc__
    assert "ridge:" not in ef.poisson.__doc__


def test_a_setting_is_no_parameter_of_a_node():
    node = ef.Node({"family": "binomial", "trials": 4, "probability": 0.5, "pseudo_count": 1})
    assert list(node.parameters) == ["probability"]


def test_the_service_explains_an_unknown_keyword_of_a_family(birds):
    with pytest.raises(ef.InputError, match="the fit takes seed="):
        ef.fit(birds, ef.mixture(2, ef.mvn("bill_*"), random_state=0))


@pytest.mark.parametrize(
    ("keyword", "hint"),
    [
        ("n_components", "comes first in the model"),
        ("G", "comes first in the model"),
        ("covariance_type", "form=diagonal"),
        ("n_init", "the fit takes restarts="),
        ("max_iter", "the fit takes max_iterations="),
        ("tol", "the fit takes tolerance="),
        ("random_state", "the fit takes seed="),
        ("sample_weight", "as weights="),
        ("lengths", "as group_by="),
        ("verbose", "'verbose'$"),
    ],
)
def test_keywords_of_other_tools_get_the_right_hint(birds, keyword, hint):
    with pytest.raises(TypeError, match=hint):
        ef.fit(birds, **{keyword: 3})
