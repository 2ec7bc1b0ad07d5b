"""Fits mixtures, hidden Markov models and their compositions by EM, through an emfold service.

>>> model = emfold.fit(frame, "mixture(1..6, gaussian(x*))")
>>> model.predict_proba(frame)
"""

from emfold._dataset import Dataset
from emfold._errors import (
    EmfoldError,
    EmfoldWarning,
    InputError,
    JobCancelledError,
    NotFoundError,
    ResourceError,
    UnavailableError,
)
from emfold._job import Job
from emfold._model import Model, load_model
from emfold._nodes import Node
from emfold._service import Service, connect, fit, use
from emfold._spec import (
    Spec,
    bernoulli,
    bernoulli_set,
    beta,
    binomial,
    categorical,
    column,
    dirichlet,
    exponential,
    gamma,
    gaussian,
    geometric,
    hmm,
    inverse_gaussian,
    lda,
    lognormal,
    markov,
    mixture,
    multinomial,
    multivariate_t,
    mvn,
    negative_binomial,
    optional,
    poisson,
    record,
    regression,
    sequence,
    student_t,
    von_mises,
    von_mises_fisher,
    weibull,
    zero_inflated,
)
from emfold._summary import Summary

__version__ = "0.1.0"

__all__ = [
    "Dataset", "EmfoldError", "EmfoldWarning", "InputError", "Job", "JobCancelledError", "Model",
    "Node", "NotFoundError", "ResourceError", "Service", "Spec", "Summary", "UnavailableError",
    "bernoulli", "bernoulli_set", "beta", "binomial", "categorical", "column", "connect",
    "dirichlet", "exponential", "fit", "gamma", "gaussian", "geometric", "hmm", "inverse_gaussian",
    "lda", "load_model", "lognormal", "markov", "mixture", "multinomial", "multivariate_t", "mvn",
    "negative_binomial", "optional", "poisson", "record", "regression", "sequence", "student_t",
    "use", "von_mises", "von_mises_fisher", "weibull", "zero_inflated",
]  # fmt: skip
