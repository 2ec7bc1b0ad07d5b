"""A function for each family of the model language.

`./dev generate` writes this file from the registry and the table of settings.
"""

from typing import Literal, TypedDict

from typing_extensions import Unpack

from emfold._spec import (
    Argument,
    Column,
    Columns,
    Label,
    Labels,
    Names,
    Numbers,
    Spec,
    write_combinator,
    write_distribution,
)

__all__ = [
    "bernoulli",
    "bernoulli_set",
    "beta",
    "binomial",
    "categorical",
    "dirichlet",
    "exponential",
    "gamma",
    "gaussian",
    "geometric",
    "hmm",
    "inverse_gaussian",
    "lda",
    "logistic",
    "lognormal",
    "markov",
    "mixture",
    "multinomial",
    "multivariate_t",
    "mvn",
    "negative_binomial",
    "optional",
    "poisson",
    "record",
    "regression",
    "sequence",
    "student_t",
    "von_mises",
    "von_mises_fisher",
    "weibull",
    "zero_inflated",
]

_Form = Literal[
    "EEE",
    "EEI",
    "EEV",
    "EII",
    "EVE",
    "EVI",
    "EVV",
    "VEE",
    "VEI",
    "VEV",
    "VII",
    "VVE",
    "VVI",
    "VVV",
    "diagonal",
    "full",
    "spherical",
]


