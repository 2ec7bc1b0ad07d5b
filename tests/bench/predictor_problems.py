"""W8 and W9: their data, and the parameters that every program starts from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from fields import Array, Columns, Indices, Node
from numpy.random import Generator
from scipy import special, stats

STEPS = 100


@dataclass(frozen=True)
class Problem:
    cells: Columns
    start: Node
    # The same start for a peer: the rows' posteriors, or for an HMM a row for each state.
    start_for_peer: Array


# Makes a number of observations. The parameters are the same whatever the number.
Maker = Callable[[int], Problem]


def named(prefix: str, matrix: Array | Indices) -> Columns:
    return {f"{prefix}{j}": matrix[:, j] for j in range(matrix.shape[1])}


def draw_classes(random: Generator, logits: Array) -> Indices:
    return np.asarray(np.argmax(logits + random.gumbel(size=logits.shape), axis=-1))


def mixture_given(cells: Columns, components: list[Node], log_densities: Array) -> Problem:
    """The weights depend on the z columns, and start equal."""
    given = [name for name in cells if name.startswith("z")]
    start = {
        "family": "mixture",
        "given": given,
        "intercept": [0] * len(components),
        "coefficients": [[0] * len(components)] * len(given),
        "components": components,
    }
    return Problem(cells, start, special.softmax(log_densities, axis=1))


def poisson_regressions(rows: int) -> Problem:
    random = np.random.default_rng(1)
    intercepts, slopes = np.linspace(1, 2.5, 4), random.normal(0, 0.2, (8, 4))
    guesses, on_weights = slopes + random.normal(0, 0.05, (8, 4)), random.normal(0, 0.5, (2, 4))
    x, z = random.normal(size=(rows, 8)), random.normal(size=(rows, 2))
    classes = draw_classes(random, z @ on_weights)
    y = random.poisson(np.exp((intercepts + x @ slopes)[np.arange(rows), classes]))
    predictors = named("x", x)
    node = {"family": "poisson", "columns": ["y"], "given": list(predictors)}
    components = [
        node | {"intercept": intercept, "coefficients": guess}
        for intercept, guess in zip(intercepts.tolist(), guesses.T.tolist(), strict=True)
    ]
    log_densities = stats.poisson.logpmf(y[:, None], np.exp(intercepts + x @ guesses))
    return mixture_given({"y": y} | predictors | named("z", z), components, log_densities)


def latent_classes(rows: int) -> Problem:
    random = np.random.default_rng(1)
    logits, on_weights = random.normal(0, 1.2, (4, 12)), random.normal(0, 0.5, (4, 4))
    guesses = special.expit(logits + random.normal(0, 0.5, (4, 12)))
    z = random.normal(size=(rows, 4))
    y = random.binomial(1, special.expit(logits)[draw_classes(random, z @ on_weights)])
    components: list[Node] = [
        {
            "family": "record",
            "fields": [
                {"family": "bernoulli", "columns": [f"y{j}"], "probability": probability}
                for j, probability in enumerate(row)
            ],
        }
        for row in guesses.tolist()
    ]
    log_densities = y @ np.log(guesses).T + (1 - y) @ np.log1p(-guesses).T
    return mixture_given(named("y", y) | named("z", z), components, log_densities)


def switching_states(sequences: int) -> Problem:
    random = np.random.default_rng(1)
    transitions = 0.6 * np.eye(3) + 0.4 * random.dirichlet(np.ones(3), 3)
    logits, slopes = np.log(transitions / transitions[:, :1]), random.normal(0, 0.5, (3, 3, 3))
    z = random.normal(size=(sequences, STEPS, 3))
    states = [random.integers(3, size=sequences)]
    for step in range(1, STEPS):
        moves = logits[states[-1]] + np.einsum("sp,psk->sk", z[:, step], slopes[:, states[-1]])
        states.append(draw_classes(random, moves))
    y = random.normal(1.5 * np.column_stack(states).ravel())
    predictors = named("z", z.reshape(-1, 3))
    means = 1.5 * np.arange(3) + 0.2
    start = {
        "family": "hmm",
        "given": list(predictors),
        "initial": [1 / 3] * 3,
        "intercept": logits.tolist(),
        "coefficients": np.zeros((3, 3, 3)).tolist(),
        "states": [
            {"family": "gaussian", "columns": ["y"], "mean": mean, "variance": 1}
            for mean in means.tolist()
        ],
    }
    cells: Columns = {"id": np.arange(sequences).repeat(STEPS), "y": y}
    return Problem(cells | predictors, start, np.column_stack([means, transitions]))
