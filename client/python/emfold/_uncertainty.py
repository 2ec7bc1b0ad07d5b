"""The standard errors and intervals that a model.json holds under the key "uncertainty"."""

import math
from typing import Any

from emfold._columns import Array
from emfold._nodes import Node, flatten


def current(document: dict[str, Any]) -> dict[str, Any] | None:
    """None if there are no errors, or if the model was edited after they were found."""
    uncertainty: dict[str, Any] | None = document.get("uncertainty")
    if uncertainty is None or not _is_part_of(uncertainty.get("estimates"), document):
        return None
    return uncertainty


def arrays(document: dict[str, Any], tree: str) -> dict[str, Array] | None:
    """One of the trees, keyed like `Model.parameters`, with NaN for a value that has no error."""
    uncertainty = current(document)
    return None if uncertainty is None else flatten(Node(_with_nan(uncertainty[tree])))


def _is_part_of(part: Any, whole: Any) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and _is_part_of(value, whole[key]) for key, value in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(_is_part_of, part, whole))
    return bool(part == whole)


def _with_nan(tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: _with_nan(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [_with_nan(value) for value in tree]
    return math.nan if tree is None else tree
