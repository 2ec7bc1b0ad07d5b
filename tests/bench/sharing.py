"""What checkpoints cost, and how soon a small job or a cancel gets through, with a --state-dir."""

import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from service import PLAIN, Service, serve
from table import Row, duration, versus
from timing import REPEATS, seconds_of
from workloads import WORKLOADS, diagonal

ENDLESS = [*PLAIN, "--max-iterations", 10**9, "--detach"]


def cancel(service: Service, job: str) -> None:
    """Returns when its work has stopped."""
    subprocess.check_output(service.command("cancel", job))
    while service.run("status")["running_jobs"] > 0:
        time.sleep(0.005)


def checkpoints(service: Service, what: str, *flags: object) -> Row:
    def spent() -> tuple[float, float]:
        name = "emfold_checkpoint_duration_seconds"
        return service.metric(f"{name}_sum")[""], service.metric(f"{name}_count")[""]

    before, start = spent(), time.perf_counter()
    job = service.run("fit", *flags, "--tolerance", 0, "--max-iterations", 10**9, "--detach")["job"]
    time.sleep(20)
    seconds, count = np.subtract(spent(), before)
    share = 100 * seconds / (time.perf_counter() - start)
    cancel(service, job)
    return Row(
        f"Checkpoints: {what}",
        f"{count:.0f} of {duration([seconds / count])} in 20 s",
        [share],
        most=2,
        unit="%",
    )


def behind(service: Service, what: str, *flags: object) -> Iterator[Row]:
    small = partial(service.run, "fit", "@small", "--model", "mixture(3, gaussian(x*))")
    alone, crowded, cancels = [], [], []
    for _ in range(REPEATS):
        alone.append(seconds_of(small))
        job = service.run("fit", *flags, *ENDLESS)["job"]
        time.sleep(2)
        crowded.append(seconds_of(small))
        cancels.append(seconds_of(partial(cancel, service, job)))
    yield Row(f"A small fit behind {what}", f"{versus(crowded, alone)} alone", crowded, unit=" s")
    yield Row(f"Cancelling {what}", "Until its work has stopped", cancels, most=1, unit=" s")


def rows() -> Iterator[Row]:
    with serve(is_durable=True) as service:
        service.load(diagonal(3, 2, rows=2000), "small")
        service.load(WORKLOADS["W1"], "large")
        service.load(replace(WORKLOADS["W3"], observations=20_000), "wide")
        service.load(replace(WORKLOADS["W5"], observations=1, lengths=(10**6, 10**6)), "long")
        yield checkpoints(service, "W7's size", "@small", "--model", "mixture(3, gaussian(x*))")
        yield checkpoints(service, "W1", "@large", "--model", "mixture(16, gaussian(x*))")
        many = ["--model", "mixture(16, mvn(x*))", "--restarts", 24]
        yield checkpoints(service, "24 starts of W3's model", "@wide", *many)
        one = ["--restarts", 1, "--init", "random-responsibilities"]
        yield from behind(
            service,
            "1000 full Gaussians on W1",
            "@large",
            "--model",
            "mixture(1000, mvn(x*))",
            *one,
        )
        yield from behind(
            service,
            "300 states on one sequence of 1M steps",
            "@long",
            "--model",
            "hmm(300, gaussian(x*))",
            *one,
        )
