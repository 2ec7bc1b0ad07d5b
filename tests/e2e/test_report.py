"""Histograms against NumPy's and SciPy's, and the report in a real browser."""

import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import grpc
import numpy as np
import pytest
from harness import PATIENCE, emfold, posteriors, two_clusters, write_csv
from scipy import stats

MARKUP = [
    "<script>document.title='broken'</script>",
    '"><img src=x onerror="document.title=1">',
    "</svg></table><h1>&amp;",
]


def histograms(service, stubs, job):
    with service.channel() as channel:
        request = stubs.histogram.GetHistogramsRequest(job=job)
        return stubs.service.JobServiceStub(channel).GetHistograms(request)


def test_a_column_that_is_nearly_all_missing_is_binned(service, stubs):
    rows = np.arange(20_000)
    data = write_csv(x=np.sin(rows), y=np.where(rows < 8, np.cos(rows), np.nan))
    _, y = histograms(service, stubs, service.fit(data, "gaussian(x, y)")["job"]).columns
    assert y.cells == 8
    assert sum(y.parts[0].shares) == pytest.approx(1)


def test_bins_and_curves_match_the_formulas_on_any_cluster(service, three_ranks, stubs):
    random = np.random.default_rng(0)
    data = two_clusters(3000) | {"w": random.integers(3, size=3000)}
    data["n"] = random.poisson(np.where(data["x"] > 3, 9, 2))
    data["y"][::9], data["y"][1], data["w"][1] = np.nan, 60, 1
    write_csv(**data)
    spec = "mixture(2, record(mvn(x, y), poisson(n)))"
    fit = service.fit("data.csv", spec, "--weights", "w")
    found = histograms(service, stubs, fit["job"])
    assert found == histograms(
        three_ranks, stubs, three_ranks.fit("data.csv", spec, "--weights", "w")["job"]
    )

    shares = posteriors(service.score("data.csv")[1]) * data["w"][:, None]
    for j, each in enumerate(found.columns):
        present = ~np.isnan(data[each.column])
        cells, weights = data[each.column][present], shares[present]
        assert each.cells == pytest.approx(weights.sum())
        for k, part in enumerate(each.parts):
            counts = np.histogram(cells, each.edges, weights=weights[:, k])[0]
            np.testing.assert_allclose(part.shares, counts / each.cells, atol=1e-6)
            assert part.mean == pytest.approx(np.average(cells, weights=weights[:, k]), abs=1e-4)
            normal, count = fit["model"]["components"][k]["fields"]
            if each.column == "n":
                density = stats.poisson.pmf(each.points, count["rate"])
            else:
                density = stats.norm.pdf(
                    each.points, normal["mean"][j], normal["covariance"][j][j] ** 0.5
                )
            scale = (each.edges[1] - each.edges[0]) * weights[:, k].sum() / each.cells
            np.testing.assert_allclose(part.fitted, scale * density, rtol=1e-5, atol=1e-12)
    outlier = found.columns[1]
    assert outlier.edges[-1] < 15
    assert sum(part.share_above for part in outlier.parts) == pytest.approx(1 / outlier.cells)


