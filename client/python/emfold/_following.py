"""Submits a job and reads its events until it ends.

`Follower` shows the progress bar, keeps the history, and cancels its own job on Ctrl-C.
"""

import logging
import sys
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from tqdm import tqdm

from emfold._columns import Array
from emfold._connection import Connection, new_request_id
from emfold._errors import EmfoldError, JobCancelledError, error_for
from emfold.v1 import fit_pb2, job_pb2

Request = job_pb2.SubmitFitRequest | job_pb2.SubmitUpdateRequest | job_pb2.SubmitScoreRequest

_BAR = "{desc}: {n} of {total} starts |{bar}| {elapsed}{postfix}"
_SECONDS_BEFORE_BAR = 0.5
_FIELDS_OF_STAGES = ("stage", "finished_parts", "parts")


def submit(connection: Connection, request: Request) -> job_pb2.Job:
    method = type(request).__name__.removesuffix("Request")
    request.request_id = request.request_id or new_request_id()
    try:
        return connection.channel.call(method, request, job_pb2.Job)
    except KeyboardInterrupt:
        # It may have been accepted. The same request id finds it, or else makes one to cancel.
        with suppress(EmfoldError), connection.channel.impatient():
            cancel(connection, connection.channel.call(method, request, job_pb2.Job).id)
        raise


def cancel(connection: Connection, job: str) -> job_pb2.Job:
    return connection.channel.call("CancelJob", job_pb2.CancelJobRequest(job=job), job_pb2.Job)


@dataclass
class Follower:
    """One job's events, as far as they have been read."""

    connection: Connection
    job: job_pb2.Job
    # Whether Ctrl-C cancels it.
    is_owned: bool = True
    progress: list[fit_pb2.FitProgress] = field(default_factory=list)
    sequence: int = 0

    def wait(self, timeout: float | None = None, shows_bar: bool | None = False) -> job_pb2.Job:
        """Raises unless the job succeeds. With None, the bar shows if anyone can see it."""
        if shows_bar is None:
            shows_bar = "ipykernel" in sys.modules or (
                sys.stderr is not None and sys.stderr.isatty()
            )
        try:
            self._follow(timeout, shows_bar)
        except KeyboardInterrupt:
            if self.is_owned:
                with suppress(EmfoldError), self.connection.channel.impatient():
                    self.job = cancel(self.connection, self.job.id)
            raise
        if self.job.state == job_pb2.JOB_STATE_CANCELLED:
            raise JobCancelledError(f"{self.job.id} was cancelled", "CANCELLED")
        if self.job.HasField("error"):
            raise error_for(self.job.error.code, self.job.error.message)
        return self.job

    def catch_up(self) -> None:
        """Reads the events that there are so far, without waiting for the job."""
        now = self._fetch()
        has_ended = now.HasField("end_time")
        while has_ended or (now.HasField("progress") and now.progress not in self.progress):
            with suppress(TimeoutError):
                self._follow(None if has_ended else 0.1, shows_bar=False)
                return

    def history(self) -> dict[str, Array]:
        """Of the search, and not of the stages after it."""
        fields = fit_pb2.FitProgress.DESCRIPTOR.fields
        names = [field.name for field in fields if field.name not in _FIELDS_OF_STAGES]
        steps = [step for step in self.progress if not step.stage]
        return {name: np.array([getattr(step, name) for step in steps]) for name in names}

    def _fetch(self) -> job_pb2.Job:
        request = job_pb2.GetJobRequest(job=self.job.id)
        return self.connection.channel.call("GetJob", request, job_pb2.Job)

    def _log_wait(self) -> None:
        # The history also holds waits that are over.
        if self.job.waiting_for and self._fetch().waiting_for == self.job.waiting_for:
            logging.getLogger("emfold").warning(
                "%s waits for %s", self.job.id, self.job.waiting_for
            )

    def _follow(self, timeout: float | None, shows_bar: bool) -> None:
        def request() -> job_pb2.WatchJobRequest:
            return job_pb2.WatchJobRequest(job=self.job.id, after_sequence=self.sequence)

        def take(event: job_pb2.JobEvent) -> None:
            self.sequence = event.sequence
            if event.HasField("job"):
                self.job = event.job
                self._log_wait()
                return
            step = event.progress
            self.progress.append(step)
            if shows_bar and step.stage:
                bar.set_postfix_str(
                    f"{step.stage}: {step.finished_parts} of {step.parts}", refresh=False
                )
                bar.update(0)
            elif shows_bar:
                bar.total = step.starts
                bar.set_postfix_str(
                    f"iteration {step.iteration}, log-likelihood {step.log_likelihood:.8g}",
                    refresh=False,
                )
                bar.update(step.finished_starts - bar.n)

        with tqdm(
            desc="emfold",
            total=1,
            bar_format=_BAR,
            delay=_SECONDS_BEFORE_BAR,
            miniters=0,
            leave=False,
            disable=not shows_bar,
        ) as bar:
            self.connection.channel.follow("WatchJob", request, job_pb2.JobEvent, take, timeout)
