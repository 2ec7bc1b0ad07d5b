"""Converts sampled and imputed cells back to the types of the caller's own columns."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, cast

import numpy as np

from emfold._columns import Array, Column, ColumnType, decode, for_caller, is_missing, objects
from emfold._frames import Mappings
from emfold._spec import label_of
from emfold.v1 import dataset_pb2

_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def as_sample(
    tables: Sequence[dataset_pb2.Table], library: Mappings, types: Mapping[str, ColumnType]
) -> Any:
    """Without an entry in `types`, a column is of the type that the service gives it."""
    is_text = {column.name: column.is_text for column in tables[0].columns}
    columns, dtypes = {}, {}
    for name, column in decode(tables).items():
        kind, dtype = types.get(name, ColumnType())
        if kind is None and column.cells.dtype == object and not is_text[name]:
            kind = bool
        columns[name] = restored(column, kind)
        if dtype is not None and column.lengths is None:
            dtypes[name] = dtype
    return library.typed_table(columns, dtypes)


def restored(column: Column, kind: type | None) -> Array:
    """As `for_caller`, with cells of that Python type if they all can be."""
    if kind is None:
        return for_caller(column)
    texts = ["" if is_missing(cell) else label_of(cell) for cell in column.cells.tolist()]
    parse = _parser_of(kind)
    try:
        value_of = {text: parse(text) if text else None for text in set(texts)}
    except (ArithmeticError, KeyError, ValueError):
        # The model was given another kind of label, or gained one in an update.
        return for_caller(column)
    values = [value_of[text] for text in texts]
    is_plain = kind in (bool, int, float) and "" not in value_of
    if kind is np.datetime64 and column.lengths is None:
        return np.array(
            texts, dtype="datetime64[ns]" if "." in "".join(value_of) else "datetime64[s]"
        )
    cells = np.array(values) if is_plain else objects(values)
    return Column(cells, column.lengths).by_row()


def _parser_of(kind: Any) -> Callable[[str], Any]:
    if issubclass(kind, bool | np.bool_):
        return _BOOLEANS.__getitem__
    if issubclass(kind, timedelta):
        return lambda text: timedelta(seconds=float(text))
    if issubclass(kind, Integral):
        return int
    if issubclass(kind, Real):
        return float
    if issubclass(kind, bytes):
        return str.encode
    if issubclass(kind, np.datetime64):
        return datetime.fromisoformat
    # Before pandas 3, its Timestamp.fromisoformat drops the time zone.
    if issubclass(kind, datetime) and kind.__module__.startswith("pandas."):
        return cast("Callable[[str], Any]", kind)
    return getattr(kind, "fromisoformat", Decimal if issubclass(kind, Decimal) else str)
