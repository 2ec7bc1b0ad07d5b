"""Predictors of weights and transitions, lags and a stationary start, against NumPy and SciPy."""

import numpy as np
import pytest
from harness import column, posteriors, write_csv
from scipy import optimize, special, stats

GROUPED = ["--group-by", "id"]
TIGHT = ["--tolerance", 1e-13, "--max-iterations", 3000]
INTERCEPT = np.array([[0, -1.0], [0, 1.5]])
SLOPES = np.array([[0, 1.2], [0, -0.8]])
MEANS = np.array([0, 2.5])
STATES = f"gaussian(x, mean={MEANS.tolist()}, variance=1, fixed=[mean, variance])"


def against_first(logits):
    """Log-probabilities, from the logits of every outcome but the first."""
    logits = np.asarray(logits)
    return special.log_softmax(np.concatenate([0 * logits[..., :1], logits], -1), -1)


def maximise(objective, start):
    found = optimize.minimize(lambda at: -objective(at), start, options={"gtol": 1e-6})
    return found.x, -found.fun


def decode(log_initial, log_transitions, emitted):
    """The log-likelihood, the smoothed and filtered posteriors, and the Viterbi path."""
    alpha, beta, best = np.zeros((3, *emitted.shape))
    alpha[0] = best[0] = log_initial + emitted[0]
    for t in range(1, len(emitted)):
        alpha[t] = np.logaddexp.reduce(alpha[t - 1, :, None] + log_transitions[t]) + emitted[t]
        best[t] = (best[t - 1, :, None] + log_transitions[t]).max(0) + emitted[t]
        beta[-1 - t] = np.logaddexp.reduce(log_transitions[-t] + emitted[-t] + beta[-t], axis=1)
    path = [best[-1].argmax()]
    for t in range(len(emitted) - 1, 0, -1):
        path.append((best[t - 1] + log_transitions[t][:, path[-1]]).argmax())
    smoothed, filtered = special.softmax(alpha + beta, 1), special.softmax(alpha, 1)
    return special.logsumexp(alpha[-1]), smoothed, filtered, path[::-1]


def panel_likelihood(log_initial, log_transitions, x):
    """For sequences of one length, with a matrix for each of their steps."""
    emitted = stats.norm.logpdf(x[..., None], MEANS)
    alpha = log_initial + emitted[:, 0]
    for t in range(1, x.shape[1]):
        alpha = np.logaddexp.reduce(alpha[..., None] + log_transitions[:, t], 1) + emitted[:, t]
    return special.logsumexp(alpha, 1).sum()


def driven_by(z):
    return special.log_softmax(INTERCEPT + z[..., None, None] * SLOPES, -1)


def panel(sequences, steps):
    random = np.random.default_rng(0)
    z = random.normal(size=(sequences, steps))
    states = random.integers(0, 2, z.shape)
    for t in range(1, steps):
        chances = np.exp(driven_by(z[:, t]))[range(sequences), states[:, t - 1], 1]
        states[:, t] = random.random(sequences) < chances
    x = random.normal(MEANS[states])
    return x, z, write_csv(id=np.repeat(range(sequences), steps), x=x.ravel(), z=z.ravel())


def classes():
    random = np.random.default_rng(1)
    z = random.normal(size=500)
    return random.normal(MEANS[1 * (random.random(500) < special.expit(z - 0.5))]), z


@pytest.mark.parametrize("pseudo_count", [0, 20])
def test_a_mixture_with_a_predictor_reaches_the_maximum(service, pseudo_count):
    x, z = classes()

    def log_weights(at):
        return against_first((at[0] + at[1] * z)[:, None])

    def objective(at):
        joint = log_weights(at) + stats.norm.logpdf(x[:, None], MEANS)
        prior = pseudo_count * against_first([at[0] + at[1] * z.mean()]).sum()
        return special.logsumexp(joint, 1).sum() + prior

    best, _ = maximise(objective, [0, 0])
    prior = f", pseudo_count={pseudo_count}" if pseudo_count else ""
    spec = f"mixture(2, {STATES}, given=[year]{prior})"
    fit = service.fit(write_csv(x=x, year=2000 + z), spec, *TIGHT)
    model = fit["model"]
    assert model["coefficients"][0] == pytest.approx([0, best[1]], abs=1e-4)
    assert model["intercept"][1] + 2000 * model["coefficients"][0][1] == pytest.approx(
        best[0], abs=1e-4
    )
    assert model["weights"] == pytest.approx(np.exp(log_weights(best)).mean(0), abs=1e-4)
    assert fit["free_parameters"] == 2


def test_a_mixture_of_steps_drops_a_step_without_its_predictor(service):
    x, z = classes()
    z[::7] = np.nan
    mixture = f"mixture(2, {STATES}, given=[z], intercept=[0, -0.5], coefficients=[[0, 1]])"
    fit = service.given(write_csv(x=x, z=z), f"sequence({mixture})", "--one-sequence")
    x, z = x[~np.isnan(z)], z[~np.isnan(z)]
    joint = against_first(z[:, None] - 0.5) + stats.norm.logpdf(x[:, None], MEANS)
    assert fit["log_likelihood"] == pytest.approx(special.logsumexp(joint, 1).sum(), rel=1e-12)


