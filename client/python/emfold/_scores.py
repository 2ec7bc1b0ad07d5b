"""Converts the per-row results of scoring to the library and the index of the caller's data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from emfold._columns import Array, Columns, decode, for_caller, objects
from emfold._connection import Connection
from emfold._dataset import Shape
from emfold._frames import cells_of
from emfold._sources import Origin
from emfold.v1 import job_pb2, model_pb2

Rows = model_pb2.ScoredRows
_STATUSES = objects(
    ["", "ok", "unseen_category", "impossible", "missing_predictor", "lag", "unknown_group"]
)


def fetch(connection: Connection, job: str) -> list[Rows]:
    return connection.channel.read_all(
        "StreamScores", job_pb2.StreamScoresRequest(job=job), Rows, lambda rows: rows
    )


@dataclass(frozen=True)
class Scores:
    parts: Sequence[Rows]
    shape: Shape
    # Fields of the rows that came as arrays, and are not in the parts.
    arrays: Mapping[str, Array] = field(default_factory=dict)

    @property
    def origin(self) -> Origin:
        return self.shape.origin

    def joined(self, name: str, dtype: type) -> Array:
        if name in self.arrays:
            return self.arrays[name]
        return np.concatenate([np.asarray(getattr(part, name), dtype=dtype) for part in self.parts])

    @cached_property
    def index(self) -> Any:
        """That of the rows, the groups or the rows that the steps are in, whichever were scored."""
        if self.parts[0].of_steps and not self.shape.is_grouped and self.origin.index is not None:
            return self.origin.index.take(self.ids().astype(np.int64) - 1)
        return (
            self.origin.group_index
            if self.shape.is_grouped and not self.parts[0].of_steps
            else self.origin.index
        )

    def ids(self) -> Array:
        return objects([text for part in self.parts for text in part.ids])

    def kept(self) -> Columns:
        return decode([part.kept for part in self.parts])

    def log_densities(self) -> Any:
        return self.origin.library.vector(
            self.joined("log_density", float), "log_density", self.index
        )

    def components(self) -> Any:
        return self.origin.library.vector(
            self.joined("component", np.int64), self._noun(), self.index
        )

    def posteriors(self) -> Any:
        return self.origin.library.matrix(self._posteriors(), self._names(), self.index)

    def table(self, given: Mapping[str, Any] | None = None) -> Any:
        """The columns that `emfold score --output` writes. Kept ones may be among the `given`."""
        first = self.parts[0]
        component = self.joined("component", np.int64)
        columns = {"log_density": self.joined("log_density", float), self._noun(): component}
        if first.labels:
            names = [label or None for label in first.labels]
            names += [None] * (first.components + 1 - len(names))
            columns["label"] = objects(names)[component]
        columns |= zip(self._names(), self._posteriors().T, strict=True)
        columns["status"] = _STATUSES[self.joined("status", np.int64)]
        before = {name: for_caller(column) for name, column in self.kept().items()}
        if given and first.of_steps == self.shape.is_grouped:
            before |= {name: cells_of(given[name]) for name in before if name in given}
        if first.id_column and self.index is None:
            before = {first.id_column: self.ids()} | before
        before = {name + "_" * (name in columns): cells for name, cells in before.items()}
        return self.origin.library.table(before | columns, self.index)

    def _noun(self) -> str:
        first = self.parts[0]
        return "state" if first.of_steps and not first.components_of_sequences else "component"

    def _names(self) -> list[str]:
        return [f"p_{k}" for k in range(self.parts[0].components)]

    def _posteriors(self) -> Array:
        return self.joined("posteriors", float).reshape(-1, self.parts[0].components)