def test_states_zeros_and_labels(service, api, stubs):
    random = np.random.default_rng(0)
    state = (random.random(2000) < 0.05).cumsum() % 2
    spend = random.gamma(4, 1 + 5 * state) * (random.random(2000) < 0.7)
    write_csv(spend=spend, word=random.integers(15 + 15 * state), id=np.arange(2000) // 100)
    service.run("load", "data.csv", "--name", "steps", "--group-by", "id")
    fit = service.fit("@steps", "hmm(2, record(zero_inflated(gamma(spend)), categorical(word)))")
    request = stubs.histogram.BinDatasetRequest(dataset="steps", model=fit["model_id"])
    spent, words = api.jobs.BinDataset(request).columns
    rows = service.score("@steps")[1]
    for part, weights in zip(spent.parts, posteriors(rows).T, strict=True):
        counts = np.histogram(spend, spent.edges, weights=weights)[0]
        np.testing.assert_allclose(part.shares, counts / 2000, atol=1e-6)
        assert part.fitted[0] == pytest.approx(weights[spend == 0].sum() / 2000, rel=0.05)
    assert words.cells == pytest.approx(2000)
    assert set(words.categories) > set(map(str, range(15)))
    for part in words.parts:
        np.testing.assert_allclose(part.fitted, part.shares, atol=1e-4)
    assert sum(part.share_above for part in words.parts) > 0.05

    request.columns.append("wrod")
    with pytest.raises(grpc.RpcError, match="word"):
        api.jobs.BinDataset(request)


class Page(HTMLParser):
    """As Chromium has built it, after any scripts."""

    def __init__(self, path):
        if not shutil.which("chromium-headless-shell"):
            pytest.skip("it needs chromium-headless-shell")
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        flags = [
            "--no-sandbox",
            f"--user-data-dir={Path('browser').resolve()}",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ]
        command = ["chromium-headless-shell", *flags, "--dump-dom", Path(path).resolve().as_uri()]
        self.feed(
            subprocess.run(
                command, capture_output=True, text=True, check=True, timeout=PATIENCE
            ).stdout
        )

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data + "\n"


def test_markup_in_the_data_stays_text():
    data = two_clusters()
    far = data["x"] > 3
    known = [MARKUP[int(each)] if row < 20 else "" for row, each in enumerate(far)]
    write_csv(
        **{MARKUP[0]: data["x"], MARKUP[2]: np.array(MARKUP)[1 + far], "<i>": np.ones(400)},
        known=known,
    )
    spec = 'mixture(2..3, record(gaussian(<scr*), categorical(</*, "<i>")))'
    emfold("fit", "data.csv", "--model", spec, "--labels", "known", "--report", "report.html")
    page = Page("report.html")
    assert not {"script", "img", "iframe", "a"} & set(page.tags)
    assert not {"onerror", "src"} & page.attributes
    assert page.tags.count("h1") == 1
    assert all(text in page.text for text in MARKUP)
    assert 'column "<i>" is constant' in page.text
    for title in (
        "What was fitted",
        "apart",
        "against the data",
        "Convergence",
        "The number of components",
        "by phase",
    ):
        assert title in page.text
    assert page.tags.count("svg") == 5
    assert not re.search(r"https?:|url\(|@import|\bnan\b", Path("report.html").read_text())


def test_a_job_has_its_report_after_its_data_and_its_model_have_gone(service):
    data = two_clusters()
    write_csv(x=data["x"], noise=np.random.default_rng(5).normal(size=400))
    fit = service.json(
        "fit", "data.csv", "--one-sequence", "--model", "hmm(2, gaussian(*))", "--report", "a.html"
    )
    service.run("report", fit["job"], "--output", "later.html")
    first, later = (Path(name).read_text() for name in ("a.html", "later.html"))
    assert later.partition("<h2>Transitions")[2] == first.partition("<h2>Transitions")[2]
    text = Page("later.html").text
    mean = fit["model"]["states"][1]["fields"][0]["mean"]
    shown = re.search(r"state 1\nx\nmean (\S+), mostly", text)[1]
    assert float(shown) == pytest.approx(mean, abs=0.06)
    assert f"{fit['model']['transitions'][0][1]:.3f}" in text.partition("Transitions")[2]

    service.run("delete", fit["model_id"])
    service.run("report", fit["job"], "--output", "b.html")
    assert "The model has been deleted" in Path("b.html").read_text()
    score = service.json(
        "score", "data.csv", "--model-name", service.fit("data.csv", "gaussian(x)")["model_id"]
    )
    assert "only a fit has a report" in service.refusal("report", score["job"])
    assert "there is no job" in service.refusal("report", "job-0")
    assert "data.csv" in service.refusal("fit", "data.csv", "--report", "data.csv")


def test_a_repeated_load_adds_its_rows_once(api, stubs):
    def upload(**fields):
        message = stubs.dataset.UploadDatasetRequest(name="once", content=b"x\n1\n2\n", **fields)
        return api.datasets.UploadDataset(iter([message]))

    assert upload(request_id="first").id == upload(request_id="first").id
    assert [upload(request_id=key, append=True).rows for key in "abab"] == [4, 6, 6, 6]
    with pytest.raises(grpc.RpcError, match="ALREADY_EXISTS"):
        upload(request_id="other")
