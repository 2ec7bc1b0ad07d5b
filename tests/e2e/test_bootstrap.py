"""--standard-errors bootstrap and --select blrt."""

import numpy as np
import pytest
from faults import outcome, start_hog, submit
from harness import serve, write_csv

BOOTSTRAP = ["--standard-errors", "bootstrap"]
BLRT = ["--select", "blrt", "--replicates", 39]
# 200 replicates give an error to about 5%.
NOISE = 0.2


def two_groups(rows=400, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(12.0 * (np.arange(rows) % 4 == 0))


def autoregression(steps=600):
    noise = np.random.default_rng(1).normal(size=steps)
    x = np.zeros(steps)
    for t in range(1, steps):
        x[t] = 0.6 * x[t - 1] + noise[t]
    return x


def p_values(fit):
    return [row["blrt_p"] for row in fit["candidates"]]


def test_errors_of_separate_groups_are_those_of_their_samples(service):
    x = two_groups()
    fit = service.fit(write_csv(x=x), "mixture(2, gaussian(x))", *BOOTSTRAP)
    errors = fit["standard_errors"]
    assert errors["weights"] == pytest.approx([np.sqrt(0.25 * 0.75 / 400)] * 2, rel=NOISE)
    for k, group in enumerate([x[x < 6], x[x > 6]]):
        squares = (group - group.mean()) ** 2
        expected = np.array([group.std(), squares.std()]) / np.sqrt(len(group))
        own = errors["components"][k]
        assert [own["mean"], own["variance"]] == pytest.approx(expected, rel=NOISE)
        low, value, high = (fit[key]["components"][k] for key in ("lower", "model", "upper"))
        assert 0 < low["variance"] < value["variance"] < high["variance"]
        assert high["mean"] - low["mean"] == pytest.approx(2 * 1.959964 * own["mean"])


@pytest.mark.parametrize(("kind", "rows"), [("frequency", 9 * 300), ("sampling", 300)])
def test_frequencies_count_as_copies_and_sampling_weights_do_not(service, kind, rows):
    x = np.random.default_rng(0).normal(size=300)
    flags = ["--weights", "w", "--weight-kind", kind, *BOOTSTRAP]
    fit = service.fit(write_csv(x=x, w=[9] * 300), "gaussian(x)", *flags)
    assert fit["standard_errors"]["mean"] == pytest.approx(x.std() / np.sqrt(rows), rel=NOISE)


def test_a_single_sequence_is_simulated_with_its_lags_and_its_gaps(service):
    x = autoregression()
    x[300:] = np.nan
    fit = service.fit(
        write_csv(x=x, t=range(600)),
        "sequence(gaussian(x, lags=1))",
        "--one-sequence",
        *BOOTSTRAP,
    )
    slope = np.polyfit(x[:299], x[1:300], 1)[0]
    (step,) = (value for value in nodes(fit["standard_errors"]) if "coefficients" in value)
    assert np.ravel(step["coefficients"])[0] == pytest.approx(
        np.sqrt((1 - slope**2) / 299), rel=NOISE
    )


def nodes(tree):
    """Every object in a JSON value."""
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for child in tree:
            yield from nodes(child)


def test_collapsed_replicates_are_counted(service):
    # About one resample in three has none of the three far rows, or only one of them.
    x = [*np.random.default_rng(0).normal(size=100), 30, 31, 33]
    fit = service.fit(write_csv(x=x), "mixture(2, gaussian(x))", "--restarts", 1, *BOOTSTRAP)
    collapsed = 200 - fit["replicates"]
    assert 0 < collapsed < 100
    assert any(f"{collapsed} of 200 bootstrap replicates" in each for each in fit["warnings"])


def test_the_tests_go_up_until_one_fails_to_reject(service):
    # Normal quantiles leave a third component nothing to gain.
    group = np.sort(np.random.default_rng(0).normal(size=(400, 100))).mean(axis=0)
    data = write_csv(x=[*group, *(6 + group)])
    fit = service.fit(data, "mixture(1..4, gaussian(x, tie=[variance]))", *BLRT)
    first, second, third, fourth = p_values(fit)
    assert (first, second, fourth) == (None, 1 / 40, None)
    assert third > 0.05
    assert [row["chosen"] for row in fit["candidates"]] == [False, True, False, False]


def test_a_table_of_frequencies_is_simulated_copy_by_copy(service):
    items = (np.arange(16)[:, None] >> np.arange(4)) & 1
    shares = sum(np.where(items, p, 1 - p).prod(axis=1) / 2 for p in (0.3, 0.7))
    columns = {f"q{j}": items[:, j] for j in range(4)}
    data = write_csv(**columns, n=(600 * shares).round())
    flags = ["--weights", "n", "--weight-kind", "frequency", *BLRT]
    fit = service.fit(data, "mixture(1..2, categorical(q*))", *flags)
    assert p_values(fit) == [None, 1 / 40]


@pytest.mark.parametrize(
    ("model", "flags", "cause"),
    [
        ("mixture(1..2, gaussian(x, censored=c))", [], "censored="),
        ("mixture(1..2, gaussian(x))", ["--replicates", 10], "raise --replicates to 19"),
        ("mixture(1..2, gaussian(x))", ["--validation-fraction", 0.2], "all the rows"),
        ("mixture(1..2, mixture(1..2, gaussian(x)))", [], "one range"),
    ],
)
def test_the_test_refuses_what_it_cannot_judge(service, model, flags, cause):
    data = write_csv(x=two_groups(), c=np.arange(400) % 7 // 6)
    assert cause in service.refusal("fit", data, "--model", model, "--select", "blrt", *flags)


@pytest.mark.parametrize(
    ("model", "flags"),
    [
        ("mixture(2, gaussian(x))", ["--weights", "w", *BOOTSTRAP, "--replicates", 70]),
        ("hmm(2, gaussian(x))", ["--group-by", "id", *BOOTSTRAP, "--replicates", 10]),
        ("mixture(1..2, gaussian(x))", ["--weights", "w", "--select", "blrt", "--replicates", 19]),
    ],
)
def test_ranks_change_no_bit(one_rank, three_ranks, model, flags):
    rows = np.arange(1500)
    data = write_csv(x=two_groups(1500), w=rows % 3, id=rows // 300)
    assert outcome(one_rank.fit(data, model, *flags)) == outcome(
        three_ranks.fit(data, model, *flags)
    )


@pytest.mark.parametrize("flags", [["--select", "blrt"], BOOTSTRAP])
def test_a_restart_among_the_replicates_changes_no_bit(stubs, flags):
    data, state = write_csv(x=two_groups(2000)), ["--state-dir", "state"]
    words = [data, "--model", "mixture(1..2, gaussian(x))", *flags, "--replicates", 200]
    # A service that is stopped writes a checkpoint at once.
    with serve(1, "first.log", *state) as service:
        expected = outcome(service.json("fit", *words))
        hog = start_hog(service, data)
        job = submit(service, *words, "--priority", -2)
        with service.channel() as channel:
            request = stubs.job.WatchJobRequest(job=job)
            events = stubs.service.JobServiceStub(channel).WatchJob(request)
            next(event for event in events if event.progress.stage)
    with serve(2, "second.log", *state) as service:
        service.run("cancel", hog)
        assert outcome(service.json("watch", job)) == expected
    assert f"{job} resumed from step" in service.log.read_text()
