"""Puts the service's imputed cells into a copy of the caller's data, and leaves the rest alone."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from emfold._columns import Array, Column, Columns, decode, for_caller, is_missing, objects
from emfold._frames import cells_of, library_of
from emfold._restoring import restored
from emfold._spec import label_of
from emfold.v1 import dataset_pb2


def fill(data: Any, sent: Columns, tables: Sequence[dataset_pb2.Table], draws: int | None) -> Any:
    received = decode(tables, as_text=True)
    if draws is None:
        return _fill(data, sent, received)
    name, numbers = received.popitem()
    copies = library_of(data).copies(data, draws, name, numbers.cells.astype(np.int64))
    return _fill(copies, {key: _repeated(column, draws) for key, column in sent.items()}, received)


def _repeated(column: Column, count: int) -> Column:
    lengths = None if column.lengths is None else np.tile(column.lengths, count)
    return Column(np.tile(column.cells, count), lengths, column.kind)


def _fill(data: Any, sent: Columns, received: Columns) -> Any:
    library = library_of(data)
    originals = dict(library.columns(data))
    changed: dict[str, Array] = {}
    for name, filled in received.items():
        before = sent[name].cells
        # A cell that `missing=` declares missing comes back different too.
        after = (
            np.array([float(text or "nan") for text in filled.cells]).astype(before.dtype)
            if _are_numbers(before, filled)
            else filled.cells
        )
        if after.dtype == object and before.dtype != object:
            before = objects(["" if is_missing(cell) else label_of(cell) for cell in before])
        is_new = (after != before) & ~((after != after) & (before != before))
        if is_new.any():
            changed[name] = _merge(
                originals.get(name), Column(after, filled.lengths, sent[name].kind), is_new
            )
    return library.replace(data, changed)


def _are_numbers(before: Array, filled: Column) -> bool:
    """A column with no cells at all was sent as numbers, whatever its labels are."""
    if before.dtype.kind != "f":
        return False
    try:
        np.array([text for text in filled.cells[np.isnan(before)] if text], dtype=float)
    except ValueError:
        return False
    return True


def _merge(original: Any, after: Column, is_new: Array) -> Array:
    if after.cells.dtype != object and after.kind not in (timedelta, Decimal):
        return for_caller(after)
    if original is None or after.lengths is not None:
        return restored(after, after.kind)
    cells = cells_of(original)
    cells = cells.copy() if cells.dtype.kind in "mM" else cells.astype(object)
    new = Column(after.cells[is_new])
    if after.kind is None:
        # Labels of several types go back to the values that they stood for.
        known = {label_of(cell): cell for cell in cells[~is_new] if not is_missing(cell)}
        cells[is_new] = [known.get(text, text or None) for text in new.cells]
    else:
        cells[is_new] = restored(new, after.kind)
    return cells
