"""Checks the choices of `auto` on simulated data. See docs/performance.md."""

import argparse
import subprocess
import time
from collections.abc import Iterator
from typing import Any

import auto_problems as problems
import numpy as np
import pyarrow.csv
from fields import Array
from service import EMFOLD, ROOT, Service, serve
from sklearn import datasets
from table import HEADER, Row
from uncertainty import loaded

SHARE_TO_IMPUTE = 0.1


def chosen_count(fit: Any) -> int:
    return int(next(row["counts"][0] for row in fit["candidates"] if row["chosen"]))


def recovery(service: Service, data_sets: int) -> Iterator[Row]:
    for kind, draw in problems.KINDS.items():
        found = 0
        for seed in range(data_sets):
            count, cells = draw(np.random.default_rng(seed))
            with loaded(service, cells, "simulated") as data:
                found += chosen_count(service.run("fit", data)) == count
        share = [100 * found / data_sets]
        yield Row(f"The true number: {kind}", f"{found} of {data_sets}", share, least=90, unit="%")


def demo(service: Service) -> Row:
    """As a user runs it, with a service of its own."""
    data, segments = service.folder / "customers.csv", ROOT / "docs/demo/segments.json"
    service.run("sample", "--model-file", segments, "--rows", 100_000, "--output", data)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([EMFOLD, "fit", data], check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    count = chosen_count(service.run("fit", data))
    return Row("The demo's 100,000 customers", f"{count} components", seconds, most=5, unit=" s")


def imputation(service: Service, name: str, whole: Array) -> Row:
    """The root mean square error, in each column's standard deviations."""
    is_hidden = np.random.default_rng(0).random(whole.shape) < SHARE_TO_IMPUTE
    cells = problems.named(np.where(is_hidden, np.nan, whole))
    filled = service.folder / "filled.csv"

    def error(data: str, model: str) -> float:
        fitted = service.folder / "fitted.json"
        service.run("fit", data, "--model", model, "--output", fitted)
        service.run("impute", data, "--model-file", fitted, "--output", filled)
        table = pyarrow.csv.read_csv(filled)
        guesses = np.column_stack([table[column] for column in cells])
        return float(np.sqrt(np.mean(((guesses - whole) / whole.std(axis=0))[is_hidden] ** 2)))

    with loaded(service, cells, "gaps") as data:
        ours = error(data, "auto")
        best = min(error(data, f"mixture({count}, mvn(*))") for count in range(1, 6))
    what = f"Error of imputing, against the best `mvn` mixture: {name}"
    return Row(what, f"{ours:.3f} against {best:.3f}", [ours / best], most=1.1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench auto", description=__doc__)
    parser.add_argument("--data-sets", type=int, default=20, help="of each kind (default: 20)")
    data_sets = parser.parse_args().data_sets
    if data_sets < 1:
        parser.error("--data-sets must be 1 or more")
    print(HEADER)
    with serve() as service:
        print(demo(service), flush=True)
        for name in ("iris", "wine", "breast_cancer"):
            print(imputation(service, name, getattr(datasets, f"load_{name}")().data), flush=True)
        for row in recovery(service, data_sets):
            print(row, flush=True)


if __name__ == "__main__":
    main()
