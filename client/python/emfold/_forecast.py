"""Asks the service for a forecast, and draws it as fan charts. `Model` has the public methods."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from emfold._columns import Array, Column, decode, for_caller
from emfold._connection import Connection
from emfold._dataset import Dataset, Input
from emfold._errors import InputError
from emfold._sources import Source, paths_in, read
from emfold._stored import StoredModel
from emfold.v1 import dataset_pb2, model_pb2

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_SEQUENCES = 6
_MIN_HISTORY = 50


@contextmanager
def _future_on(connection: Connection, future: Any, history: Input) -> Iterator[str]:
    """Uploads the future, and gives the id or name of its dataset."""
    if future is None:
        yield ""
        return
    with ExitStack() as uploads:
        if isinstance(future, Dataset):
            yield uploads.enter_context(Input(future).on(connection))
            return
        for options in _readings(future, history.options):
            rows = Input(read(future, options))
            key = uploads.enter_context(rows.on(connection, is_for_job=False))
            request = dataset_pb2.GetDatasetRequest(dataset=key)
            info = connection.channel.call("GetDataset", request, dataset_pb2.Dataset)
            if history.options.order_by.lower() not in (each.name.lower() for each in info.columns):
                break
        yield key


def _readings(future: Any, of_history: dataset_pb2.ReadOptions) -> list[dataset_pb2.ReadOptions]:
    """The future is read as it is, and again in order if it has the column that orders the data."""
    plain = dataset_pb2.ReadOptions(missing=of_history.missing)
    if paths_in(future) is not None:
        plain.skip_empty_rows, plain.encoding = True, of_history.encoding
    ordered = dataset_pb2.ReadOptions(
        one_sequence=True, order_by=of_history.order_by, date_order=of_history.date_order
    )
    ordered.MergeFrom(plain)
    return [plain, ordered] if of_history.order_by else [plain]


def _texts_of(column: Column) -> list[str]:
    """As the service spells them, so that the id 7.0 is the id 7."""
    if column.cells.dtype.kind != "f":
        return [str(cell) for cell in column.cells]
    return ["" if np.isnan(cell) else str(cell).removesuffix(".0") for cell in column.cells]


def run(
    model: StoredModel,
    rows: Input,
    wanted: model_pb2.ForecastOptions,
    future: Any,
    options: Mapping[str, object],
) -> dict[str, Array]:
    with _future_on(model.connection_for(rows), future, rows) as dataset:
        _, parts = model.run_score(rows, options, model_pb2.ScoreOptions(forecast=wanted), dataset)
    columns = {
        name: for_caller(column)
        for name, column in decode([part.imputed for part in parts]).items()
    }
    names = list(columns)
    for name in names[names.index("step") + 1 :]:
        if not name.endswith("_likeliest"):
            columns[name] = columns[name].astype(float)
    return columns


def _history(rows: Input, column: str, group: object) -> Array:
    """A sequence's known cells, if the data is a table whose rows are already in order."""
    columns = rows.rows.columns if isinstance(rows.rows, Source) else None
    if columns is None or column not in columns or not rows.shape().is_grouped:
        return np.empty(0)
    cells, reading = columns[column].cells, rows.options
    keys = columns[reading.order_by].cells if reading.order_by in columns else np.arange(len(cells))
    if reading.group_by in columns:
        is_own = np.array(_texts_of(columns[reading.group_by])) == str(group)
        cells, keys = cells[is_own], keys[is_own]
    is_usable = cells.dtype != object and bool(np.all(keys[:-1] <= keys[1:]))
    return cells if is_usable else np.empty(0)


def plot(
    forecast: Mapping[str, Array], rows: Input, level: float, columns: Collection[str]
) -> "Figure":
    from matplotlib import pyplot

    numeric = [name.removesuffix("_lower") for name in forecast if name.endswith("_lower")]
    if not numeric or not set(columns) <= set(numeric):
        raise InputError(f"a fan chart needs a column that is forecast as a number: {numeric}")
    names = list(columns) or numeric
    ahead = int(forecast["step"].max())
    first, ids = next(iter(forecast.items()))
    count = min(len(ids) // ahead, _MAX_SEQUENCES)
    size = (5.0 * len(names), 2.8 * count)
    figure, grid = pyplot.subplots(
        count, len(names), squeeze=False, figsize=size, layout="constrained"
    )
    for (n, j), axes in np.ndenumerate(grid):
        own = slice(n * ahead, (n + 1) * ahead)
        steps = forecast["step"][own]
        mean, lower, upper = (forecast[f"{names[j]}_{x}"][own] for x in ("mean", "lower", "upper"))
        past = _history(rows, names[j], ids[own.start])[-max(_MIN_HISTORY, 3 * ahead) :]
        axes.plot(np.arange(1 - len(past), 1), past, color="black", linewidth=1)
        axes.fill_between(steps, lower, upper, color="C0", alpha=0.3, label=f"{100 * level:g}%")
        axes.plot(steps, mean, color="C0", marker=".", label="mean")
        title = "" if first == "step" else f"{first} {ids[own.start]}"
        axes.set(title=title, xlabel="steps ahead", ylabel=names[j])
    grid[0, 0].legend()
    return figure
