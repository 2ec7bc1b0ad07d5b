"""Each kind of model gets the pictures that suit it, and they agree with its JSON and its data."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import column, emfold, serve, two_clusters, write_csv
from scipy import stats

from emfold.v1 import summary_pb2

Series = summary_pb2.Chart.Series
CLASSES = "mixture(2, bernoulli(q*))"


def report_of(service, stubs, fit):
    """The blocks of each section."""
    request = summary_pb2.GetSummaryRequest(
        job=fit["job"], model=fit["model_id"], view="VIEW_REPORT"
    )
    with service.channel() as channel:
        summary = stubs.service.ModelServiceStub(channel).GetSummary(request)
    return {section.kind: section.blocks for section in summary.sections}


def named(service, data, *flags):
    """A dataset with a name outlasts its fit, and so do the rows of the report."""
    service.run("load", data, "--name", "rows", "--replace", *flags)
    return "@rows"


def marked(chart, mark):
    return [series for series in chart.series if series.mark == mark]


def write_survey():
    """The first class never says yes to q3."""
    random = np.random.default_rng(0)
    chances = np.array([[0.1, 0.2, 0.15, 0], [0.9, 0.7, 0.8, 0.9]])[random.integers(2, size=600)]
    answers = np.where(random.random((600, 4)) < chances, "yes", "no")
    return write_csv(**{f"q{j}": answers[:, j] for j in range(4)})


def test_latent_classes_have_a_profile_and_no_histograms_of_numbers(service, stubs):
    fit = service.fit(write_survey(), CLASSES, "--report", "page.html")
    report = report_of(service, stubs, fit)
    chart = report["profile"][0].chart
    assert chart.x.labels == ["q0", "q1", "q2", "q3"]
    for k, dots in enumerate(marked(chart, Series.MARK_DOTS)):
        fields = (fit[key]["components"][k]["fields"] for key in ("model", "lower", "upper"))
        values, lower, upper = ([each["probability"] for each in tree] for tree in fields)
        assert dots.y == values
        ends = [end for pair in zip(lower, upper, strict=True) for end in pair if end is not None]
        assert marked(chart, Series.MARK_SEGMENTS)[k].y == ends
    assert k == 1
    item = report["columns"][1].histogram
    assert (item.categories, item.edges) == (["no", "yes"], [])
    tables = Path("page.html").read_text().partition("Convergence")[0]
    assert not re.search(r"mostly|\de-\d\d", tables)


def test_unasked_errors_change_no_estimate_and_fail_no_fit(service):
    data = write_survey()
    plain, reported = service.fit(data, CLASSES), service.fit(data, CLASSES, "--report", "a.html")
    assert plain["model"]["components"] == reported["model"]["components"]
    assert "95% interval" in Path("a.html").read_text()

    write_csv(x=np.arange(30.0), y=np.sin(np.arange(30)))
    ridge = "gaussian(y, given=[x], ridge=1)"
    assert "ridge" in service.refusal("fit", "data.csv", "--model", ridge, "--standard-errors")
    service.fit("data.csv", ridge, "--report", "b.html")
    assert "interval" not in Path("b.html").read_text()


@pytest.mark.parametrize(
    ("mean", "deviation", "value", "error", "interval"),
    [
        (12.34567, 0.25, "12.346", "0.025", "[12.297, 12.395]"),
        (12.34567, 0.998, "12.35", "0.10", "[12.15, 12.54]"),
        (-0.0001, 2.5, "0.00", "0.25", "[-0.49, 0.49]"),
        (1234567, 25000, "1234600", "2500", "[1229700, 1239500]"),
        (1.23456e-9, 2.5e-11, "1.2346e-09", "2.5e-12", "[1.2297e-09, 1.2395e-09]"),
    ],
)
def test_numbers_are_rounded_as_their_errors_warrant(
    service, mean, deviation, value, error, interval
):
    data = write_csv(x=mean + deviation * np.resize([-1, 1], 100))
    flags = ["--model", "gaussian(x)", "--standard-errors", "--output", "model.json"]
    printed = service.run("fit", data, *flags).stdout
    assert f" {value} ({error})\n" in printed
    assert f" {interval}\n" in printed
    shown = " ".join(service.run("show", "model.json").stdout.split())
    assert f"mean {value} {error} {interval}" in shown


def test_a_regression_has_its_intervals_and_a_sample_of_rows(service, three_ranks, stubs):
    random = np.random.default_rng(0)
    x = random.uniform(size=3000)
    y, weights = 0.1 * x + random.normal(size=3000), np.where(x < 0.1, 0, np.where(x < 0.55, 1, 4))
    data = write_csv(x=x, y=y, w=weights)
    flags = ["--weights", "w", "--weight-kind", "frequency", "--standard-errors"]
    report, of_three = (
        report_of(each, stubs, each.fit(named(each, data), "gaussian(y, given=[x])", *flags))
        for each in (service, three_ranks)
    )
    assert list(report["curves"]) == list(of_three["curves"])
    (dots,) = marked(report["curves"][0].chart, Series.MARK_FAINT_DOTS)
    drawn = set(zip(dots.x, dots.y, strict=True))
    assert len(drawn) == 1000
    assert drawn < set(zip(x[weights > 0], y[weights > 0], strict=True))
    assert 0.68 < np.mean(np.array(dots.x) >= 0.55) < 0.82

    line = stats.linregress(np.repeat(x, weights), np.repeat(y, weights))
    (ends,) = marked(report["coefficients"][1].chart, Series.MARK_SEGMENTS)
    wanted = line.slope + np.array([-1.96, 1.96]) * line.stderr
    np.testing.assert_allclose(ends.x, wanted, atol=1e-4)
    slope = report["coefficients"][0].table.rows[1].cells
    assert (slope[2].text, slope[-1].number) == ("x", pytest.approx(line.pvalue, abs=1e-3))


def test_an_hmm_has_its_states_along_time_and_their_durations(service, three_ranks, stubs):
    random = np.random.default_rng(0)
    y = 4 * ((random.random(1500) < 0.08).cumsum() % 2) + random.normal(size=1500)
    data = write_csv(y=y, id=np.arange(1500) // 300)
    flags = ["hmm(2, gaussian(y, lags=1))", "--standard-errors"]
    fit = three_ranks.fit(named(three_ranks, data, "--group-by", "id"), *flags)
    of_three = report_of(three_ranks, stubs, fit)
    fit = service.fit(named(service, data, "--group-by", "id"), *flags)
    report = report_of(service, stubs, fit)
    assert list(report["states"]) == list(of_three["states"])

    counted = np.flatnonzero(np.arange(1500) % 300 > 0)
    chart = report["states"][0].chart
    lines = marked(chart, Series.MARK_UNSPECIFIED)
    assert [len(line.y) for line in lines] == [299, 299, 299, 103]
    np.testing.assert_array_equal(np.concatenate([line.y for line in lines]), y[counted[:1000]])
    painted = np.full(1000, -1)
    for band in marked(chart, Series.MARK_AREA):
        for left, right in zip(band.x[::4], band.x[2::4], strict=True):
            painted[int(left) : int(right)] = band.colour
    rows = service.score(data)[1]
    np.testing.assert_array_equal(painted, column([rows[t] for t in counted[:1000]], "state"))

    dots = marked(report["curves"][0].chart, Series.MARK_FAINT_DOTS)
    drawn = {point for each in dots for point in zip(each.x, each.y, strict=True)}
    assert len(drawn) == 1000
    assert drawn < set(zip(y[counted - 1], y[counted], strict=True))

    chart = report["durations"][1].chart
    mean, lower, upper = (
        1 / (1 - np.diag(fit[key]["transitions"])) for key in ("model", "lower", "upper")
    )
    np.testing.assert_allclose([dot.x[0] for dot in marked(chart, Series.MARK_DOTS)], mean)
    ends = [list(line.x) for line in marked(chart, Series.MARK_SEGMENTS)]
    np.testing.assert_allclose(ends, np.transpose([lower, upper]))


def test_the_rows_of_a_report_outlive_neither_their_dataset_nor_their_job():
    y = np.random.default_rng(0).normal(size=200) + np.repeat([0, 5], 100)
    data, spec = write_csv(y=y), "hmm(2, gaussian(y, lags=1))"

    def is_stored(but=None):
        files = [path for path in Path("state").rglob("*") if path.is_file() and path.suffix != but]
        return any(y[50].tobytes() in path.read_bytes() for path in files)

    def has_rows(job):
        return "States along time" in service.run("report", job).stdout

    with serve(1, "service.log", "--state-dir", "state") as service:
        plain = service.fit(data, spec, "--one-sequence")["job"]
        reported = service.fit(data, spec, "--one-sequence", "--report", "page.html")["job"]
        assert "States along time" in Path("page.html").read_text()
        assert (has_rows(plain), has_rows(reported), is_stored()) == (False, False, False)
        assert "The dataset has gone" in service.run("report", plain).stdout

        job = service.fit(named(service, data, "--one-sequence"), spec)["job"]
        assert (has_rows(job), is_stored(but=".rows")) == (True, True)
        service.run("delete", job)
        assert not is_stored(but=".rows")

        job = service.fit("@rows", spec, "--report", "page.html")["job"]
        assert has_rows(job)
        service.run("delete", "@rows")
        assert (has_rows(job), is_stored()) == (False, False)


def test_a_long_survey_has_several_profiles_that_split_no_item(service, stubs):
    random = np.random.default_rng(0)
    data = write_csv(**{f"q{j}": random.choice(list("abc"), 100) for j in range(17)})
    fit = service.fit(data, "mixture(2, categorical(q*))", "--restarts", 1)
    charts = [block.chart for block in report_of(service, stubs, fit)["profile"]]
    assert [len(chart.x.labels) for chart in charts] == [27, 24]
    drawn = [y for chart in charts for y in marked(chart, Series.MARK_DOTS)[1].y]
    fields = fit["model"]["components"][1]["fields"]
    assert drawn == [each for field in fields for each in field["probabilities"]]


def test_a_count_that_a_class_never_has_is_shown_as_zero(service):
    random = np.random.default_rng(0)
    n = random.poisson(np.repeat([0, 9], 100))
    data = write_csv(x=random.normal(np.repeat([0, 8], 100)), n=n)
    service.fit(data, "mixture(2, record(gaussian(x), poisson(n)))", "--report", "page.html")
    tables = Path("page.html").read_text().partition("Convergence")[0]
    assert "mean 0, mostly 0<" in tables
    assert not re.search(r"\de-\d\d", tables)


def test_auto_charts_the_score_by_which_it_chose_and_says_why(service, stubs):
    fit = service.json("fit", write_csv(**two_clusters()))
    blocks = report_of(service, stubs, fit)["selection"]
    dots = marked(blocks[0].chart, Series.MARK_DOTS)
    drawn = {point for each in dots for point in zip(each.x, each.y, strict=True)}
    assert len(drawn) > 1
    assert drawn <= {(row["counts"][0], row["behind"]) for row in fit["candidates"]}
    assert "\n".join(fit["explanation"]) in [block.paragraph for block in blocks]


def test_many_components_are_split_among_tables_that_fit_the_page(service):
    x = np.random.default_rng(0).normal(np.repeat(10 * np.arange(5), 40))
    model = "mixture(5, gaussian(x), noise=true)"
    printed = service.run("fit", write_csv(x=x), "--model", model, "--report", "page.html").stdout
    assert "5 (noise)" in printed
    estimates = re.search("in parentheses(.*?)intervals", Path("page.html").read_text(), re.DOTALL)
    assert [table.count("<i ") for table in estimates[1].split("<table>")[1:]] == [4, 2]


def test_markup_in_items_and_terms_stays_text():
    random = np.random.default_rng(0)
    state = (random.random(400) < 0.1).cumsum() % 2
    items = {
        f"<i>{j}": np.where(random.random(400) < 0.1 + 0.8 * state, "<b>", "<u>") for j in "ab"
    }
    write_csv(**items, **{"<s>": random.normal(size=400)}, y=random.normal(3 * state))
    spec = 'hmm(2, record(categorical(<i*), gaussian(y, given=["<s>"])))'
    emfold("fit", "data.csv", "--one-sequence", "--model", spec, "--report", "page.html")
    page = Path("page.html").read_text()
    for title in ("along time", "profile", "Coefficients", "lasts", "&lt;i&gt;a = &lt;u&gt;"):
        assert title in page
    assert not re.search(r"<[bisu]>|\bnan\b", page)
