"""The keywords of the calls, which are the command's flags, and the messages that they become."""

from collections.abc import Mapping, MutableSequence, Sequence
from datetime import timedelta
from difflib import get_close_matches
from typing import Any, Literal, TypedDict, TypeVar

from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message

from emfold._errors import InputError, in_python_terms
from emfold._language import FIT_GUESSES
from emfold.v1 import dataset_pb2, fit_pb2, job_pb2, model_pb2

M = TypeVar("M", bound=Message)


class Parsing(TypedDict, total=False):
    """How rows form observations, and how a file is read."""

    group_by: str
    order_by: str
    one_sequence: bool
    missing: str | Sequence[str]
    no_default_missing: bool
    date_order: Literal["dmy", "mdy", "ymd"]
    format: Literal["csv", "jsonl", "json", "parquet", "arrow", "xlsx"]
    sheet: str
    separator: str
    decimal: Literal["point", "comma"]
    encoding: str
    header: bool
    skip_lines: int
    skip_footer: int
    column_names: Sequence[str]
    skip_empty_rows: bool
    as_typed: str | Sequence[str]
    no_quotes: bool


class Reading(Parsing, total=False):
    columns: str | Sequence[str]


class Scheduling(TypedDict, total=False):
    priority: int
    deadline: float | timedelta


class Searching(TypedDict, total=False):
    seed: int
    restarts: int
    max_iterations: int
    tolerance: float
    init: Literal[
        "kmeans++",
        "random-rows",
        "random-responsibilities",
        "quantiles",
        "categories",
        "split-merge",
    ]
    init_fraction: float
    no_acceleration: bool
    select: Literal["bic", "aic", "sabic", "caic", "icl", "blrt", "validation"]
    validation_fraction: float
    batch_size: int
    epochs: int
    weight_kind: Literal["frequency", "sampling"]
    standard_errors: Literal[True, False, "observed", "robust", "bootstrap"]
    level: float
    replicates: int


class Blending(TypedDict, total=False):
    rho: float
    decay: float
    offset: float


class Decoding(TypedDict, total=False):
    filtered: bool
    ahead: int


class JobOptions(Reading, Scheduling, total=False): ...


class FitOptions(JobOptions, Searching, total=False):
    exclude: str | Sequence[str]


class UpdateOptions(JobOptions, Blending, total=False): ...


class ScoreOptions(JobOptions, Decoding, total=False): ...


_FIELDS = {"decimal": "decimal_mark", "ahead": "steps_ahead"}
_WORDS = {"jsonl": "json-lines", "json": "json-array", "kmeans++": "kmeans-plus-plus"}


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _hint(name: str, kind: Any) -> str:
    """Other tools' keywords come before near spellings: n_init means restarts, and not init."""
    for names, advice in FIT_GUESSES if kind is FitOptions else []:
        if _folded(name) in _folded(names).split():
            return "; " + in_python_terms(advice)
    close = get_close_matches(name, kind.__annotations__, n=1, cutoff=0.75)
    return f"; did you mean {close[0]!r}?" if close else ""


def check(options: Mapping[str, object], kind: Any) -> None:
    for name in options:
        if name not in kind.__annotations__:
            raise TypeError(f"there is no keyword {name!r}{_hint(name, kind)}")


def given(options: Mapping[str, object], kind: Any) -> dict[str, Any]:
    """None stands for the default."""
    return {
        name: value
        for name, value in options.items()
        if name in kind.__annotations__ and value is not None
    }


def _field_value(message: Message, field: Any, name: str, value: Any, kind: Any) -> object:
    if field.enum_type is not None:
        choices = kind.__annotations__[name].__args__
        if not isinstance(value, str) or value not in choices:
            raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
        ending = "_" + _WORDS.get(value, value).replace("-", "_").upper()
        return next(each.number for each in field.enum_type.values if each.name.endswith(ending))
    if field.message_type is not None:
        duration = Duration()
        duration.FromTimedelta(value if isinstance(value, timedelta) else timedelta(seconds=value))
        return duration
    # Old and new versions of protobuf have no common way to ask the field itself.
    if isinstance(getattr(message, field.name), MutableSequence):
        return [str(each) for each in ([value] if isinstance(value, str | int | float) else value)]
    return str(value) if field.type == field.TYPE_STRING else value


def _message(message_type: type[M], options: Mapping[str, object], kind: Any) -> M:
    message = message_type()
    for name, value in given(options, kind).items():
        field = message.DESCRIPTOR.fields_by_name[_FIELDS.get(name, name)]
        try:
            converted = _field_value(message, field, name, value, kind)
            message.MergeFrom(message_type(**{field.name: converted}))
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} cannot be {value!r}: {error}") from None
    return message


def read_options(options: Mapping[str, object]) -> dataset_pb2.ReadOptions:
    return _message(dataset_pb2.ReadOptions, options, Reading)


def scheduling(options: Mapping[str, object]) -> job_pb2.Scheduling:
    return _message(job_pb2.Scheduling, options, Scheduling)


def fit_options(options: Mapping[str, object]) -> fit_pb2.FitOptions:
    errors = options.get("standard_errors")
    if not isinstance(errors, bool):
        return _message(fit_pb2.FitOptions, options, Searching)
    message = _message(fit_pb2.FitOptions, {**options, "standard_errors": None}, Searching)
    if errors:
        message.standard_errors = model_pb2.Uncertainty.METHOD_UNSPECIFIED
    return message


def excluded_columns(options: Mapping[str, object]) -> list[str]:
    names = given(options, FitOptions).get("exclude", [])
    return [str(name) for name in ([names] if isinstance(names, str | int) else names)]


def blending(options: Mapping[str, object]) -> job_pb2.Blending:
    return _message(job_pb2.Blending, options, Blending)


def score_options(options: Mapping[str, object]) -> model_pb2.ScoreOptions:
    return _message(model_pb2.ScoreOptions, options, Decoding)


def grouping_of(options: dataset_pb2.ReadOptions) -> dict[str, Any]:
    """The keywords that group rows, and mark missing cells, as these options do."""
    date_order = dataset_pb2.ReadOptions.DateOrder.Name(options.date_order)
    values = {
        "group_by": options.group_by,
        "one_sequence": options.one_sequence,
        "order_by": options.order_by,
        "date_order": options.date_order and date_order.removeprefix("DATE_ORDER_").lower(),
        "missing": list(options.missing),
    }
    return {name: value for name, value in values.items() if value}
