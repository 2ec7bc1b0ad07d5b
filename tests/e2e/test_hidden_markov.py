"""Hidden Markov models against the sum over every path, and against a computation in logs."""

import itertools

import numpy as np
import pytest
from harness import column, posteriors, write_csv, write_json_lines
from scipy import special, stats

GROUPED = ["--group-by", "id"]
ONE_STEP = ["--max-iterations", 1, "--tolerance", 0]


class Chain:
    """A Gaussian hmm of unit variances."""

    def __init__(self, initial, transitions, means):
        self.initial, self.transitions = np.array(initial), np.array(transitions)
        self.means = np.array(means)
        self.spec = (
            f"hmm({len(means)}, gaussian(x, mean={means}, variance=1), "
            f"initial={initial}, transitions={transitions})"
        )
        with np.errstate(divide="ignore"):
            self.log_initial, self.log_transitions = np.log(initial), np.log(transitions)

    def emissions(self, x):
        return np.nan_to_num(stats.norm.logpdf(np.array(x, dtype=float)[:, None], self.means))

    def paths(self, x):
        """Every path, its posterior, and the log-likelihood."""
        paths = np.array(list(itertools.product(range(len(self.means)), repeat=len(x))))
        logs = self.log_initial[paths[:, 0]] + self.emissions(x)[range(len(x)), paths].sum(1)
        logs += self.log_transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        return paths, special.softmax(logs), special.logsumexp(logs)

    def marginals(self, x):
        paths, weights, _ = self.paths(x)
        return np.array([np.bincount(step, weights, len(self.means)) for step in paths.T])

    def in_logs(self, x):
        """The log-likelihood, the smoothed posteriors and the Viterbi path."""
        emitted = self.emissions(x)
        alpha, beta, best = np.zeros((3, *emitted.shape))
        alpha[0] = best[0] = self.log_initial + emitted[0]
        for t in range(1, len(x)):
            alpha[t] = (
                np.logaddexp.reduce(alpha[t - 1, :, None] + self.log_transitions) + emitted[t]
            )
            best[t] = (best[t - 1, :, None] + self.log_transitions).max(0) + emitted[t]
            beta[-1 - t] = np.logaddexp.reduce(
                self.log_transitions + emitted[-t] + beta[-t], axis=1
            )
        path = [best[-1].argmax()]
        for earlier in best[-2::-1]:
            path.append((earlier + self.log_transitions[:, path[-1]]).argmax())
        return special.logsumexp(alpha[-1]), special.softmax(alpha + beta, axis=1), path[::-1]


DENSE = Chain([0.5, 0.3, 0.2], [[0.7, 0.2, 0.1], [0.3, 0.5, 0.2], [0.1, 0.3, 0.6]], [0, 1.5, 3])
LEFT_TO_RIGHT = Chain([1, 0, 0], [[0.6, 0.4, 0], [0, 0.7, 0.3], [0, 0, 1]], [0, 1.5, 3])


def short_sequences():
    """They fill several pages, and a tenth of their steps are missing."""
    random = np.random.default_rng(0)
    sequences = [random.normal(1.5, 1.5, length) for length in random.integers(1, 7, 120)]
    for x in sequences:
        x[random.random(len(x)) < 0.1] = np.nan
    ids = [number for number, x in enumerate(sequences) for _ in x]
    return sequences, write_csv(id=ids, x=np.concatenate(sequences))


@pytest.mark.parametrize("chain", [DENSE, LEFT_TO_RIGHT])
def test_smoothing_and_viterbi_match_every_path(service, chain):
    sequences, data = short_sequences()
    service.given(data, chain.spec, *GROUPED)
    totals, rows = service.score(data, *GROUPED)
    enumerated = [chain.paths(x) for x in sequences]
    assert totals["log_likelihood"] == pytest.approx(sum(each[2] for each in enumerated), rel=1e-12)
    assert (totals["observations"], totals["rows"]) == (120, len(rows))
    assert posteriors(rows) == pytest.approx(
        np.vstack([chain.marginals(x) for x in sequences]), abs=1e-12
    )
    # Missing steps can leave several paths equally likely.
    states = np.split(column(rows, "state"), np.cumsum([len(x) for x in sequences])[:-1])
    for found, (paths, weights, _) in zip(states, enumerated, strict=True):
        assert weights[(paths == found).all(1)] == pytest.approx(weights.max(), rel=1e-12)


