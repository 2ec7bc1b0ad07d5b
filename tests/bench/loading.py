"""How soon a file is resident, beside pyarrow's reader on the same cores."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow.csv
import pyarrow.parquet
from service import Service, serve, write_csv
from table import Row, ratios, versus
from timing import seconds_of
from workloads import WORKLOADS, diagonal

REPEATS = 9
WIDE_ROWS, WIDE_COLUMNS = 4000, 768


def seconds_to_load(
    service: Service, path: Path, *flags: str, stdin: IO[bytes] | None = None
) -> float:
    seconds = seconds_of(partial(service.run, "load", path, "--name", "rows", *flags, stdin=stdin))
    service.run("delete", "@rows")
    # The ranks free the rows in their own time, and before they take the next command.
    service.run("describe", service.folder / "tiny.csv")
    return seconds


def seconds_through_socket(service: Service, path: Path) -> float:
    """As from another machine. Standard input is never lent."""
    with path.open("rb") as file:
        return seconds_to_load(service, Path("-"), stdin=file)


def rows() -> Iterator[Row]:
    yield from of_csv()
    yield from of_parquet()


def of_parquet() -> Iterator[Row]:
    table = pyarrow.table(WORKLOADS["W1"].cells())
    with serve() as service:
        (service.folder / "tiny.csv").write_text("x\n1\n")
        path = service.folder / "whole.parquet"
        for groups in (8, 1):
            pyarrow.parquet.write_table(table, path, row_group_size=len(table) // groups)
            runs = [
                partial(seconds_of, partial(pyarrow.parquet.read_table, path)),
                partial(seconds_to_load, service, path, "--remote"),
                partial(seconds_to_load, service, path),
                partial(seconds_through_socket, service, path),
            ]
            turns = [[run() for run in runs] for _ in range(1 + REPEATS)][1:]
            peer, remote, upload, sent = zip(*turns, strict=True)
            what = f"W1's Parquet, {path.stat().st_size / 1e6:.0f} MB in {groups} row group"
            what += "s" * (groups > 1) + ": `--remote` against `pyarrow.parquet`"
            yield Row(what, versus(remote, peer), ratios(remote, peer), most=1.3)
            yield Row("The same as an upload", versus(upload, peer), ratios(upload, peer), most=2)
            yield Row("The same through the socket", versus(sent, peer), ratios(sent, peer))


def of_csv() -> Iterator[Row]:
    workload = WORKLOADS["W1"]
    with serve() as service:
        whole, tenth = service.folder / "whole.csv", service.folder / "tenth.csv"
        write_csv(workload, whole)
        write_csv(replace(workload, observations=workload.observations // 10), tenth)
        wide = service.folder / "wide.csv"
        write_csv(diagonal(16, WIDE_COLUMNS, WIDE_ROWS), wide)
        (service.folder / "tiny.csv").write_text("x\n1\n")
        runs = [
            partial(seconds_of, partial(pyarrow.csv.read_csv, whole)),
            partial(seconds_to_load, service, whole, "--remote"),
            partial(seconds_to_load, service, whole),
            partial(seconds_through_socket, service, whole),
            partial(seconds_to_load, service, tenth, "--remote"),
            partial(seconds_to_load, service, tenth),
            partial(seconds_to_load, service, wide, "--remote"),
            partial(seconds_to_load, service, wide),
        ]
        # The first turn warms the caches.
        turns = [[run() for run in runs] for _ in range(1 + REPEATS)][1:]
        size = f"W1's CSV, {whole.stat().st_size / 1e6:.0f} MB"
    peer, remote, upload, sent, remote_tenth, upload_tenth, remote_wide, upload_wide = zip(
        *turns, strict=True
    )
    for what, ours, theirs, most in (
        (f"{size}: `--remote` against `pyarrow.csv`", remote, peer, 1),
        ("The same as an upload", upload, peer, 1.2),
        ("The same through the socket", sent, peer, math.inf),
        ("Ten times the rows: `--remote`", remote, remote_tenth, 11),
        ("Ten times the rows: an upload", upload, upload_tenth, 11),
    ):
        yield Row(what, versus(ours, theirs), ratios(ours, theirs), most=most)
    share_of_cells = WIDE_ROWS * WIDE_COLUMNS / (workload.observations * len(workload.cells()))
    for what, ours, theirs in (
        (
            f"{WIDE_ROWS} rows of {WIDE_COLUMNS} fractions against W1, for each cell: `--remote`",
            remote_wide,
            remote,
        ),
        ("The same as uploads", upload_wide, upload),
    ):
        figures = [ratio / share_of_cells for ratio in ratios(ours, theirs)]
        yield Row(what, versus(ours, theirs), figures, most=2)
