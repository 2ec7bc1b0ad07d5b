"""One client of the soak: it does mixed work, and writes down all that the service tells it."""

import hashlib
import time
from dataclasses import dataclass, field

import grpc
import numpy as np
from harness import PATIENCE

SPECS = [
    "mixture(2, mvn(x, y))",
    "mixture(1..3, gaussian(x))",
    "mixture(3, record(gaussian(y), poisson(n)))",
]
Code = grpc.StatusCode


def table(number, rows=600):
    random = np.random.default_rng(number)
    far = random.random(rows) < 0.4
    lines = zip(
        random.normal(4.0 * far),
        random.normal(-3.0 * far),
        random.poisson(1 + 5 * far),
        strict=True,
    )
    return ("x,y,n\n" + "".join(f"{x:.4f},{y:.4f},{n}\n" for x, y, n in lines)).encode()


@dataclass
class Record:
    """One acknowledged job. All those with the same recipe must have the same result."""

    recipe: tuple
    request_id: str
    job: str
    finished: object = None
    result: bytes = b""
    is_deleted: bool = False


@dataclass
class History:
    records: list = field(default_factory=list)
    # Names, with their rows.
    datasets: dict = field(default_factory=dict)
    refusals: int = 0
    retries: int = 0


class Client:
    def __init__(self, address, stubs):
        options = {
            "enable_http_proxy": 0,
            "use_local_subchannel_pool": 1,
            "initial_reconnect_backoff_ms": 100,
            "max_reconnect_backoff_ms": 300,
        }
        self.channel = grpc.insecure_channel(
            address, [(f"grpc.{k}", v) for k, v in options.items()]
        )
        self.stubs, self.history = stubs, History()
        self.datasets = stubs.service.DatasetServiceStub(self.channel)
        self.jobs = stubs.service.JobServiceStub(self.channel)
        self.models = stubs.service.ModelServiceStub(self.channel)

    def persist(self, attempt):
        # A watch may outlast many worlds, so this counts the failures and not the time.
        limit = self.history.retries + 2000
        while True:
            try:
                return attempt()
            except grpc.RpcError as error:
                if error.code() != Code.UNAVAILABLE or self.history.retries > limit:
                    raise
            self.history.retries += 1
            time.sleep(0.05)

    def call(self, method, request):
        return self.persist(lambda: method(request, timeout=PATIENCE, wait_for_ready=True))

    def upload(self, content, name=""):
        message = self.stubs.dataset.UploadDatasetRequest(name=name, replace=True, content=content)
        dataset = self.persist(
            lambda: self.datasets.UploadDataset(iter([message]), wait_for_ready=True)
        )
        if name:
            self.history.datasets[name] = dataset.rows
        return dataset.id

    def submit(self, recipe, method, request):
        job = self.call(method, request)
        assert self.call(method, request).id == job.id, "a request id made two jobs"
        self.history.records.append(Record(recipe, request.request_id, job.id))
        return self.history.records[-1]

    def follow(self, record):
        events = []

        def attempt():
            request = self.stubs.job.WatchJobRequest(job=record.job, after_sequence=len(events))
            for event in self.jobs.WatchJob(request, wait_for_ready=True):
                assert event.sequence == len(events) + 1, "an event was lost or repeated"
                events.append(event)

        self.persist(attempt)
        record.finished = job = events[-1].job
        result = type(job)()
        result.CopyFrom(job)
        kind = job.WhichOneof("outcome")
        if kind in ("fit", "update"):
            model = self.call(
                self.models.GetModel,
                self.stubs.model.GetModelRequest(model=getattr(job, kind).model),
            )
            getattr(result, kind).model = hashlib.sha256(
                model.spec.SerializeToString(deterministic=True)
            ).hexdigest()
        record.result = getattr(result, kind).SerializeToString(deterministic=True) if kind else b""
        return job

    def fit(self, request_id, recipe, dataset, spec, priority=0, **options):
        request = self.stubs.job.SubmitFitRequest(
            request_id=request_id,
            dataset=dataset,
            spec_text=spec,
            options=options,
            scheduling={"priority": priority},
        )
        return self.submit(recipe, self.jobs.SubmitFit, request)

    def score(self, request_id, number):
        request = self.stubs.job.SubmitScoreRequest(
            request_id=request_id, dataset=f"shared{number}", model="base", keep_rows=True
        )
        record = self.submit(("score", number), self.jobs.SubmitScore, request)
        if self.follow(record).HasField("score"):
            wanted = self.stubs.job.StreamScoresRequest(job=record.job)
            batches = self.persist(
                lambda: list(self.jobs.StreamScores(wanted, wait_for_ready=True))
            )
            record.result += hashlib.sha256(
                b"".join(batch.SerializeToString() for batch in batches)
            ).digest()
        return record

    def delete(self, record):
        try:
            self.call(self.jobs.DeleteJob, self.stubs.job.DeleteJobRequest(job=record.job))
        except grpc.RpcError as error:
            # The first attempt's answer may have been lost.
            if error.code() != Code.NOT_FOUND:
                raise
        record.is_deleted = True

    def misbehave(self, random):
        fit = self.stubs.job.SubmitFitRequest
        attempts = [
            (
                Code.INVALID_ARGUMENT,
                lambda: self.call(
                    self.jobs.SubmitFit, fit(dataset="shared0", spec_text="mixture(2, gauss")
                ),
            ),
            (
                Code.INVALID_ARGUMENT,
                lambda: self.call(
                    self.jobs.SubmitFit,
                    fit(dataset="shared0", spec_text="mixture(9999999, gaussian(x))"),
                ),
            ),
            (Code.NOT_FOUND, lambda: self.call(self.jobs.SubmitFit, fit(dataset="absent"))),
            (Code.INVALID_ARGUMENT, lambda: self.upload(table(0) + b"1,2,3,4,5\n")),
            (Code.INVALID_ARGUMENT, lambda: self.upload(b"\x1f\x8b" + random.bytes(500))),
        ]
        expected, attempt = attempts[random.integers(len(attempts))]
        code = Code.OK
        try:
            attempt()
        except grpc.RpcError as error:
            code = error.code()
        assert code == expected
        self.history.refusals += 1

    def work(self, ticket, base_model):
        """Makes one job, which follows from the ticket alone."""
        random, request_id = np.random.default_rng(ticket), f"soak-{ticket}"
        draw, number, spec = (
            random.random(),
            int(random.integers(4)),
            SPECS[random.integers(len(SPECS))],
        )
        shared, priority = f"shared{number}", int(random.integers(-2, 3))
        if random.random() < 0.1:
            self.misbehave(random)
        if draw < 0.5:
            # The same rows, whether resident, uploaded for the job, or put in the place of others.
            name = f"own{id(self)}" if draw < 0.05 else ""
            dataset = self.upload(table(number), name) if draw < 0.2 else shared
            self.follow(
                self.fit(request_id, ("fit", number, spec), dataset, spec, priority, restarts=4)
            )
        elif draw < 0.51:
            self.follow(
                self.fit(
                    request_id,
                    ("long", spec),
                    "large",
                    spec,
                    restarts=2,
                    tolerance=0,
                    max_iterations=400,
                )
            )
        elif draw < 0.75:
            record = self.score(request_id, number)
            if draw < 0.6:
                self.delete(record)
        elif draw < 0.87:
            request = self.stubs.job.SubmitUpdateRequest(
                request_id=request_id, dataset=shared, model=base_model
            )
            self.follow(self.submit(("update", number), self.jobs.SubmitUpdate, request))
        elif draw < 0.9:
            assert self.follow(
                self.fit(
                    request_id, ("monster",), shared, "mixture(500, mvn(x, y, n))", restarts=300
                )
            ).HasField("error")
        else:
            record = self.fit(
                request_id,
                ("cancelled",),
                shared,
                spec,
                tolerance=0,
                max_iterations=2**31 - 1,
                restarts=1,
            )
            time.sleep(0.05 * random.random())
            answer = self.call(self.jobs.CancelJob, self.stubs.job.CancelJobRequest(job=record.job))
            assert self.follow(record) == answer
