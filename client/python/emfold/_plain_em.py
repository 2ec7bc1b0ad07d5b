"""Helpers for the estimators in `sklearn` and `hmm_compat`.

They run plain EM on the service, started and stopped as scikit-learn and hmmlearn do it, and
convert between those libraries' arrays and emfold's models.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np

from emfold import _families, _spec
from emfold._columns import Array
from emfold._connection import default_connection, new_request_id
from emfold._dataset import Dataset, Input, prepare, upload
from emfold._errors import InputError, warn
from emfold._model import Model, model_of
from emfold._service import submit_fit
from emfold._sources import Source
from emfold.v1 import job_pb2

Document = dict[str, Any]
Form = Literal["full", "diagonal", "spherical"]

FORMS: dict[str, Form] = {
    "full": "full",
    "tied": "full",
    "diag": "diagonal",
    "spherical": "spherical",
}
# The service records no more of one job's history than this, and its opening rounds.
_LONGEST_LEG = 90_000
# k-means is EM with equal weights and a variance that is this share of the data's.
_HARD_VARIANCE = 1e-8
_K_MEANS_TOLERANCE = 1e-4
_K_MEANS_ITERATIONS = 300
# Not in the estimators, because scikit-learn requires that predicting leaves them unchanged.
_models_for_scoring: WeakKeyDictionary[Any, tuple[list[Any], Model]] = WeakKeyDictionary()


def names_of(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]


def columns_of(matrix: Array) -> dict[str, Any]:
    return dict(zip(names_of(matrix.shape[1]), matrix.T, strict=True))


def shape_of_covariances(kind: str, count: int, size: int) -> tuple[int, ...]:
    return {"full": (count, size, size), "tied": (size, size), "diag": (count, size)}.get(
        kind, (count,)
    )


def count_of_covariances(kind: str, count: int, size: int) -> int:
    """How many free parameters they have."""
    triangle = size * (size + 1) // 2
    return {"full": count * triangle, "tied": triangle, "diag": count * size}.get(kind, count)


def normalised(name: str, probabilities: Array) -> Array:
    """Each row must add up to 1 as nearly as hmmlearn asks, which 0.333333 three times does."""
    sums = probabilities.sum(axis=-1, keepdims=True)
    if not np.allclose(sums, 1):
        raise InputError(f"{name} must add up to 1, not {sums.flat[np.abs(sums - 1).argmax()]}")
    return np.asarray(probabilities / sums)


def posteriors_of(model: Model, data: Any, **options: object) -> Array:
    """The originals give NaN for an impossible row, where a Model gives zeros."""
    scores = model._scores(data, options, fields=["component", "posteriors"])
    posteriors: Array = scores.posteriors()
    posteriors[scores.components() < 0] = np.nan
    return posteriors


def model_for_scoring(estimator: Any, arrays: Sequence[str], settings: Sequence[str]) -> Model:
    """The estimator's `model_`, which is made and compiled again only if these attributes change.

    Users edit the arrays in place, so their cells are compared.
    """
    state = [getattr(estimator, name, None) for name in settings]
    for name in arrays:
        array = np.asarray(getattr(estimator, name, None), dtype=float)
        state += array.shape, array.tobytes()
    known = _models_for_scoring.get(estimator)
    if known is None or known[0] != state:
        known = _models_for_scoring[estimator] = state, estimator.model_
    return known[1]


def few_distinct(rows: Array, weights: Array | None, count: int) -> tuple[Array, Array] | None:
    """The distinct rows and their weights, if they are fewer than `count`."""
    if weights is not None:
        rows, weights = rows[weights > 0], weights[weights > 0]
    # The first rows nearly always settle it, without a sort of them all.
    for some in (rows[: 100 * count], rows):
        gaps_as_equal = np.nan_to_num(some, nan=np.inf)
        _, first, which = np.unique(gaps_as_equal, True, True, axis=0)
        if len(first) >= count:
            return None
    filled = np.where(np.isnan(rows[first]), np.nanmean(rows, axis=0), rows[first])
    return filled, np.bincount(which.ravel(), weights)


def gaussians(kind: str, means: Array, covariances: Array, **settings: object) -> list[Document]:
    # A matrix that was inverted in 32 bits is only nearly symmetric.
    if FORMS[kind] == "full" and np.allclose(covariances, mirrored := covariances.swapaxes(-1, -2)):
        covariances = (covariances + mirrored) / 2
    shared = {"key": "shared", "tie": ["covariance"]} if kind == "tied" else {}
    return [
        {
            "family": "mvn",
            "columns": names_of(len(mean)),
            "form": FORMS[kind],
            "mean": mean,
            "covariance": covariances if kind == "tied" else covariances[k],
            **shared,
            **settings,
        }
        for k, mean in enumerate(means)
    ]


def read_gaussians(kind: str, model: Model) -> tuple[Array, Array]:
    means = np.array([child.mean for child in model.root.children])
    covariances = np.array([child.covariance for child in model.root.children])
    return means, covariances[0] if kind == "tied" else covariances


def sample_with_origins(model: Model, rows: int, seed: int) -> tuple[Array, Array]:
    """Each component gains a field that always holds its number."""
    document = model.to_dict()
    key = "states" if "states" in document else "components"
    document[key] = [
        {
            "family": "record",
            "fields": [
                child,
                {"family": "binomial", "columns": ["origin"], "trials": k + 1, "probability": 1},
            ],
        }
        for k, child in enumerate(document[key])
    ]
    drawn = Model(document).sample(rows, seed=seed, length=rows if key == "states" else None)
    return np.column_stack([drawn[name] for name in model.columns]), drawn["origin"].astype(
        np.int64
    ) - 1


@dataclass(frozen=True)
class EmRun:
    model: Model
    # Each is of the parameters before one iteration.
    log_likelihoods: list[float]
    has_converged: bool

    def pass_on_warnings(self) -> None:
        """All the service's but that of the cap, at which every leg ends."""
        for warning in self.model.warnings:
            if "--max-iterations" not in warning:
                warn(warning)


