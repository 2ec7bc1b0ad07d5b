"""The rows for W8 and W9, which compare models with predictors with flexmix, StepMix and depmixS4.

A peer runs on a fraction of the observations, and its time is scaled. It takes a file of data and
a file with its start. For each line of input it runs that many iterations, or for 0 to convergence.
"""

import json
import math
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import predictor_problems as problems
import pyarrow
import pyarrow.csv
from rivals import best_environment, holding
from service import Service, serve
from table import Row, ratios, versus
from timing import REPEATS, Timer

TARGET_FOR_ITERATION = 20
TARGET_FOR_FIT = 10
# A peer stops a little short of the maximum.
AGREEMENT = 1e-4
TO_CONVERGENCE = 0
RSCRIPT = os.environ.get("EMFOLD_RSCRIPT", "Rscript")
IN_R = [RSCRIPT, "peers/in_r.R"]


@dataclass(frozen=True)
class Contest:
    what: str
    make: problems.Maker
    observations: int
    peer: str
    command: list[str]
    fraction: float


CONTESTS = {
    "W8": [
        Contest("Poisson regressions", problems.poisson_regressions, 500_000,
                "flexmix", [*IN_R, "flexmix"], fraction=0.1),
    ],
    "W9": [
        Contest("latent classes", problems.latent_classes, 200_000,
                "StepMix", [sys.executable, "-m", "peers.with_stepmix"], fraction=1),
        Contest("HMM", problems.switching_states, 2000,
                "depmixS4", [*IN_R, "depmixS4"], fraction=0.03),
    ],
}  # fmt: skip


def load(service: Service, problem: problems.Problem, name: str) -> list[str]:
    """Makes it resident, writes its start to start.json, and returns the files for a peer."""
    data, start = service.folder / f"{name}.csv", service.folder / f"{name}-start.csv"
    pyarrow.csv.write_csv(pyarrow.table(problem.cells), data)
    np.savetxt(start, problem.start_for_peer, delimiter=",")
    header = {"format": "emfold-model", "version": 1}
    (service.folder / "start.json").write_text(json.dumps(header | problem.start))
    service.run("load", data, "--name", name, *(["--group-by", "id"] * ("id" in problem.cells)))
    return [str(data), str(start)]


def fit(service: Service, name: str, iterations: int) -> tuple[float, float]:
    """The seconds and the log-likelihood of a fit with the usual acceleration."""
    flags = ["--init-from", service.folder / "start.json", "--tolerance", 1e-13]
    start = time.perf_counter()
    result = service.run("fit", f"@{name}", *flags, "--max-iterations", iterations)
    return time.perf_counter() - start, result["log_likelihood"]


def iterations_to_reach(service: Service, peer: str, theirs: float) -> int:
    """On the peer's rows. It fails unless both programs end at the same maximum."""
    most = 1000
    _, best = fit(service, "part", most)
    if best < theirs - 1e-10 * abs(theirs) or not math.isclose(best, theirs, rel_tol=AGREEMENT):
        raise RuntimeError(f"{peer} gives {theirs}, emfold {best}")
    caps = (min(math.ceil(4 * 1.15**k), most) for k in count())
    return next(cap for cap in caps if fit(service, "part", cap)[1] >= min(theirs, best))


def contest_rows(name: str, contest: Contest) -> Iterator[Row]:
    with serve() as service:
        load(service, contest.make(contest.observations), "all")
        files = load(service, contest.make(round(contest.fraction * contest.observations)), "part")
        ours = Timer(service.fitter("all", "--init-from", service.folder / "start.json"), span=0.3)
        with holding([*contest.command, *files], best_environment()) as program:
            whole, peer = program(TO_CONVERGENCE), Timer(program, max_iterations=10)
            iterations = iterations_to_reach(service, contest.peer, whole.log_likelihood)
            for timer in (ours, peer):
                timer.calibrate()
            for _ in range(REPEATS):
                for timer in (ours, peer):
                    timer.repeat()
        fits = [fit(service, "all", iterations)[0] for _ in range(REPEATS)]

    what = f"{name}, {contest.what}, against {contest.peer} on {contest.fraction:.0%} of the rows"
    theirs = [seconds / contest.fraction for seconds in peer.seconds]
    yield Row(
        what, versus(ours.seconds, theirs), ratios(theirs, ours.seconds), TARGET_FOR_ITERATION
    )
    theirs = [whole.seconds / contest.fraction] * len(fits)
    measured = f"{versus(fits, theirs)}; {iterations} iterations of emfold"
    yield Row(
        "The same, to the peer's log-likelihood", measured, ratios(theirs, fits), TARGET_FOR_FIT
    )


def rows(name: str) -> Iterator[Row]:
    for contest in CONTESTS[name]:
        yield from contest_rows(name, contest)
