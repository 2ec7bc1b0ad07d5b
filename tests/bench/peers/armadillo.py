"""Armadillo, compiled for this very CPU and with OpenMP."""

import ctypes
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
from workloads import Workload

from peers import Fit

SOURCE = Path(__file__).with_suffix(".cc")
LIBRARY = SOURCE.parents[3] / "build/armadillo_peer.so"


def em(workload: Workload) -> Fit:
    if not LIBRARY.exists() or LIBRARY.stat().st_mtime < SOURCE.stat().st_mtime:
        flags = ["-O3", "-march=native", "-fopenmp", "-DARMA_NO_DEBUG", "-shared", "-fPIC"]
        subprocess.check_call(["g++", *flags, SOURCE, "-larmadillo", "-o", LIBRARY])
    function = ctypes.CDLL(str(LIBRARY)).FitGaussians
    function.restype = ctypes.c_double
    rows, parts = workload.matrix(), workload.starting_model()["components"]
    means = np.array([part["mean"] for part in parts])
    arguments = [rows.ctypes, len(rows), means.ctypes, *means.shape, parts[0]["form"] == "full"]

    def fit(iterations: int) -> Callable[[], float]:
        log_likelihood = float(function(*arguments, iterations))
        return lambda: log_likelihood

    return fit
