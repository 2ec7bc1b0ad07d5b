"""Turns the caller's data, a table or some files, into the messages of an upload.

A `Source` can produce its messages again, so that an upload can be repeated.
"""

import errno
import glob
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from emfold._columns import Columns, ColumnType, batches
from emfold._connection import MAX_MESSAGE_BYTES, PIECE_BYTES
from emfold._errors import InputError
from emfold._frames import Mappings, library_of
from emfold._nested import encode_column
from emfold.v1 import dataset_pb2

Upload = dataset_pb2.UploadDatasetRequest
_FOR_FILES = {
    "format",
    "separator",
    "encoding",
    "header",
    "sheet",
    "skip_lines",
    "skip_footer",
    "column_names",
    "no_quotes",
}


@dataclass(frozen=True)
class Origin:
    """What it takes to answer in the form of the caller's data."""

    library: Mappings = field(default_factory=Mappings)
    index: Any = None
    group_index: Any = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    options: dataset_pb2.ReadOptions
    messages: Callable[[], Iterator[Upload]]
    origin: Origin = field(default_factory=Origin)
    # Unless it is files.
    columns: Columns | None = None
    files: Sequence[Path] = ()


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
    """With `wanted`, a table's other columns are left out. `extra` columns go beside the data's."""
    if (patterns := paths_in(data)) is not None:
        if extra:
            raise InputError("beside a file, weights and labels must be the names of its columns")
        return _of_files([path for pattern in patterns for path in _find(pattern)], options)
    library = library_of(data)
    for option, _ in options.ListFields():
        if option.name in _FOR_FILES:
            raise InputError(f"{option.name}= says how to read a file, and this data is not one")
    _check_aligned(library.index(data), extra or {})
    given = library.columns(data)
    chosen = set(_choose([name for name, _ in given], wanted))
    given = [(name, values) for name, values in given if name in chosen]
    columns = _encode_all([*given, *(extra or {}).items()])
    dtypes = {name: library.dtype_of(values) for name, values in given}
    origin = Origin(
        library,
        library.index(data),
        library.ids(data, options.group_by) if options.group_by in chosen else None,
        {name: ColumnType(column.kind, dtypes.get(name)) for name, column in columns.items()},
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
    typed = dataset_pb2.ReadOptions()
    typed.CopyFrom(options)
    typed.format = dataset_pb2.ReadOptions.FORMAT_BATCHES
    # A frame marks its own missing cells, so the text NA in it is only text.
    typed.no_default_missing = True
    return Source(typed, lambda: _messages_of(columns), origin, columns)


def _messages_of(columns: Columns) -> Iterator[Upload]:
    """A batch that is too large for a message goes in pieces, which an empty one ends."""
    for batch in batches(columns):
        if batch.ByteSize() <= MAX_MESSAGE_BYTES:
            yield Upload(batch=batch)
            continue
        serialized = batch.SerializeToString()
        for start in range(0, len(serialized), PIECE_BYTES):
            yield Upload(content=serialized[start : start + PIECE_BYTES])
        yield Upload(batch=dataset_pb2.Table())


def _choose(names: list[str], wanted: Collection[str]) -> list[str]:
    """All, if a wanted one is not there: the service matches loosely, or suggests the nearest."""
    if wanted and set(wanted) <= set(names):
        return [name for name in names if name in wanted]
    # Arrow keeps a pandas index as a column, which patterns and `auto` would take for data.
    return [name for name in names if not name.startswith("__index_level_")]


def _encode_all(given: Sequence[tuple[str, Any]]) -> Columns:
    columns: Columns = {}
    for name, values in given:
        for key, column in encode_column(name, values).items():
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
    matches = [path] if path.exists() else map(Path, glob.glob(str(path)))  # noqa: PTH207
    found = sorted((part for match in matches for part in _parts_of(match)), key=os.fsencode)
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No such file", pattern)
    for part in found:
        if part.is_dir():
            raise InputError(
                f"{part} is a folder inside a folder; name the files with a pattern such as "
                f"'{part.parent}/*/*'"
            )
        if not part.is_file():
            raise InputError(
                f"{part} is not a regular file; save its contents to one, or read it into a frame"
            )
    return found


def _parts_of(path: Path) -> Iterator[Path]:
    """A folder stands for what is in it, and in its folders with names such as year=2024."""
    if not path.is_dir():
        yield path
        return
    for entry in path.iterdir():
        if entry.name.startswith("."):
            continue
        # A link could lead back up.
        if entry.name.find("=") > 0 and entry.is_dir() and not entry.is_symlink():
            yield from _parts_of(entry)
        # Writers put their own files, such as _SUCCESS, beside the parts.
        elif not entry.name.startswith("_"):
            yield entry


def name_of(path: Path) -> str:
    return str(path).encode(errors="replace").decode()


def _of_files(paths: list[Path], options: dataset_pb2.ReadOptions) -> Source:
    def messages() -> Iterator[Upload]:
        for path in paths:
            yield Upload(file_name=name_of(path))
            with path.open("rb") as file:
                while piece := file.read(PIECE_BYTES):
                    yield Upload(content=piece)

    return Source(options, messages, files=paths)
