"""Fits mixtures, hidden Markov models and their compositions by EM, through an emfold service.

>>> model = emfold.fit(frame, "mixture(1..6, gaussian(x*))")
>>> model.predict_proba(frame)
"""

from emfold import _families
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
from emfold._families import *  # noqa: F403
from emfold._groups import Groups, load_groups
from emfold._job import Job
from emfold._model import Model, load_model
from emfold._nodes import Node
from emfold._service import Service, connect, fit, fit_by, use
from emfold._spec import Spec, auto, column, factor
from emfold._summary import Summary

__version__ = "0.1.0"

__all__ = [
    "Dataset", "EmfoldError", "EmfoldWarning", "Groups", "InputError", "Job", "JobCancelledError",
    "Model", "Node", "NotFoundError", "ResourceError", "Service", "Spec", "Summary",
    "UnavailableError", "auto", "column", "connect", "factor", "fit", "fit_by", "load_groups",
    "load_model", "use",
]  # fmt: skip
__all__ += _families.__all__
