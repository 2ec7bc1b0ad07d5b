"""One long sequence, against the same steps in short ones."""

from collections.abc import Iterator
from dataclasses import replace

from service import serve
from table import Row, ratios, versus
from timing import in_turn
from workloads import WORKLOADS

STEPS, SHORT = 4_000_000, 100


def rows() -> Iterator[Row]:
    many = replace(WORKLOADS["W5"], observations=STEPS // SHORT, lengths=(SHORT, SHORT))
    with serve() as service:
        programs = []
        for name, is_sparse in (("dense", False), ("sparse", True)):
            programs.append(service.load(replace(many, is_left_to_right=is_sparse), name))
            service.run(
                "load", service.folder / "data.csv", "--name", f"one-{name}", "--one-sequence"
            )
            programs.append(
                service.fitter(f"one-{name}", "--init-from", service.folder / f"{name}.json")
            )
        short, long, short_sparse, long_sparse = in_turn(*programs)
    yield Row("W12 against short sequences", versus(long, short), ratios(long, short), most=1.3)
    for what, base in (("dense", short), ("left-to-right", short_sparse)):
        yield Row(
            f"W12 left to right, against short {what} ones",
            versus(long_sparse, base),
            ratios(long_sparse, base),
            most=2,
        )