class Resident:
    """Rows that stay on the service for several fits."""

    def __init__(self, dataset: Dataset, weights: str, labels: str) -> None:
        self._connection = dataset._connection
        self._rows = Input(dataset, weights, labels)

    def fit(self, start: Model | _spec.Spec, **options: object) -> Model:
        request = job_pb2.SubmitFitRequest(no_histograms=True, full_history=True)
        spec, init_from = (None, start) if isinstance(start, Model) else (start, None)
        options = {"no_acceleration": True, "restarts": 1, "tolerance": 0} | options
        if self._rows.weights:
            options["weight_kind"] = "frequency"
        follower = submit_fit(self._connection, request, self._rows, spec, options, init_from)
        try:
            follower.wait()
        except BaseException:
            self._connection.discard("job", follower.job.id)
            raise
        return model_of(follower, None, is_kept=False, is_for_estimator=True)

    def pooled(self, form: Form, size: int) -> Model:
        """One Gaussian through all the rows."""
        return self.fit(
            _families.mvn(names_of(size), form=form), tolerance=1e-6, max_iterations=100
        )

    def k_means(self, count: int, size: int, seed: int, restarts: int = 1) -> tuple[Array, float]:
        """The centres, and a variance at which they share out the rows outright."""
        variance = _HARD_VARIANCE * float(self.pooled("spherical", size).root.covariance)
        ball = _families.mvn(
            names_of(size), form="spherical", covariance=variance, fixed="covariance"
        )
        model = self.fit(
            _families.mixture(count, ball, weights=[1 / count] * count, fixed="weights"),
            seed=seed,
            restarts=restarts,
            init="kmeans++",
            tolerance=_K_MEANS_TOLERANCE / (2 * _HARD_VARIANCE),
            max_iterations=_K_MEANS_ITERATIONS,
        )
        return read_gaussians("spherical", model)[0], variance

    def run_em(
        self,
        start: Model,
        iterations: int,
        tolerance: float,
        is_small: Callable[[float], bool],
        before: float = -math.inf,
    ) -> EmRun:
        """Each iteration measures the likelihood, steps, and ends the run if its gain is small.

        The service takes no step after the last measurement, and judges by the objective and
        `tolerance`. So it runs a leg, and the rule is then applied to the leg's history.
        """
        model, values, has_converged = start, [before], False
        while (left := iterations + 1 - len(values)) > 0 and not has_converged:
            leg = self.fit(model, max_iterations=min(left, _LONGEST_LEG), tolerance=tolerance)
            measured = _by_iteration(leg)
            taken = len(measured) - 1
            steps = _first_small([values[-1], *measured[:left]], is_small)
            has_converged, steps = steps is not None, steps or max(taken, 1)
            values += measured[:steps]
            if steps != taken:
                model, further = (leg, 1) if steps > taken else (model, steps)
                leg = self.fit(model, max_iterations=further)
            model = leg
        return EmRun(model, values[1:], has_converged)


def update(model: Model, rows: Array, weights: Array | None, **blending: object) -> Model:
    """As Model.update, but it leaves nothing on the service."""
    follower = model._submit_update(
        default_connection(), model._input(rows, {}, weights), "", blending
    )
    follower.wait()
    updated = model_of(follower, None, is_kept=False, is_for_estimator=True)
    for warning in updated.warnings:
        warn(warning)
    return updated


def _by_iteration(model: Model) -> list[float]:
    history = dict(
        zip(model.history["iteration"], model.history["log_likelihood"].tolist(), strict=True)
    )
    return list(history.values())


def _first_small(values: Sequence[float], is_small: Callable[[float], bool]) -> int | None:
    return next((i for i in range(1, len(values)) if is_small(values[i] - values[i - 1])), None)


@contextmanager
def resident(
    data: dict[str, Any], weights: Any = None, labels: Any = None, **options: object
) -> Iterator[Resident]:
    rows = prepare(data, options, weights, labels)
    assert isinstance(rows.rows, Source)
    connection = default_connection()
    dataset = upload(connection, rows.rows, name=f"estimator-{new_request_id()}")
    try:
        yield Resident(dataset, rows.weights, rows.labels)
    finally:
        connection.discard("dataset", dataset.id)
        connection.sweep()
