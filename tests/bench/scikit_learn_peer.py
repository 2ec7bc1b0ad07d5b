"""Fits a workload for a number of iterations, and prints the seconds and the log-likelihood."""

import json
import resource
import sys
import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning  # type: ignore[import-untyped]
from sklearn.mixture import GaussianMixture  # type: ignore[import-untyped]
from workloads import WORKLOADS


def main() -> None:
    workload = WORKLOADS[sys.argv[1]]
    rows = workload.data()
    warnings.simplefilter("ignore", ConvergenceWarning)
    # Each line of input asks for one run, so that the programs can take turns with warm heaps.
    for line in sys.stdin:
        mixture = GaussianMixture(
            workload.components,
            covariance_type="full" if workload.form == "full" else "diag",
            max_iter=int(line),
            tol=0,
            reg_covar=0,
            init_params="random_from_data",
            weights_init=workload.starting_weights(),
            means_init=workload.starting_means(),
            precisions_init=np.stack([workload.starting_covariance()] * workload.components),
        )
        start = time.perf_counter()
        mixture.fit(rows)
        result = {
            "seconds": time.perf_counter() - start,
            "log_likelihood": mixture.score(rows) * len(rows),
            "peak_bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