@pytest.mark.parametrize("chain", [DENSE, LEFT_TO_RIGHT])
@pytest.mark.parametrize("ahead", [0, 1, 6])
def test_filtering_and_forecasts_use_no_later_step(service, chain, ahead):
    sequences, data = short_sequences()
    service.given(data, chain.spec, *GROUPED)
    _, rows = service.score(data, *GROUPED, *(["--ahead", ahead] if ahead else ["--filtered"]))
    pasts = [x[: t + 1] for x in sequences for t in range(len(x))]
    filtered = np.array([chain.marginals(past)[-1] for past in pasts])
    expected = filtered @ np.linalg.matrix_power(chain.transitions, ahead)
    assert posteriors(rows) == pytest.approx(expected, abs=1e-12)
    assert list(column(rows, "state")) == list(posteriors(rows).argmax(1))
    conditional = [chain.paths(x)[2] - (chain.paths(x[:-1])[2] if len(x) > 1 else 0) for x in pasts]
    assert column(rows, "log_density") == pytest.approx(conditional, abs=1e-11)


@pytest.mark.parametrize(("chain", "free"), [(DENSE, 14), (LEFT_TO_RIGHT, 8)])
def test_one_step_matches_the_expected_counts_over_every_path(service, chain, free):
    sequences, data = short_sequences()
    fit = service.fit(data, chain.spec, *GROUPED, *ONE_STEP)
    counts = np.zeros((3, 3))
    for x in sequences:
        paths, weights, _ = chain.paths(x)
        np.add.at(counts, (paths[:, :-1], paths[:, 1:]), weights[:, None])
    model = fit["model"]
    assert model["transitions"] == pytest.approx(counts / counts.sum(1, keepdims=True), abs=1e-12)
    assert ((np.array(model["transitions"]) == 0) == (chain.transitions == 0)).all()
    assert model["initial"] == pytest.approx(np.mean([chain.marginals(x)[0] for x in sequences], 0))
    x, shares = np.concatenate(sequences), np.vstack([chain.marginals(x) for x in sequences])
    seen = ~np.isnan(x)
    assert [state["mean"] for state in model["states"]] == pytest.approx(
        x[seen] @ shares[seen] / shares[seen].sum(0)
    )
    assert fit["free_parameters"] == free


def test_zeros_in_the_transitions_outlast_a_search(service):
    _, data = short_sequences()
    spec = f"hmm(3, gaussian(x), transitions={LEFT_TO_RIGHT.transitions.tolist()})"
    fit = service.fit(data, spec, *GROUPED, "--restarts", 3)
    assert ((np.array(fit["model"]["transitions"]) == 0) == (LEFT_TO_RIGHT.transitions == 0)).all()
    assert fit["free_parameters"] == 10


STEADY = np.random.default_rng(1).normal(size=3000)


@pytest.mark.parametrize(
    ("chain", "x"),
    [
        (DENSE, [*STEADY[:300], 1e4, *STEADY[300:400], -1e4]),
        (LEFT_TO_RIGHT, [0, 1e4, *STEADY[:300]]),
        # The first state has sunk to about exp(-15000) when the outlier makes it certain.
        (LEFT_TO_RIGHT, [*(3 + STEADY), -1e5, 0, 3]),
    ],
)
def test_outliers_give_what_logs_give(service, chain, x):
    data = write_csv(x=x)
    fit = service.given(data, chain.spec, "--one-sequence")
    log_likelihood, smoothed, path = chain.in_logs(x)
    assert fit["log_likelihood"] == pytest.approx(log_likelihood, rel=1e-13)
    _, rows = service.score(data, "--one-sequence")
    assert posteriors(rows) == pytest.approx(smoothed, abs=1e-4)
    assert list(column(rows, "state")) == path


