"""Predictors at three depths of one model, with the rest of the product."""

from pathlib import Path

import numpy as np
import pytest
from faults import await_checkpoint, outcome, start_hog, strike, submit
from harness import read_model, serve, write_csv
from scipy import special

NESTED = "mixture(2, hmm(3, poisson(n, given=[price], lags=1), given=[promotion]), given=[age])"
GROUPED = ["--group-by", "id"]
SHORT = [*GROUPED, "--restarts", 1, "--max-iterations", 25, "--tolerance", 0]
# For each kind of customer: the intercept of each state, and the coefficient of the price.
INTERCEPTS = np.array([[0.5, 2.0, 3.2], [1.2, 2.6, 3.8]])
OF_PRICE = np.array([-0.5, 0.3])
OF_LAG, OF_AGE, OF_PROMOTION = 0.004, 1.0, np.array([0, 0.7, 1.4])


def customers(count=150, steps=30, seed=0):
    """The columns, with a row for each customer and step."""
    random = np.random.default_rng(seed)
    age = random.normal(size=count)
    kind = 1 * (random.random(count) < special.expit(OF_AGE * age - 0.7))
    price, promotion = random.normal(size=(2, count, steps))
    n, state = np.zeros((count, steps), int), random.integers(3, size=count)
    for t in range(steps):
        logits = 2 * np.eye(3)[state] + promotion[:, t, None] * OF_PROMOTION
        state = (logits + random.gumbel(size=logits.shape)).argmax(1)
        eta = INTERCEPTS[kind, state] + OF_PRICE[kind] * price[:, t] + OF_LAG * n[:, t - 1]
        n[:, t] = random.poisson(np.exp(eta))
    of_customer = {"id": np.arange(count), "age": age, "kind": kind}
    of_step = {"n": n, "price": price, "promotion": promotion}
    return {name: np.repeat(cells, steps) for name, cells in of_customer.items()} | {
        name: cells.ravel() for name, cells in of_step.items()
    }


def assert_is_the_truth(model):
    assert model["coefficients"][0][1] == pytest.approx(OF_AGE, abs=0.5)
    for kind, chain in enumerate(model["components"]):
        order = np.argsort([state["intercept"] for state in chain["states"]])
        states = [chain["states"][k] for k in order]
        slopes = np.array([state["coefficients"] for state in states])
        assert [state["intercept"] for state in states] == pytest.approx(INTERCEPTS[kind], abs=0.15)
        assert slopes[:, 0] == pytest.approx([OF_PRICE[kind]] * 3, abs=0.08)
        # Only the highest counts can tell so small a coefficient from 0.
        assert slopes[2, 1] == pytest.approx(OF_LAG, abs=0.002)
        moves = np.array(chain["coefficients"][0])[:, order].mean(0)
        assert moves - moves[0] == pytest.approx(OF_PROMOTION, abs=0.35)


@pytest.mark.parametrize(
    "flags", [[], ["--labels", "kind"], ["--batch-size", 50, "--epochs", 5]], ids=str
)
def test_the_truth_is_recovered(service, flags):
    assert_is_the_truth(service.fit(write_csv(**customers()), NESTED, *GROUPED, *flags)["model"])


def test_ties_and_priors_hold(service):
    node = "poisson(n, given=[price], lags=1, tie=[coefficients])"
    chain = f"hmm(3, {node}, given=[promotion])"
    prior = "prior_coefficients=0, prior_coefficients_weight=1e6"
    fit = service.fit(
        write_csv(**customers()), f"mixture(2, {chain}, given=[age], {prior})", *GROUPED
    )
    assert fit["free_parameters"] == 2 + 2 * (2 + 12 + 3 + 2)
    assert fit["model"]["coefficients"][0][1] == pytest.approx(0, abs=1e-3)
    for slope, component in zip(OF_PRICE, fit["model"]["components"], strict=True):
        (shared,) = {tuple(state["coefficients"]) for state in component["states"]}
        assert shared[0] == pytest.approx(slope, abs=0.03)


