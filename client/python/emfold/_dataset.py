"""`Dataset`, the handle of rows on a service, and the upload of a call's data.

`prepare` turns the data arguments of a call into an `Input`, which can be put on any connection.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from emfold import _options
from emfold._connection import Connection, new_request_id
from emfold._errors import InputError, NotFoundError, warn
from emfold._grouping import KEYWORDS, Grouping, Layout
from emfold._lending import load_by_lending
from emfold._sources import Origin, Source, Upload, read
from emfold._summary import Paragraph, Summary, Table
from emfold.v1 import dataset_pb2

# The column that weights become, when they are given as cells.
GIVEN_WEIGHTS = "(weights)"


class Dataset:
    """Rows that a service holds. `info` has all that it knows of them."""

    def __init__(
        self, connection: Connection, info: dataset_pb2.Dataset, origin: Origin | None = None
    ) -> None:
        self.info = info
        self._connection = connection
        self._origin = origin or Origin()

    @property
    def id(self) -> str:
        return self.info.id

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def rows(self) -> int:
        return self.info.rows

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.info.columns]

    def describe(self) -> Summary:
        """How each column was read."""
        lines = [
            [
                column.name,
                dataset_pb2.Column.Type.Name(column.type).removeprefix("TYPE_").lower()
                + (" list" if column.HasField("list") else ""),
                str(column.missing_cells),
                str(column.category_count) if column.HasField("category_count") else "many",
                ", ".join(tally.value for tally in column.commonest)
                or (f"{column.least.text} to {column.greatest.text}" if column.least.text else ""),
            ]
            for column in self.info.columns
        ]
        header = ["column", "type", "missing", "distinct", "values"]
        above = Paragraph([f"{self.name or self.id}: {self.rows} rows", *self.info.notes])
        return Summary([above, Table(header, lines, label_columns=2)])

    def delete(self) -> None:
        self._connection.delete("dataset", self.id)

    def __repr__(self) -> str:
        return f"<emfold.Dataset {self.name or self.id}: {self.rows} rows>"


def upload(
    connection: Connection,
    source: Source,
    name: str = "",
    replace: bool = False,
    append: bool = False,
) -> Dataset:
    connection.sweep()
    first = Upload(
        name=name,
        replace=replace,
        append=append,
        read_options=source.options,
        request_id=new_request_id(),
    )
    info = load_by_lending(connection, first, source.files) or connection.channel.write(
        "UploadDataset", lambda: chain([first], source.messages()), dataset_pb2.Dataset
    )
    return loaded(connection, info, None if append else source.origin)


def loaded(
    connection: Connection, info: dataset_pb2.Dataset, origin: Origin | None = None
) -> Dataset:
    for note in info.notes:
        warn(f"detected: {note}")
    return Dataset(connection, info, origin)


@dataclass(frozen=True)
class Shape:
    """What results need to know of their data, which they do not keep alive."""

    origin: Origin = field(default_factory=Origin)
    grouping: dict[str, Any] = field(default_factory=dict)

    @property
    def is_grouped(self) -> bool:
        return bool(self.grouping.keys() & {"group_by", "one_sequence"})


@dataclass(frozen=True)
class Input:
    """A call's data, with the names of the columns that weigh and label its rows."""

    rows: Dataset | Source
    weights: str = ""
    labels: str = ""
    # What the options of files have from a model. Only a load tells whether they can take it.
    inherited: Grouping | None = None

    @property
    def origin(self) -> Origin:
        return self.rows._origin if isinstance(self.rows, Dataset) else self.rows.origin

    @property
    def options(self) -> dataset_pb2.ReadOptions:
        return self.rows.info.read_options if isinstance(self.rows, Dataset) else self.rows.options

    def shape(self) -> Shape:
        return Shape(self.origin, _options.grouping_of(self.options))

    @contextmanager
    def on(self, connection: Connection, is_for_job: bool = True) -> Iterator[str]:
        """Gives a dataset's id. A job that is submitted meanwhile takes an upload over."""
        if isinstance(self.rows, Dataset):
            if self.rows._connection.address != connection.address:
                raise InputError(
                    f"{self.rows!r} is on another service; upload the rows to this one"
                )
            try:
                yield self.rows.id
            except NotFoundError as error:
                if not self.rows.name or self.rows.id not in str(error):
                    raise
                raise NotFoundError(
                    f"{self.rows.name!r} has since been appended to, replaced or deleted; "
                    f"ask the service for dataset({self.rows.name!r}) again",
                    error.code,
                ) from None
            return
        dataset = (
            _upload_like_model(connection, self.rows, self.inherited)
            if self.inherited
            else upload(connection, self.rows)
        )
        is_taken = False
        try:
            yield dataset.id
            is_taken = is_for_job
        finally:
            if not is_taken:
                connection.discard("dataset", dataset.id)
                connection.sweep()


