"""A long sequence is cut into segments, and every result is still that of the whole."""

from pathlib import Path

import numpy as np
import pytest
from faults import outcome
from harness import column, numbers_in, posteriors, serve, write_csv, write_json_lines
from scipy.special import logsumexp
from scipy.stats import norm

STEPS = 21_003
PLAIN = ["--tolerance", 0, "--no-acceleration", "--restarts", 1]
RARE = 1e-7
CHAINS = {
    "quick to forget": ([0, 2, 5], [[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.05, 0.05, 0.9]]),
    "slow to forget": ([0, 0.1], [[0.999, 0.001], [0.002, 0.998]]),
    "too slow to forget": ([0, 0.01], [[1 - RARE, RARE], [RARE, 1 - RARE]]),
    "left to right": ([0, 3, 1], [[0.9999, 0.0001, 0], [0, 0.9999, 0.0001], [0, 0, 1]]),
    "states far apart": ([0, 60, 120], [[0.9999, 0.0001, 0], [0, 0.9999, 0.0001], [0, 0, 1]]),
    "banded": ([0, 2, 4], [[0.9, 0.1, 0], [0.1, 0.8, 0.1], [0, 0.1, 0.9]]),
    "periodic": ([0, 0.01], [[0, 1], [1, 0]]),
    "never moving": ([0, 0.02], [[1, 0], [0, 1]]),
}


def random_chain(seed):
    """Its moves are of any size, and half of them are impossible."""
    random = np.random.default_rng(seed)
    states = random.integers(2, 11)
    moves = 10 ** random.uniform(-6, 0, (states, states)) * (random.random((states, states)) < 0.5)
    moves += np.eye(states)
    means = random.normal(0, 10 ** random.uniform(-1, 1.5), states).round(3)
    return means.tolist(), (moves / moves.sum(axis=1, keepdims=True)).tolist()


CHAINS |= {f"random {seed}": random_chain(seed) for seed in range(3)}


def simulate(means, transitions, steps=STEPS):
    random = np.random.default_rng(4)
    states, edges = [0], np.cumsum(transitions, axis=1)
    for draw in random.random(steps - 1):
        states.append(np.searchsorted(edges[states[-1]], draw))
    return random.normal(np.array(means)[states]).round(6)


def spec_of(means, transitions):
    initial = [1 / len(means)] * len(means)
    states = f"gaussian(x, mean={means}, variance=1)"
    return f"hmm({len(means)}, {states}, initial={initial}, transitions={transitions})"


def recursions(x, means, transitions):
    """In logs, step by step. A missing cell has density 1."""
    emitted = np.nan_to_num(norm.logpdf(x[:, None], means))
    with np.errstate(divide="ignore"):
        moves = np.log(transitions)
    forward, backward, best = np.zeros((3, *emitted.shape))
    densities = np.zeros(len(x))
    predicted = likeliest = np.full(len(means), -np.log(len(means)))
    for t, line in enumerate(emitted):
        densities[t] = np.logaddexp.reduce(predicted + line)
        forward[t], best[t] = predicted + line - densities[t], likeliest + line
        predicted = np.logaddexp.reduce(forward[t][:, None] + moves)
        likeliest = (best[t][:, None] + moves).max(axis=0)
    for t in range(len(x) - 1, 0, -1):
        earlier = np.logaddexp.reduce(moves + emitted[t] + backward[t], axis=1)
        backward[t - 1] = earlier - earlier.max()
    joint = forward + backward
    smoothed = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    return densities, np.exp(forward), smoothed, best[-1].max(), emitted, moves


@pytest.mark.parametrize("name", CHAINS)
def test_scores_are_those_of_the_plain_recursions(three_ranks, name):
    means, transitions = CHAINS[name]
    x = simulate(means, transitions)
    # One whole segment has no cell.
    x[8000:13_000] = np.nan
    data = write_csv(x=x, step=np.arange(STEPS))
    three_ranks.given(data, spec_of(means, transitions), "--one-sequence")
    densities, filtered, smoothed, of_best_path, emitted, moves = recursions(x, means, transitions)

    totals, rows = three_ranks.score(data, "--keep", "step")
    assert totals["log_likelihood"] == pytest.approx(densities.sum(), rel=1e-12)
    assert (totals["observations"], totals["rows"]) == (1, STEPS)
    assert column(rows, "step").tolist() == list(range(STEPS))
    assert column(rows, "log_density") == pytest.approx(densities, abs=1e-8)
    assert np.abs(posteriors(rows) - smoothed).max() < 1e-8
    # Paths may tie where the cells are missing.
    path = column(rows, "state").astype(int)
    of_path = emitted[np.arange(STEPS), path].sum() + moves[path[:-1], path[1:]].sum()
    assert of_path - np.log(len(means)) == pytest.approx(of_best_path, abs=1e-6)

    _, rows = three_ranks.score(data, "--filtered")
    assert np.abs(posteriors(rows) - filtered).max() < 1e-8