class _MixtureKeywords(TypedDict, total=False):
    weights: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    noise: bool | None
    labels: Labels | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_weights: Numbers | None
    prior_weights_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def mixture(
    *arguments: Argument,
    **keywords: Unpack[_MixtureKeywords],
) -> Spec:
    """Writes `mixture(...)` in the model language.

    The arguments are the models inside it, as `Spec`s or as text. A first argument K makes K copies
    of one model, and a `range` tries each K.

    weights: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    noise: Whether a last, uniform component takes the rows that belong to no other. By default
        False.
    labels: The names of the first components or states.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_weights: The mode of a conjugate prior on `weights`.
    prior_weights_weight: How many rows the prior on `weights` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_combinator("mixture", arguments, keywords)


class _RecordKeywords(TypedDict, total=False):
    fixed: Names | None
    key: Label | None
    tie: Names | None


def record(
    *arguments: Argument,
    **keywords: Unpack[_RecordKeywords],
) -> Spec:
    """Writes `record(...)` in the model language.

    The arguments are the models inside it, as `Spec`s or as text.

    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    """
    return write_combinator("record", arguments, keywords)


class _GaussianKeywords(TypedDict, total=False):
    mean: Numbers | None
    variance: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    censored: Column | None
    ridge: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_mean: Numbers | None
    prior_mean_weight: Numbers | None
    prior_variance: Numbers | None
    prior_variance_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def gaussian(
    *arguments: Argument,
    **keywords: Unpack[_GaussianKeywords],
) -> Spec:
    """Writes `gaussian(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    mean: The parameter's starting value.
    variance: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    censored: A column with 0 for an exact cell, 1 for a lower limit and -1 for an upper limit.
    ridge: Added to every variance after each M-step.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_mean: The mode of a conjugate prior on `mean`.
    prior_mean_weight: How many rows the prior on `mean` is worth; 1 by default.
    prior_variance: The mode of a conjugate prior on `variance`.
    prior_variance_weight: How many rows the prior on `variance` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("gaussian", arguments, keywords)


class _MvnKeywords(TypedDict, total=False):
    mean: Numbers | None
    covariance: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    loadings: Numbers | None
    noise: Numbers | None
    given: Columns | None
    lags: int | None
    form: _Form | list[_Form] | Literal["auto"] | None
    factors: int | range | None
    ridge: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_mean: Numbers | None
    prior_mean_weight: Numbers | None
    prior_covariance: Numbers | None
    prior_covariance_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def mvn(
    *arguments: Argument,
    **keywords: Unpack[_MvnKeywords],
) -> Spec:
    """Writes `mvn(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern.

    mean: The parameter's starting value.
    covariance: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    loadings: The parameter's starting value.
    noise: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    form: Whether the covariances' volume, shape and orientation are Equal, Variable or the
        Identity. One of full, diagonal, spherical, EII, VII, EEI, VEI, EVI, VVI, EEE, VEE, EVE,
        VVE, EEV, VEV, EVV, VVV. By default full.
    factors: The number of factors: the covariance is `loadings` squared, plus `noise`.
    ridge: Added to every variance after each M-step.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_mean: The mode of a conjugate prior on `mean`.
    prior_mean_weight: How many rows the prior on `mean` is worth; 1 by default.
    prior_covariance: The mode of a conjugate prior on `covariance`.
    prior_covariance_weight: How many rows the prior on `covariance` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("mvn", arguments, keywords)


class _PoissonKeywords(TypedDict, total=False):
    rate: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    exposure: Column | None
    zero_truncated: bool | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_rate: Numbers | None
    prior_rate_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def poisson(
    *arguments: Argument,
    **keywords: Unpack[_PoissonKeywords],
) -> Spec:
    """Writes `poisson(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    rate: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    exposure: A column that multiplies the mean of the count.
    zero_truncated: Whether a count of 0 cannot occur. By default False.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_rate: The mode of a conjugate prior on `rate`.
    prior_rate_weight: How many rows the prior on `rate` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("poisson", arguments, keywords)


class _GammaKeywords(TypedDict, total=False):
    shape: Numbers | None
    rate: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    censored: Column | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def gamma(
    *arguments: Argument,
    **keywords: Unpack[_GammaKeywords],
) -> Spec:
    """Writes `gamma(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    shape: The parameter's starting value.
    rate: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    censored: A column with 0 for an exact cell, 1 for a lower limit and -1 for an upper limit.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("gamma", arguments, keywords)


class _CategoricalKeywords(TypedDict, total=False):
    probabilities: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    categories: Labels | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_probabilities: Numbers | None
    prior_probabilities_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def categorical(
    *arguments: Argument,
    **keywords: Unpack[_CategoricalKeywords],
) -> Spec:
    """Writes `categorical(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    probabilities: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    categories: The labels, in the order of their probabilities. By default the data's, sorted.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_probabilities: The mode of a conjugate prior on `probabilities`.
    prior_probabilities_weight: How many rows the prior on `probabilities` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("categorical", arguments, keywords)


class _LognormalKeywords(TypedDict, total=False):
    mean_log: Numbers | None
    variance_log: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    censored: Column | None
    ridge: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_mean_log: Numbers | None
    prior_mean_log_weight: Numbers | None
    prior_variance_log: Numbers | None
    prior_variance_log_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def lognormal(
    *arguments: Argument,
    **keywords: Unpack[_LognormalKeywords],
) -> Spec:
    """Writes `lognormal(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    mean_log: The parameter's starting value.
    variance_log: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    censored: A column with 0 for an exact cell, 1 for a lower limit and -1 for an upper limit.
    ridge: Added to every variance after each M-step.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_mean_log: The mode of a conjugate prior on `mean_log`.
    prior_mean_log_weight: How many rows the prior on `mean_log` is worth; 1 by default.
    prior_variance_log: The mode of a conjugate prior on `variance_log`.
    prior_variance_log_weight: How many rows the prior on `variance_log` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("lognormal", arguments, keywords)


class _ExponentialKeywords(TypedDict, total=False):
    rate: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    censored: Column | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_rate: Numbers | None
    prior_rate_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def exponential(
    *arguments: Argument,
    **keywords: Unpack[_ExponentialKeywords],
) -> Spec:
    """Writes `exponential(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    rate: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    censored: A column with 0 for an exact cell, 1 for a lower limit and -1 for an upper limit.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_rate: The mode of a conjugate prior on `rate`.
    prior_rate_weight: How many rows the prior on `rate` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("exponential", arguments, keywords)


class _InverseGaussianKeywords(TypedDict, total=False):
    mean: Numbers | None
    shape: Numbers | None
    censored: Column | None
    fixed: Names | None
    key: Label | None
    tie: Names | None


def inverse_gaussian(
    *arguments: Argument,
    **keywords: Unpack[_InverseGaussianKeywords],
) -> Spec:
    """Writes `inverse_gaussian(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    mean: The parameter's starting value.
    shape: The parameter's starting value.
    censored: A column with 0 for an exact cell, 1 for a lower limit and -1 for an upper limit.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    """
    return write_distribution("inverse_gaussian", arguments, keywords)


class _WeibullKeywords(TypedDict, total=False):
    shape: Numbers | None
    scale: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    censored: Column | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def weibull(
    *arguments: Argument,
    **keywords: Unpack[_WeibullKeywords],
) -> Spec:
    """Writes `weibull(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    shape: The parameter's starting value.
    scale: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    censored: A column with 0 for an exact cell, 1 for a lower limit and -1 for an upper limit.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("weibull", arguments, keywords)


class _BetaKeywords(TypedDict, total=False):
    alpha: Numbers | None
    beta: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    precision: Numbers | None
    given: Columns | None
    lags: int | None
    censored: Column | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def beta(
    *arguments: Argument,
    **keywords: Unpack[_BetaKeywords],
) -> Spec:
    """Writes `beta(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    alpha: The parameter's starting value.
    beta: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    precision: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    censored: A column with 0 for an exact cell, 1 for a lower limit and -1 for an upper limit.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("beta", arguments, keywords)


class _StudentTKeywords(TypedDict, total=False):
    location: Numbers | None
    scale: Numbers | None
    df: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    censored: Column | None
    ridge: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_location: Numbers | None
    prior_location_weight: Numbers | None
    prior_scale: Numbers | None
    prior_scale_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def student_t(
    *arguments: Argument,
    **keywords: Unpack[_StudentTKeywords],
) -> Spec:
    """Writes `student_t(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    location: The parameter's starting value.
    scale: The parameter's starting value.
    df: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    censored: A column with 0 for an exact cell, 1 for a lower limit and -1 for an upper limit.
    ridge: Added to every variance after each M-step.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_location: The mode of a conjugate prior on `location`.
    prior_location_weight: How many rows the prior on `location` is worth; 1 by default.
    prior_scale: The mode of a conjugate prior on `scale`.
    prior_scale_weight: How many rows the prior on `scale` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("student_t", arguments, keywords)


class _VonMisesKeywords(TypedDict, total=False):
    mean: Numbers | None
    concentration: Numbers | None
    period: float | None
    fixed: Names | None
    key: Label | None
    tie: Names | None


def von_mises(
    *arguments: Argument,
    **keywords: Unpack[_VonMisesKeywords],
) -> Spec:
    """Writes `von_mises(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    mean: The parameter's starting value.
    concentration: The parameter's starting value.
    period: The length of a full circle, such as 360 or 24. Without it, angles are radians.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    """
    return write_distribution("von_mises", arguments, keywords)


class _NegativeBinomialKeywords(TypedDict, total=False):
    mean: Numbers | None
    dispersion: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    exposure: Column | None
    zero_truncated: bool | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def negative_binomial(
    *arguments: Argument,
    **keywords: Unpack[_NegativeBinomialKeywords],
) -> Spec:
    """Writes `negative_binomial(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    mean: The parameter's starting value.
    dispersion: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    exposure: A column that multiplies the mean of the count.
    zero_truncated: Whether a count of 0 cannot occur. By default False.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("negative_binomial", arguments, keywords)


class _GeometricKeywords(TypedDict, total=False):
    probability: Numbers | None
    exposure: Column | None
    zero_truncated: bool | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_probability: Numbers | None
    prior_probability_weight: Numbers | None


def geometric(
    *arguments: Argument,
    **keywords: Unpack[_GeometricKeywords],
) -> Spec:
    """Writes `geometric(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    probability: The parameter's starting value.
    exposure: A column that multiplies the mean of the count.
    zero_truncated: Whether a count of 0 cannot occur. By default False.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_probability: The mode of a conjugate prior on `probability`.
    prior_probability_weight: How many rows the prior on `probability` is worth; 1 by default.
    """
    return write_distribution("geometric", arguments, keywords)


class _BernoulliKeywords(TypedDict, total=False):
    probability: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    zero_truncated: bool | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_probability: Numbers | None
    prior_probability_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def bernoulli(
    *arguments: Argument,
    **keywords: Unpack[_BernoulliKeywords],
) -> Spec:
    """Writes `bernoulli(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    probability: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    zero_truncated: Whether a count of 0 cannot occur. By default False.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_probability: The mode of a conjugate prior on `probability`.
    prior_probability_weight: How many rows the prior on `probability` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("bernoulli", arguments, keywords)


class _BinomialKeywords(TypedDict, total=False):
    probability: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    lags: int | None
    trials: int | Column | None
    zero_truncated: bool | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_probability: Numbers | None
    prior_probability_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def binomial(
    *arguments: Argument,
    **keywords: Unpack[_BinomialKeywords],
) -> Spec:
    """Writes `binomial(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    probability: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    lags: How many earlier steps of its own columns are predictors, inside a sequence or hmm.
    trials: The number of trials in each row, or a column that holds it. Required.
    zero_truncated: Whether a count of 0 cannot occur. By default False.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_probability: The mode of a conjugate prior on `probability`.
    prior_probability_weight: How many rows the prior on `probability` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_distribution("binomial", arguments, keywords)


class _MultivariateTKeywords(TypedDict, total=False):
    location: Numbers | None
    scale: Numbers | None
    df: Numbers | None
    form: _Form | list[_Form] | Literal["auto"] | None
    ridge: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_location: Numbers | None
    prior_location_weight: Numbers | None
    prior_scale: Numbers | None
    prior_scale_weight: Numbers | None


def multivariate_t(
    *arguments: Argument,
    **keywords: Unpack[_MultivariateTKeywords],
) -> Spec:
    """Writes `multivariate_t(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern.

    location: The parameter's starting value.
    scale: The parameter's starting value.
    df: The parameter's starting value.
    form: Whether the covariances' volume, shape and orientation are Equal, Variable or the
        Identity. One of full, diagonal, spherical, EII, VII, EEI, VEI, EVI, VVI, EEE, VEE, EVE,
        VVE, EEV, VEV, EVV, VVV. By default full.
    ridge: Added to every variance after each M-step.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_location: The mode of a conjugate prior on `location`.
    prior_location_weight: How many rows the prior on `location` is worth; 1 by default.
    prior_scale: The mode of a conjugate prior on `scale`.
    prior_scale_weight: How many rows the prior on `scale` is worth; 1 by default.
    """
    return write_distribution("multivariate_t", arguments, keywords)


class _DirichletKeywords(TypedDict, total=False):
    concentration: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None


def dirichlet(
    *arguments: Argument,
    **keywords: Unpack[_DirichletKeywords],
) -> Spec:
    """Writes `dirichlet(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern.

    concentration: The parameter's starting value.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    """
    return write_distribution("dirichlet", arguments, keywords)


class _VonMisesFisherKeywords(TypedDict, total=False):
    direction: Numbers | None
    concentration: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None


def von_mises_fisher(
    *arguments: Argument,
    **keywords: Unpack[_VonMisesFisherKeywords],
) -> Spec:
    """Writes `von_mises_fisher(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern.

    direction: The parameter's starting value.
    concentration: The parameter's starting value.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    """
    return write_distribution("von_mises_fisher", arguments, keywords)


class _OptionalKeywords(TypedDict, total=False):
    missing_probability: Numbers | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_missing_probability: Numbers | None
    prior_missing_probability_weight: Numbers | None


def optional(
    *arguments: Argument,
    **keywords: Unpack[_OptionalKeywords],
) -> Spec:
    """Writes `optional(...)` in the model language.

    The arguments are the models inside it, as `Spec`s or as text.

    missing_probability: The parameter's starting value.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_missing_probability: The mode of a conjugate prior on `missing_probability`.
    prior_missing_probability_weight: How many rows the prior on `missing_probability` is worth; 1
        by default.
    """
    return write_combinator("optional", arguments, keywords)


class _ZeroInflatedKeywords(TypedDict, total=False):
    zero_probability: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_zero_probability: Numbers | None
    prior_zero_probability_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def zero_inflated(
    *arguments: Argument,
    **keywords: Unpack[_ZeroInflatedKeywords],
) -> Spec:
    """Writes `zero_inflated(...)` in the model language.

    The arguments are the models inside it, as `Spec`s or as text.

    zero_probability: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_zero_probability: The mode of a conjugate prior on `zero_probability`.
    prior_zero_probability_weight: How many rows the prior on `zero_probability` is worth; 1 by
        default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_combinator("zero_inflated", arguments, keywords)


class _HmmKeywords(TypedDict, total=False):
    initial: Numbers | None
    transitions: Numbers | None
    intercept: Numbers | None
    coefficients: Numbers | None
    given: Columns | None
    labels: Labels | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_initial: Numbers | None
    prior_initial_weight: Numbers | None
    prior_transitions: Numbers | None
    prior_transitions_weight: Numbers | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None


def hmm(
    *arguments: Argument,
    **keywords: Unpack[_HmmKeywords],
) -> Spec:
    """Writes `hmm(...)` in the model language.

    The arguments are the models inside it, as `Spec`s or as text. A first argument K makes K copies
    of one model, and a `range` tries each K.

    initial: The parameter's starting value. With `stationary`, the chain starts in its stationary
        distribution.
    transitions: The parameter's starting value.
    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    given: The predictors: columns, patterns, or `factor(column)` to read numbers as labels.
    labels: The names of the first components or states.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_initial: The mode of a conjugate prior on `initial`.
    prior_initial_weight: How many rows the prior on `initial` is worth; 1 by default.
    prior_transitions: The mode of a conjugate prior on `transitions`.
    prior_transitions_weight: How many rows the prior on `transitions` is worth; 1 by default.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    """
    return write_combinator("hmm", arguments, keywords)


class _SequenceKeywords(TypedDict, total=False):
    fixed: Names | None
    key: Label | None
    tie: Names | None
    length: Spec | str | None


def sequence(
    *arguments: Argument,
    **keywords: Unpack[_SequenceKeywords],
) -> Spec:
    """Writes `sequence(...)` in the model language.

    The arguments are the models inside it, as `Spec`s or as text.

    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    length: A model of the number of steps: a family of counts, with no column.
    """
    return write_combinator("sequence", arguments, keywords)


class _MarkovKeywords(TypedDict, total=False):
    initial: Numbers | None
    transitions: Numbers | None
    categories: Labels | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_initial: Numbers | None
    prior_initial_weight: Numbers | None
    prior_transitions: Numbers | None
    prior_transitions_weight: Numbers | None


def markov(
    *arguments: Argument,
    **keywords: Unpack[_MarkovKeywords],
) -> Spec:
    """Writes `markov(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    initial: The parameter's starting value.
    transitions: The parameter's starting value.
    categories: The labels, in the order of their probabilities. By default the data's, sorted.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_initial: The mode of a conjugate prior on `initial`.
    prior_initial_weight: How many rows the prior on `initial` is worth; 1 by default.
    prior_transitions: The mode of a conjugate prior on `transitions`.
    prior_transitions_weight: How many rows the prior on `transitions` is worth; 1 by default.
    """
    return write_distribution("markov", arguments, keywords)


class _MultinomialKeywords(TypedDict, total=False):
    probabilities: Numbers | None
    categories: Labels | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_probabilities: Numbers | None
    prior_probabilities_weight: Numbers | None


def multinomial(
    *arguments: Argument,
    **keywords: Unpack[_MultinomialKeywords],
) -> Spec:
    """Writes `multinomial(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    probabilities: The parameter's starting value.
    categories: The labels, in the order of their probabilities. By default the data's, sorted.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_probabilities: The mode of a conjugate prior on `probabilities`.
    prior_probabilities_weight: How many rows the prior on `probabilities` is worth; 1 by default.
    """
    return write_distribution("multinomial", arguments, keywords)


class _BernoulliSetKeywords(TypedDict, total=False):
    probabilities: Numbers | None
    categories: Labels | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_probabilities: Numbers | None
    prior_probabilities_weight: Numbers | None


def bernoulli_set(
    *arguments: Argument,
    **keywords: Unpack[_BernoulliSetKeywords],
) -> Spec:
    """Writes `bernoulli_set(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    probabilities: The parameter's starting value.
    categories: The labels, in the order of their probabilities. By default the data's, sorted.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_probabilities: The mode of a conjugate prior on `probabilities`.
    prior_probabilities_weight: How many rows the prior on `probabilities` is worth; 1 by default.
    """
    return write_distribution("bernoulli_set", arguments, keywords)


class _LdaKeywords(TypedDict, total=False):
    concentration: Numbers | None
    topics: Numbers | None
    categories: Labels | None
    pseudo_count: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_topics: Numbers | None
    prior_topics_weight: Numbers | None


def lda(
    *arguments: Argument,
    **keywords: Unpack[_LdaKeywords],
) -> Spec:
    """Writes `lda(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters. Before them comes the number of components, or a
    `range` of numbers to try.

    concentration: The parameter's starting value.
    topics: The parameter's starting value.
    categories: The labels, in the order of their probabilities. By default the data's, sorted.
    pseudo_count: Added to every count from which a probability is estimated.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_topics: The mode of a conjugate prior on `topics`.
    prior_topics_weight: How many rows the prior on `topics` is worth; 1 by default.
    """
    return write_distribution("lda", arguments, keywords)


class _RegressionKeywords(TypedDict, total=False):
    intercept: Numbers | None
    coefficients: Numbers | None
    variance: Numbers | None
    predictor_mean: Numbers | None
    predictor_variance: Numbers | None
    ridge: Numbers | None
    fixed: Names | None
    key: Label | None
    tie: Names | None
    prior_coefficients: Numbers | None
    prior_coefficients_weight: Numbers | None
    prior_variance: Numbers | None
    prior_variance_weight: Numbers | None


def regression(
    *arguments: Argument,
    **keywords: Unpack[_RegressionKeywords],
) -> Spec:
    """Writes `regression(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. The first column is
    the response, and the rest are its predictors.

    intercept: The parameter's starting value.
    coefficients: The parameter's starting value.
    variance: The parameter's starting value.
    predictor_mean: The parameter's starting value.
    predictor_variance: The parameter's starting value.
    ridge: Added to every variance after each M-step.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    prior_coefficients: The mode of a conjugate prior on `coefficients`.
    prior_coefficients_weight: How many rows the prior on `coefficients` is worth; 1 by default.
    prior_variance: The mode of a conjugate prior on `variance`.
    prior_variance_weight: How many rows the prior on `variance` is worth; 1 by default.
    """
    return write_distribution("regression", arguments, keywords)


class _LogisticKeywords(TypedDict, total=False):
    location: Numbers | None
    scale: Numbers | None
    censored: Column | None
    fixed: Names | None
    key: Label | None
    tie: Names | None


def logistic(
    *arguments: Argument,
    **keywords: Unpack[_LogisticKeywords],
) -> Spec:
    """Writes `logistic(...)` in the model language.

    The arguments are columns, or lists of them. A name with a `*` is a pattern. Several columns are
    independent, each with its own parameters.

    location: The parameter's starting value.
    scale: The parameter's starting value.
    censored: A column with 0 for an exact cell, 1 for a lower limit and -1 for an upper limit.
    fixed: The parameters that keep their starting values.
    key: Nodes with the same key share their parameters.
    tie: The parameters to share: under `key`, or else across the nearest mixture or hmm.
    """
    return write_distribution("logistic", arguments, keywords)
