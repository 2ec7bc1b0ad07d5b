"""The rows for W10, which compares the bootstrap with those of mclust and scikit-learn.

Every program is timed from its own fit of the same rows. A peer takes a file of data and a number
of replicates. It prints its seconds, its log-likelihood, and the errors of the weights and then of
the means, from the largest component to the smallest.
"""

import json
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from predictor_problems import named
from rivals import best_environment
from service import serve
from table import Row, versus
from timing import REPEATS
from uncertainty import loaded, timed
from uncertainty_problems import full_gaussians
from with_predictors import AGREEMENT, RSCRIPT

REPLICATES = 200
TARGET = 20
PEERS = {
    "MclustBootstrap": [RSCRIPT, "peers/mclust_bootstrap.R"],
    "scikit-learn": [sys.executable, "-m", "peers.scikit_bootstrap"],
}


def run_peer(command: list[str], data: Path) -> Any:
    words = [*command, str(data), str(REPLICATES)]
    return json.loads(
        subprocess.check_output(words, cwd=Path(__file__).parent, env=best_environment())
    )


def rows() -> Iterator[Row]:
    cells = full_gaussians(np.random.default_rng(0), columns=6)
    with serve() as service, loaded(service, named("x", cells), "rows") as data:
        start, file = service.folder / "start.json", service.folder / "peer.csv"
        service.run("fit", data, "--model", "mixture(4, mvn(x*))", "--output", start)
        flags = ["--init-from", start, "--standard-errors", "bootstrap", "--replicates", REPLICATES]
        runs = [timed(service, "fit", data, *flags) for _ in range(REPEATS)]
        np.savetxt(file, cells, delimiter=",")
        peers = {name: run_peer(command, file) for name, command in PEERS.items()}

    ours, fit = [seconds for seconds, _ in runs], runs[0][1]
    tree = fit["standard_errors"]
    errors = np.concatenate([tree["weights"], *(each["mean"] for each in tree["components"])])
    for name, peer in peers.items():
        if not math.isclose(peer["log_likelihood"], fit["log_likelihood"], rel_tol=AGREEMENT):
            raise RuntimeError(
                f"{name} gives {peer['log_likelihood']}, emfold {fit['log_likelihood']}"
            )
        speed_ups = [peer["seconds"] / seconds for seconds in ours]
        yield Row(f"W10, against {name}", versus(ours, [peer["seconds"]]), speed_ups, TARGET)
        shares = (errors / peer["errors"]).tolist()
        yield Row("Our errors over theirs", "weights and means", shares, least=0.85, most=1.15)
