"""Scores data that is in memory in this process, with the service's own code and so with its bits.

Floating-point columns are read where they lie. The others go as the batches of an upload.
"""

import ctypes
import os
import weakref
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from emfold._columns import Array, Column, Columns, batches
from emfold._errors import ResourceError, error_for
from emfold._native import Bytes, Matrix, Reply, Request
from emfold.v1 import dataset_pb2, job_pb2, model_pb2

# Keeps a message of results far below the 2 GB that protobuf allows.
_POSTERIORS_IN_MESSAGE = 1_000_000
_ALL_CORES = 1 << 16


def request_for_table(
    columns: Columns,
    reading: dataset_pb2.ReadOptions,
    wanted: model_pb2.ScoreOptions | None = None,
    weights: str = "",
) -> Request:
    """It points into the columns, so the caller must keep them."""
    matrices = [
        Matrix(column.cells.ctypes.data, 1, column.cells.itemsize, column.cells.strides[0])
        if _is_read_in_place(column)
        else Matrix(None, 1)
        for column in columns.values()
    ]
    others = {name: column for name, column in columns.items() if not _is_read_in_place(column)}
    sent = [_bytes(batch.SerializeToString()) for batch in (batches(others) if others else ())]
    return Request(
        _outline(columns, reading, wanted),
        _bytes(weights.encode()),
        len(next(iter(columns.values()))),
        (Matrix * len(matrices))(*matrices),
        len(matrices),
        (Bytes * len(sent))(*sent),
        len(sent),
        _max_threads(),
    )


def request_for_matrix(rows: Array) -> Request:
    """The same for a plain array of doubles, without the time that taking it apart would cost."""
    count, width = rows.shape
    matrix = Matrix(rows.ctypes.data, width, rows.itemsize, *rows.strides)
    outline = _outline_of_matrix(width)
    return Request(outline, _NO_WEIGHTS, count, ctypes.pointer(matrix), 1, None, 0, _max_threads())


class LocalScorer:
    """A compiled model. Threads may share it, and a forked child may use it."""

    def __init__(self, library: ctypes.CDLL, text: bytes) -> None:
        self._library = library
        self._model = _allocated(library.emfold_open_model(text, len(text)))
        # At exit, a daemon thread may still be scoring with it.
        weakref.finalize(self, library.emfold_close_model, self._model).atexit = False

    def score_total(self, request: Request) -> job_pb2.ScoreResult:
        reply = Reply()
        call = _allocated(self._library.emfold_open_call(self._model, request, reply))
        try:
            _checked(reply)
            self._library.emfold_score_total(call, reply)
            return job_pb2.ScoreResult.FromString(_message_of(reply))
        finally:
            self._library.emfold_close_call(call)

    def score_rows(
        self, request: Request, fields: Collection[str]
    ) -> tuple[list[model_pb2.ScoredRows], dict[str, Array], Sequence[str]]:
        """The messages, the arrays and the warnings.

        If `fields` names some of ScoredRows' fields, they come as arrays, and the one message has
        no rows. Otherwise the messages hold everything.
        """
        reply = Reply()
        call = _allocated(self._library.emfold_open_call(self._model, request, reply))
        try:
            count, components = _checked(reply).results, reply.components
            arrays = {
                name: np.empty(
                    count * components if name == "posteriors" else count,
                    np.int64 if name == "component" else np.float64,
                )
                for name in fields
            }
            addresses = [
                arrays[name].ctypes.data if name in arrays else None
                for name in ("log_density", "component", "posteriors")
            ]
            self._library.emfold_score_rows(call, *addresses, reply)
            response = model_pb2.ScoreRowsResponse.FromString(_message_of(reply))
            if fields or count == 0:
                return [response.scores], arrays, response.warnings
            parts, step = [], max(_POSTERIORS_IN_MESSAGE // components, 1)
            for begin in range(0, count, step):
                self._library.emfold_read_rows(call, begin, min(begin + step, count), reply)
                parts.append(model_pb2.ScoredRows.FromString(_message_of(reply)))
            return parts, arrays, response.warnings
        finally:
            self._library.emfold_close_call(call)


def _is_read_in_place(column: Column) -> bool:
    return column.lengths is None and column.cells.dtype.kind == "f"


def _bytes(content: bytes) -> Bytes:
    return Bytes(content, len(content))


_NO_WEIGHTS = _bytes(b"")


def _outline(
    names: Collection[str], reading: dataset_pb2.ReadOptions, wanted: model_pb2.ScoreOptions | None
) -> Bytes:
    outline = model_pb2.ScoreRowsRequest(read_options=reading, options=wanted)
    for name in names:
        outline.rows.columns.add(name=name)
    return _bytes(outline.SerializeToString())


@lru_cache(maxsize=32)
def _outline_of_matrix(width: int) -> Bytes:
    reading = dataset_pb2.ReadOptions(format="FORMAT_BATCHES", no_default_missing=True)
    return _outline([f"x{j}" for j in range(width)], reading, None)


def _max_threads() -> int:
    """joblib, Dask and Spark set this variable, so that their workers share the cores."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(limit), _ALL_CORES) if limit.isdecimal() else _ALL_CORES


def _allocated(handle: int | None) -> int:
    if handle is None:
        raise ResourceError("out of memory; score fewer rows at a time", "RESOURCE_EXHAUSTED")
    return handle


def _checked(reply: Reply) -> Reply:
    if reply.code != 0:
        text = ctypes.string_at(reply.message, reply.message_size)
        raise error_for(reply.code, text.decode(errors="replace"))
    return reply


def _message_of(reply: Reply) -> bytes:
    return ctypes.string_at(_checked(reply).message, reply.message_size)
