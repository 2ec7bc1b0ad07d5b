"""StepMix's one-step latent class regression. with_predictors.py describes the exchange."""

import json
import resource
import sys
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
from stepmix.stepmix import StepMix


def fit(items: Any, covariates: Any, posteriors: Any, iterations: int) -> Any:
    model = StepMix(
        n_components=posteriors.shape[1],
        measurement="binary",
        structural="covariate",
        max_iter=iterations or 10_000,
        abs_tol=0,
        rel_tol=0 if iterations else 1e-6,
        random_state=0,
        progress_bar=0,
    )
    initialise = model._initialize_parameters

    # StepMix takes no starting values, so its random ones are replaced by an M-step.
    def start(cells: Any, random: Any) -> None:
        initialise(cells, random)
        model._mm.m_step(cells, posteriors)

    model._initialize_parameters = start
    return model.fit(items, covariates)


def main() -> None:
    warnings.simplefilter("ignore")
    data, posteriors = pd.read_csv(sys.argv[1]), np.loadtxt(sys.argv[2], delimiter=",")
    items, covariates = (data.filter(like=prefix).to_numpy(float) for prefix in "yz")
    for line in sys.stdin:
        start = time.perf_counter()
        model = fit(items, covariates, posteriors, int(line))
        result = {
            "seconds": time.perf_counter() - start,
            "log_likelihood": model.score(items, covariates) * len(items),
            "peak_bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
        }
        print(json.dumps(result), flush=True)


main()
