"""The kinds of column in a workload: how their cells are drawn, and their starting parameters."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Columns = dict[str, NDArray[Any]]
# As in model.json.
Node = dict[str, Any]


class Field(Protocol):
    def draw(self, random: Generator, classes: Indices, count: int) -> Columns:
        """A row for each of `classes`, which are below `count`."""

    def start(self, random: Generator, component: int) -> Node: ...


@dataclass(frozen=True)
class Gaussians:
    """They overlap, so that skipping small responsibilities wins nothing."""

    size: int
    form: str = "diagonal"
    spread: float = 0.5

    def names(self) -> list[str]:
        return [f"x{j}" for j in range(self.size)]

    def draw(self, random: Generator, classes: Indices, count: int) -> Columns:
        means = random.normal(0, self.spread, (self.size, count))
        return {name: random.normal(means[j, classes]) for j, name in enumerate(self.names())}

    def start(self, random: Generator, component: int) -> Node:
        covariance = np.eye(self.size) if self.form == "full" else np.ones(self.size)
        return {
            "family": "mvn",
            "columns": self.names(),
            "form": self.form,
            "mean": random.normal(0, self.spread, self.size).tolist(),
            "covariance": covariance.tolist(),
        }


@dataclass(frozen=True)
class Factors:
    """Factor analysers that overlap, as `Gaussians` do."""

    size: int
    factors: int
    spread: float = 0.05

    def names(self) -> list[str]:
        return [f"x{j}" for j in range(self.size)]

    def draw(self, random: Generator, classes: Indices, count: int) -> Columns:
        cells = random.normal(size=(self.size, len(classes)))
        for k in range(count):
            scores = random.normal(size=(self.factors, np.count_nonzero(classes == k)))
            loadings = random.normal(0, self.spread, (self.size, self.factors))
            means = random.normal(0, self.spread, (self.size, 1))
            cells[:, classes == k] += means + loadings @ scores
        return dict(zip(self.names(), cells, strict=True))

    def start(self, random: Generator, component: int) -> Node:
        return {
            "family": "mvn",
            "columns": self.names(),
            "factors": self.factors,
            "mean": random.normal(0, self.spread, self.size).tolist(),
            "loadings": random.normal(0, self.spread, (self.size, self.factors)).tolist(),
            "noise": [1.0] * self.size,
        }


@dataclass(frozen=True)
class Level:
    """A Gaussian whose mean rises with the component's number."""

    name: str
    step: float = 1.5

    def draw(self, random: Generator, classes: Indices, count: int) -> Columns:
        return {self.name: random.normal(self.step * classes)}

    def start(self, random: Generator, component: int) -> Node:
        mean = random.normal(self.step * component, 0.3)
        return {"family": "gaussian", "columns": [self.name], "mean": mean, "variance": 1.5}


@dataclass(frozen=True)
class Count:
    name: str

    def draw(self, random: Generator, classes: Indices, count: int) -> Columns:
        return {self.name: random.poisson(random.uniform(3, 6, count)[classes])}

    def start(self, random: Generator, component: int) -> Node:
        return {"family": "poisson", "columns": [self.name], "rate": random.uniform(3, 6)}


@dataclass(frozen=True)
class Amount:
    name: str

    def draw(self, random: Generator, classes: Indices, count: int) -> Columns:
        return {self.name: random.gamma(random.uniform(2, 4, count)[classes])}

    def start(self, random: Generator, component: int) -> Node:
        return {"family": "gamma", "columns": [self.name], "shape": random.uniform(2, 4), "rate": 1}


@dataclass(frozen=True)
class Label:
    """The labels are the numbers below `size`."""

    name: str
    size: int

    def chances(self, random: Generator) -> Array:
        return random.dirichlet(np.full(self.size, 5))

    def draw(self, random: Generator, classes: Indices, count: int) -> Columns:
        labels = np.empty_like(classes)
        for k in range(count):
            rows = np.flatnonzero(classes == k)
            labels[rows] = random.choice(self.size, len(rows), p=self.chances(random))
        return {self.name: labels}

    def start(self, random: Generator, component: int) -> Node:
        return {
            "family": "categorical",
            "columns": [self.name],
            "categories": [str(label) for label in range(self.size)],
            "probabilities": self.chances(random).tolist(),
        }
