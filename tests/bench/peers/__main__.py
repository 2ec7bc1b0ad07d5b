"""Holds a workload in one peer, and runs as many iterations as each line of input asks for."""

import importlib
import json
import logging
import os
import resource
import sys
import time
import warnings

from workloads import SEPARATED, WORKLOADS

from peers import Fit


def main() -> None:
    module, function, workload = sys.argv[1:]
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    hold = getattr(importlib.import_module(f"peers.{module}"), function)
    fit: Fit = hold((WORKLOADS | SEPARATED)[workload])
    world = None
    if "OMPI_COMM_WORLD_RANK" in os.environ:
        world = importlib.import_module("mpi4py.MPI").COMM_WORLD
    is_first = world is None or world.rank == 0
    while True:
        line = sys.stdin.readline() if is_first else ""
        # MPI's own waiting would take a core from whichever program is being timed.
        arrival = world.Ibarrier() if world else None
        while arrival is not None and not arrival.Test():
            time.sleep(0.005)
        if not (line := world.bcast(line) if world else line):
            return
        start = time.perf_counter()
        score = fit(int(line))
        result = {"seconds": time.perf_counter() - start, "log_likelihood": score()}
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        result["peak_bytes"] = world.allreduce(peak) if world else peak
        if is_first:
            print(json.dumps(result), flush=True)


main()
