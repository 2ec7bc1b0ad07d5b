"""The libraries whose tables emfold takes, and in whose forms it answers."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from emfold._columns import Array, objects
from emfold._errors import InputError


def _plain(cells: Array) -> Any:
    return cells.tolist() if cells.dtype == object else cells


def cells_of(values: Any) -> Array:
    """One column from any library. An integer column with gaps comes as objects, to stay exact."""
    library = type(values).__module__.partition(".")[0]
    if library == "pandas":
        if isinstance(values.dtype, np.dtype) or values.dtype.name.startswith("Sparse"):
            return np.asarray(values)
        if values.dtype.kind == "f" or (values.dtype.kind in "iu" and not values.isna().any()):
            return np.asarray(
                values.to_numpy(
                    dtype=values.dtype.numpy_dtype,
                    na_value=np.nan if values.dtype.kind == "f" else 0,
                )
            )
        return np.asarray(values.to_numpy(dtype=object, na_value=None))
    if library == "polars":
        is_plain = values.dtype.is_float() or (
            values.dtype.is_integer() and not values.null_count()
        )
        return np.asarray(values.to_numpy()) if is_plain else objects(values.to_list())
    if library == "pyarrow":
        types = import_module("pyarrow").types
        is_plain = (
            types.is_floating(values.type)
            or types.is_timestamp(values.type)
            or (types.is_integer(values.type) and not values.null_count)
        )
        return (
            np.asarray(values.to_numpy(zero_copy_only=False))
            if is_plain
            else objects(values.to_pylist())
        )
    if isinstance(values, np.ma.MaskedArray):
        return (
            np.ma.filled(values, np.nan) if values.dtype.kind == "f" else objects(values.tolist())
        )
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"a column needs a cell for each row, not the single value {values!r}")
    return values if isinstance(values, np.ndarray) else objects(list(values))


class Mappings:
    """A mapping from names to columns. It answers with arrays, and with dictionaries of them."""

    def columns(self, data: Any) -> list[tuple[str, Any]]:
        return [(str(name), values) for name, values in data.items()]

    def index(self, data: Any) -> Any:
        return None

    def ids(self, data: Any, column: str) -> Any:
        """An index with the column's distinct values, in order of first appearance."""
        return None

    def vector(self, cells: Array, name: str, index: Any) -> Any:
        return cells

    def matrix(self, cells: Array, names: list[str], index: Any) -> Any:
        return cells

    def table(self, columns: dict[str, Array], index: Any = None) -> Any:
        return columns

    def replace(self, data: Any, columns: dict[str, Array]) -> Any:
        """A copy of the data, with these columns in place of its own or after them."""
        return dict(self.columns(data)) | columns


class NumPy(Mappings):
    """A plain array's columns are x0, x1 and so on."""

    def columns(self, data: Any) -> list[tuple[str, Any]]:
        array = np.asarray(data) if isinstance(data, np.matrix) else np.asanyarray(data)
        if array.dtype.names:
            return [(name, array[name]) for name in array.dtype.names]
        if array.ndim not in (1, 2):
            raise InputError(
                f"an array of rows has 1 or 2 dimensions, not {array.ndim}; reshape it"
            )
        return [(f"x{j}", cells) for j, cells in enumerate([array] if array.ndim == 1 else array.T)]

    def replace(self, data: Any, columns: dict[str, Array]) -> Any:
        merged = super().replace(data, columns)
        if np.asarray(data).dtype.names:
            fields = [(name, cells.dtype) for name, cells in merged.items()]
            return np.rec.fromarrays(merged.values(), dtype=fields)
        return np.column_stack([np.asarray(cells) for cells in merged.values()]).reshape(
            np.shape(data)
        )


class Frames(Mappings):
    def matrix(self, cells: Array, names: list[str], index: Any) -> Any:
        return self.table(dict(zip(names, cells.T, strict=True)), index)


