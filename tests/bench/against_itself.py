"""The rows that compare one run of emfold with another."""

from collections.abc import Iterator
from dataclasses import replace

from fields import Count, Gaussians, Label, Level
from service import Service, serve
from table import Row, ratios, versus
from timing import in_turn
from workloads import WORKLOADS, Workload, diagonal

SPAN = 0.25


def time_all(service: Service, *workloads: Workload) -> list[list[float]]:
    return in_turn(*(service.load(each, f"d{n}") for n, each in enumerate(workloads)), span=SPAN)


def messy() -> Iterator[Row]:
    with serve() as service:
        for name in ("W1", "W4", "W5"):
            dirty, clean = time_all(
                service, replace(WORKLOADS[name], is_messy=True), WORKLOADS[name]
            )
            what = f"{name} with weights and 10% missing"
            yield Row(what, versus(dirty, clean), ratios(dirty, clean), most=1.5)


def left_to_right() -> Iterator[Row]:
    with serve() as service:
        dense = WORKLOADS["W5"]
        banded = service.load(replace(dense, is_left_to_right=True), "sparse")
        sparse, plain = in_turn(banded, service.load(dense, "dense"), span=2)
    yield Row("W5 as a left-to-right chain", versus(sparse, plain), ratios(sparse, plain), most=2)


def chain(states: int, sequences: int = 500, lengths: tuple[int, int] = (100, 100)) -> Workload:
    return Workload(states, (Level("x"),), sequences, lengths)


def full(size: int) -> Workload:
    return Workload(8, (Gaussians(size, "full"),), 20_000)


def work_of(workload: Workload) -> float:
    """The arithmetic in the kernels' formulas, of which exp and the softmax are 34 operations."""
    field, operations = workload.fields[0], 34
    if not isinstance(field, Gaussians):
        operations += 6 * workload.components + 18
    else:
        operations += field.size * (2 * field.size + 9 if field.form == "full" else 10)
    return workload.rows() * workload.components * operations


def awkward_sizes() -> Iterator[Row]:
    counts, sizes = ((2, 4), (7, 8), (100, 64)), ((1, 4), (3, 4), (37, 32))
    pairs = {f"Diagonal, K = {k} against {n}": (diagonal(k, 8), diagonal(n, 8)) for k, n in counts}
    pairs |= {f"Diagonal, D = {d} against {n}": (diagonal(8, d), diagonal(8, n)) for d, n in sizes}
    pairs |= {f"Full, D = {d} against {n}": (full(d), full(n)) for d, n in sizes}
    pairs |= {f"HMM, K = {k} against {n}": (chain(k), chain(n)) for k, n in counts}
    pairs["HMM, lengths 1 to 1000 against 100"] = chain(8, lengths=(1, 1000)), chain(8)
    with serve() as service:
        for what, pair in pairs.items():
            awkward, neighbour = (
                [each / work_of(workload) for each in seconds]
                for workload, seconds in zip(pair, time_all(service, *pair), strict=True)
            )
            measured = f"{versus(awkward, neighbour)} an operation"
            yield Row(what, measured, ratios(awkward, neighbour), most=3)


def nested() -> Iterator[Row]:
    normal, label, count = Gaussians(8, "full"), Label("c", 50), Count("n")
    mixture, hmm = Workload(8, (), 200_000), chain(8, sequences=2000)
    wholes_and_parts = {
        "Mixture of records of `mvn` and `categorical`": [
            replace(mixture, fields=fields) for fields in ((normal, label), (normal,), (label,))
        ],
        "HMM over records": [
            replace(hmm, fields=(*hmm.fields, count, label)),
            hmm,
            replace(mixture, fields=(count, label)),
        ],
        "Mixture of two HMMs": [replace(hmm, chains=2), hmm, hmm],
    }
    with serve() as service:
        for what, workloads in wholes_and_parts.items():
            whole, *parts = time_all(service, *workloads)
            total = [sum(turn) for turn in zip(*parts, strict=True)]
            yield Row(
                f"{what}, against its parts", versus(whole, total), ratios(whole, total), most=1.5
            )


def scaling() -> Iterator[Row]:
    for name in ("W1", "W5"):
        with serve(1, 1) as alone, serve(2, 1) as ranks, serve(1, 2) as threads:
            one, *twos = in_turn(
                *(each.load(WORKLOADS[name], name) for each in (alone, ranks, threads))
            )
        for what, two in zip(("ranks", "threads"), twos, strict=True):
            yield Row(f"{name}, two {what} against one", versus(two, one), ratios(one, two), 1.8)

    with serve() as small, serve() as large:
        few, many = in_turn(
            small.load(diagonal(16, 16, 200_000), "d"), large.load(diagonal(16, 16, 2_000_000), "d")
        )
        less, more = small.peak_bytes() / 1e6, large.peak_bytes() / 1e6
    yield Row("W1, 2M rows against 200k: time", versus(many, few), ratios(many, few), most=11)
    yield Row(
        "The same: peak memory", f"{more:.0f} MB against {less:.0f} MB", [more / less], most=11
    )
