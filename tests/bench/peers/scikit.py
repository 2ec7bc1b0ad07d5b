"""scikit-learn and hmmlearn."""

from collections.abc import Callable
from typing import Any

import numpy as np
from hmmlearn import hmm
from sklearn.mixture import GaussianMixture
from workloads import Workload

from peers import Fit


def mixture(workload: Workload, iterations: int) -> Any:
    start = workload.starting_model()
    parts = start["components"]
    return GaussianMixture(
        len(parts),
        covariance_type="full" if parts[0]["form"] == "full" else "diag",
        max_iter=iterations,
        tol=0,
        reg_covar=0,
        init_params="random_from_data",
        weights_init=start["weights"],
        means_init=[part["mean"] for part in parts],
        # They are identities.
        precisions_init=np.array([part["covariance"] for part in parts]),
    )


def chain(workload: Workload, iterations: int) -> Any:
    start = workload.starting_model()
    states = start["states"]
    options = {"n_iter": iterations, "tol": -np.inf, "init_params": "", "implementation": "scaling"}
    if states[0]["family"] == "categorical":
        model = hmm.CategoricalHMM(len(states), **options)
        model.emissionprob_ = np.array([state["probabilities"] for state in states])
    else:
        model = hmm.GaussianHMM(len(states), covars_prior=0, **options)
        model.means_ = np.array([[state["mean"]] for state in states])
        model.covars_ = np.array([[state["variance"]] for state in states])
    model.startprob_ = np.array(start["initial"])
    model.transmat_ = np.array(start["transitions"])
    return model


def em(workload: Workload) -> Fit:
    rows, lengths = workload.matrix(), workload.sequence_lengths()

    def fit(iterations: int) -> Callable[[], float]:
        if workload.lengths:
            model = chain(workload, iterations).fit(rows, lengths)
            return lambda: float(model.score(rows, lengths))
        model = mixture(workload, iterations).fit(rows)
        return lambda: float(model.score(rows)) * len(rows)

    return fit


def scoring(workload: Workload) -> Fit:
    """An iteration is one scoring of the rows, under the model that one step of EM gives."""
    data = [workload.matrix(), *([workload.sequence_lengths()] if workload.lengths else [])]
    model = (chain if workload.lengths else mixture)(workload, 1).fit(*data)

    def score(times: int) -> Callable[[], float]:
        scores = [model.score_samples(*data) for _ in range(times)][-1]
        return lambda: float(scores[0] if workload.lengths else scores.sum())

    return score
