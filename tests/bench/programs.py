"""The programs under test, each with a workload resident, ready to run a number of iterations."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from workloads import WORKLOADS


@dataclass(frozen=True)
class Run:
    seconds: float
    log_likelihood: float
    peak_bytes: int


Program = Callable[[int], Run]


def peak_bytes_of_ranks(pid: int) -> int:
    total = 0
    for process in psutil.Process(pid).children(recursive=True):
        if process.name() == "emfold-server":
            status = Path(f"/proc/{process.pid}/status").read_text()
            total += int(status.partition("VmHWM:")[2].split()[0]) * 1024
    return total


@contextmanager
def service(command: str) -> Iterator[tuple[str, int]]:
    """The address and the process id of a two-rank service."""
    serve = [command, "serve", "--ranks", "2", "--listen", "127.0.0.1:0", "--metrics-listen", "off"]
    with subprocess.Popen(
        serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            assert process.stdout is not None
            yield process.stdout.readline().removeprefix("listening on ").strip(), process.pid
        finally:
            process.terminate()


@contextmanager
def emfold(name: str, command: str) -> Iterator[Program]:
    """Driven through its public commands."""
    with tempfile.TemporaryDirectory() as folder, service(command) as (address, pid):
        client = ["--server", address, "--json"]
        data, model = Path(folder, "data.csv"), Path(folder, "start.json")
        WORKLOADS[name].write_csv(data)
        WORKLOADS[name].write_starting_model(model)
        subprocess.check_output([command, "load", data, "--name", name, *client])

        def run(iterations: int) -> Run:
            search = ["--max-iterations", str(iterations), "--tolerance", "0", "--no-acceleration"]
            start = time.perf_counter()
            output = subprocess.check_output(
                [command, "fit", f"@{name}", "--init-from", model, *search, *client],
                stderr=subprocess.DEVNULL,
            )
            seconds = time.perf_counter() - start
            fit = json.loads(output)
            if fit["iterations"] != iterations:
                raise RuntimeError(f"emfold ran {fit['iterations']} of {iterations} iterations")
            return Run(seconds, fit["log_likelihood"], peak_bytes_of_ranks(pid))

        yield run


@contextmanager
def scikit_learn(name: str) -> Iterator[Program]:
    """In a process of its own, with the allocator settings that suit it best."""
    inherited_limits = ("OPENBLAS_", "OMP_NUM_THREADS")
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith(inherited_limits)
    }
    environment |= {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 36)}
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("scikit_learn_peer.py"), name],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environment,
    ) as peer:

        def run(iterations: int) -> Run:
            assert peer.stdin is not None
            assert peer.stdout is not None
            print(iterations, file=peer.stdin, flush=True)
            return Run(**json.loads(peer.stdout.readline()))

        yield run
