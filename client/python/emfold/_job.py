"""`Job`, the handle of a fit, an update or a score that was submitted to a service."""

from typing import Any, Generic, TypeVar, cast

from emfold import _scores
from emfold._columns import Array
from emfold._dataset import Input, Shape
from emfold._errors import warn
from emfold._following import Follower, cancel
from emfold._groups import groups_of
from emfold._model import model_of
from emfold.v1 import job_pb2

Result = TypeVar("Result")


class Job(Generic[Result]):
    """A fit or an update, which gives a Model or Groups; or a score, which gives its totals."""

    def __init__(self, follower: Follower, rows: Input | None = None) -> None:
        self._follower = follower
        self._connection = follower.connection
        self._shape = None if rows is None else rows.shape()
        self._result: Any = None

    @property
    def id(self) -> str:
        return self._follower.job.id

    @property
    def info(self) -> job_pb2.Job:
        """All that the service knows of it now."""
        if self._follower.job.HasField("end_time"):
            return self._follower.job
        return self._connection.channel.call(
            "GetJob", job_pb2.GetJobRequest(job=self.id), job_pb2.Job
        )

    @property
    def state(self) -> str:
        """queued, running, succeeded, failed or cancelled."""
        return _name_of(self.info.state)

    @property
    def waiting_for(self) -> str | None:
        """What holds it up, in words, if that is memory, a file or the disk."""
        return self.info.waiting_for or None

    def done(self) -> bool:
        return self.info.HasField("end_time")

    def result(self, timeout: float | None = None, *, progress: bool | None = None) -> Result:
        """Waits, across restarts of the service, and raises unless the job succeeds.

        Ctrl-C cancels a job that was submitted from here. A TimeoutError leaves it running. By
        default a progress bar shows on a terminal and in a notebook.
        """
        if self._result is None:
            job = self._follower.wait(timeout, progress)
            fetch = groups_of if job.fit.by_column else model_of
            self._result = (
                job.score if job.HasField("score") else fetch(self._follower, self._shape)
            )
            for warning in job.score.warnings:
                warn(warning)
        return cast(Result, self._result)

    def rows(self) -> Any:
        """Waits for a score job that keeps its rows, and gives them as `Model.score_rows` does."""
        self.result()
        shape = self._shape or Shape()
        return _scores.Scores(_scores.fetch(self._connection, self.id), shape).table()

    def history(self) -> dict[str, Array]:
        """A fit's progress so far: arrays of iteration, log_likelihood, gain and more."""
        if self._result is None:
            self._follower.catch_up()
        return self._follower.history()

    def cancel(self) -> bool:
        """Returns whether it is now cancelled, and had not finished otherwise."""
        return cancel(self._connection, self.id).state == job_pb2.JOB_STATE_CANCELLED

    def delete(self) -> None:
        """Forgets a finished job, but not its model."""
        self._connection.delete("job", self.id)

    def __repr__(self) -> str:
        return f"<emfold.Job {self.id}: {self._follower.job.summary}>"


def _name_of(state: job_pb2.JobState) -> str:
    return str(job_pb2.JobState.Name(state)).removeprefix("JOB_STATE_").lower()
