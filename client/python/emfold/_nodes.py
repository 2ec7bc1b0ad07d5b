"""A fitted model as a tree, with its parameters as arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from emfold._columns import Array
from emfold._language import CHILDREN_KEYS, SEQUENCE_FAMILIES, SETTINGS

_NOT_PARAMETERS = {"format", "version", "running", "family", "columns", *CHILDREN_KEYS, *SETTINGS}
# It is a setting of a mixture, but a parameter of a factor analyser.
_NOT_PARAMETERS.discard("noise")
NOUNS = {"mixture": "component", "hmm": "state", "lda": "topic"}


class Node:
    """One node of a model.json. Each of its `parameters` is an attribute too, as in `node.mean`.

    A key that is unknown here and holds no numbers is left to the service.
    """

    def __init__(self, document: dict[str, Any]) -> None:
        self.family: str = document["family"]
        self.columns: list[str] = document.get("columns", [])
        # The labels that a family's probabilities belong to.
        self.categories: list[str] = document.get("categories", [])
        # The columns that it conditions on: those of given=, exposure=, trials= and censored=.
        named = [document.get(key) for key in ("exposure", "trials", "censored")]
        self.covariates: list[str] = document.get("given", []) + [
            name for name in named if isinstance(name, str)
        ]
        # The labels of each predictor that is a factor, and the name of each coefficient.
        self.levels: dict[str, list[str]] = document.get("levels", {})
        self.terms: list[str] = document.get("terms", [])
        # The names of the first components or states.
        self.labels: list[str] = document.get("labels", [])
        # Whether the last of its children is a noise component.
        self.has_noise: bool = document.get("noise") is True
        self.children: list[Node] = [
            Node(child) for key in CHILDREN_KEYS for child in document.get(key, [])
        ]
        self.length: Node | None = Node(document["length"]) if "length" in document else None
        self.parameters: dict[str, Array] = {
            name: _read_only(value)
            for name, value in document.items()
            if name not in _NOT_PARAMETERS
            and not name.startswith("prior_")
            and _holds_numbers(value)
        }

    def __getattr__(self, name: str) -> Array:
        if name in (parameters := self.__dict__.get("parameters", {})):
            return np.asarray(parameters[name])
        raise AttributeError(f"this node has no {name!r}; its parameters are {list(parameters)}")

    def __repr__(self) -> str:
        return f"<emfold.Node {outline(self)}>"


def _holds_numbers(value: Any) -> bool:
    try:
        array = np.array(value)
    except ValueError:
        return False
    # JSON spells some large doubles as integers, which NumPy keeps as objects.
    return array.size > 0 and (
        array.dtype.kind in "fiu" or all(type(cell) in (int, float) for cell in array.flat)
    )


def _read_only(value: Any) -> Array:
    array = np.array(value, dtype=float)
    array.flags.writeable = False
    return array


def leaves(node: Node) -> Iterator[Node]:
    """Those that read the data's columns, which a sequence's length does not."""
    if not node.children:
        yield node
    for child in node.children:
        yield from leaves(child)


def covariates_of(node: Node) -> Iterator[str]:
    """The columns that it, or any node below it, conditions on."""
    for child in [*node.children, node.length]:
        if child:
            yield from covariates_of(child)
    yield from node.covariates


def depth_of(node: Node) -> int:
    """How many levels of groups and lists lie between an observation and its deepest cells."""
    return (node.family in SEQUENCE_FAMILIES) + max(map(depth_of, node.children), default=0)


def count_of(node: Node) -> int:
    """Its components, states or topics; 1 if it has none."""
    if node.family == "lda":
        return len(node.topics)
    return len(node.children) if node.family in NOUNS else 1


def real_children(node: Node) -> list[Node]:
    """All but a noise component."""
    return node.children[:-1] if node.has_noise else node.children


def subject_of(node: Node) -> str:
    return ",".join(node.columns) or next(leaves(node)).columns[0]


def outline(node: Node) -> str:
    """Its structure, in the model language."""
    parts = [outline(child) for child in real_children(node)] or node.columns
    if node.family in NOUNS and len(set(parts)) == 1:
        parts = [str(count_of(node) - node.has_noise), parts[0]]
    if len(parts) > 6:
        parts = [*parts[:4], "...", parts[-1]]
    return f"{node.family}({', '.join(parts + ['noise=true'] * node.has_noise)})"


def flatten(node: Node, is_root: bool = True) -> dict[str, Array]:
    """By "column.parameter", with a leading axis for each set of like components above."""
    prefix = "" if is_root and node.family in ("mixture", "hmm") else subject_of(node) + "."
    own = {prefix + name: value for name, value in node.parameters.items()}
    parts = [
        flatten(child, is_root=False) for child in [*real_children(node), node.length] if child
    ]
    shapes = [{key: value.shape for key, value in part.items()} for part in parts]
    if node.family not in ("mixture", "hmm"):
        below = {key: value for part in parts for key, value in part.items()}
    elif all(shape == shapes[0] for shape in shapes):
        below = {key: _read_only([part[key] for part in parts]) for key in parts[0]}
    else:
        below = {f"{k}.{key}": value for k, part in enumerate(parts) for key, value in part.items()}
    # As for a mixture directly inside a mixture.
    clashes = own.keys() & below.keys()
    return own | {"inner." * bool(clashes) + key: value for key, value in below.items()}
