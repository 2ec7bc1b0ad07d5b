"""Starts each peer in a process of its own, with the settings that suit it best."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from timing import Program, Run

GAUSSIANS = ("W1", "W2", "W3", "W7")
CHAINS = ("W5", "W6")


def best_environment() -> dict[str, str]:
    inherited = ("OPENBLAS_", "OMP_NUM_THREADS")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(inherited)}
    return environment | {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 36)}


@contextmanager
def holding(command: list[str], environment: dict[str, str]) -> Iterator[Program]:
    """A process that answers each line of input, a number of iterations, with a Run as JSON."""
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment,
        cwd=Path(__file__).parent,
    ) as peer:

        def run(iterations: int) -> Run:
            assert peer.stdin is not None
            assert peer.stdout is not None
            print(iterations, file=peer.stdin, flush=True)
            return Run(**json.loads(peer.stdout.readline()))

        yield run


@dataclass(frozen=True)
class Rival:
    name: str
    module: str
    function: str
    workloads: tuple[str, ...]
    ranks: int = 1

    @contextmanager
    def holding(self, workload: str) -> Iterator[Program]:
        environment = best_environment()
        command = [sys.executable, "-m", "peers", self.module, self.function, workload]
        if self.ranks > 1:
            environment |= {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}
            as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
            local = ["--oversubscribe", "--bind-to", "none", "--mca", "btl", "self,vader"]
            command = ["mpirun", *as_root, *local, "-n", str(self.ranks), *command]
        with holding(command, environment) as program:
            yield program


RIVALS = [
    Rival("scikit-learn", "scikit", "em", GAUSSIANS),
    Rival("hmmlearn", "scikit", "em", CHAINS),
    # Without its fused kernels, mixle takes over thirty times as long on W4.
    Rival("mixle in chunks", "with_mixle", "in_chunks", (*GAUSSIANS, *CHAINS)),
    Rival("mixle fused", "with_mixle", "fused", (*GAUSSIANS, "W4", *CHAINS)),
    Rival("mixle under MPI", "with_mixle", "under_mpi", (*GAUSSIANS, *CHAINS), ranks=2),
    Rival("pomegranate", "with_pomegranate", "em", GAUSSIANS),
    Rival("Armadillo", "armadillo", "em", GAUSSIANS),
]
SCORER = Rival("score_samples", "scikit", "scoring", ("W1", "W2", "W5"))