@pytest.mark.parametrize("seed", range(4))
def test_a_step_of_a_sparse_chain_is_what_logs_give(service, seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(3, 12))
    is_possible = (random.random((size, size)) < 0.2) | (np.eye(size) + np.eye(size, k=1) > 0)
    transitions = is_possible * random.uniform(0.1, 1, (size, size))
    transitions /= transitions.sum(1, keepdims=True)
    chain = Chain([1] + [0] * (size - 1), transitions.tolist(), list(range(0, 10 * size, 10)))
    # The steps ignore the chain, so its states fall far behind each other and come back.
    lengths = random.integers(1, 300, 8)
    sequences = [random.uniform(0, 10 * size, length) for length in lengths]
    weights = random.integers(0, 4, len(lengths))
    data = write_csv(
        x=np.concatenate(sequences), id=np.arange(8).repeat(lengths), w=weights.repeat(lengths)
    )
    totals, smoothed, _ = zip(*map(chain.in_logs, sequences), strict=True)
    fit = service.given(data, chain.spec, *GROUPED, "--weights", "w")
    assert fit["log_likelihood"] == pytest.approx(weights @ totals, rel=1e-12)
    assert posteriors(service.score(data)[1]) == pytest.approx(np.vstack(smoothed), abs=1e-8)

    # A state's expected moves out and in are its visits, less those at the ends of the sequences.
    leaving = sum(w * each[:-1].sum(0) for w, each in zip(weights, smoothed, strict=True))
    entering = sum(w * each[1:].sum(0) for w, each in zip(weights, smoothed, strict=True))
    stepped = service.fit(data, chain.spec, *GROUPED, "--weights", "w", *ONE_STEP)["model"]
    assert leaving @ stepped["transitions"] == pytest.approx(entering, abs=1e-6)


@pytest.mark.parametrize("band", [40, 1])
def test_a_sequence_too_long_to_keep_is_recomputed_exactly(service, band):
    # With 40 states the forward pass keeps about 13,000 steps.
    random = np.random.default_rng(2)
    moves = np.tril(np.triu(random.dirichlet(np.ones(40), 40), -band), band)
    transitions = 0.5 * np.eye(40) + 0.5 * moves / moves.sum(1, keepdims=True)
    chain = Chain([0.025] * 40, transitions.tolist(), list(range(40)))
    x = np.repeat(random.uniform(0, 39, 1500), 10) + random.normal(size=15_000)
    data = write_csv(x=x)
    log_likelihood, smoothed, path = chain.in_logs(x)
    service.given(data, chain.spec, "--one-sequence")
    totals, rows = service.score(data, "--one-sequence")
    assert totals["log_likelihood"] == pytest.approx(log_likelihood, rel=1e-12)
    assert np.abs(posteriors(rows) - smoothed).max() < 1e-8
    assert list(column(rows, "state")) == path
    states = service.fit(data, chain.spec, "--one-sequence", *ONE_STEP)["model"]["states"]
    assert [state["mean"] for state in states] == pytest.approx(x @ smoothed / smoothed.sum(0))


def test_ten_million_steps_do_not_underflow(service, tmp_path):
    # When every row of the transitions is the same, the steps are a mixture's independent draws.
    data = tmp_path / "long.csv"
    data.write_text("x\n" + "0\n1\n5\n9\n" * 2_500_000)
    spec = (
        "hmm(2, poisson(x, rate=[1, 6]), initial=[0.4, 0.6], transitions=[[0.4, 0.6], [0.4, 0.6]])"
    )
    fit = service.given(data, spec, "--one-sequence")
    densities = stats.poisson.pmf([[0], [1], [5], [9]], [1, 6]) @ [0.4, 0.6]
    assert fit["rows"] == 10_000_000
    assert fit["log_likelihood"] == pytest.approx(2_500_000 * np.log(densities).sum(), rel=1e-10)


