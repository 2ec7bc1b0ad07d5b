"""Every value of a model.json with its standard error and interval, as a table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from emfold._columns import Array, objects
from emfold._language import CHILDREN_KEYS
from emfold._nodes import Node
from emfold._uncertainty import current

Document = dict[str, Any]
# The components and states that a node lies in, outermost first.
Place = tuple[int, ...]

_NUMBERS = ("estimate", "standard_error", "lower", "upper")
_TEXTS = ("component", "family", "column", "parameter", "entry")
# These describe the data, and are not estimated.
_SUMMARIES = ("predictor_mean", "predictor_variance")


def table_of_estimates(model: Document) -> dict[str, Array]:
    texts: list[tuple[str, ...]] = []
    numbers: list[Array] = []
    for place, nodes in walk_with_errors(model):
        node = Node(nodes[0])
        columns = node.columns[:1] if node.family == "regression" else node.columns
        for name, value in node.parameters.items():
            if name in _SUMMARIES:
                continue
            start = (".".join(map(str, place)), node.family, ",".join(columns), name)
            axes = _names_on_axes(nodes[0], name, value.shape)
            for index in np.ndindex(value.shape):
                texts.append(
                    (*start, ", ".join(axis[j] for axis, j in zip(axes, index, strict=True)))
                )
            numbers.extend(with_errors(nodes, name).reshape(-1, len(_NUMBERS)))
    return as_table(_TEXTS, texts, numbers)


def as_table(
    names: Sequence[str], texts: Sequence[Sequence[str]], numbers: Sequence[Array]
) -> dict[str, Array]:
    """Each row has a text for each of the names, and one value from `with_errors`."""
    columns = {name: objects([row[j] for row in texts]) for j, name in enumerate(names)}
    return columns | dict(zip(_NUMBERS, np.reshape(numbers, (-1, len(_NUMBERS))).T, strict=True))


def walk_with_errors(model: Document) -> Iterator[tuple[Place, list[Document]]]:
    """Each node, and then the same node of each tree of errors that the model has."""
    errors = current(model)
    trees = [] if errors is None else [errors[key] for key in ("standard_errors", "lower", "upper")]
    for visits in zip(*map(walk, [model, *trees]), strict=True):
        yield visits[0][0], [node for _, node in visits]


def with_errors(nodes: Sequence[Document], parameter: str) -> Array:
    """Its values, with a last axis of the estimate, the error and the ends of the interval."""
    values = np.full((*np.shape(nodes[0][parameter]), len(_NUMBERS)), np.nan)
    for j, node in enumerate(nodes):
        values[..., j] = np.array(node.get(parameter), dtype=float)
    return values


def children_of(node: Document) -> list[Document]:
    return [child for key in CHILDREN_KEYS for child in node.get(key, [])]


def walk(node: Document, place: Place = ()) -> Iterator[tuple[Place, Document]]:
    yield place, node
    for k, child in enumerate(children_of(node)):
        yield from walk(child, (*place, k) if node["family"] in ("mixture", "hmm") else place)
    if "length" in node:
        yield from walk(node["length"], place)


def terms_of(node: Document) -> list[str]:
    """A file that was written by hand, or by the first release, does not list them."""
    if terms := list(node.get("terms", [])):
        return terms
    own, given = node.get("columns", []), node.get("given", [])
    if node["family"] == "regression":
        own, given = own[:1], own[1:]
    predictors = [(name, node.get("levels", {}).get(name)) for name in given]
    for lag in range(1, int(node.get("lags", 0)) + 1):
        predictors += [(f"{name}[t-{lag}]", node.get("categories")) for name in own]
    for name, levels in predictors:
        terms += [name] if levels is None else [f"{name}={level}" for level in levels[1:]]
    return terms


def _names_on_axes(node: Document, parameter: str, shape: tuple[int, ...]) -> list[list[str]]:
    """An axis runs over terms, labels or columns, or else over numbered components."""
    names = node.get("categories") or node.get("columns", [])
    axes = [names if len(names) == size else list(map(str, range(size))) for size in shape]
    if parameter == "coefficients":
        axes[0] = terms_of(node)
    if node["family"] == "lda" and shape:
        axes[0] = list(map(str, range(shape[0])))
    return axes
