"""The rows that compare emfold with other programs."""

import json
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from chart import draw_chart
from corpus import Corpus
from rivals import RIVALS, SCORER, Rival, best_environment
from service import EMFOLD, PLAIN, ROOT, Service, serve, write_csv
from table import Row, duration, ratios, versus
from timing import REPEATS, Run, Timer, seconds_of
from workloads import SEPARATED, WORKLOADS, diagonal

TARGETS = {"W1": 7, "W2": 7, "W3": 5, "W4": 16, "W5": 13, "W6": 15, "W7": 8}
# Of the run whose log-likelihoods are compared.
ITERATIONS = 2
# A peer whose first timing is within this factor of the best is timed in full.
CONTENDER = 1.6
# On W7, Armadillo would stop by itself after a few thousand.
MAX_ITERATIONS_OF_PEER = 2000


def check_agreement(name: str, ours: Run, theirs: Run) -> None:
    if not math.isclose(ours.log_likelihood, theirs.log_likelihood, rel_tol=1e-10):
        raise RuntimeError(f"{name} gives {theirs.log_likelihood}, emfold {ours.log_likelihood}")


def workload_rows(name: str) -> Iterator[Row]:
    ranks = 1 if name == "W7" else 2
    with serve(ranks, threads=2 // ranks) as service, ExitStack() as running:
        ours = Timer(service.load(WORKLOADS[name], name))
        answer = ours.program(ITERATIONS)
        peers, first_times = {}, {}
        for rival in RIVALS:
            if name in rival.workloads:
                program = running.enter_context(rival.holding(name))
                peers[rival.name] = peer = Timer(program, max_iterations=MAX_ITERATIONS_OF_PEER)
                check_agreement(rival.name, answer, peer.program(ITERATIONS))
                first_times[rival.name] = peer.calibrate()
        limit = CONTENDER * min(first_times.values())
        contenders = {who: peer for who, peer in peers.items() if first_times[who] <= limit}
        ours.calibrate()
        for _ in range(REPEATS):
            for timer in (ours, *contenders.values()):
                timer.repeat()
        data = sum(service.metric("emfold_rank_resident_bytes").values())

    fastest = min(contenders, key=lambda who: contenders[who].median())
    theirs = contenders[fastest].seconds
    others = [f"{who} {duration([first_times[who]])}" for who in peers if who != fastest]
    measured = f"{versus(ours.seconds, theirs)} ({'; '.join(others)})"
    yield Row(f"{name} against {fastest}", measured, ratios(theirs, ours.seconds), TARGETS[name])
    if ranks == 2:
        peak, allowed = ours.peak_bytes / 1e6, round(1.25 * data / 1e6 + 60 * ranks)
        measured = (
            f"{data / 1e6:.0f} MB of data; {fastest} {peers[fastest].peak_bytes / 1e6:.0f} MB"
        )
        yield Row(f"{name} peak memory", measured, [peak], most=allowed, unit=" MB")


def iterations(names: list[str]) -> Iterator[Row]:
    bars = []
    for name in names:
        for row in workload_rows(name):
            bars += [row] if row.least > 0 else []
            yield row
    draw_chart(bars, ROOT / "build/speed-up.svg")


def scorer_of(service: Service, name: str) -> Callable[..., Any]:
    """Scores a workload under the model that one step of EM gives."""
    service.load(WORKLOADS[name], name)
    start = ["--init-from", service.folder / f"{name}.json"]
    service.run("fit", f"@{name}", *start, *PLAIN, "--max-iterations", 1, "--name", "one")
    return partial(service.run, "score", f"@{name}", "--model-name", "one")


def scoring() -> Iterator[Row]:
    for name in SCORER.workloads:
        with serve() as service, SCORER.holding(name) as peer:
            score = scorer_of(service, name)
            check_agreement(SCORER.name, Run(0, score()["log_likelihood"], 0), peer(1))
            turns = [(seconds_of(score), peer(1).seconds) for _ in range(REPEATS)]
        ours, theirs = zip(*turns, strict=True)
        yield Row(f"Score job on {name}: totals", versus(ours, theirs), ratios(theirs, ours), 5)


def scores_to_files() -> Iterator[Row]:
    with serve() as service:
        score = scorer_of(service, "W1")
        for kind, least in (("CSV", 2), ("Parquet", 3)):
            path = service.folder / f"rows.{kind.lower()}"
            save = partial(score, "--output", path)
            rival = Rival("predict_proba", "scikit", f"scores_as_{kind.lower()}", ("W1",))
            with rival.holding("W1") as peer:
                check_agreement(rival.name, Run(0, save()["log_likelihood"], 0), peer(1))
                turns = []
                for _ in range(REPEATS):
                    path.unlink()
                    turns.append((seconds_of(save), peer(1).seconds))
            ours, theirs = zip(*turns, strict=True)
            yield Row(f"W17 as {kind}", versus(ours, theirs), ratios(theirs, ours), least)


def default_fits() -> Iterator[Row]:
    """The other library takes minutes, so it is timed once."""
    models = {
        "W1 apart": "mixture(16, mvn(x*, form=diagonal))",
        "W2 apart": "mixture(16, mvn(x*))",
        "W5 apart": "hmm(8, gaussian(x))",
    }
    for name, model in models.items():
        with Rival("ten starts", "scikit", "ten_starts", (name,)).holding(name) as peer:
            theirs = peer(1)
        ours, leads = [], []
        with serve() as service:
            service.load(SEPARATED[name], "rows")
            for seed in range(REPEATS):
                start = time.perf_counter()
                fit = service.run("fit", "@rows", "--model", model, "--seed", seed)
                ours.append(time.perf_counter() - start)
                leads.append(fit["log_likelihood"] - theirs.log_likelihood)
        seconds = [theirs.seconds] * REPEATS
        yield Row(f"W16, {name}", versus(ours, seconds), ratios(seconds, ours), 20)
        yield Row("Its least lead in log-likelihood", "", [min(leads)], least=0, unit=" nats")


def scikit_learn_lda(corpus: Corpus) -> float:
    command = [sys.executable, "-m", "peers.lda", json.dumps(vars(corpus))]
    return float(subprocess.check_output(command, cwd=ROOT / "tests/bench", env=best_environment()))


def documents() -> Iterator[Row]:
    corpora = {"usual": Corpus(), "few-words": Corpus(words=5000), "short": Corpus(length=25)}
    start = ["--restarts", 1, "--init", "random-responsibilities"]
    with serve() as service:
        for name, corpus in corpora.items():
            service.load_corpus(corpus, name)
        model = "mixture(20, multinomial(words))"
        usual, few_words, short = (
            service.round_seconds(name, "--model", model, *start) for name in corpora
        )
        what = "`multinomial`, 100k documents: 50k words against 5k"
        yield Row(what, versus(usual, few_words), ratios(usual, few_words), most=3)
        what = "The same: 100 tokens in each against 25"
        yield Row(what, versus(usual, short), ratios(usual, short), most=4.4)
        ours = service.round_seconds("usual", "--model", "lda(20, words)", *start, rounds=2)
    theirs = [scikit_learn_lda(corpora["usual"])] * len(ours)
    yield Row(
        "`lda` against one timing of scikit-learn", versus(ours, theirs), ratios(theirs, ours), 5
    )


def from_the_shell() -> Iterator[Row]:
    data = ROOT / "build/small.csv"
    write_csv(diagonal(3, 2, rows=300), data)
    commands = (
        [str(EMFOLD), "fit", str(data), "--model", "mixture(3, mvn(x*))", "--restarts", "1"],
        [sys.executable, "-c", "import sklearn.mixture"],
    )
    turns = [
        [
            seconds_of(partial(subprocess.run, each, capture_output=True, check=True))
            for each in commands
        ]
        for _ in range(REPEATS)
    ]
    ours, theirs = zip(*turns, strict=True)
    yield Row("`emfold fit` on 300 rows", "From the shell", ours, most=0.3, unit=" s")
    yield Row(
        "The same against importing scikit-learn", versus(ours, theirs), ratios(theirs, ours), 1
    )
