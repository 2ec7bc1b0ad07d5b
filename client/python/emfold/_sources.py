"""The caller's data, ready to be sent as often as it takes."""

import errno
import glob
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from emfold._columns import Columns, batches, encode
from emfold._connection import PIECE_BYTES
from emfold._errors import InputError
from emfold._frames import Arrow, Mappings, cells_of, library_of
from emfold.v1 import dataset_pb2

Upload = dataset_pb2.UploadDatasetRequest
_FOR_FILES = {
    "format",
    "separator",
    "encoding",
    "header",
    "skip_lines",
    "column_names",
    "no_quotes",
}
_ARROW_FORMATS = {b"PAR1": "parquet", b"ARRO": "ipc"}


@dataclass(frozen=True)
class Origin:
    """What it takes to answer in the form of the caller's data."""

    library: Mappings = field(default_factory=Mappings)
    index: Any = None
    group_index: Any = None


@dataclass(frozen=True)
class Source:
    options: dataset_pb2.ReadOptions
    messages: Callable[[], Iterator[Upload]]
    origin: Origin = field(default_factory=Origin)
    # Unless it is files.
    columns: Columns | None = None


def paths_in(data: Any) -> list[str] | None:
    items = data if isinstance(data, list | tuple) and data else [data]
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return None
    return [os.fspath(item) for item in items]


def read(
    data: Any,
    options: dataset_pb2.ReadOptions,
    wanted: Collection[str] = (),
    extra: dict[str, Any] | None = None,
) -> Source:
    """With `wanted`, other columns may be left out. `extra` columns go beside the data's."""
    if (patterns := paths_in(data)) is not None:
        if extra:
            raise InputError("beside a file, weights and labels must be the names of its columns")
        return _of_files([path for pattern in patterns for path in _find(pattern)], options, wanted)
    library = library_of(data)
    for option, _ in options.ListFields():
        if option.name in _FOR_FILES:
            raise InputError(f"{option.name}= says how to read a file, and this data is not one")
    _check_aligned(library.index(data), extra or {})
    given = library.columns(data)
    columns = _encode_all([*_choose(given, wanted), *(extra or {}).items()])
    has_groups = any(name == options.group_by for name, _ in given)
    origin = Origin(
        library, library.index(data), library.ids(data, options.group_by) if has_groups else None
    )
    return of_columns(columns, options, origin)


def _check_aligned(index: Any, extra: dict[str, Any]) -> None:
    for name, values in extra.items():
        if index is not None and hasattr(values, "reindex") and not index.equals(values.index):
            raise InputError(
                f"the {name.strip('()')} have another index than the data; pass their "
                "reindex(data.index), or their to_numpy() to go by position"
            )


def of_columns(columns: Columns, options: dataset_pb2.ReadOptions, origin: Origin) -> Source:
    return Source(
        _typed(options),
        lambda: (Upload(batch=batch) for batch in batches(columns)),
        origin,
        columns,
    )


def _typed(options: dataset_pb2.ReadOptions) -> dataset_pb2.ReadOptions:
    """A frame marks its own missing cells, so the text NA in it is only text."""
    typed = dataset_pb2.ReadOptions(no_default_missing=True)
    typed.MergeFrom(options)
    return typed


def _choose(given: list[tuple[str, Any]], wanted: Collection[str]) -> list[tuple[str, Any]]:
    """All, if a wanted one is not there: the service matches loosely, or suggests the nearest."""
    if wanted and set(wanted) <= {name for name, _ in given}:
        return [(name, values) for name, values in given if name in wanted]
    # Arrow keeps a pandas index as a column, which patterns and `auto` would take for data.
    return [(name, values) for name, values in given if not name.startswith("__index_level_")]


def _encode_all(given: Sequence[tuple[str, Any]]) -> Columns:
    columns: Columns = {}
    for name, values in given:
        for key, column in encode(name, cells_of(values)).items():
            if key in columns:
                raise InputError(f"two columns are named {key!r}; rename one")
            if columns and len(column) != (rows := len(next(iter(columns.values())))):
                raise InputError(f"{key!r} has {len(column)} rows, but the first column has {rows}")
            columns[key] = column
    if not columns or len(next(iter(columns.values()))) == 0:
        raise InputError("the data is empty; give it at least one row and one column")
    return columns


def _find(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    if path.is_dir():
        # Writers put their own files, such as _SUCCESS, beside the parts.
        found = [
            part for part in sorted(path.iterdir()) if part.is_file() and part.name[0] not in "._"
        ]
    else:
        found = [path] if path.exists() else [Path(match) for match in sorted(glob.glob(str(path)))]  # noqa: PTH207
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No such file", pattern)
    for part in found:
        if not part.is_file():
            raise InputError(
                f"{part} is not a regular file; save its contents to one, or read it into a frame"
            )
    return found


def _of_files(
    paths: list[Path], options: dataset_pb2.ReadOptions, wanted: Collection[str]
) -> Source:
    with paths[0].open("rb") as first:
        start = first.read(6)
    if start.startswith((b"PAR1\x15", b"ARROW1")):
        return _through_arrow(paths, _ARROW_FORMATS[start[:4]], options, wanted)

    def messages() -> Iterator[Upload]:
        for path in paths:
            yield Upload(file_name=str(path).encode(errors="replace").decode())
            with path.open("rb") as file:
                while piece := file.read(PIECE_BYTES):
                    yield Upload(content=piece)

    return Source(options, messages)


def _through_arrow(
    paths: list[Path], kind: str, options: dataset_pb2.ReadOptions, wanted: Collection[str]
) -> Source:
    """A batch at a time, so that it need not fit in memory, and the service needs no Arrow."""
    try:
        arrow, datasets = import_module("pyarrow"), import_module("pyarrow.dataset")
    except ImportError:
        raise InputError(f"reading {paths[0]} needs pyarrow; run `pip install pyarrow`") from None

    def messages() -> Iterator[Upload]:
        try:
            dataset = datasets.dataset(list(map(str, paths)), format=kind)
            names = [
                name for name, _ in _choose([(name, None) for name in dataset.schema.names], wanted)
            ]
            for part in dataset.to_batches(columns=names):
                if part.num_rows:
                    yield from (
                        Upload(batch=batch) for batch in batches(_encode_all(Arrow().columns(part)))
                    )
        except (arrow.ArrowException, OSError) as error:
            raise InputError(f"cannot read {paths[0]}: {error}") from None

    as_batches = dataset_pb2.ReadOptions()
    as_batches.CopyFrom(options)
    as_batches.ClearField("format")
    return Source(as_batches, messages)
