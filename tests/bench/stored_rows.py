"""Rows on the disk: iterations beyond the memory limit, appends and reloads."""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import psutil
from service import BUILD, Service, serve, write_csv
from table import Row, duration, ratios, versus
from timing import REPEATS, seconds_of
from workloads import WORKLOADS

RANKS, TIMES_THE_LIMIT = 2, 4
APPENDS, APPENDED_ROWS = 300, 1000


def plain_read(size: int) -> list[float]:
    """Of a file that was just written, so that the kernel caches it as it does the scratch file."""
    with tempfile.TemporaryFile(dir=BUILD, buffering=0) as file:
        piece = bytearray(os.urandom(2**20))
        for _ in range(size // len(piece)):
            file.write(piece)

        def read() -> None:
            file.seek(0)
            while file.readinto(piece):
                pass

        return [seconds_of(read) for _ in range(REPEATS)]


def beyond_memory() -> Iterator[Row]:
    workload = replace(WORKLOADS["W1"], observations=4_000_000)
    size = 8 * 16 * workload.rows()
    limit = size // TIMES_THE_LIMIT // RANKS
    with serve(RANKS) as ample, serve(RANKS, memory_limit=limit) as tight:
        idle = tight.peak_bytes()
        for service in (tight, ample):
            service.load(workload, "d")
        start = ["--init-from", ample.folder / "d.json"]
        turns = [
            [statistics.median(each.round_seconds("d", *start)) for each in (tight, ample)]
            for _ in range(REPEATS)
        ]
        peak = (tight.peak_bytes() - idle) / RANKS
    streamed, resident = zip(*turns, strict=True)
    longer = list(map(max, resident, plain_read(size)))
    yield Row("W15", versus(streamed, longer), ratios(streamed, longer), most=1.25)
    yield Row("W15's peak memory, against the limit", f"{peak / 1e6:.0f} MB a rank", [peak / limit])


def reload_seconds(service: Service) -> float:
    """Kills a rank, and times the first fit once the next world answers."""
    ranks = psutil.Process(service.pid).children(recursive=True)
    next(rank for rank in ranks if rank.name() == "emfold-server").kill()
    time.sleep(1)
    service.run("status", "--wait", "60s")
    return seconds_of(lambda: service.run("fit", "@d", "--model", "gaussian(x0)"))


def appends() -> Iterator[Row]:
    with serve(is_durable=True) as service:
        service.load(WORKLOADS["W1"], "d")
        part = Path(service.folder, "part.csv")
        write_csv(replace(WORKLOADS["W1"], observations=APPENDED_ROWS), part)
        alone = [
            seconds_of(lambda: service.run("load", part, "--name", "p", "--replace"))
            for _ in range(REPEATS)
        ]
        appended = [
            seconds_of(lambda: service.run("load", part, "--name", "d", "--append"))
            for _ in range(APPENDS)
        ][-REPEATS:]
        reload = reload_seconds(service)
    what = f"The {APPENDS}th append to W1, against a load of its {APPENDED_ROWS} rows"
    yield Row(what, versus(appended, alone), ratios(appended, alone))
    yield Row(
        "A reload after those, and a fit of one column", duration([reload]), [reload], unit=" s"
    )
