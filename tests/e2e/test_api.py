"""The gRPC API, as a program in another language sees it."""

import itertools
import queue
import re

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from harness import ROOT, wait_until
from scipy import stats

Code = grpc.StatusCode
VALUES = np.random.default_rng(0).normal(np.tile([0, 0, 8], 20_000))
CSV = ("x\n" + "".join(f"{value}\n" for value in VALUES)).encode()
STANDARD_NORMAL = (
    b'{"format": "emfold-model", "version": 1, "family": "gaussian", "columns": ["x"],'
    b' "mean": 0, "variance": 1}'
)


def code_of(call, *arguments):
    with pytest.raises(grpc.RpcError) as caught:
        list(call(*arguments))
    return caught.value.code()


@pytest.fixture(scope="module")
def upload(api, stubs):
    def send(content=CSV, **options):
        message = stubs.dataset.UploadDatasetRequest
        pieces = (message(content=content[i : i + 70_001]) for i in range(0, len(content), 70_001))
        return api.datasets.UploadDataset(itertools.chain([message(**options)], pieces))

    return send


@pytest.fixture(scope="module")
def dataset(upload):
    return upload(name="shared")


@pytest.fixture(scope="module")
def normal(api, stubs):
    return api.models.ImportModel(
        iter([stubs.model.ImportModelRequest(name="normal", content=STANDARD_NORMAL)])
    )


@pytest.fixture
def endless_job(api, stubs, dataset):
    options = stubs.fit.FitOptions(tolerance=0, max_iterations=2**31 - 1)
    request = stubs.job.SubmitFitRequest(
        dataset="shared", spec_text="mixture(2, gaussian(x))", options=options
    )
    job = api.jobs.SubmitFit(request)
    yield job
    api.jobs.CancelJob(stubs.job.CancelJobRequest(job=job.id))


def test_health_and_reflection(api):
    health = health_pb2_grpc.HealthStub(api.channel)
    database = ProtoReflectionDescriptorDatabase(api.channel)
    for name in ("emfold.v1.DatasetService", "emfold.v1.JobService", "emfold.v1.ModelService"):
        answer = health.Check(health_pb2.HealthCheckRequest(service=name))
        assert answer.status == health_pb2.HealthCheckResponse.SERVING
        assert name in database.get_services()
        assert database.FindFileContainingSymbol(name).name == "emfold/v1/service.proto"


def test_every_field_and_call_is_commented():
    declaration = re.compile(r"\s*(rpc |message |enum |service |.* = \d+;)")
    for proto in (ROOT / "proto/emfold/v1").glob("*.proto"):
        for above, line in itertools.pairwise(proto.read_text().splitlines()):
            assert not declaration.match(line) or above.strip().startswith("//"), line


def test_a_dataset_reports_its_schema_and_shards(api, stubs, dataset):
    assert api.datasets.GetDataset(stubs.dataset.GetDatasetRequest(dataset="shared")) == dataset
    assert [(column.name, column.type) for column in dataset.columns] == [
        ("x", stubs.dataset.Column.TYPE_NUMBER)
    ]
    assert [shard.rank for shard in dataset.shards] == [0, 1]
    assert sum(shard.rows for shard in dataset.shards) == dataset.rows == len(VALUES)
    assert sum(shard.bytes for shard in dataset.shards) == dataset.bytes
    assert dataset.bytes == pytest.approx(8 * len(VALUES), rel=0.001)


def test_a_cancelled_upload_never_becomes_a_dataset(api, stubs, service, dataset):
    resident = service.metric("emfold_rank_resident_rows")
    for attempt in range(60):
        messages = queue.Queue()
        messages.put(
            stubs.dataset.UploadDatasetRequest(name="part", content=CSV[: 20_000 * attempt + 9])
        )
        call = api.datasets.UploadDataset.future(iter(messages.get, None))
        wait_until(messages.empty)
        call.cancel()
        messages.put(None)
    cancelled = 'code="CANCELLED",method="UploadDataset"'
    wait_until(lambda: service.metric("emfold_rpcs_total").get(cancelled))
    assert (
        code_of(api.datasets.GetDataset, stubs.dataset.GetDatasetRequest(dataset="part"))
        == Code.NOT_FOUND
    )
    assert service.metric("emfold_rank_resident_rows") == resident


