"""Puts the service's imputed cells into a copy of the caller's data, and leaves the rest alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from emfold._columns import Array, Column, Columns, decode, for_caller, is_missing, objects
from emfold._frames import cells_of, library_of
from emfold._spec import label_of
from emfold.v1 import dataset_pb2


def fill(data: Any, sent: Columns, tables: Sequence[dataset_pb2.Table]) -> Any:
    library = library_of(data)
    originals = dict(library.columns(data))
    changed: dict[str, Array] = {}
    for name, filled in decode(tables, as_text=True).items():
        before = sent[name].cells
        # A cell that `missing=` declares missing comes back different too.
        after = (
            np.array([float(text or "nan") for text in filled.cells])
            if _are_numbers(before, filled)
            else filled.cells
        )
        if after.dtype == object and before.dtype != object:
            before = objects(
                ["" if is_missing(cell) else label_of(cell) for cell in before.tolist()]
            )
        is_new = (after != before) & ~((after != after) & (before != before))
        if is_new.any():
            changed[name] = _merge(originals.get(name), Column(after, filled.lengths), is_new)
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
    if original is None or after.lengths is not None or after.cells.dtype != object:
        return for_caller(after)
    cells = cells_of(original).astype(object)
    # Labels go back to the values that they stood for.
    known = {label_of(cell): cell for cell in cells[~is_new] if not is_missing(cell)}
    if any(isinstance(cell, bool | np.bool_) for cell in known.values()):
        known |= {"true": True, "false": False, "1": True, "0": False}
    cells[is_new] = [known.get(text, text or None) for text in after.cells[is_new]]
    return cells
