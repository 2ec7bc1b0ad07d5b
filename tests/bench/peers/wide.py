"""Prints the seconds that one iteration takes on the factor analysers' table."""

import statistics
import sys
import warnings
from functools import partial

import numpy as np
from factor_analysers import FIELD, WORKLOAD
from fields import Array
from sklearn.mixture import GaussianMixture
from timing import REPEATS, seconds_of


def products(rows: Array) -> float:
    """Each component needs the rows times its factors, its mean and its noise, there and back."""
    width = WORKLOAD.components * (FIELD.factors + 2)
    directions = np.random.default_rng(0).normal(size=(FIELD.size, width))
    return statistics.median(
        seconds_of(lambda: rows.T @ (rows @ directions)) for _ in range(REPEATS)
    )


def full_covariances(rows: Array) -> float:
    def fit(iterations: int) -> None:
        options = {"max_iter": iterations, "tol": 0, "init_params": "random", "random_state": 0}
        GaussianMixture(WORKLOAD.components, **options).fit(rows)

    return seconds_of(partial(fit, 2)) - seconds_of(partial(fit, 1))


warnings.simplefilter("ignore")
print({"products": products, "full_covariances": full_covariances}[sys.argv[1]](WORKLOAD.matrix()))
