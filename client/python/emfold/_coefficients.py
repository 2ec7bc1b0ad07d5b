"""The intercepts and coefficients of a model.json, as a table with one row for each."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from emfold._columns import Array, objects
from emfold._language import CHILDREN_KEYS

Document = dict[str, Any]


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
    texts, estimates = [], []
    for path, node in _walk(model, ()):
        if "coefficients" not in node:
            continue
        values = np.concatenate([[node["intercept"]], node["coefficients"]])
        terms = ["intercept", *(node.get("terms") or _terms_of(node))]
        for index, *names in _outputs_of(node):
            for term, value in zip(terms, values, strict=True):
                texts.append((".".join(map(str, path)), node["family"], *names, term))
                estimates.append(value[index])
    columns = {name: objects([row[j] for row in texts]) for j, name in enumerate(_TEXTS)}
    return columns | {"estimate": np.array(estimates, dtype=float)}


def _children_of(node: Document) -> list[Document]:
    return [child for key in CHILDREN_KEYS for child in node.get(key, [])]


def _walk(node: Document, path: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Document]]:
    """Each node, with the components and states that it lies in, outermost first."""
    yield path, node
    for k, child in enumerate(_children_of(node)):
        yield from _walk(child, (*path, k) if node["family"] in ("mixture", "hmm") else path)
    if "length" in node:
        yield from _walk(node["length"], path)


def _outputs_of(node: Document) -> list[_Output]:
    family, count = node["family"], len(_children_of(node))
    if family == "mixture":
        return [_Output((k,), outcome=str(k), reference="0") for k in range(1, count)]
    if family == "hmm":
        return [
            _Output((before, after), "", str(before), str(after), "0")
            for before in range(count)
            for after in range(1, count)
        ]
    columns = next(each["columns"] for _, each in _walk(node, ()) if "columns" in each)
    if labels := node.get("categories"):
        return [_Output((k,), columns[0], "", labels[k], labels[0]) for k in range(1, len(labels))]
    if np.ndim(node["intercept"]) == 0:
        return [_Output((), columns[0])]
    return [_Output((j,), column) for j, column in enumerate(columns)]


def _terms_of(node: Document) -> Iterator[str]:
    """For a file without "terms": one written by hand, or by the first release."""
    own, given = node.get("columns", []), node.get("given", [])
    if node["family"] == "regression":
        own, given = own[:1], own[1:]
    predictors = [(name, node.get("levels", {}).get(name)) for name in given]
    for lag in range(1, int(node.get("lags", 0)) + 1):
        predictors += [(f"{name}[t-{lag}]", node.get("categories")) for name in own]
    for name, levels in predictors:
        yield from [name] if levels is None else (f"{name}={level}" for level in levels[1:])