def test_watch_replays_the_history_and_can_resume(api, stubs, dataset):
    column = stubs.model.ColumnSelector(name="x")
    component = stubs.model.ModelSpec(family="gaussian", columns=[column])
    spec = stubs.model.ModelSpec(family="mixture", count=2, children=[component])
    job = api.jobs.SubmitFit(
        stubs.job.SubmitFitRequest(dataset=dataset.id, spec=spec, model_name="two")
    )
    assert job.state == stubs.job.JOB_STATE_QUEUED

    live = list(api.jobs.WatchJob(stubs.job.WatchJobRequest(job=job.id)))
    assert [event.sequence for event in live] == list(range(1, len(live) + 1))
    states = [stubs.job.JobState.Name(event.job.state) for event in live if event.HasField("job")]
    assert states == ["JOB_STATE_QUEUED", "JOB_STATE_RUNNING", "JOB_STATE_SUCCEEDED"]
    assert live[-2].progress.log_likelihood == pytest.approx(live[-1].job.fit.log_likelihood)
    assert list(api.jobs.WatchJob(stubs.job.WatchJobRequest(job=job.id))) == live
    assert (
        list(api.jobs.WatchJob(stubs.job.WatchJobRequest(job=job.id, after_sequence=3))) == live[3:]
    )

    model = api.models.GetModel(stubs.model.GetModelRequest(model="two"))
    assert model.id == live[-1].job.fit.model
    assert list(model.spec.parameters[0].values) == pytest.approx([2 / 3, 1 / 3], abs=1e-3)


def test_a_repeated_request_id_returns_the_first_job(api, stubs, upload):
    request = stubs.job.SubmitFitRequest(
        request_id="once", dataset=upload().id, spec_text="gaussian(x)"
    )
    first = api.jobs.SubmitFit(request)
    list(api.jobs.WatchJob(stubs.job.WatchJobRequest(job=first.id)))
    gone = stubs.dataset.GetDatasetRequest(dataset=request.dataset)
    assert code_of(api.datasets.GetDataset, gone) == Code.NOT_FOUND
    assert api.jobs.SubmitFit(request).id == first.id


def test_scores_stream_in_input_order(api, stubs, dataset, normal):
    job = api.jobs.SubmitScore(
        stubs.job.SubmitScoreRequest(dataset="shared", model="normal", keep_rows=True)
    )
    batches = list(api.jobs.StreamScores(stubs.job.StreamScoresRequest(job=job.id)))
    assert len(batches) > 1
    expected = stats.norm.logpdf(VALUES)
    np.testing.assert_allclose(
        np.concatenate([b.log_density for b in batches]), expected, rtol=1e-14
    )
    score = api.jobs.GetJob(stubs.job.GetJobRequest(job=job.id)).score
    assert (score.rows, score.log_likelihood) == (len(VALUES), pytest.approx(expected.sum()))

    totals_only = api.jobs.SubmitScore(
        stubs.job.SubmitScoreRequest(dataset="shared", model="normal")
    )
    request = stubs.job.StreamScoresRequest(job=totals_only.id)
    assert code_of(api.jobs.StreamScores, request) == Code.FAILED_PRECONDITION


def test_unary_scoring_and_sampling_work_while_a_fit_runs(api, stubs, normal, endless_job):
    tables = list(api.models.Sample(stubs.model.SampleRequest(model="normal", rows=1000)))
    drawn = [x for table in tables for x in table.rows.columns[0].numbers]
    assert len(drawn) == 1000
    rows = stubs.dataset.Table(
        columns=[stubs.dataset.TableColumn(name="x", numbers=[*drawn, np.nan])]
    )
    scored = api.models.ScoreRows(stubs.model.ScoreRowsRequest(model="normal", rows=rows))
    assert list(scored.scores.log_density) == pytest.approx([*stats.norm.logpdf(drawn), 0])


