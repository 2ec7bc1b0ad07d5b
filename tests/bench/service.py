"""emfold as a running service, driven through its public commands."""

import json
import re
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import psutil
import pyarrow
import pyarrow.csv
from corpus import Corpus
from timing import Program, Run
from workloads import Workload

ROOT = Path(__file__).resolve().parents[2]
EMFOLD = (ROOT / "build/bin/emfold").resolve()
BUILD = EMFOLD.parents[1]
PLAIN = ["--tolerance", "0", "--no-acceleration"]


def write_csv(workload: Workload, path: Path) -> None:
    random = np.random.default_rng(3)
    columns = {
        name: pyarrow.array(cells, mask=random.random(len(cells)) < 0.1 * workload.is_messy)
        for name, cells in workload.cells().items()
    }
    lengths = workload.sequence_lengths()
    if workload.lengths:
        columns["id"] = np.arange(workload.observations).repeat(lengths)
    if workload.is_messy:
        columns["weight"] = random.uniform(0.5, 2, workload.observations).repeat(lengths)
    pyarrow.csv.write_csv(pyarrow.table(columns), path)


@dataclass(frozen=True)
class Service:
    address: str
    metrics_url: str
    pid: int
    folder: Path

    def command(self, *words: object) -> list[str]:
        return [str(EMFOLD), *map(str, words), "--server", self.address]

    def run(self, *words: object, stdin: IO[bytes] | None = None) -> Any:
        command = [*self.command(*words), "--json"]
        done = subprocess.run(command, stdin=stdin, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return json.loads(done.stdout)

    def wait(self, job: str) -> None:
        subprocess.run(self.command("watch", job), capture_output=True, check=True)

    def load(self, workload: Workload, name: str) -> Program:
        """Makes it resident, and returns plain EM from its starting model."""
        data, model = self.folder / "data.csv", self.folder / f"{name}.json"
        write_csv(workload, data)
        header = {"format": "emfold-model", "version": 1}
        model.write_text(json.dumps(header | workload.starting_model()))
        grouping = ["--group-by", "id"] if workload.lengths else []
        self.run("load", data, "--name", name, "--replace", *grouping)
        weights = ["--weights", "weight"] if workload.is_messy else []
        return self.fitter(name, "--init-from", model, *weights)

    def load_corpus(self, corpus: Corpus, name: str) -> None:
        corpus.write(self.folder / "data.jsonl")
        self.run("load", self.folder / "data.jsonl", "--name", name, "--replace")

    def fitter(self, dataset: str, *flags: object) -> Program:
        def run(iterations: int) -> Run:
            start = time.perf_counter()
            fit = self.run("fit", f"@{dataset}", *flags, *PLAIN, "--max-iterations", iterations)
            seconds = time.perf_counter() - start
            if fit["iterations"] != iterations:
                raise RuntimeError(f"emfold ran {fit['iterations']} of {iterations} iterations")
            subprocess.check_output(self.command("delete", fit["model_id"]))
            return Run(seconds, fit["log_likelihood"], self.peak_bytes())

        return run

    def round_seconds(self, dataset: str, *flags: object, rounds: int = 9) -> list[float]:
        """The time from each round to the next, for a model that is slow to start and to save."""
        fit = ["fit", f"@{dataset}", *flags, *PLAIN, "--max-iterations", 10**9, "--detach"]
        job = self.run(*fit)["job"]
        moments: dict[float, float] = {}
        while len(moments) <= rounds:
            moments.setdefault(
                self.metric("emfold_fit_iteration").get(job, -1), time.perf_counter()
            )
            moments.pop(-1, None)
            time.sleep(0.01)
        subprocess.check_output(self.command("cancel", job))
        return list(np.diff(list(moments.values())) / np.diff(list(moments)))

    def peak_bytes(self) -> int:
        """Of all the ranks together, since they started."""
        total = 0
        for process in psutil.Process(self.pid).children(recursive=True):
            if process.name() == "emfold-server":
                status = Path(f"/proc/{process.pid}/status").read_text()
                total += int(status.partition("VmHWM:")[2].split()[0]) * 1024
        if total == 0:
            raise RuntimeError("the service has no ranks")
        return total

    def metric(self, name: str) -> dict[str, float]:
        """Each series' value, by the value of its one label, if it has one."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(self.metrics_url) as page:
            found = re.findall(rf'^{name}(?:\{{\w+="(.*)"\}})? (\S+)$', page.read().decode(), re.M)
        return {label: float(value) for label, value in found}


@contextmanager
def serve(
    ranks: int = 2, threads: int = 1, is_durable: bool = False, memory_limit: int | None = None
) -> Iterator[Service]:
    """With a `memory_limit`, the rows that do not fit go to a scratch folder."""
    sizes = ["--ranks", str(ranks), "--threads", str(threads)]
    if memory_limit is not None:
        sizes += [f"--memory-limit={memory_limit}B", f"--scratch-dir={BUILD / 'scratch'}"]
    ports = ["--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]
    command = [str(EMFOLD), "serve", *sizes, *ports, "--data-root"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*command, folder, f"--state-dir={folder}/state" if is_durable else "--ephemeral"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process,
    ):
        try:
            assert process.stdout is not None
            metrics, address = (process.stdout.readline().split()[-1].decode() for _ in range(2))
            yield Service(address, metrics, process.pid, Path(folder))
        finally:
            process.terminate()