def test_zero_inflation_drops_a_row_that_lacks_either_predictor(service):
    random = np.random.default_rng(2)
    z, u = random.normal(size=(2, 600))
    n = random.poisson(np.exp(1 + 0.4 * u)) * (random.random(600) > special.expit(z - 1))
    z[::11], u[::13] = np.nan, np.nan
    kept = ~np.isnan(z + u)

    def objective(at):
        zero = special.expit(at[0] + at[1] * z[kept])
        counted = stats.poisson.pmf(n[kept], np.exp(at[2] + at[3] * u[kept]))
        return np.log(zero * (n[kept] == 0) + (1 - zero) * counted).sum()

    best, highest = maximise(objective, [-1, 1, 1, 0.4])
    spec = "zero_inflated(poisson(n, given=[u]), given=[z])"
    fit = service.fit(write_csv(n=n, z=z, u=u), spec, *TIGHT)
    assert fit["log_likelihood"] == pytest.approx(highest, abs=1e-6)
    average = special.expit(best[0] + best[1] * z[kept]).mean()
    assert fit["model"]["zero_probability"] == pytest.approx(average, abs=1e-4)


def test_transitions_with_a_predictor_reach_the_maximum(service):
    x, z, data = panel(40, 15)

    def objective(at):
        logits = (at[1:3] + z[..., None] * at[3:5])[..., None]
        return panel_likelihood(against_first(at[:1]), against_first(logits), x)

    best, highest = maximise(objective, np.zeros(5))
    fit = service.fit(data, f"hmm(2, {STATES}, given=[z])", *GROUPED, *TIGHT)
    assert fit["log_likelihood"] == pytest.approx(highest, abs=1e-6)
    assert np.array(fit["model"]["coefficients"])[0, :, 1] == pytest.approx(best[3:], abs=1e-3)
    files = ["--model-file", "model.json", "--output", "rows.csv"]
    assert "--future" in service.refusal("score", data, *files, *GROUPED, "--ahead", 1)


# A start that is certain of one state, and a first step far nearer to the other, force the logs.
@pytest.mark.parametrize("in_logs", [False, True])
@pytest.mark.parametrize("varies", [False, True])
@pytest.mark.parametrize("lags", [1, 140])
def test_decoding_skips_the_lags(service, lags, varies, in_logs):
    random = np.random.default_rng(3)
    lengths = [lags + 130, 1, lags, lags + 1, lags, lags + 20]
    sequences = [random.normal(1, 1.5, (2, length)) for length in lengths]
    initial = [1, 0] if in_logs else [0.3, 0.7]
    if in_logs:
        sequences[0][0, lags] = 200
    chain = (
        f"given=[z], intercept={INTERCEPT.tolist()}, coefficients={[SLOPES.tolist()]}"
        if varies
        else f"transitions={special.softmax(INTERCEPT, 1).tolist()}"
    )
    slopes = [0.3] + [0] * (lags - 1)
    states = ", ".join(
        f"gaussian(x, lags={lags}, intercept={mean}, coefficients={slopes}, variance=1)"
        for mean in MEANS
    )
    cells = np.hstack(sequences)
    data = write_csv(id=np.repeat(range(len(lengths)), lengths), x=cells[0], z=cells[1])
    with np.errstate(divide="ignore"):
        decoded = [
            decode(
                np.log(initial),
                driven_by(z[lags:] * varies),
                stats.norm.logpdf((x[lags:] - 0.3 * x[lags - 1 : -1])[:, None], MEANS),
            )
            for x, z in sequences
            if len(x) > lags
        ]
    likelihoods, smoothed, filtered, paths = zip(*decoded, strict=True)
    fit = service.given(data, f"hmm({states}, initial={initial}, {chain})", *GROUPED)
    assert fit["log_likelihood"] == pytest.approx(sum(likelihoods), rel=1e-11)
    is_lag = [t < lags for length in lengths for t in range(length)]
    for flags, expected in (["--filtered"], filtered), ([], smoothed):
        _, rows = service.score(data, *GROUPED, *flags)
        assert [row["status"] == "lag" for row in rows] == is_lag
        rows = [row for row in rows if row["status"] != "lag"]
        assert posteriors(rows) == pytest.approx(np.vstack(expected), abs=1e-9)
    assert list(column(rows, "state")) == list(np.concatenate(paths))


@pytest.mark.parametrize(("sequences", "steps"), [(1, 100), (200, 3)])
def test_a_stationary_start_reaches_the_maximum(service, sequences, steps):
    x, _, data = panel(sequences, steps)

    def stationary(at):
        leaving = special.expit([at[0], -at[1]])
        return leaving[::-1] / leaving.sum()

    def objective(at):
        matrices = np.broadcast_to(against_first(at[:, None]), (*x.shape, 2, 2))
        return panel_likelihood(np.log(stationary(at)), matrices, x)

    best, highest = maximise(objective, np.zeros(2))
    fit = service.fit(data, f"hmm(2, {STATES}, initial=stationary)", *GROUPED, *TIGHT)
    assert fit["log_likelihood"] == pytest.approx(highest, abs=1e-6)
    assert fit["model"]["initial"] == pytest.approx(stationary(best), abs=1e-4)
    assert fit["free_parameters"] == 2


@pytest.mark.parametrize(
    ("setting", "message"),
    [("initial=stationary", "reachable"), ("given=[z]", "only an average")],
)
def test_zeros_that_cannot_be_honoured_are_refused(service, setting, message):
    _, _, data = panel(5, 10)
    spec = f"hmm(2, gaussian(x), transitions=[[0.5, 0.5], [0, 1]], {setting})"
    assert message in service.refusal("fit", data, "--model", spec, *GROUPED)
