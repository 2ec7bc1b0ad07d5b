"""What the command says to people who guess from other tools. hints_test.cc has the language's."""

import pytest
from harness import emfold, write_csv


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("predict predict_proba predict-proba transform decode classify", "`emfold score DATA"),
        ("train learn cluster fit_predict", "`emfold fit DATA`"),
        ("partial_fit", "`emfold update`"),
        ("simulate generate", "`emfold sample`"),
        ("fillna", "`emfold impute`"),
        ("summary info", "`emfold show`"),
        ("plot", "--report"),
        ("start", "`emfold serve`"),
        ("stop", "`emfold cancel`"),
        ("upload store", "`emfold load`"),
        ("export save", "`emfold get`"),
        ("ls", "`emfold datasets`"),
        ("rm", "`emfold delete`"),
        ("help", "`emfold --help`"),
        ("version", "`emfold --version`"),
        ("fti FIT", 'did you mean "fit"?'),
        ("set select match", "choose from describe, fit, update"),
    ],
)
def test_a_subcommand_that_does_not_exist(words, hint):
    for word in words.split():
        message = emfold(word, "data.csv", status=2).stderr
        assert hint in message, word
        assert "serve-private" not in message


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("fit data.csv --n-components 3", "comes first in the model"),
        ("fit data.csv -k 3", "comes first in the model"),
        ("fit data.csv --covariance_type=diag", "form=diagonal"),
        ("fit data.csv --n-init 3", "--restarts"),
        ("fit data.csv --max-iter 3", "--max-iterations"),
        ("fit data.csv --tol 0.1", "--tolerance"),
        ("fit data.csv --random-state 3", "--seed"),
        ("fit data.csv --out model.json", "--output"),
        ("fit data.csv --model-file model.json", "--init-from"),
        ("fit data.csv --group_by user", 'did you mean "--group-by"?'),
        ("fit data.csv --verbose", "see `emfold fit --help`"),
        ("score data.csv --model model.json", "with --model-file"),
        ("score data.csv --tol 0.1", "see `emfold score --help`"),
        ("sample --model-file model.json -n 5", "use --rows"),
    ],
)
def test_a_flag_that_does_not_exist(line, hint):
    assert hint in emfold(*line.split(), status=2).stderr


def test_a_hint_about_the_model_reaches_the_command(service):
    data = write_csv(x=[1, 2, 4], y=[3, 1, 2])
    assert "mixture(3, mvn(x, y))" in service.refusal("fit", data, "--model", "gmm(3)")
    assert "regression(y, x1, x2)" in service.refusal("fit", data, "--model", "y ~ x")


@pytest.mark.parametrize("family", ["logistic", "logit"])
def test_a_guess_at_logistic_regression_fits_nothing_else_in_its_place(family):
    data = write_csv(y=[0, 1, 1, 0], x=[0.5, 1.5, 2.5, 1])
    refusal = emfold("fit", data, "--model", f"{family}(y, x)", status=2).stderr
    assert "bernoulli(y, given=[x1, x2])" in refusal
