"""The benchmarks' data, and the parameters that every program starts from."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Workload:
    """A mixture of Gaussians that overlap, so that skipping small responsibilities wins nothing."""

    components: int
    form: str
    rows: int
    columns: int

    def __str__(self) -> str:
        return f"{self.components} {self.form} Gaussians, {self.rows:,} x {self.columns}"

    def names(self) -> list[str]:
        return [f"x{j}" for j in range(self.columns)]

    def data(self) -> Array:
        random = np.random.default_rng(1)
        means = random.normal(0, 0.5, (self.components, self.columns))
        rows = random.normal(size=(self.rows, self.columns))
        rows += means[random.integers(self.components, size=self.rows)]
        return rows

    def starting_weights(self) -> Array:
        return np.full(self.components, 1 / self.components)

    def starting_means(self) -> Array:
        return np.random.default_rng(2).normal(0, 0.5, (self.components, self.columns))

    def starting_covariance(self) -> Array:
        """The identity, and so also the starting precision."""
        return np.eye(self.columns) if self.form == "full" else np.ones(self.columns)

    def write_csv(self, path: Path) -> None:
        header = ",".join(self.names())
        np.savetxt(path, self.data(), fmt="%.17g", delimiter=",", header=header, comments="")

    def write_starting_model(self, path: Path) -> None:
        component = {
            "family": "mvn",
            "columns": self.names(),
            "form": self.form,
            "covariance": self.starting_covariance().tolist(),
        }
        model = {
            "format": "emfold-model",
            "version": 1,
            "family": "mixture",
            "weights": self.starting_weights().tolist(),
            "components": [component | {"mean": mean} for mean in self.starting_means().tolist()],
        }
        path.write_text(json.dumps(model))


WORKLOADS = {
    "W1": Workload(components=16, form="diagonal", rows=1_000_000, columns=16),
    "W2": Workload(components=16, form="full", rows=500_000, columns=16),
}
