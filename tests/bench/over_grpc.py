"""The rows that are too quick to time through a command, and so call the API."""

import importlib
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import grpc
import numpy as np
from service import PLAIN, ROOT, Service, serve
from table import Row, duration, ratios, versus
from timing import REPEATS, seconds_of
from workloads import WORKLOADS, diagonal

JOBS = 40


def generated(name: str) -> Any:
    folder = ROOT / "build/stubs"
    if str(folder) not in sys.path:
        folder.mkdir(exist_ok=True)
        outputs = [f"--python_out={folder}", f"--grpc_python_out={folder}"]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}", *outputs]
        subprocess.check_call([*protoc, *(ROOT / "proto/emfold/v1").glob("*.proto")])
        sys.path.append(str(folder))
    return importlib.import_module(f"emfold.v1.{name}")


@contextmanager
def stub(service: Service, name: str) -> Iterator[Any]:
    with grpc.insecure_channel(service.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield getattr(generated("service_pb2_grpc"), name)(channel)


def shared_rounds() -> Iterator[Row]:
    messages = generated("job_pb2")
    with serve() as service, stub(service, "JobServiceStub") as jobs:
        service.load(diagonal(3, 2, rows=300), "small")
        model = "mixture(3, gaussian(x*))"

        def seconds_in_rounds(starts: int, iterations: int) -> float:
            before = sum(service.metric("emfold_round_duration_seconds_sum").values())
            options = {"restarts": starts, "max_iterations": iterations, "tolerance": 0}
            options |= {"no_acceleration": True, "init": messages.FitOptions.INIT_RANDOM_ROWS}
            request = messages.SubmitFitRequest(dataset="small", spec_text=model, options=options)
            for _ in range(JOBS):
                job = jobs.SubmitFit(request).id
                # Watching would take a core from the ranks.
                time.sleep(0.005)
                *_, last = jobs.WatchJob(messages.WatchJobRequest(job=job))
                if last.job.fit.dropped_starts > 0 or last.job.fit.starts != starts:
                    raise RuntimeError(f"not all the starts ran: {last.job}")
            return sum(service.metric("emfold_round_duration_seconds_sum").values()) - before

        def iteration_of_sixteen(at_once: int) -> float:
            # No start is dropped before its sixteenth pass.
            extra = seconds_in_rounds(at_once, 14) - seconds_in_rounds(at_once, 1)
            return extra / 13 / JOBS * 16 / at_once

        turns = [(iteration_of_sixteen(16), iteration_of_sixteen(1)) for _ in range(REPEATS)]
    shared, separate = zip(*turns, strict=True)
    what = "An iteration of 16 starts on 300 rows, shared against in turn"
    yield Row(what, versus(shared, separate), ratios(separate, shared), 3)


def latency() -> Iterator[Row]:
    with serve() as service, stub(service, "ModelServiceStub") as models:
        service.load(WORKLOADS["W1"], "W1")
        fit = ["fit", "@W1", "--init-from", service.folder / "W1.json", *PLAIN, "--max-iterations"]
        model = service.run(*fit, 1)["model_id"]
        row = {"columns": [{"name": f"x{j}", "numbers": [0.1 * j]} for j in range(16)]}
        request = generated("model_pb2").ScoreRowsRequest(model=model, rows=row)
        job = service.run(*fit, 10**9, "--detach")["job"]
        call = partial(models.ScoreRows, request)
        turns = np.array([[seconds_of(call) for _ in range(1000)] for _ in range(REPEATS)])
        if service.run("jobs")["jobs"][-1]["state"] != "running":
            raise RuntimeError(f"{job} ended before the calls did")
    what = "`ScoreRows` of one row during a fit of W1, 99th percentile"
    tails = list(1e3 * np.quantile(turns, 0.99, axis=1))
    yield Row(what, f"The median is {duration(list(turns.ravel()))}", tails, most=5, unit=" ms")
