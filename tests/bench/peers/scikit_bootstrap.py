"""Warm-started scikit-learn fits on all cores, for W10. bootstraps.py describes the exchange."""

import copy
import json
import sys
import time

import numpy as np
from fields import Array
from sklearn.mixture import GaussianMixture
from sklearn.utils.parallel import Parallel, delayed

# With the default of 1e-3 a replicate stops near its start, and the errors are too small.
TOLERANCE = 1e-6


def replicate(fitted: GaussianMixture, rows: Array, seed: int) -> Array:
    chosen = np.random.default_rng(seed).integers(len(rows), size=len(rows))
    refitted = copy.deepcopy(fitted).set_params(warm_start=True).fit(rows[chosen])
    by_size = np.argsort(-fitted.weights_)
    return np.concatenate([refitted.weights_[by_size], refitted.means_[by_size].ravel()])


def main() -> None:
    rows = np.loadtxt(sys.argv[1], delimiter=",")
    fitted = GaussianMixture(4, tol=TOLERANCE, max_iter=1000, n_init=3, random_state=0).fit(rows)
    with Parallel(n_jobs=-1) as parallel:
        # Starting the workers is not timed.
        parallel(delayed(replicate)(fitted, rows, seed) for seed in range(4))
        start = time.perf_counter()
        found = parallel(delayed(replicate)(fitted, rows, seed) for seed in range(int(sys.argv[2])))
        seconds = time.perf_counter() - start
    result = {"seconds": seconds, "log_likelihood": len(rows) * fitted.score(rows)}
    print(json.dumps(result | {"errors": np.std(found, axis=0, ddof=1).tolist()}))


if __name__ == "__main__":
    main()
