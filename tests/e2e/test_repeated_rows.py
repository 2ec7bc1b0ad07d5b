"""Identical rows are counted once, and the fit is still that of all the rows."""

from collections import Counter

import numpy as np
import pytest
from faults import outcome
from harness import numbers_in, write_csv

ROWS = 12_000
CLASSES = "mixture(2, bernoulli(q*))"
# A column of weights keeps a fit from folding its rows.
UNFOLDED = ["--weights", "one"]
TIGHT = ["--tolerance", 1e-13]


def survey(items=5):
    random = np.random.default_rng(0)
    is_keen = random.random(ROWS) < 0.3
    answers = random.random((items, ROWS)) < np.where(is_keen, 0.85, 0.2)
    return {f"q{j}": item.astype(int) for j, item in enumerate(answers)} | {
        "visits": random.poisson(np.where(is_keen, 4, 1)),
        "region": random.choice(["north", "south", ""], ROWS),
        "known": np.where(random.random(ROWS) < 0.1, np.where(is_keen, "keen", "cool"), ""),
        "id": np.arange(ROWS),
        "one": np.ones(ROWS, dtype=int),
    }


@pytest.mark.parametrize("items", [5, 70])
def test_the_fit_has_the_bits_of_a_table_of_counts(service, items):
    # Past the fifth, the items are copies, so that rows of many columns still repeat.
    cells = {f"q{j}": item for j, item in enumerate(list(survey().values())[:5] * (items // 5))}
    cells[f"q{items - 1}"] = survey(6)["q5"]
    folded = service.fit(write_csv(**cells, id=np.arange(ROWS)), CLASSES)
    counts = Counter(zip(*cells.values(), strict=True))
    table = write_csv(
        **dict(zip(cells, np.transpose(list(counts)), strict=True)), n=list(counts.values())
    )
    by_hand = service.fit(table, CLASSES, "--weights", "n", "--weight-kind", "frequency")
    assert folded["model"] == by_hand["model"]
    assert folded["rows"] == folded["effective_rows"] == ROWS


@pytest.mark.parametrize(
    ("model", "flags"),
    [
        (CLASSES, ["--standard-errors", "observed"]),
        (CLASSES, ["--standard-errors", "robust"]),
        (CLASSES, ["--labels", "known"]),
        ("mixture(1..3, bernoulli(q*))", []),
        ("mixture(2, record(bernoulli(q0, q1), poisson(visits), categorical(region)))", []),
        ("mixture(2, bernoulli(q*), given=[region])", []),
        ("poisson(visits, given=[q0, q1])", ["--standard-errors", "robust"]),
    ],
)
def test_the_results_are_those_of_the_unfolded_rows(service, model, flags):
    data = write_csv(**survey())
    folded = service.fit(data, model, *flags, *TIGHT)
    unfolded = service.fit(data, model, *flags, *TIGHT, *UNFOLDED)
    for key in ("model", "criteria", "standard_errors", "goodness_of_fit", "rows", "left_out"):
        expected = pytest.approx(numbers_in(unfolded.get(key)), rel=1e-4, abs=1e-6)
        assert numbers_in(folded.get(key)) == expected
    assert folded["warnings"] == unfolded["warnings"]


def test_the_bootstrap_resamples_rows_and_not_patterns(service):
    data = write_csv(**survey())
    observed, resampled = (
        numbers_in(service.fit(data, CLASSES, "--standard-errors", method)["standard_errors"])
        for method in ("observed", "bootstrap")
    )
    assert resampled == pytest.approx(observed, rel=0.2)


def test_scores_come_row_by_row_and_add_up_to_the_fit(service):
    data = write_csv(**survey())
    fit = service.fit(data, CLASSES)
    totals, rows = service.score(data)
    assert len(rows) == ROWS
    assert totals["log_likelihood"] == fit["log_likelihood"]


def test_every_copy_of_an_outlier_is_named(service):
    random = np.random.default_rng(1)
    x = random.normal(10 * (np.arange(ROWS) % 2)).round(1)
    x[[4, 7000]] = 9999
    fit = service.fit(write_csv(x=x), "mixture(2, gaussian(x))")
    assert fit["warnings"][0].startswith("rows 5, 7001 lie far")
    assert sorted(each["mean"] for each in fit["model"]["components"]) == pytest.approx(
        [0, 10], abs=0.1
    )


@pytest.mark.parametrize(
    ("model", "rows"), [("bernoulli(a, b)", 9000), ("optional(bernoulli(a))", ROWS)]
)
def test_empty_rows_count_only_where_the_model_describes_gaps(service, model, rows):
    cells = np.where(np.arange(ROWS) % 4 == 1, None, np.arange(ROWS) % 3 // 2)
    fit = service.fit(write_csv(a=cells, b=cells), model)
    assert fit["rows"] == rows
    of_answers = 3000 * np.log(1 / 3) + 6000 * np.log(2 / 3)
    of_gaps = 3000 * np.log(1 / 4) + 9000 * np.log(3 / 4)
    assert fit["log_likelihood"] == pytest.approx(
        of_answers + (of_gaps if rows == ROWS else of_answers)
    )


@pytest.mark.parametrize("items", [5, 11, 12])
def test_ranks_change_no_bit(one_rank, three_ranks, items):
    # With 12 items, the ranks together have too many distinct rows, though none has alone.
    data = write_csv(**survey(items))
    flags = ["--restarts", 4, "--validation-fraction", 0.1]
    assert outcome(one_rank.fit(data, CLASSES, *flags)) == outcome(
        three_ranks.fit(data, CLASSES, *flags)
    )