class Pandas(Frames):
    def columns(self, data: Any) -> list[tuple[str, Any]]:
        if data.ndim == 1:
            return [("x0" if data.name is None else str(data.name), data)]
        return super().columns(data)

    def index(self, data: Any) -> Any:
        return data.index

    def ids(self, data: Any, column: str) -> Any:
        return import_module("pandas").Index(
            dict(self.columns(data))[column].drop_duplicates(), name=column
        )

    def vector(self, cells: Array, name: str, index: Any) -> Any:
        return import_module("pandas").Series(cells, index=index, name=name)

    def table(self, columns: dict[str, Array], index: Any = None) -> Any:
        return import_module("pandas").DataFrame(columns, index=index)

    def replace(self, data: Any, columns: dict[str, Array]) -> Any:
        if data.ndim == 1:
            return (
                self.replace(data.to_frame(self.columns(data)[0][0]), columns)
                .iloc[:, 0]
                .rename(data.name)
            )
        result = data.copy()
        keys = {str(key): key for key in data.columns}
        for name, cells in columns.items():
            series = self.vector(_plain(cells), name, data.index)
            if name in keys:
                series = self._like(series, data[keys[name]].dtype)
            result[keys.get(name, name)] = series
        return result

    @staticmethod
    def _like(series: Any, dtype: Any) -> Any:
        """In the old type, unless that cannot hold the new cells."""
        if dtype.name == "category":
            new = [value for value in series.dropna().unique() if value not in dtype.categories]
            return series.astype(type(dtype)([*dtype.categories, *new], dtype.ordered))
        if dtype.kind in "iu" and (series.dropna() % 1 != 0).any():
            return series.astype("Float64")
        with suppress(TypeError, ValueError):
            return series.astype(dtype)
        return series


class Polars(Frames):
    def columns(self, data: Any) -> list[tuple[str, Any]]:
        if hasattr(data, "collect"):
            raise InputError("a LazyFrame has no rows yet; pass its collect()")
        return [
            (series.name or "x0", series)
            for series in (data.get_columns() if hasattr(data, "get_columns") else [data])
        ]

    def vector(self, cells: Array, name: str, index: Any) -> Any:
        return import_module("polars").Series(name, _plain(cells), nan_to_null=True, strict=False)

    def table(self, columns: dict[str, Array], index: Any = None) -> Any:
        return import_module("polars").DataFrame(
            [self.vector(cells, name, None) for name, cells in columns.items()]
        )

    def replace(self, data: Any, columns: dict[str, Array]) -> Any:
        merged = dict(self.columns(data))
        for name, cells in columns.items():
            series = self.vector(cells, name, None)
            if name in merged and not merged[name].dtype.is_integer():
                kept = series.cast(merged[name].dtype, strict=False)
                series = kept if kept.null_count() == series.null_count() else series
            merged[name] = series
        frame = import_module("polars").DataFrame(merged)
        return frame if hasattr(data, "get_columns") else frame.to_series()


class Arrow(Frames):
    def columns(self, data: Any) -> list[tuple[str, Any]]:
        return list(zip(data.schema.names, data.columns, strict=True))

    def vector(self, cells: Array, name: str, index: Any) -> Any:
        return import_module("pyarrow").array(_plain(cells), from_pandas=True)

    def table(self, columns: dict[str, Array], index: Any = None) -> Any:
        return import_module("pyarrow").table(
            {name: self.vector(cells, name, None) for name, cells in columns.items()}
        )

    def replace(self, data: Any, columns: dict[str, Array]) -> Any:
        merged = dict(self.columns(data))
        for name, cells in columns.items():
            array = self.vector(cells, name, None)
            with suppress(KeyError, ValueError, NotImplementedError):
                array = array.cast(merged[name].type)
            merged[name] = array
        return import_module("pyarrow").table(merged)


_LIBRARIES = {
    "pandas": (("DataFrame", "Series"), Pandas),
    "polars": (("DataFrame", "Series", "LazyFrame"), Polars),
    "pyarrow": (("Table", "RecordBatch"), Arrow),
}


def library_of(data: object) -> Mappings:
    for module, (classes, library) in _LIBRARIES.items():
        if module in sys.modules and isinstance(
            data, tuple(getattr(sys.modules[module], name) for name in classes)
        ):
            return library()
    if isinstance(data, Mapping):
        return Mappings()
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        raise InputError("pass a list of dictionaries as a frame, such as pandas.DataFrame(rows)")
    if isinstance(data, list | tuple) or hasattr(data, "__array__"):
        return NumPy()
    raise InputError(
        f"cannot read rows from a {type(data).__name__}; pass a pandas or Polars frame, an Arrow "
        "table, a NumPy array, a dictionary of columns, a path or a Dataset"
    )
