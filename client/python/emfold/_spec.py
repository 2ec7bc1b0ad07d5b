"""Writes Python values in the model language, for the functions in _families.py."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from emfold._errors import InputError
from emfold._language import LABEL_SETTINGS, MODEL_SETTINGS

_WORD = re.compile(r"""[^\s(),=\[\]"'][^\s(),=\[\]]*""")


@dataclass(frozen=True)
class Spec:
    """A model to fit. `str` gives it in the model language."""

    text: str

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.text


# A count, a range of counts, a column, a model, or a list of any of these.
Argument: TypeAlias = SupportsIndex | str | Spec | Iterable["Argument"]
# The types of the keywords. Any value that a cell can hold may be a label.
Label: TypeAlias = object
Labels: TypeAlias = Label | Iterable[Label]
Column: TypeAlias = str | Spec
Columns: TypeAlias = Column | Iterable[Column]
Names: TypeAlias = str | Iterable[str]
Numbers: TypeAlias = ArrayLike


def column(name: str) -> Spec:
    """Exactly this column, even if its name holds a `*`."""
    return Spec('"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"')


def label_of(value: object) -> str:
    """The text that the service knows a cell by."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, np.float32 | np.float16):
        value = float(str(np.float32(value)))
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if float(value).is_integer() else repr(float(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value.isoformat() if hasattr(value, "isoformat") else value)


def _word(text: str) -> str:
    return text if _WORD.fullmatch(text) else column(text).text


def factor(name: Column) -> Spec:
    """A predictor whose cells are labels, even if they are numbers: `given=[factor("zone")]`."""
    return Spec(f"factor({name if isinstance(name, Spec) else _word(str(name))})")


def auto(*columns: Argument) -> Spec:
    """A model that the fit chooses, for these columns or else for all that are left over."""
    return write_distribution("auto", columns, {}) if columns else Spec("auto")


def _value(keyword: str, value: Any) -> str:
    if keyword == "factors" and isinstance(value, range):
        return _argument(value, str)
    if isinstance(value, Spec) or (keyword in MODEL_SETTINGS and isinstance(value, str)):
        return str(value)
    if not isinstance(value, str | bytes) and np.iterable(value):
        return f"[{', '.join(_value(keyword, item) for item in value)}]"
    is_number = isinstance(value, Real | np.ndarray) and not isinstance(value, bool)
    if keyword in LABEL_SETTINGS or not is_number:
        return _word(label_of(value))
    return str(value) if isinstance(value, Integral) else repr(float(value))


def _argument(argument: Any, write_text: Callable[[str], str]) -> str:
    if argument is auto:
        return str(auto())
    if isinstance(argument, range):
        if argument.step != 1 or not argument:
            raise InputError(f"a range of counts must rise in steps of 1, unlike {argument}")
        return f"{argument[0]}..{argument[-1]}"
    if isinstance(argument, str):
        return write_text(argument)
    if np.iterable(argument):
        return ", ".join(_argument(item, write_text) for item in argument)
    return str(argument)


def _call(family: str, arguments: list[str], keywords: Mapping[str, object]) -> Spec:
    # The service checks the keywords, because it has the hints and may be newer than this client.
    given = [
        f"{name}={_value(name, value)}" for name, value in keywords.items() if value is not None
    ]
    return Spec(f"{family}({', '.join(arguments + given)})")


def write_distribution(
    family: str, arguments: Iterable[Argument], keywords: Mapping[str, object]
) -> Spec:
    """A node whose text arguments are columns, which get quotes where they need them."""
    return _call(family, [_argument(each, _word) for each in arguments], keywords)


def write_combinator(
    family: str, arguments: Iterable[Argument], keywords: Mapping[str, object]
) -> Spec:
    """A node whose text arguments are models, which are written as they are."""
    return _call(family, [_argument(each, str) for each in arguments], keywords)