def prepare(
    data: Any,
    options: Mapping[str, object],
    weights: Any = None,
    labels: Any = None,
    wanted: Collection[str] = (),
    usual: Grouping | None = None,
) -> Input:
    """`weights` and `labels` are names of columns, or their cells. `usual` options are defaults."""
    given = _options.given(options, _options.Reading)
    sides = {GIVEN_WEIGHTS: weights, "(labels)": labels}
    extra = {
        name: side for name, side in sides.items() if side is not None and not isinstance(side, str)
    }
    weights, labels = names = [
        name if name in extra else side or "" for name, side in sides.items()
    ]
    if isinstance(data, Dataset):
        if given or extra:
            what = f"{next(iter(given))}=" if given else "the column of weights or labels"
            raise InputError(f"a Dataset stays as it was uploaded, so give {what} to upload()")
        if usual is not None:
            _warn_of_resident(data.info, usual)
        return Input(data, weights, labels)
    inherited = (usual or Grouping({})).left_open_by(given)
    reading = _options.read_options({**inherited.keywords, **given})
    if reading.columns:
        reading.columns.extend(name for name in names if name)
        wanted = ()
    if wanted:
        wanted = {*wanted, *names, reading.group_by, reading.order_by} - {"", *extra}
    source = read(data, reading, wanted, extra)
    if not str(inherited):
        return Input(source, weights, labels)
    if source.columns is None:
        return Input(source, weights, labels, inherited)
    layout = {name: column.lengths is not None for name, column in source.columns.items()}
    inherited.warn_of_lacking(layout)
    _narrow(source.options, inherited, inherited.applicable_to(layout))
    return Input(source, weights, labels)


def _layout_of(info: dataset_pb2.Dataset) -> Layout:
    return {column.name: column.HasField("list") for column in info.columns}


def _narrow(options: Any, inherited: Grouping, applicable: Grouping) -> None:
    for name in inherited.keywords.keys() - applicable.keywords.keys():
        options.ClearField(name)


def _upload_like_model(connection: Connection, source: Source, inherited: Grouping) -> Dataset:
    """Takes what the files cannot follow out of the source's options."""
    try:
        tried, probe = inherited, upload(connection, source)
    except InputError as error:
        tried, options = inherited.without(KEYWORDS), deepcopy(source.options)
        _narrow(options, inherited, tried)
        try:
            probe = upload(connection, replace(source, options=options))
        except InputError:
            raise error from None
    layout = _layout_of(probe.info)
    applicable = inherited.applicable_to(layout)
    inherited.warn_of_lacking(layout)
    _narrow(source.options, inherited, applicable)
    if applicable == tried:
        return probe
    connection.discard("dataset", probe.id)
    return upload(connection, source)


def _warn_of_resident(info: dataset_pb2.Dataset, usual: Grouping) -> None:
    wanted, loaded = usual.applicable_to(_layout_of(info)), info.read_options
    is_grouped = loaded.group_by or loaded.one_sequence
    if (str(wanted) and not is_grouped) or ("order_by" in wanted.keywords and not loaded.order_by):
        warn(
            f"the model was fitted with {wanted}, but a Dataset stays as it was uploaded; give "
            "that to upload()"
        )
