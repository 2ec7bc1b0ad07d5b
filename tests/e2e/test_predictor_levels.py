"""A factor's levels on messy data, in later fits and in updates."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import read_model, write_csv

ROWS = 240
RANDOM = np.random.default_rng(5)
X, NOISE = RANDOM.normal(size=(2, ROWS))
ZONE = np.array(["east", "north", "south"])[RANDOM.integers(3, size=ROWS)]
Y = 1 + X + 3 * (ZONE == "north") - 2 * (ZONE == "south") + NOISE
COUNTS = RANDOM.poisson(np.exp(1 + 0.3 * X + (ZONE == "north")))
FIRST = np.arange(ROWS) == 0
UPDATE = ["--model-file", "model.json", "--output", "model.json"]


def line_of(node):
    return np.array([node["intercept"], *node["coefficients"]])


@pytest.mark.parametrize("family", ["gaussian", "poisson", "categorical"])
@pytest.mark.parametrize(("rare", "gap"), [("abroad", "n"), ("west", "n"), ("abroad", "x")])
def test_a_level_of_incomplete_rows_is_left_out(service, family, rare, gap):
    spec = f"{family}(n, given=[zone, x])"
    cells = {"n": np.minimum(COUNTS, 3) if family == "categorical" else COUNTS, "x": X}
    complete = {name: values[1:] for name, values in cells.items()}
    expected = service.fit(write_csv(zone=ZONE[1:], **complete), spec)
    cells[gap] = np.where(FIRST, None, cells[gap])
    fit = service.fit(write_csv(zone=np.where(FIRST, rare, ZONE), **cells), spec)
    assert fit["model"]["levels"] == {"zone": ["east", "north", "south"]}
    assert fit["free_parameters"] == expected["free_parameters"]
    assert fit["log_likelihood"] == pytest.approx(expected["log_likelihood"], abs=1e-4)


def test_a_level_of_the_first_steps_is_left_out(service):
    phase = np.where(np.arange(ROWS) % 20 == 0, "before", ZONE)
    data = write_csv(y=Y, phase=phase, id=np.arange(ROWS) // 20)
    flags = ["--group-by", "id", "--restarts", 1, "--max-iterations", 5]
    lagged = service.fit(data, "sequence(gaussian(y, given=[phase], lags=1))", *flags)
    assert lagged["model"]["of"][0]["levels"] == {"phase": ["east", "north", "south"]}
    driven = service.fit(data, "hmm(2, gaussian(y), given=[phase])", *flags)
    assert driven["model"]["levels"] == {"phase": ["east", "north", "south"]}
    totals, _ = service.score(data)
    assert totals["log_likelihood"] == pytest.approx(driven["log_likelihood"])


def test_a_level_of_zeros_still_counts_towards_their_probability(service):
    y = np.where(ZONE == "south", 0, np.exp(NOISE))
    data = write_csv(y=np.where(FIRST, np.nan, y), zone=ZONE)
    fit = service.fit(data, "zero_inflated(gamma(y, given=[zone]))")
    assert fit["model"]["zero_probability"] == pytest.approx((y[1:] == 0).mean())


@pytest.mark.parametrize(
    "spec",
    [
        "mixture(2, gaussian(y, given=[zone]))",
        "mixture(2, gaussian(y), given=[zone])",
        "hmm(2, gaussian(y), given=[zone])",
    ],
)
def test_a_level_may_be_held_out_whole(service, spec):
    group = np.arange(ROWS) // 20
    zone = np.where(np.arange(ROWS) % 20 == 5, np.char.add("rare", group.astype(str)), ZONE)
    flags = ["--validation-fraction", 0.4, "--restarts", 1, "--max-iterations", 5]
    grouped = ["--group-by", "id"] if spec.startswith("hmm") else []
    fit = service.fit(write_csv(y=Y, zone=zone, id=group), spec, *flags, *grouped)
    assert np.isfinite(fit["log_likelihood"])


def test_a_level_of_the_validation_file_is_reported(service):
    held = write_csv("held.csv", y=Y, zone=np.where(FIRST, "west", ZONE))
    fit = service.fit(write_csv(y=Y, zone=ZONE), "gaussian(y, given=[zone])", "--validation", held)
    assert any("held-out" in each and "level" in each for each in fit["warnings"])


def test_mini_batches_may_lack_a_level(service):
    data = write_csv(n=COUNTS, x=X, zone=np.where(np.arange(ROWS) < 2, "abroad", ZONE))
    spec = "poisson(n, given=[zone, x])"
    whole = service.fit(data, spec)
    batches = service.fit(data, spec, "--batch-size", 20, "--epochs", 10)
    assert batches["log_likelihood"] == pytest.approx(whole["log_likelihood"], abs=2)


@pytest.mark.parametrize("model", [[], ["--model", "gaussian(y, given=[zone, x])"]])
def test_a_fit_starts_from_a_model_with_other_levels(service, model):
    start = service.fit(write_csv(y=Y, zone=ZONE, x=X), "regression(y, zone, x)")["model"]
    data = write_csv(y=Y, zone=np.where(ZONE == "east", "west", ZONE), x=X)
    fit = service.json("fit", data, "--init-from", "model.json", *model)
    assert fit["model"]["levels"] == {"zone": ["north", "south", "west"]}
    east, north, south, slope = line_of(start)
    assert line_of(fit["model"]) == pytest.approx([east + north, south - north, -north, slope])


def test_a_number_cannot_start_a_factor(service):
    data = write_csv(y=Y, n=np.minimum(COUNTS, 3))
    service.fit(data, "gaussian(y, given=[n])")
    words = ["--model", "gaussian(y, given=[factor(n)])", "--init-from", "model.json"]
    assert "is a factor, but a number" in service.refusal("fit", data, *words)


def test_a_fit_starts_from_a_regression_without_names_of_terms(service):
    saved = {"family": "regression", "columns": ["y", "x"], "intercept": 0, "coefficients": [1]}
    Path("old.json").write_text(
        json.dumps({"format": "emfold-model", "version": 1, **saved, "variance": 1})
    )
    for model in [], ["--model", "regression(y, x)"]:
        fit = service.json("fit", write_csv(y=Y, x=X), "--init-from", "old.json", *model)
        assert line_of(fit["model"]) == pytest.approx(np.polyfit(X, Y, 1)[::-1])


def test_an_update_reports_a_new_level(service):
    service.fit(write_csv(y=Y, zone=ZONE), "gaussian(y, given=[zone])")
    update = service.json("update", write_csv(y=Y, zone=np.where(FIRST, "west", ZONE)), *UPDATE)
    assert any('"zone" has a level that was not fitted' in each for each in update["warnings"])


@pytest.mark.parametrize("prior", ["", ", prior_coefficients=0"])
def test_an_update_gives_the_lags_a_new_label(service, prior):
    spec = f"sequence(categorical(zone, given=[x], lags=2{prior}))"
    zone = np.repeat(ZONE, 2)
    fit = service.fit(write_csv(zone=zone, x=np.tile(X, 2)), spec, "--one-sequence")
    before = fit["model"]["of"][0]
    batch = write_csv(zone=["east", "east", "west", "north", "north"], x=X[:5])
    assert service.json("update", batch, *UPDATE, "--one-sequence")["added_categories"] == 1
    after = read_model()["of"][0]
    kept = [after["terms"].index(term) for term in before["terms"]]
    assert len(after["terms"]) == 7
    assert np.array(after["coefficients"])[kept, :3] == pytest.approx(
        np.array(before["coefficients"]), abs=0.3
    )