def test_any_ranks_give_the_same_bits_and_the_objective_never_falls(one_rank, three_ranks, stubs):
    data = write_csv(**customers(400))
    fit = three_ranks.fit(data, NESTED, *SHORT)
    assert outcome(one_rank.fit(data, NESTED, *SHORT)) == outcome(fit)
    path = [step.objective for step in three_ranks.history(stubs, fit["job"])]
    assert len(path) > 20
    assert np.diff(path).min() >= 0


def test_weights_are_copies(service):
    columns = customers(60)
    service.fit(write_csv(**columns), NESTED, *SHORT)
    twice = columns["id"] < 20
    again = {name: cells[twice] + 100 * (name == "id") for name, cells in columns.items()}
    copies = {name: np.append(cells, again[name]) for name, cells in columns.items()}
    start = ["--init-from", "model.json", *GROUPED, "--max-iterations", 5, "--tolerance", 0]
    weighted = service.json("fit", write_csv(**columns, w=1 + twice), *start, "--weights", "w")
    copied = service.json("fit", write_csv(**copies), *start)
    assert weighted["log_likelihood"] == pytest.approx(copied["log_likelihood"], rel=1e-9)


def test_updates_approach_the_fit_to_all_the_rows(service):
    columns = customers(200)

    def part(first, end):
        chosen = (columns["id"] >= first) & (columns["id"] < end)
        return write_csv(**{name: cells[chosen] for name, cells in columns.items()})

    service.fit(part(0, 50), NESTED, *GROUPED)
    before = service.score(part(0, 200))[0]["log_likelihood"]
    for first in 50, 100, 150:
        files = ["--model-file", "model.json", "--output", "model.json"]
        service.run("update", part(first, first + 50), *files)
    after = service.score(part(0, 200))[0]["log_likelihood"]
    assert_is_the_truth(read_model())
    best = service.json("fit", "data.csv", "--init-from", "model.json", *GROUPED)["log_likelihood"]
    assert best - after < 0.2 * (best - before)


def test_a_year_and_cents_give_the_fit_of_centred_columns(service):
    columns = customers(60)
    centred = service.fit(write_csv(**columns), NESTED, *GROUPED)
    columns["price"] = 250_000 + 10_000 * columns["price"]
    columns["age"] += 1990
    columns["promotion"] = 1.7e9 + 86_400 * columns["promotion"]
    moved = service.fit(write_csv(**columns), NESTED, *GROUPED)
    assert moved["log_likelihood"] == pytest.approx(centred["log_likelihood"], abs=0.01)


def test_a_factor_of_a_thousand_levels_in_a_mixture(service):
    random = np.random.default_rng(1)
    shop, kind = np.tile(np.arange(1000), 20), random.random(20_000) < 0.3
    effects = random.normal(0, 0.2, 1000)
    data = write_csv(n=random.poisson(np.exp(2.5 + 1.5 * kind + effects[shop])), shop=shop)
    spec = "mixture(2, poisson(n, given=[factor(shop)], tie=[coefficients]))"
    low, high = service.fit(data, spec, "--restarts", 1)["model"]["components"]
    assert high["intercept"] - low["intercept"] == pytest.approx(1.5, abs=0.02)
    assert np.corrcoef(low["coefficients"], effects[1:])[0, 1] > 0.95


def test_a_fit_resumes_after_a_crash_with_the_same_bits():
    columns = customers(400)
    words = [write_csv(**columns, x=columns["price"]), "--model", NESTED, *GROUPED, "--restarts", 4]
    with serve(2, "service.log", "--state-dir", "state") as service:
        expected = outcome(service.json("fit", *words))
        hog = start_hog(service, "data.csv")
        job = submit(service, *words, "--priority", -2)
        await_checkpoint(Path("state"), job)
        strike(service, "kill rank 0")
        service.run("cancel", hog)
        assert outcome(service.json("watch", job)) == expected
        assert service.json("jobs")["jobs"][-1]["resumes"] == 1
