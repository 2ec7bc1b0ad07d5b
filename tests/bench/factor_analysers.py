"""Factor analysers on a wide table, against their bare arithmetic and against full covariances."""

import subprocess
import sys
from collections.abc import Iterator

from fields import Factors
from rivals import best_environment
from service import ROOT, serve
from table import Row, ratios, versus
from timing import REPEATS, Timer
from workloads import Workload

FIELD = Factors(size=784, factors=8)
WORKLOAD = Workload(16, (FIELD,), 50_000)


def seconds_of_peer(name: str) -> float:
    command = [sys.executable, "-m", "peers.wide", name]
    return float(subprocess.check_output(command, cwd=ROOT / "tests/bench", env=best_environment()))


def rows() -> Iterator[Row]:
    with serve(2, threads=1) as service:
        ours = Timer(service.load(WORKLOAD, "W11"), span=2)
        ours.calibrate()
        products = []
        for _ in range(REPEATS):
            ours.repeat()
            products.append(seconds_of_peer("products"))
    what = "W11 against NumPy's two products"
    yield Row(what, versus(ours.seconds, products), ratios(ours.seconds, products), most=2)
    full = [seconds_of_peer("full_covariances")] * REPEATS
    what = "W11 against one timing of scikit-learn's full covariances"
    yield Row(what, versus(ours.seconds, full), ratios(full, ours.seconds), 40)
