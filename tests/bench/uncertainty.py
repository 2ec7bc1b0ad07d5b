"""Checks intervals and the bootstrap test on simulated data. See docs/performance.md."""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow
import pyarrow.csv
import uncertainty_problems as problems
from fields import Columns
from service import Service, serve
from table import HEADER, Row, ratios, versus

METHODS = ("observed", "robust", "bootstrap")
# The test has exactly the size 5% if 0.05 (replicates + 1) is whole.
REPLICATES_OF_TEST = 39
REPEATS_OF_COST = 3

T = TypeVar("T")


@contextmanager
def loaded(service: Service, cells: Columns, name: str) -> Iterator[str]:
    """Keeps the rows resident, and gives the command's word for them."""
    path = service.folder / f"{name}.csv"
    pyarrow.csv.write_csv(pyarrow.table(cells), path)
    service.run("load", path, "--name", name, *(["--group-by", "id"] * ("id" in cells)))
    path.unlink()
    yield f"@{name}"
    service.run("delete", f"@{name}")


def for_each_seed(trial: Callable[[int], T], count: int) -> list[T]:
    """Two commands run at once, so that the service need not wait for the next to start."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(trial, range(count)))


def covers(fit: Any, problem: problems.Problem, place: problems.Place) -> bool:
    """A parameter without an interval counts as a miss."""
    trees: list[Any] = [fit["lower"], problem.truth, fit["upper"]]
    for key in place:
        trees = [tree[key] for tree in trees]
    lower, truth, upper = trees
    return lower is not None and upper is not None and bool(lower <= truth <= upper)


def coverage(service: Service, problem: problems.Problem, data_sets: int) -> Iterator[Row]:
    start = service.folder / "truth.json"
    start.write_text(json.dumps({"format": "emfold-model", "version": 1} | problem.truth))

    def trial(seed: int) -> list[list[bool]]:
        with loaded(service, problem.draw(np.random.default_rng(seed)), f"set{seed}") as data:
            words = ["fit", data, "--init-from", start, "--seed", seed, "--standard-errors"]
            fits = [service.run(*words, method) for method in METHODS]
        return [[covers(fit, problem, place) for place in problem.places] for fit in fits]

    percents = 100 * np.mean(for_each_seed(trial, data_sets), axis=0)
    for method, each in zip(METHODS, percents, strict=True):
        yield Row(
            f"Worst coverage, {method}: {problem.name}",
            f"{len(each)} parameters, {each.min():.1f}% to {each.max():.1f}% of {data_sets}",
            [each[np.abs(each - 95).argmax()]],
            least=92,
            most=98,
            unit="%",
        )


def size_of_test(service: Service, data_sets: int) -> Row:
    problem = problems.gaussian_mixture(rows=200)
    flags = ["--select", "blrt", "--replicates", REPLICATES_OF_TEST]

    def rejects(seed: int) -> bool:
        with loaded(service, problem.draw(np.random.default_rng(seed)), f"set{seed}") as data:
            model = "mixture(2..3, gaussian(y))"
            fit = service.run("fit", data, "--model", model, "--seed", seed, *flags)
        return not fit["candidates"][0]["chosen"]

    rejected = sum(for_each_seed(rejects, data_sets))
    what = f"The test rejects the truth: {problem.name}"
    return Row(what, f"{rejected} of {data_sets}", [100 * rejected / data_sets], most=8, unit="%")


def timed(service: Service, *words: object) -> tuple[float, Any]:
    start = time.perf_counter()
    result = service.run(*words)
    return time.perf_counter() - start, result


def cost_of_errors(service: Service) -> Iterator[Row]:
    for model, cells in problems.large_models(np.random.default_rng(0)).items():
        fits, errors = [], []
        with loaded(service, cells, "large") as data:
            run = partial(timed, service, "fit", data, "--model", model)
            for _ in range(REPEATS_OF_COST):
                seconds, fit = run()
                fits.append(seconds)
                errors.append(max(run("--standard-errors", "observed")[0] - seconds, 0))
        what = f"Observed errors against the fit: `{model}`, {fit['free_parameters']} parameters"
        yield Row(what, versus(errors, fits), ratios(errors, fits), most=1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench uncertainty", description=__doc__)
    parser.add_argument(
        "--data-sets",
        type=int,
        default=500,
        help="for each study of coverage; the test gets two fifths as many (default: 500)",
    )
    data_sets = parser.parse_args().data_sets
    if data_sets < 3:
        parser.error("--data-sets must be 3 or more")
    print(HEADER)
    with serve() as service:
        for make in (problems.gaussian_mixture, problems.latent_classes, problems.hidden_markov):
            print(*coverage(service, make(), data_sets), sep="\n", flush=True)
        print(size_of_test(service, 2 * data_sets // 5), flush=True)
        print(*cost_of_errors(service), sep="\n")


if __name__ == "__main__":
    main()
