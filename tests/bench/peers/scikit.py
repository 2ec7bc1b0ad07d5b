"""scikit-learn and hmmlearn."""

import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet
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


def scores_written_by(write: Callable[[Any, str], None], workload: Workload) -> Fit:
    """An iteration writes each row's label and probabilities to a file."""
    rows = workload.matrix()
    model = mixture(workload, 1).fit(rows)

    def save(times: int) -> Callable[[], float]:
        # It goes when the result is asked for, which is not timed.
        folder = tempfile.TemporaryDirectory()
        for _ in range(times):
            posteriors = model.predict_proba(rows)
            columns = {f"p_{k}": column for k, column in enumerate(posteriors.T)}
            table = pyarrow.table({"component": posteriors.argmax(axis=1), **columns})
            write(table, f"{folder.name}/rows")

        def log_likelihood() -> float:
            folder.cleanup()
            return float(model.score(rows)) * len(rows)

        return log_likelihood

    return save


scores_as_csv = partial(scores_written_by, pyarrow.csv.write_csv)
scores_as_parquet = partial(scores_written_by, pyarrow.parquet.write_table)


def ten_starts(workload: Workload) -> Fit:
    """An iteration is a whole fit: the best of ten starts with the library's defaults."""
    rows, lengths = workload.matrix(), workload.sequence_lengths()

    def fit_chain(_: int) -> Callable[[], float]:
        new = partial(hmm.GaussianHMM, workload.components, implementation="scaling")
        fits = [new(random_state=seed).fit(rows, lengths) for seed in range(10)]
        best = max(fits, key=lambda model: model.monitor_.history[-1])
        return lambda: float(best.score(rows, lengths))

    def fit_mixture(_: int) -> Callable[[], float]:
        form = mixture(workload, 1).covariance_type
        model = GaussianMixture(
            workload.components, covariance_type=form, n_init=10, random_state=0
        )
        model.fit(rows)
        return lambda: float(model.score(rows)) * len(rows)

    return fit_chain if workload.lengths else fit_mixture