def test_what_a_job_uses_cannot_be_deleted(api, stubs, endless_job):
    in_use = stubs.dataset.DeleteDatasetRequest(dataset="shared")
    assert code_of(api.datasets.DeleteDataset, in_use) == Code.FAILED_PRECONDITION
    unfinished = stubs.job.DeleteJobRequest(job=endless_job.id)
    assert code_of(api.jobs.DeleteJob, unfinished) == Code.FAILED_PRECONDITION


def test_lists_are_paged(api, stubs):
    message = stubs.model.ImportModelRequest(content=STANDARD_NORMAL)
    imported = [api.models.ImportModel(iter([message])).id for _ in range(5)]
    listed, request = [], stubs.model.ListModelsRequest(page_size=2)
    while request.page_token or not listed:
        page = api.models.ListModels(request)
        assert 1 <= len(page.models) <= 2
        listed += [model.id for model in page.models]
        request.page_token = page.next_page_token
    assert listed[-5:] == imported


def test_bad_requests_get_the_right_code(api, stubs, upload, dataset, normal):
    fit, score_rows = stubs.job.SubmitFitRequest, stubs.model.ScoreRowsRequest
    piece = stubs.dataset.UploadDatasetRequest
    ragged = stubs.dataset.Table(columns=[{"name": "x", "numbers": [1]}, {"name": "y"}])
    no_values = {"family": "gaussian", "columns": [{"name": "x"}], "parameters": [{"name": "mean"}]}
    invalid = [
        (upload, b""),
        (api.datasets.UploadDataset, iter([])),
        (api.datasets.UploadDataset, iter([piece(content=b"x\n1\n"), piece(name="late")])),
        (api.models.ImportModel, iter([])),
        (api.jobs.SubmitFit, fit(dataset="shared", spec_text="mixture(")),
        (api.jobs.SubmitFit, fit(dataset="shared", spec={})),
        (api.jobs.SubmitFit, fit(dataset="shared", spec=no_values)),
        (api.jobs.SubmitFit, fit(dataset="shared", spec_text="gaussian(y)")),
        (
            api.jobs.SubmitFit,
            fit(dataset="shared", spec_text="gaussian(x)", options={"restarts": 0}),
        ),
        (api.jobs.SubmitFit, fit(dataset="shared", spec_text="gaussian(x)", options={"init": 99})),
        (api.jobs.ListJobs, stubs.job.ListJobsRequest(page_token="nonsense")),
        (api.models.Sample, stubs.model.SampleRequest(model="normal", rows=-1)),
        (api.models.ScoreRows, score_rows(model="normal")),
        (api.models.ScoreRows, score_rows(model="normal", rows=ragged)),
    ]
    assert [code_of(*call) for call in invalid] == [Code.INVALID_ARGUMENT] * len(invalid)
    unknown = [
        (api.jobs.SubmitFit, fit(spec_text="gaussian(x)")),
        (api.jobs.WatchJob, stubs.job.WatchJobRequest(job="nothing")),
        (api.jobs.CancelJob, stubs.job.CancelJobRequest()),
        (api.models.DeleteModel, stubs.model.DeleteModelRequest(model="nothing")),
    ]
    assert [code_of(*call) for call in unknown] == [Code.NOT_FOUND] * len(unknown)
    assert code_of(lambda: upload(name="shared")) == Code.ALREADY_EXISTS


def test_a_models_text_has_a_limit(api, stubs, dataset):
    text = "gaussian(x)" + " " * (2 << 20)
    with pytest.raises(grpc.RpcError) as caught:
        api.jobs.SubmitFit(stubs.job.SubmitFitRequest(dataset="shared", spec_text=text))
    assert caught.value.code() == Code.INVALID_ARGUMENT
    assert "limit of 2 MiB" in caught.value.details()
