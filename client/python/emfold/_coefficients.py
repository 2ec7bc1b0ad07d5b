"""The intercepts and coefficients of a model.json, as a table with one row for each."""

from typing import NamedTuple

import numpy as np

from emfold._columns import Array
from emfold._estimates import (
    Document,
    as_table,
    children_of,
    terms_of,
    walk,
    walk_with_errors,
    with_errors,
)


class _Output(NamedTuple):
    """One linear predictor of a node."""

    index_in_intercept: tuple[int, ...]
    column: str = ""
    from_state: str = ""
    outcome: str = ""
    reference: str = ""


_TEXTS = ("component", "family", "column", "from_state", "outcome", "reference", "term")


def table_of(model: Document) -> dict[str, Array]:
    """A logit's reference has no rows, because its values are 0 by definition."""
    texts, numbers = [], []
    for place, nodes in walk_with_errors(model):
        if "coefficients" not in (node := nodes[0]):
            continue
        values = [with_errors(nodes, "intercept"), *with_errors(nodes, "coefficients")]
        for index, *names in _outputs_of(node):
            for term, value in zip(["intercept", *terms_of(node)], values, strict=True):
                texts.append((".".join(map(str, place)), node["family"], *names, term))
                numbers.append(value[index])
    return as_table(_TEXTS, texts, numbers)


def _outputs_of(node: Document) -> list[_Output]:
    family, count = node["family"], len(children_of(node))
    if family == "mixture":
        return [_Output((k,), outcome=str(k), reference="0") for k in range(1, count)]
    if family == "hmm":
        return [
            _Output((before, after), "", str(before), str(after), "0")
            for before in range(count)
            for after in range(1, count)
        ]
    columns = next(each["columns"] for _, each in walk(node) if "columns" in each)
    if labels := node.get("categories"):
        return [_Output((k,), columns[0], "", labels[k], labels[0]) for k in range(1, len(labels))]
    if np.ndim(node["intercept"]) == 0:
        return [_Output((), columns[0])]
    return [_Output((j,), column) for j, column in enumerate(columns)]
