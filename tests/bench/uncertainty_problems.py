"""The true models of the studies of uncertainty, and data drawn from them with NumPy.

Each lists its components from the largest to the smallest, which is the order of a fit.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from fields import Array, Columns, Indices, Node
from numpy.random import Generator
from predictor_problems import draw_classes, named

# The keys and positions that lead to one number of a model.json.
Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    name: str
    truth: Node
    # The free parameters, whose intervals are checked.
    places: list[Place]
    draw: Callable[[Generator], Columns]


def _normals(means: Array, variances: Array) -> list[Node]:
    return [
        {"family": "gaussian", "columns": ["y"], "mean": mean, "variance": variance}
        for mean, variance in zip(means.tolist(), variances.tolist(), strict=True)
    ]


def _paths(
    random: Generator, initial: Array, transitions: Array, shape: tuple[int, int]
) -> Indices:
    states = np.empty(shape, dtype=np.int64)
    states[:, 0] = draw_classes(random, np.log(np.tile(initial, (shape[0], 1))))
    for t in range(1, shape[1]):
        states[:, t] = draw_classes(random, np.log(transitions[states[:, t - 1]]))
    return states


def gaussian_mixture(rows: int = 600) -> Problem:
    weights, means, variances = np.array([0.65, 0.35]), np.array([0.0, 4]), np.array([1, 0.7])

    def draw(random: Generator) -> Columns:
        component = random.choice(2, rows, p=weights)
        return {"y": random.normal(means[component], np.sqrt(variances[component]))}

    truth = {
        "family": "mixture",
        "weights": weights.tolist(),
        "components": _normals(means, variances),
    }
    places: list[Place] = [("components", k, key) for k in (0, 1) for key in ("mean", "variance")]
    return Problem(f"2 Gaussians, {rows} rows", truth, [("weights", 0), *places], draw)


def latent_classes(rows: int = 600) -> Problem:
    intercept, slope = -0.8, 0.7
    yes = np.array([[0.8, 0.75, 0.85, 0.2, 0.8], [0.2, 0.25, 0.2, 0.8, 0.25]])

    def draw(random: Generator) -> Columns:
        z = random.normal(size=rows)
        component = draw_classes(random, np.column_stack([np.zeros(rows), intercept + slope * z]))
        answers = random.random((rows, yes.shape[1])) < yes[component]
        return named("q", answers.astype(np.int64)) | {"z": z}

    def items(probabilities: list[float]) -> list[Node]:
        return [
            {"family": "bernoulli", "columns": [f"q{j}"], "probability": probability}
            for j, probability in enumerate(probabilities)
        ]

    truth = {
        "family": "mixture",
        "given": ["z"],
        "intercept": [0, intercept],
        "coefficients": [[0, slope]],
        "components": [{"family": "record", "fields": items(each)} for each in yes.tolist()],
    }
    places: list[Place] = [("intercept", 1), ("coefficients", 0, 1)]
    places += [("components", k, "fields", j, "probability") for k, j in np.ndindex(*yes.shape)]
    return Problem(f"2 latent classes with a covariate, {rows} rows", truth, places, draw)


def hidden_markov(sequences: int = 150, steps: int = 6) -> Problem:
    initial, transitions = np.array([0.7, 0.3]), np.array([[0.85, 0.15], [0.3, 0.7]])
    means, variances = np.array([0.0, 3.5]), np.array([1, 0.7])

    def draw(random: Generator) -> Columns:
        states = _paths(random, initial, transitions, (sequences, steps)).ravel()
        y = random.normal(means[states], np.sqrt(variances[states]))
        return {"id": np.arange(sequences).repeat(steps), "y": y}

    truth = {
        "family": "hmm",
        "initial": initial.tolist(),
        "transitions": transitions.tolist(),
        "states": _normals(means, variances),
    }
    places: list[Place] = [("initial", 0), ("transitions", 0, 0), ("transitions", 1, 1)]
    places += [("states", k, key) for k in (0, 1) for key in ("mean", "variance")]
    return Problem(f"HMM of 2 states, {sequences} sequences", truth, places, draw)


def full_gaussians(random: Generator, columns: int, rows: int = 10_000) -> Array:
    """Four components that overlap, with the weights 0.4, 0.3, 0.2 and 0.1."""
    means = 4 * np.eye(4, columns)
    shapes = np.eye(columns) + random.normal(0, 0.15, (4, columns, columns))
    component = random.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1])
    noise = np.einsum("ijk,ik->ij", shapes[component], random.normal(size=(rows, columns)))
    return np.asarray(means[component] + noise)


def large_models(random: Generator) -> dict[str, Columns]:
    """Data for models of nearly 100 parameters, by their text."""
    yes = random.uniform(0.1, 0.9, (4, 24))
    answers = random.random((10_000, 24)) < yes[random.integers(4, size=10_000)]
    states = _paths(random, np.full(6, 1 / 6), 0.82 * np.eye(6) + 0.03, (200, 50)).ravel()
    steps = random.normal(2 * random.normal(size=(6, 5))[states])
    return {
        "mixture(4, mvn(x*))": named("x", full_gaussians(random, 5)),
        "mixture(4, bernoulli(q*))": named("q", answers.astype(np.int64)),
        "hmm(6, gaussian(x*))": named("x", steps) | {"id": np.arange(200).repeat(50)},
    }
