"""Runs the real programs: the command, and services under mpirun."""

import csv
import json
import os
import re
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import grpc
import numpy as np
import psutil

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("EMFOLD_BIN", ROOT / "build/bin"))
EMFOLD = str(BIN / "emfold")
SERVER = str(BIN / "emfold-server")
# The sanitizers make the kernels some thirty times slower.
PATIENCE = 900 if "asan" in BIN.parts else 120
FREE_PORTS = ["--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]
ENDLESS = ["--tolerance", "0", "--max-iterations", "2000000000"]

# No test's service may find another's state, or write in the real home. --state-dir beats the first
# of these, and a test of the default removes it.
_STATE_HOME = tempfile.TemporaryDirectory(prefix="emfold-tests-")
os.environ |= {"EMFOLD_EPHEMERAL": "true", "XDG_STATE_HOME": _STATE_HOME.name}


def command_line(*words):
    return [EMFOLD, *map(str, words)]


def emfold(*words, status=0):
    done = subprocess.run(command_line(*words), capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode in np.atleast_1d(status), done.stderr
    return done


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def ranks_below(pid):
    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return [process for process in family if process.name() == "emfold-server"]


def listeners_below(pid):
    """The TCP and UDP addresses on which a process and its descendants listen, with their names."""
    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return [
        (process.name(), *each.laddr)
        for process in family
        for each in process.net_connections("inet")
        if not each.raddr
    ]


def assert_stays_on_loopback(pid):
    """For a process that has started mpirun."""
    listeners = listeners_below(pid)
    assert {"mpirun", "prterun"} & {name for name, _, _ in listeners}
    assert {host for _, host, _ in listeners} <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}, listeners


def write_csv(path="data.csv", **columns):
    """None and NaN are written as missing cells."""
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        cells = [np.asarray(column, dtype=object).tolist() for column in columns.values()]
        for row in zip(*cells, strict=True):
            writer.writerow(["" if cell != cell else cell for cell in row])
    return path


def write_json_lines(rows, path="data.jsonl"):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_json_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def read_model(path="model.json"):
    """A saved model as --json prints it, which is without what it remembers of its data."""
    model = json.loads(Path(path).read_text(encoding="utf-8"))
    del model["running"]
    model.pop("fitted_data", None)
    model.pop("uncertainty", None)
    return model


def numbers_in(tree):
    if isinstance(tree, dict | list):
        children = tree.values() if isinstance(tree, dict) else tree
        return [number for child in children for number in numbers_in(child)]
    return [tree] if isinstance(tree, float) else []


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


def posteriors(rows):
    return np.column_stack([column(rows, name) for name in rows[0] if name.startswith("p_")])


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def two_clusters(rows=400, seed=0):
    """Columns x and y, with 65% of the rows about (0, 0) and the rest about (6, 5)."""
    random = np.random.default_rng(seed)
    far = random.random(rows) < 0.35
    return {"x": random.normal(6.0 * far), "y": random.normal(5.0 * far)}


class Service:
    """A running service, from any command that prints its addresses."""

    def __init__(self, command, log, **options):
        self.log = Path(log)
        with self.log.open("w") as errors:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                **options,
            )
        announced = {}
        while "listening" not in announced:
            words = self.process.stdout.readline().split()
            assert words, self.log.read_text()
            announced[words[0]] = words[-1]
        self.address = announced["listening"]
        self.metrics_url, self.health_address = announced.get("metrics"), announced.get("health")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE)
        assert "Sanitizer" not in self.log.read_text(), self.log.read_text()

    def run(self, *words, status=0):
        return emfold(*words, "--server", self.address, status=status)

    def json(self, *words):
        return json.loads(self.run(*words, "--json").stdout)

    def refusal(self, *words):
        done = self.run(*words, status=2)
        assert done.stdout == ""
        return done.stderr

    def fit(self, data, model, *flags):
        return self.json("fit", data, "--model", model, "--output", "model.json", *flags)

    def given(self, data, model, *flags):
        """Saves a model that gives every value, unchanged."""
        return self.fit(data, model, "--max-iterations", 0, *flags)

    def history(self, stubs, job):
        """A fit's progress after each round."""
        with self.channel() as channel:
            events = stubs.service.JobServiceStub(channel).WatchJob(
                stubs.job.WatchJobRequest(job=job)
            )
            return [event.progress for event in events if event.HasField("progress")]

    def impute(self, data, *flags):
        """The rows, filled in from the last model that was fitted."""
        self.run("impute", data, "--model-file", "model.json", "--output", "filled.csv", *flags)
        return read_csv("filled.csv")

    def score(self, data, *flags):
        """The totals and the rows, under the last model that was fitted."""
        files = ["--model-file", "model.json", "--output", "rows.csv"]
        return self.json("score", data, *files, *flags), read_csv("rows.csv")

    def channel(self):
        return grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)])

    def state_of(self, job):
        return next(each["state"] for each in self.json("jobs")["jobs"] if each["id"] == job)

    def scrape(self):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            self.metrics_url
        ) as page:
            return page.read().decode()

    def metric(self, name):
        """Each series' value, by the text between its braces."""
        found = re.findall(rf"^{name}\{{(.*)\}} (\S+)$", self.scrape(), flags=re.MULTILINE)
        assert found, f"no series of {name}"
        return {labels: float(value) for labels, value in found}


def serve(ranks, log="service.log", *flags):
    return Service(command_line("serve", "--ranks", ranks, *FREE_PORTS, *flags), log)
