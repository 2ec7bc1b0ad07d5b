"""mixle: in chunks, through its fused kernels, and under MPI."""

from collections.abc import Callable
from io import StringIO
from typing import Any

import numpy as np
from fields import Node
from mixle import stats
from mixle.engines import FUSED_NUMPY_ENGINE
from mixle.inference.estimation import optimize
from mixle.stats.compute.sequence import seq_encode, seq_estimate, seq_log_density_sum
from workloads import Workload

from peers import Fit

CHUNK_ROWS = 8192


def translate(node: Node) -> tuple[Any, Any]:
    """The distribution and its estimator."""
    children = node.get("components") or node.get("states") or node.get("fields") or []
    pairs = [translate(child) for child in children]
    parts, estimators = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    match node["family"], node.get("form"):
        case "mixture", _:
            mixture = stats.MixtureDistribution(parts, node["weights"])
            return mixture, stats.MixtureEstimator(estimators)
        case "hmm", _:
            chain = stats.HiddenMarkovModelDistribution(
                parts, node["initial"], node["transitions"], use_numba=True
            )
            return chain, stats.HiddenMarkovEstimator(estimators, use_numba=True)
        case "record", _:
            return stats.CompositeDistribution(parts), stats.CompositeEstimator(estimators)
        case "mvn", "full":
            full = stats.MultivariateGaussianDistribution(node["mean"], node["covariance"])
            return full, stats.MultivariateGaussianEstimator(len(node["mean"]), ridge=0)
        case "mvn", _:
            diagonal = stats.DiagonalGaussianDistribution(node["mean"], node["covariance"])
            return diagonal, stats.DiagonalGaussianEstimator(len(node["mean"]), ridge=0)
        case "gaussian", _:
            normal = stats.GaussianDistribution(node["mean"], node["variance"])
            return normal, stats.GaussianEstimator()
        case "poisson", _:
            return stats.PoissonDistribution(node["rate"]), stats.PoissonEstimator()
        case "gamma", _:
            return stats.GammaDistribution(node["shape"], 1 / node["rate"]), stats.GammaEstimator()
    labels = stats.IntegerCategoricalDistribution(0, node["probabilities"])
    return labels, stats.IntegerCategoricalEstimator(0, len(node["probabilities"]) - 1)


def observations(workload: Workload) -> Any:
    if workload.lengths:
        cells = workload.matrix().reshape(workload.observations, -1)
        return cells.tolist()
    if len(workload.fields) == 1:
        return workload.matrix()
    return list(zip(*(column.tolist() for column in workload.cells().values()), strict=True))


def chunks_of(workload: Workload) -> int:
    return int(np.ceil(workload.rows() / CHUNK_ROWS))


def plain_em(encoded: Any, start: Any, estimator: Any) -> Fit:
    def fit(iterations: int) -> Callable[[], float]:
        model = start
        for _ in range(iterations):
            model = seq_estimate(encoded, estimator, model)
        return lambda: float(seq_log_density_sum(encoded, model)[1])

    return fit


def in_chunks(workload: Workload) -> Fit:
    start, estimator = translate(workload.starting_model())
    encoded = seq_encode(observations(workload), model=start, num_chunks=chunks_of(workload))
    return plain_em(encoded, start, estimator)


def under_mpi(workload: Workload) -> Fit:
    from mixle.utils.parallel.mpi import MPIEncodedData

    start, estimator = translate(workload.starting_model())
    chunks = (chunks_of(workload) + 1) // 2
    encoded = MPIEncodedData(observations(workload), estimator, sub_chunks=chunks)
    return plain_em(encoded, start, estimator)


def fused(workload: Workload) -> Fit:
    start, estimator = translate(workload.starting_model())
    encoded = seq_encode(observations(workload), model=start)
    options = {
        "enc_data": encoded,
        "prev_estimate": start,
        "engine": FUSED_NUMPY_ENGINE,
        "fused_options": {"parallel": True},
    }

    def fit(iterations: int) -> Callable[[], float]:
        model = optimize(None, estimator, max_its=iterations, delta=None, out=StringIO(), **options)
        return lambda: float(seq_log_density_sum(encoded, model)[1])

    return fit
