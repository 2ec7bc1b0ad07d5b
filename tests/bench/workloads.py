"""The benchmarks' data, and the parameters that every program starts from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from fields import Amount, Array, Columns, Count, Field, Gaussians, Indices, Label, Level, Node
from numpy.random import Generator
from numpy.typing import NDArray


@dataclass(frozen=True)
class Workload:
    """A mixture of records; with `lengths`, an HMM; and with `chains` too, a mixture of HMMs."""

    components: int
    fields: tuple[Field, ...]
    observations: int
    # The shortest sequence and the longest.
    lengths: tuple[int, int] | None = None
    chains: int = 1
    # With weights, and a tenth of the cells missing.
    is_messy: bool = False
    # The model starts in its first state, and can move only to the next.
    is_left_to_right: bool = False

    def sequence_lengths(self) -> Indices:
        shortest, longest = self.lengths or (1, 1)
        random = np.random.default_rng(0)
        logs = random.uniform(np.log(shortest), np.log(longest), self.observations)
        return np.array(np.exp(logs).round(), dtype=np.int64)

    def rows(self) -> int:
        return int(self.sequence_lengths().sum())

    def transitions(self, random: Generator) -> Array:
        size = self.components
        return 0.6 * np.eye(size) + 0.4 * random.dirichlet(np.ones(size), size)

    def classes(self, random: Generator) -> Indices:
        lengths = self.sequence_lengths()
        paths = [random.integers(self.components, size=self.observations)]
        edges = self.transitions(random).cumsum(axis=1)[:, :-1]
        for _ in range(1, lengths.max()):
            paths.append((edges[paths[-1]] < random.random((self.observations, 1))).sum(axis=1))
        return np.column_stack(paths)[np.arange(lengths.max()) < lengths[:, None]]

    def cells(self) -> Columns:
        random = np.random.default_rng(1)
        classes = self.classes(random)
        columns: Columns = {}
        for field in self.fields:
            columns |= field.draw(random, classes, self.components)
        return columns

    def matrix(self) -> NDArray[Any]:
        return np.column_stack(list(self.cells().values()))

    def starting_model(self) -> Node:
        random = np.random.default_rng(2)
        if self.lengths is None:
            return mixture_of(self.starting_components(random))
        chains = [
            {
                "family": "hmm",
                "initial": [1 / self.components] * self.components,
                "transitions": self.transitions(random).tolist(),
                "states": self.starting_components(random),
            }
            for _ in range(self.chains)
        ]
        if self.is_left_to_right:
            stay = np.eye(self.components)
            moves = 0.9 * stay + 0.1 * np.vstack([stay[1:], stay[-1]])
            chains[0] |= {"initial": stay[0].tolist(), "transitions": moves.tolist()}
        return chains[0] if self.chains == 1 else mixture_of(chains)

    def starting_components(self, random: Generator) -> list[Node]:
        rows = [[field.start(random, k) for field in self.fields] for k in range(self.components)]
        return [row[0] if len(row) == 1 else {"family": "record", "fields": row} for row in rows]


def mixture_of(components: list[Node]) -> Node:
    weights = [1 / len(components)] * len(components)
    return {"family": "mixture", "weights": weights, "components": components}


def diagonal(components: int, columns: int, rows: int = 50_000) -> Workload:
    return Workload(components, (Gaussians(columns),), rows)


RECORD: tuple[Field, ...] = (
    *(Level(f"g{j}", step=0.2) for j in range(4)),
    *(Count(f"n{j}") for j in range(2)),
    Amount("a"),
    *(Label(f"c{size}", size) for size in (10, 50, 1000)),
)

WORKLOADS = {
    "W1": diagonal(16, 16, 1_000_000),
    "W2": Workload(16, (Gaussians(16, "full"),), 500_000),
    "W3": Workload(16, (Gaussians(64, "full", spread=0.25),), 100_000),
    "W4": Workload(8, RECORD, 1_000_000),
    "W5": Workload(8, (Level("x"),), 10_000, lengths=(100, 100)),
    "W6": Workload(32, (Label("c", 1000),), 10_000, lengths=(100, 100)),
    "W7": Workload(3, (Gaussians(2, spread=1),), 2000),
}

# The same with means four times as far apart, where a search has clusters to find.
SEPARATED = {
    "W1 apart": Workload(16, (Gaussians(16, spread=2),), 1_000_000),
    "W2 apart": Workload(16, (Gaussians(16, "full", spread=2),), 500_000),
    "W5 apart": Workload(8, (Level("x", step=6),), 10_000, lengths=(100, 100)),
}
