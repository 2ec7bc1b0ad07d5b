"""The service decides what to show, and the command draws whatever it is sent."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest
from harness import emfold, two_clusters, write_csv

from emfold.v1 import summary_pb2

Request = summary_pb2.GetSummaryRequest


def import_model(api, stubs, **node):
    text = json.dumps({"format": "emfold-model", "version": 1, **node}).encode()
    pieces = (text[first : first + (1 << 20)] for first in range(0, len(text), 1 << 20))
    return api.models.ImportModel(stubs.model.ImportModelRequest(content=p) for p in pieces).id


def blocks_of(summary, kind):
    return next(section.blocks for section in summary.sections if section.kind == kind)


def test_a_fit_prints_its_table_in_parts(service):
    write_csv(x=[0, 2], label="ab")
    fields = (
        "record(gaussian(x, mean={}, variance=4), categorical(label, probabilities=[0.5, 0.5]))"
    )
    spec = f"mixture({', '.join(map(fields.format, range(7)))}, weights={[0.4] + 6 * [0.1]})"
    printed = service.run("fit", "data.csv", "--model", spec, "--max-iterations", 0, "--name", "m")
    parts = printed.stdout.split("\n\n")
    assert parts.pop(-2).split()[:4] == ["log-likelihood", "parameters", "AIC", "BIC"]
    assert parts[1:] == [
        "component                 0       1       2       3       4       5\n"
        "weight               0.4000  0.1000  0.1000  0.1000  0.1000  0.1000\n"
        "x          mean           0       1       2       3       4       5\n"
        "x          variance       4       4       4       4       4       4\n"
        "label      = a       0.5000  0.5000  0.5000  0.5000  0.5000  0.5000\n"
        "label      = b       0.5000  0.5000  0.5000  0.5000  0.5000  0.5000",
        "component                 6\n"
        "weight               0.1000\n"
        "x          mean           6\n"
        "x          variance       4\n"
        "label      = a       0.5000\n"
        "label      = b       0.5000",
        "The service keeps it as m.\n",
    ]


def test_the_summary_of_many_words_has_only_the_likeliest(api, stubs):
    topics = np.random.default_rng(0).dirichlet(np.ones(80_000), size=2)
    words = [f"w{j:05}" for j in range(80_000)]
    node = {"family": "lda", "columns": ["text"], "count": 2, "categories": words}
    model = import_model(api, stubs, **node, concentration=[1, 1], topics=topics.tolist())
    summary = api.models.GetSummary(Request(model=model))
    assert summary.ByteSize() < 2000
    table = blocks_of(summary, "parameters")[0].table
    assert table.is_partial
    assert [row.cells[3].text.split()[0] for row in table.rows[1:]] == [
        words[j] for j in np.argsort(-topics[1])[:8]
    ]
    assert table.rows[1].cells[2].number == pytest.approx(topics[0].max(), rel=1e-12)

    pieces = list(api.models.ShowModel(summary_pb2.ShowModelRequest(model=model)))
    assert len(pieces) > 1
    lines = b"".join(piece.content for piece in pieces).decode().splitlines()
    shown = [line.split() for line in lines[-80_000:]]
    assert [row[0] for row in shown] == words
    np.testing.assert_allclose(np.array([row[1:] for row in shown], float).T, topics, rtol=1e-9)


def test_a_large_chain_shows_its_first_labels(api, stubs):
    transitions = np.random.default_rng(0).dirichlet(np.ones(150), size=150)
    node = {"family": "markov", "columns": ["x"], "categories": [f"w{j:03}" for j in range(150)]}
    model = import_model(
        api, stubs, **node, initial=150 * [1 / 150], transitions=transitions.tolist()
    )
    plots = api.models.GetSummary(Request(model=model, view="VIEW_PLOTS"))
    heatmap = blocks_of(plots, "transitions")[0].heatmap
    assert heatmap.title == "transitions, the first 100 of 150"
    np.testing.assert_allclose(heatmap.values, transitions[:100, :100].ravel(), rtol=1e-12)
    assert (
        len(blocks_of(api.models.GetSummary(Request(model=model)), "parameters")[0].table.rows)
        == 48
    )


def test_a_long_history_is_thinned(service, api, stubs):
    service.run("load", write_csv(**two_clusters(40)), "--name", "few")
    options = {"restarts": 1, "tolerance": 0, "max_iterations": 3000, "no_acceleration": True}
    request = stubs.job.SubmitFitRequest(
        dataset="few", spec_text="mixture(2, gaussian(x))", options=options, full_history=True
    )
    job = api.jobs.SubmitFit(request).id
    passes = [progress.passes for progress in service.history(stubs, job)]
    plots = api.models.GetSummary(Request(job=job, view="VIEW_PLOTS"))
    drawn = blocks_of(plots, "convergence")[0].chart.series[0].x
    assert len(drawn) < 2100 < len(passes)
    assert (drawn[:2000], drawn[-1]) == (passes[:2000], passes[-1])


@pytest.mark.parametrize("held_out", [[], ["--validation-fraction", 0.3]])
def test_the_chosen_model_has_a_level_only_on_the_rows_of_the_line(service, api, held_out):
    fit = service.fit(write_csv(**two_clusters()), "mixture(1..2, gaussian(x))", *held_out)
    plots = api.models.GetSummary(Request(job=fit["job"], view="VIEW_PLOTS"))
    series = blocks_of(plots, "convergence")[0].chart.series
    levels = [each.y[0] for each in series if each.name == "the chosen model"]
    assert levels == ([] if held_out else [fit["log_likelihood"]])


def test_a_request_that_cannot_be_met_says_why(service, api):
    model = service.fit(write_csv(**two_clusters()), "gaussian(x)")["model_id"]
    score = service.json("score", "data.csv", "--model-name", model)["job"]
    for complaint, request in {
        "needs a model, a job": Request(),
        "there is no model": Request(model="absent"),
        "there is no job": Request(job="job-0"),
        "has no summary": Request(job=score),
        "only a fit has a report": Request(model=model, view="VIEW_REPORT"),
        "no view 9": Request(model=model, view=9),
        "at most 24 columns": Request(model=model, columns=25 * ["x"]),
    }.items():
        with pytest.raises(grpc.RpcError, match=complaint):
            api.models.GetSummary(request)


def test_the_command_draws_sections_that_it_has_never_heard_of(stubs):
    row = {"cells": [{"text": "<price>\x1b"}, {"text": "0.25"}]}
    band = {"mark": "MARK_AREA", "x": [0, 1, 1], "y": [0, 0, 1], "name": "95% band", "colour": 1}
    axis = {"labels": ["smokes", "drinks"], "limits": [0, 1]}
    blocks = [
        {"paragraph": "one\ntwo"},
        {"table": {"rows": [row], "label_columns": 1}},
        {"chart": {"title": "Profile", "x": axis, "y": {"limits": [0, 1]}, "series": [band]}},
    ]
    job = stubs.job.Job(id="job-1", kind="KIND_FIT", state="JOB_STATE_SUCCEEDED", fit={})
    summary = summary_pb2.Summary(model="m", sections=[{"title": "Errors", "blocks": blocks}])

    class Future(stubs.service.JobServiceServicer, stubs.service.ModelServiceServicer):
        GetJob = staticmethod(lambda *_: job)
        WatchJob = staticmethod(lambda *_: iter([stubs.job.JobEvent(sequence=1, job=job)]))
        GetSummary = staticmethod(lambda *_: summary)

    server = grpc.server(ThreadPoolExecutor(2))
    stubs.service.add_JobServiceServicer_to_server(Future(), server)
    stubs.service.add_ModelServiceServicer_to_server(Future(), server)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        printed = emfold("watch", "job-1", "--server", address, "--report", "page.html").stdout
    finally:
        server.stop(None).wait()
    assert printed == "one\ntwo\n\n<price>\\x1b  0.25\n\nThe service keeps it as m.\n"
    page = Path("page.html").read_text()
    assert re.search("Errors.*two.*&lt;price&gt;.*0.25.*Profile.*smokes.*drinks.*95% band", page)
    assert '<polygon points="84.0,208.0 452.0,208.0 452.0,10.0 " fill="#ff7f0e"' in page


def test_a_finished_fit_survives_an_older_service(stubs):
    fit = {"model": "model-1", "log_likelihood": -12.5}
    job = stubs.job.Job(id="job-1", kind="KIND_FIT", state="JOB_STATE_SUCCEEDED", fit=fit)
    file = stubs.model.ExportModelResponse(content=b"{}")

    class Older(stubs.service.JobServiceServicer, stubs.service.ModelServiceServicer):
        GetJob = staticmethod(lambda *_: job)
        WatchJob = staticmethod(lambda *_: iter([stubs.job.JobEvent(sequence=1, job=job)]))
        ExportModel = staticmethod(lambda *_: iter([file]))
        GetSummary = staticmethod(lambda _, call: call.abort(grpc.StatusCode.UNIMPLEMENTED, ""))

    server = grpc.server(ThreadPoolExecutor(2))
    stubs.service.add_JobServiceServicer_to_server(Older(), server)
    stubs.service.add_ModelServiceServicer_to_server(Older(), server)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        watched = emfold("watch", "job-1", "--server", address, "--output", "model.json")
        report = emfold("report", "job-1", "--server", address, "--output", "page.html", status=1)
    finally:
        server.stop(None).wait()
    assert watched.stdout == "log-likelihood -12.5\n\nThe service keeps it as model-1.\n"
    assert Path("model.json").read_text() == "{}"
    for run in (watched, report):
        assert "the service is older than this client; upgrade it" in run.stderr