def test_sequences_of_one_step_are_a_mixture(service):
    random = np.random.default_rng(3)
    data = write_csv(id=range(400), x=random.normal(5 * (random.random(400) < 0.3)))
    mixture = service.fit(data, "mixture(2, gaussian(x))", "--tolerance", 1e-13)
    chain = service.fit(data, "hmm(2, gaussian(x))", *GROUPED, "--tolerance", 1e-13)
    assert chain["log_likelihood"] == pytest.approx(mixture["log_likelihood"], abs=1e-8)
    assert chain["model"]["initial"] == pytest.approx(mixture["model"]["weights"], abs=1e-6)
    assert np.sum(chain["model"]["transitions"], 1) == pytest.approx(1)


@pytest.mark.parametrize(
    "spec", ["hmm(2, categorical(x, probabilities=[[1, 0], [0, 1]]))", "markov(x)"]
)
@pytest.mark.parametrize("endings", [1, 3])
def test_a_state_that_only_ends_sequences_or_is_never_left(service, spec, endings):
    data = write_json_lines({"x": ["a"] * n + ["end"] * endings} for n in range(5, 9))
    transitions = np.array(service.fit(data, spec)["model"]["transitions"])
    assert transitions.sum(1) == pytest.approx(1)
    assert (transitions >= 0).all()
    assert transitions[0, 1] == pytest.approx(4 / 26, abs=1e-4)


def test_two_seeds_give_the_states_in_order_of_their_use(service):
    random = np.random.default_rng(4)
    data = write_csv(
        x=random.normal(np.repeat(random.choice([0, 6, 12], 100, p=[0.2, 0.5, 0.3]), 8))
    )
    for seed in range(3):
        states = service.fit(data, "hmm(3, gaussian(x))", "--one-sequence", "--seed", seed)[
            "model"
        ]["states"]
        assert [state["mean"] for state in states] == pytest.approx([6, 12, 0], abs=0.3)


def test_an_impossible_step_is_named_in_a_fit_and_flagged_in_a_score(service):
    spec = (
        "hmm(2, poisson(x, rate=[1, 5]), initial=[0.5, 0.5], transitions=[[0.9, 0.1], [0.1, 0.9]])"
    )
    service.given(write_csv(id="ab", x=[1, 2]), spec, *GROUPED)
    data = write_csv(id="ababab", x=[1, 2, 3, 2.5, 4, 1], w=[1] * 6)
    error = service.refusal("fit", data, "--model", spec, *GROUPED, "--weights", "w")
    assert 'row 4, column "x": 2.5 is impossible under poisson' in error
    totals, rows = service.score(data, *GROUPED)
    assert (totals["log_likelihood"], totals["impossible"]) == (None, 1)
    assert [row["status"] for row in rows] == ["ok", "impossible"] * 3
    _, rows = service.score(data, *GROUPED, "--filtered")
    assert [row["status"] for row in rows][1::2] == ["ok", "impossible", "impossible"]


def test_the_unary_call_decodes_as_a_job_does(service, api, stubs):
    sequences, data = short_sequences()
    model = service.given(data, DENSE.spec, *GROUPED)["model_id"]
    lists = {
        "name": "x",
        "numbers": np.concatenate(sequences),
        "list_lengths": [len(x) for x in sequences],
    }
    for flags, options in [([], {}), (["--ahead", 2], {"steps_ahead": 2})]:
        _, rows = service.score(data, *GROUPED, *flags)
        request = stubs.model.ScoreRowsRequest(
            model=model, rows={"columns": [lists]}, options=options
        )
        scores = api.models.ScoreRows(request).scores
        assert scores.of_steps
        assert list(scores.component) == list(column(rows, "state"))
        assert list(scores.posteriors) == pytest.approx(posteriors(rows).ravel(), abs=1e-14)
        assert [int(row) - 1 for row in scores.ids] == list(column(rows, "id"))
