"""The package's exceptions and its warning, and the exception for each gRPC status."""

import contextlib
import inspect
import re
import warnings
from pathlib import Path
from types import FrameType

import grpc

_PACKAGE = str(Path(__file__).parent)
# The command's flags that a message may name, and that are keywords here.
_FLAG = re.compile(
    r"--(ahead|append|as-typed|batch-size|column-names|columns|date-order|decay|decimal|encoding"
    r"|draws|epochs|filtered|format|group-by|header|init-fraction|init-from|init|keep|labels|length"
    r"|max-iterations|missing|no-default-missing|no-quotes|offset|one-sequence|order-by|remote"
    r"|replace|restarts|rho|rows|seed|select|separator|sheet|skip-empty-rows|skip-footer"
    r"|level|replicates|standard-errors"
    r"|skip-lines|tolerance|validation-fraction|validation|weight-kind|weights)(?![\w-])"
)


def in_python_terms(message: str) -> str:
    return _FLAG.sub(lambda flag: flag[1].replace("-", "_") + "=", message)


class EmfoldError(Exception):
    """Any failure. `message` is the service's own, and `code` the name of its gRPC status."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message, code)
        self.message = message
        self.code = code

    def __str__(self) -> str:
        return in_python_terms(self.message)


class InputError(EmfoldError, ValueError):
    """Bad data, a bad model or a bad option, or a request that the service's state rules out."""


class NotFoundError(EmfoldError, LookupError):
    """There is no such dataset, job or model."""


class ResourceError(EmfoldError):
    """The service is out of memory or disk, or its queue is full."""


class UnavailableError(EmfoldError, ConnectionError):
    """The service cannot be started or reached, or turns the caller away."""


class JobCancelledError(EmfoldError):
    """The job was cancelled, or passed its deadline."""


class EmfoldWarning(UserWarning):
    """What the service thinks that you should know about the data or the result."""


_CLASSES: dict[str, type[EmfoldError]] = {
    "INVALID_ARGUMENT": InputError,
    "ALREADY_EXISTS": InputError,
    "FAILED_PRECONDITION": InputError,
    "NOT_FOUND": NotFoundError,
    "RESOURCE_EXHAUSTED": ResourceError,
    "UNAVAILABLE": UnavailableError,
    "UNAUTHENTICATED": UnavailableError,
    "PERMISSION_DENIED": UnavailableError,
    "CANCELLED": JobCancelledError,
    "DEADLINE_EXCEEDED": JobCancelledError,
}


def error_for(number: int, message: str) -> EmfoldError:
    code = next(code.name for code in grpc.StatusCode if code.value[0] == number)
    return _CLASSES.get(code, EmfoldError)(message, code)


def warn(message: str, category: type[Warning] = EmfoldWarning) -> None:
    """Blames the first caller outside this package."""
    frame: FrameType | None = inspect.currentframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(
        (_PACKAGE, contextlib.__file__)
    ):
        frame, level = frame.f_back, level + 1
    warnings.warn(in_python_terms(message), category, stacklevel=level)