def assert_fit_is_that_of_lists(service, sequences, spec):
    """The steps of a list are never cut."""
    flags = [*PLAIN, "--max-iterations", 3, "--weights", "w"]
    lists = [
        {name: cells.tolist() for name, cells in each.items()} | {"w": 1 + i}
        for i, each in enumerate(sequences)
    ]
    # The starts differ where the spec leaves values out.
    service.given(write_json_lines(lists), spec)
    flags += ["--init-from", Path("model.json").rename("start.json")]
    whole = service.fit("data.jsonl", spec, *flags)
    ids = np.arange(len(sequences)).repeat([len(each["x"]) for each in sequences])
    cells = {name: np.concatenate([each[name] for each in sequences]) for name in sequences[0]}
    cut = service.fit(write_csv(**cells, id=ids, w=1 + ids), spec, *flags, "--group-by", "id")
    for key in ("log_likelihood", "observations", "rows", "bic"):
        assert cut[key] == pytest.approx(whole[key], rel=1e-11)
    assert numbers_in(cut["model"]) == pytest.approx(numbers_in(whole["model"]), rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("name", CHAINS)
def test_a_fit_is_that_of_the_uncut_sequences(service, name):
    x = simulate(*CHAINS[name], steps=40_000)
    sequences = [{"x": part} for part in (x[:50], x[:STEPS], x[:1], x[:3000], x)]
    assert_fit_is_that_of_lists(service, sequences, spec_of(*CHAINS[name]))


@pytest.mark.parametrize("lags", [1, 3])
def test_so_is_one_with_lags_and_transitions_that_vary(service, lags):
    x = simulate(*CHAINS["quick to forget"])
    z = np.random.default_rng(0).normal(size=STEPS).round(3)
    states = ", ".join(
        f"gaussian(x, lags={lags}, intercept={mean}, coefficients={[0.1] * lags}, variance=1)"
        for mean in (0, 4)
    )
    assert_fit_is_that_of_lists(service, [{"x": x, "z": z}], f"hmm({states}, given=[z])")
    _, rows = service.score("data.csv")
    assert [row["status"] for row in rows] == ["lag"] * lags + ["ok"] * (STEPS - lags)


def test_ranks_and_threads_change_no_bit(one_rank, three_ranks):
    data = write_csv(x=simulate(*CHAINS["quick to forget"]))

    def results(service):
        fit = service.fit(data, "hmm(2..3, gaussian(x))", "--one-sequence", "--standard-errors")
        totals, _ = service.score(data)
        assert totals["log_likelihood"] == fit["log_likelihood"]
        return outcome(fit), Path("rows.csv").read_bytes()

    expected = results(one_rank)
    assert len(expected[0]["model"]["states"]) == 3
    assert results(three_ranks) == expected
    with serve(2, "threads.log", "--threads", 3) as threaded:
        assert results(threaded) == expected


def test_every_rank_works_on_it(three_ranks):
    data = write_csv(x=simulate(*CHAINS["banded"]))
    name = "emfold_rank_visited_rows_total"
    before = three_ranks.metric(name)
    three_ranks.fit(
        data, spec_of(*CHAINS["banded"]), "--one-sequence", *PLAIN, "--max-iterations", 20
    )
    visited = [after - before[rank] for rank, after in three_ranks.metric(name).items()]
    assert min(visited) > 20 * STEPS / 6


def test_one_impossible_step_makes_the_whole_sequence_impossible(service):
    x = np.ones(STEPS)
    chain = "initial=[0.5, 0.5], transitions=[[0.9, 0.1], [0.1, 0.9]]"
    spec = f"hmm(2, exponential(x, rate=[1, 2]), {chain})"
    service.given(write_csv(x=x), spec, "--one-sequence")
    x[[5000, 15_000]] = -1
    totals, rows = service.score(write_csv(x=x))
    assert (totals["impossible"], totals["log_likelihood"]) == (1, None)
    assert {row["status"] for row in rows} == {"impossible"}
