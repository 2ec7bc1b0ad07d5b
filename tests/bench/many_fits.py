"""A model for each of many groups, against a loop of scikit-learn's fits on all the cores."""

import os
import time
from collections.abc import Iterator

import numpy as np
from fields import Columns
from joblib import Parallel, delayed
from numpy.typing import NDArray
from service import Service, serve
from sklearn.mixture import GaussianMixture
from table import Row, ratios, versus
from timing import REPEATS, seconds_of
from uncertainty import loaded

GROUPS, ROWS, COLUMNS, COMPONENTS = 1000, 500, 2, 3
MODEL = f"mixture({COMPONENTS}, mvn(x*))"


def fit_one(cells: NDArray[np.float64]) -> float:
    return float(GaussianMixture(COMPONENTS, random_state=0).fit(cells).lower_bound_) * len(cells)


def fit_all(service: Service, data: str, *flags: object) -> tuple[float, float]:
    """The seconds until the job has ended, and its log-likelihood."""
    start = time.perf_counter()
    job = service.run("fit", data, "--model", MODEL, "--by", "shop", *flags, "--detach")["job"]
    service.wait(job)
    seconds = time.perf_counter() - start
    return seconds, float(service.run("watch", job)["log_likelihood"])


def rows() -> Iterator[Row]:
    random = np.random.default_rng(0)
    means = random.normal(0, 3, (GROUPS, COMPONENTS, COLUMNS))
    components = random.integers(COMPONENTS, size=(GROUPS, ROWS, 1))
    cells = random.normal(np.take_along_axis(means, components, axis=1))
    columns: Columns = {f"x{j}": cells[..., j].ravel() for j in range(COLUMNS)}
    columns["shop"] = np.arange(GROUPS).repeat(ROWS)
    with (
        serve() as service,
        loaded(service, columns, "groups") as data,
        Parallel(len(os.sched_getaffinity(0))) as parallel,
    ):

        def fit_each() -> float:
            return float(sum(parallel(delayed(fit_one)(group) for group in cells)))

        of_peer = fit_each()
        turns = [
            (seconds_of(fit_each), fit_all(service, data, "--restarts", 1)[0])
            for _ in range(REPEATS)
        ]
        searching, log_likelihood = fit_all(service, data)
    peer, one_start = zip(*turns, strict=True)
    yield Row("W14 with one start", versus(one_start, peer), ratios(peer, one_start), least=15)
    search = [searching] * REPEATS
    yield Row(
        "W14, one timing of the default search", versus(search, peer), ratios(peer, search), 1
    )
    yield Row("Its lead in log-likelihood", "", [log_likelihood - of_peer], least=0, unit=" nats")
