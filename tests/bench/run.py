"""Measures emfold against its targets. docs/performance.md has the method."""

import argparse
import subprocess
from collections.abc import Callable, Iterator
from functools import partial

import against_itself
import against_peers
import bootstraps
import estimator
import factor_analysers
import loading
import long_sequences
import many_fits
import over_grpc
import repeated_rows
import rounds
import sharing
import stored_rows
import with_predictors
from service import BUILD
from table import HEADER, Row
from workloads import WORKLOADS

GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    **{name: partial(with_predictors.rows, name) for name in with_predictors.CONTESTS},
    "W10": bootstraps.rows,
    "W11": factor_analysers.rows,
    "W12": long_sequences.rows,
    "W13": repeated_rows.rows,
    "W14": many_fits.rows,
    "W15": stored_rows.beyond_memory,
    "W16": against_peers.default_fits,
    "W17": against_peers.scores_to_files,
    "W18": loading.rows,
    "appends": stored_rows.appends,
    "messy": against_itself.messy,
    "left-to-right": against_itself.left_to_right,
    "sizes": against_itself.awkward_sizes,
    "nested": against_itself.nested,
    "documents": against_peers.documents,
    "scaling": against_itself.scaling,
    "starts": over_grpc.shared_rounds,
    "scoring": against_peers.scoring,
    "latency": over_grpc.latency,
    "shell": against_peers.from_the_shell,
    "sharing": sharing.rows,
    "python": estimator.rows,
}
NAMES = [*WORKLOADS, *GROUPS, "kernels", "rounds"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(NAMES)} (default: all)")
    names = parser.parse_args().parts or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"no part {', '.join(sorted(unknown))}; choose from {', '.join(NAMES)}")

    groups = [GROUPS[name] for name in names if name in GROUPS]
    if workloads := [name for name in names if name in WORKLOADS]:
        groups.insert(0, partial(against_peers.iterations, workloads))
    if groups:
        print(HEADER)
    for group in groups:
        for row in group():
            print(row, flush=True)
    if "kernels" in names:
        print(flush=True)
        subprocess.check_call([BUILD / "tests/emfold_kernel_bench"])
    if "rounds" in names:
        rounds.report()


if __name__ == "__main__":
    main()
