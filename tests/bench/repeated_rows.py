"""A default fit to rows that repeat, against the same rows turned into counts beforehand."""

import math
import time
from collections.abc import Iterator

import numpy as np
from fields import Columns
from numpy.typing import NDArray
from service import serve
from table import Row, ratios, versus
from timing import REPEATS
from uncertainty import loaded

ROWS, ITEMS, CLASSES = 2_000_000, 12, 4
MODEL = f"mixture({CLASSES}, bernoulli(q*))"


def named(answers: NDArray[np.int8]) -> Columns:
    return {f"q{j}": item for j, item in enumerate(answers.T)}


def rows() -> Iterator[Row]:
    random = np.random.default_rng(0)
    chances = random.uniform(0.1, 0.9, (CLASSES, ITEMS))[random.integers(CLASSES, size=ROWS)]
    answers = (random.random((ROWS, ITEMS)) < chances).astype(np.int8)
    patterns, counts = np.unique(answers, axis=0, return_counts=True)
    with (
        serve() as service,
        loaded(service, named(answers), "all") as whole,
        loaded(service, named(patterns) | {"n": counts}, "counted") as counted,
    ):

        def fit(seconds: list[float], *words: str) -> float:
            start = time.perf_counter()
            result = service.run("fit", *words, "--model", MODEL)
            seconds.append(time.perf_counter() - start)
            return float(result["log_likelihood"])

        ours: list[float] = []
        by_hand: list[float] = []
        for _ in range(REPEATS):
            first = fit(ours, whole)
            second = fit(by_hand, counted, "--weights", "n", "--weight-kind", "frequency")
            if not math.isclose(first, second, rel_tol=1e-8):
                raise RuntimeError(f"the fits ended at {first} and {second}")
    what = f"W13 against its {len(counts)} distinct rows with weights"
    yield Row(what, versus(ours, by_hand), ratios(ours, by_hand), most=1.5)
