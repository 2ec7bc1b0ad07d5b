"""emfold.sklearn.GaussianMixture beside scikit-learn's, fitting and scoring an array."""

import os
import warnings
from collections.abc import Iterator
from functools import partial
from timeit import timeit

import numpy as np
from numpy.typing import NDArray
from peers.scikit import mixture
from service import EMFOLD
from sklearn.exceptions import ConvergenceWarning
from table import Row, ratios, versus
from timing import seconds_of
from workloads import WORKLOADS

from emfold.sklearn import GaussianMixture

ITERATIONS = 50
REPEATS = 3
SCORING_REPEATS = 7
CALLS_OF_ONE_ROW = 1000


def rows() -> Iterator[Row]:
    os.environ["PATH"] = f"{EMFOLD.parent}:{os.environ['PATH']}"
    os.environ.pop("EMFOLD_SERVER", None)
    warnings.simplefilter("ignore", ConvergenceWarning)
    array = WORKLOADS["W1"].matrix()
    yield from scoring(array)
    yield from fitting(array)


def scoring(array: NDArray[np.float64]) -> Iterator[Row]:
    theirs = mixture(WORKLOADS["W1"], 1).fit(array[:10_000])
    ours = GaussianMixture(**theirs.get_params()).fit(array[:10_000])
    sizes = (("one row", array[:1], CALLS_OF_ONE_ROW, 1), ("all the rows", array, 1, 5))
    for what, some, calls, least in sizes:
        for method in ("predict", "predict_proba", "score_samples"):
            both = [partial(getattr(each, method), some) for each in (ours, theirs)]
            np.testing.assert_allclose(both[0](), both[1](), rtol=0, atol=1e-6)
            turns = [
                [timeit(call, number=calls) / calls for call in both]
                for _ in range(SCORING_REPEATS)
            ]
            mine, other = zip(*turns, strict=True)
            title = f"`GaussianMixture.{method}` on {what} of W1"
            yield Row(title, versus(mine, other), ratios(other, mine), least=least)


def fitting(array: NDArray[np.float64]) -> Iterator[Row]:
    given = mixture(WORKLOADS["W1"], ITERATIONS)
    default = type(given)(16, covariance_type="diag", tol=0, max_iter=ITERATIONS, random_state=0)
    for what, theirs in (("given values", given), ("the default k-means start", default)):
        ours = GaussianMixture(**theirs.get_params())
        turns = [
            [seconds_of(partial(each.fit, array)) for each in (ours, theirs)]
            for _ in range(REPEATS)
        ]
        if ours.n_iter_ != ITERATIONS or theirs.n_iter_ != ITERATIONS:
            raise RuntimeError("a fit stopped early")
        if theirs is given:
            np.testing.assert_allclose(ours.means_, theirs.means_, rtol=0, atol=1e-6)
        mine, other = zip(*turns, strict=True)
        title = f"`GaussianMixture.fit` on W1, {ITERATIONS} iterations from {what}"
        yield Row(title, versus(mine, other), ratios(other, mine), least=6)
