"""Choices of a form, `auto` inside a model, and --exclude."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from harness import two_clusters, write_csv


def table():
    cells = two_clusters(300)
    random = np.random.default_rng(1)
    n = random.poisson(2 + 6.0 * (cells["x"] > 3))
    return write_csv(**cells, n=n, age=random.normal(size=300))


def described_columns():
    found = re.findall(r'"columns":\s*(\[[^]]*\])', Path("model.json").read_text())
    return {name for names in found for name in json.loads(names)}


def test_every_form_is_tried_and_the_choice_can_be_pasted_back(service):
    data = write_csv(**two_clusters())
    model = "mixture(1..2, mvn(x, y, form=auto))"
    fit = service.fit(data, model)
    rows = fit["candidates"]
    assert len({row["spec"] for row in rows}) == len(rows) == 3 + 14
    # The clusters are spheres of one size.
    assert fit["chosen_spec"] == "mixture(2, mvn(x, y, form=EII))"
    assert min(rows, key=lambda row: row["bic"])["spec"] == fit["chosen_spec"]
    assert service.fit(data, fit["chosen_spec"])["bic"] == pytest.approx(fit["bic"])
    printed = service.run("fit", data, "--model", model).stdout
    assert re.search(r"^form=EII +2 .*chosen$", printed, re.MULTILINE)
    assert "--json lists 17." in printed


def test_a_choice_of_forms_needs_no_range(service):
    data = write_csv(**two_clusters())
    model = "mixture(2, mvn(x, y, form=[EEE, VVV]))"
    fit = service.fit(data, model, "--select", "aic", "--report", "report.html")
    assert [row["counts"] for row in fit["candidates"]] == [[], []]
    assert min(fit["candidates"], key=lambda row: row["aic"])["chosen"]
    assert "--select bic" in service.refusal("fit", data, "--model", model, "--select", "blrt")


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        ("auto(x, y*)", {"x", "y"}),
        ("mixture(2, record(poisson(n), auto), given=[age])", {"x", "y", "n"}),
        ("mixture(2, record(auto(x), auto))", {"x", "y", "n", "age"}),
        ("mixture(auto, gaussian(x))", {"x"}),
    ],
)
def test_auto_takes_the_columns_that_are_left(service, model, columns):
    assert "auto" not in service.fit(table(), model)["chosen_spec"]
    assert described_columns() == columns


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("mixture(2, record(auto, auto))", "only one auto"),
        ("mixture(2, record(gaussian(*), auto))", "no column can be modelled"),
        ("mixture(2, auto(agee))", '"age"'),
        ("auto(x, x)", "twice"),
        ("mixture(auto(x), gaussian(y))", "the same columns"),
        ("mixture(2, record(poisson(x), auto))", "poisson"),
        ("mixture(2, auto(x, form=EEE))", "auto takes only columns"),
    ],
)
def test_a_mistake_beside_auto_is_refused_at_submission(service, model, cause):
    assert cause in service.refusal("fit", table(), "--model", model, "--detach")


def test_a_column_may_be_named_auto(service):
    data = write_csv(auto=two_clusters()["x"])
    for model in ("mixture(2, gaussian(auto))", "mixture(2, auto(auto))"):
        service.fit(data, model)
        assert described_columns() == {"auto"}


def test_patterns_and_auto_pass_over_excluded_columns(service):
    data = table()
    for model in ("mvn(*)", "auto"):
        service.fit(data, model, "--exclude", "N,a*")
        assert described_columns() == {"x", "y"}
    service.fit(data, "record(mvn(*), poisson(n))", "--exclude", "n")
    assert described_columns() == {"x", "y", "n", "age"}
    refusal = service.refusal("fit", data, "--exclude", "agee")
    assert "--exclude" in refusal
    assert 'did you mean "age"' in refusal
