"""emfold.sklearn.GaussianMixture beside scikit-learn's, from an array to the fitted attributes."""

import os
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from peers.scikit import mixture
from service import EMFOLD
from sklearn.exceptions import ConvergenceWarning
from table import Row, ratios, versus
from timing import seconds_of
from workloads import WORKLOADS

from emfold.sklearn import GaussianMixture

ITERATIONS = 50
REPEATS = 3


def rows() -> Iterator[Row]:
    os.environ["PATH"] = f"{EMFOLD.parent}:{os.environ['PATH']}"
    os.environ.pop("EMFOLD_SERVER", None)
    warnings.simplefilter("ignore", ConvergenceWarning)
    array = WORKLOADS["W1"].matrix()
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
