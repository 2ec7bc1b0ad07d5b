"""The text of a model.json, and the requests that use it.

`StoredModel` imports the text into any service that lacks it. That is how a `Model` can be pickled,
and can outlive the service that fitted it. It scores data in memory with no service at all, unless
the package was installed without the programs.
"""

import errno
import os
import tempfile
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

from emfold import _local, _native, _options, _scores
from emfold._columns import Columns, batches
from emfold._connection import MAX_MESSAGE_BYTES, Connection, FilePath, default_connection
from emfold._dataset import Dataset, Input, Shape
from emfold._errors import NotFoundError, warn
from emfold._following import Follower, submit
from emfold._sources import Source
from emfold.v1 import job_pb2, model_pb2

T = TypeVar("T")

# Up to this many, rank 0 scores rows at once, without a job.
_MAX_POSTERIORS_AT_ONCE = 1_000_000


class StoredModel:
    def __init__(self, text: bytes, home: Connection | None = None, key: str = "") -> None:
        self.text = text
        self.home = home
        self._ids: weakref.WeakKeyDictionary[Connection, str] = weakref.WeakKeyDictionary()
        self._scorer: _local.LocalScorer | None = None
        if home is not None and key:
            self._ids[home] = key

    def __reduce__(self) -> tuple[type["StoredModel"], tuple[bytes]]:
        return StoredModel, (self.text,)

    def save(self, path: FilePath) -> None:
        target = Path(os.path.realpath(Path(path).expanduser()))
        if not target.parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, "No such folder", str(target.parent))
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".emfold-") as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(self.text)
            draft.replace(target)

    def discard_with_self(self, connection: Connection) -> None:
        weakref.finalize(self, connection.discard, "model", self._ids[connection])

    def connection_for(self, rows: Input | None = None) -> Connection:
        if rows is not None and isinstance(rows.rows, Dataset):
            return rows.rows._connection
        return self.home if self.home is not None and self.home.is_open() else default_connection()

    def use(self, connection: Connection, work: Callable[[str], T]) -> T:
        """Calls `work` with its id there, after sending it if the service lacks it."""
        if connection in self._ids:
            try:
                return work(self._ids[connection])
            except NotFoundError:
                if self._is_known_to(connection):
                    raise
        self._ids[connection] = connection.import_model(self.text).id
        self.discard_with_self(connection)
        return work(self._ids[connection])

    def submit(
        self,
        connection: Connection,
        rows: Input,
        request: job_pb2.SubmitScoreRequest | job_pb2.SubmitUpdateRequest,
    ) -> Follower:
        def with_model(model: str) -> job_pb2.Job:
            request.model = model
            return submit(connection, request)

        with rows.on(connection) as request.dataset:
            request.weight_column = rows.weights
            return Follower(connection, self.use(connection, with_model))

    def local_scorer(self) -> _local.LocalScorer | None:
        if self._scorer is None and (library := _native.library()) is not None:
            self._scorer = _local.LocalScorer(library, self.text)
        return self._scorer

    def score_total(self, rows: Input, options: Mapping[str, object]) -> job_pb2.ScoreResult:
        columns = _columns_to_score_here(rows, options)
        if columns is None or (scorer := self.local_scorer()) is None:
            return self.run_score(rows, options, None)[0]
        request = _local.request_for_table(columns, rows.options, weights=rows.weights)
        result = scorer.score_total(request)
        for warning in result.warnings:
            warn(warning)
        return result

    def run_score(
        self,
        rows: Input,
        options: Mapping[str, object],
        wanted: model_pb2.ScoreOptions | None,
        future_dataset: str = "",
    ) -> tuple[job_pb2.ScoreResult, Sequence[model_pb2.ScoredRows]]:
        """A whole score job, which leaves nothing on the service."""
        connection = self.connection_for(rows)
        request = job_pb2.SubmitScoreRequest(
            keep_rows=wanted is not None,
            options=wanted,
            future_dataset=future_dataset,
            scheduling=_options.scheduling(options),
        )
        follower = self.submit(connection, rows, request)
        try:
            job = follower.wait()
            for warning in job.score.warnings:
                warn(warning)
            return job.score, _scores.fetch(connection, job.id) if request.keep_rows else []
        finally:
            connection.discard("job", follower.job.id)
            connection.sweep()

    def score_rows(
        self,
        rows: Input,
        options: Mapping[str, object],
        components: int,
        keep: Sequence[str] = (),
        expected: Sequence[str] = (),
        fields: Collection[str] = (),
    ) -> _scores.Scores:
        """With `fields`, the results may have only those of ScoredRows."""
        wanted = _options.score_options(options)
        wanted.keep_columns.extend(keep)
        wanted.expected_columns.extend(expected)
        if isinstance(rows.rows, Source):
            rows.options.keep_spellings.extend(keep)
            rows.options.optional_columns.extend(expected)
            columns = _columns_to_score_here(rows, options)
            if columns is not None and (scorer := self.local_scorer()) is not None:
                has_lists = any(column.lengths is not None for column in columns.values())
                # The steps of lists find their place in the index by their ids.
                needs_ids = has_lists and rows.origin.index is not None
                request = _local.request_for_table(columns, rows.options, wanted)
                return score_here(scorer, request, rows.shape(), () if needs_ids else fields)
            if (at_once := self._score_at_once(rows.rows, wanted, components)) is not None:
                for warning in at_once.warnings:
                    warn(warning)
                return _scores.Scores([at_once.scores], rows.shape())
        return _scores.Scores(self.run_score(rows, options, wanted)[1], rows.shape())

    def _score_at_once(
        self, source: Source, wanted: model_pb2.ScoreOptions, components: int
    ) -> model_pb2.ScoreRowsResponse | None:
        if (
            source.columns is None
            or components * max(len(column.cells) for column in source.columns.values())
            > _MAX_POSTERIORS_AT_ONCE
        ):
            return None
        first, *others = islice(batches(source.columns), 2)
        if others or first.ByteSize() > MAX_MESSAGE_BYTES:
            return None
        connection = self.connection_for()

        def score(model: str) -> model_pb2.ScoreRowsResponse:
            request = model_pb2.ScoreRowsRequest(
                model=model, rows=first, read_options=source.options, options=wanted
            )
            return connection.channel.call("ScoreRows", request, model_pb2.ScoreRowsResponse)

        return self.use(connection, score)

    def _is_known_to(self, connection: Connection) -> bool:
        try:
            connection.channel.call(
                "GetModel", model_pb2.GetModelRequest(model=self._ids[connection]), model_pb2.Model
            )
        except NotFoundError:
            return False
        return True


def score_here(
    scorer: _local.LocalScorer, request: _native.Request, shape: Shape, fields: Collection[str]
) -> _scores.Scores:
    parts, arrays, warnings = scorer.score_rows(request, fields)
    for warning in warnings:
        warn(warning)
    return _scores.Scores(parts, shape, arrays)


def _columns_to_score_here(rows: Input, options: Mapping[str, object]) -> Columns | None:
    """None for files and datasets, and if a priority or a deadline asks for a job."""
    if isinstance(rows.rows, Dataset) or _options.given(options, _options.Scheduling):
        return None
    return rows.rows.columns
