"""Adapters for the libraries whose tables emfold accepts.

There is a class for each of dictionaries, NumPy, pandas, Polars and Arrow. It takes a table apart
into columns, and builds results in the same library. `library_of` picks the class.
"""

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timezone
from importlib import import_module
from typing import Any

import numpy as np

from emfold._columns import Array, objects
from emfold._errors import InputError


def _plain(cells: Array) -> Any:
    return cells.tolist() if cells.dtype == object else cells


def _records(columns: dict[str, Array]) -> Any:
    fields = [(name, cells.dtype) for name, cells in columns.items()]
    return np.rec.fromarrays(columns.values(), dtype=fields)


def _in_utc(cell: Any) -> Any:
    return cell.astimezone(timezone.utc) if isinstance(cell, datetime) and cell.tzinfo else cell


def plain_arrow(values: Any) -> Any:
    """The Arrow array behind a column, with no dictionary or extension; None if there is none."""
    if type(getattr(values, "dtype", None)).__name__ == "ArrowDtype":
        values = values.array.__arrow_array__()
    if not type(values).__module__.startswith("pyarrow."):
        return None
    arrow = import_module("pyarrow")
    if isinstance(values.type, arrow.BaseExtensionType):
        return plain_arrow(values.cast(values.type.storage_type))
    if arrow.types.is_dictionary(values.type):
        return plain_arrow(values.cast(values.type.value_type))
    return values


def cells_of(values: Any) -> Array:
    """One column from any library. An integer column with gaps comes as objects, to stay exact."""
    if (array := plain_arrow(values)) is not None:
        return _cells_of_arrow(array)
    library = type(values).__module__.partition(".")[0]
    if library == "pandas":
        return _cells_of_pandas(values)
    if library == "polars":
        is_plain = (
            values.dtype.is_float()
            or isinstance(values.dtype, import_module("polars").Duration)
            or (values.dtype.is_integer() and not values.null_count())
        )
        return np.asarray(values.to_numpy()) if is_plain else objects(values.to_list())
    if isinstance(values, np.ma.MaskedArray):
        return (
            np.ma.filled(values, np.nan) if values.dtype.kind == "f" else objects(values.tolist())
        )
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"a column needs a cell for each row, not the single value {values!r}")
    return values if isinstance(values, np.ndarray) else objects(list(values))


def _cells_of_pandas(values: Any) -> Array:
    dtype = values.dtype
    if isinstance(dtype, np.dtype) or dtype.name.startswith("Sparse"):
        return np.asarray(values)
    if dtype.name == "category" and dtype.categories.dtype.kind == "f":
        return _cells_of_pandas(values.astype(dtype.categories.dtype))
    if dtype.kind == "f":
        return np.asarray(values.to_numpy(dtype=dtype.numpy_dtype, na_value=np.nan))
    if dtype.kind in "iu" and not values.isna().any():
        return np.asarray(values.to_numpy(dtype=dtype.numpy_dtype))
    return np.asarray(values.to_numpy(dtype=object, na_value=None))


def _cells_of_arrow(array: Any) -> Array:
    types = import_module("pyarrow").types
    is_plain = (
        types.is_floating(array.type)
        or types.is_timestamp(array.type)
        or types.is_duration(array.type)
        or (types.is_integer(array.type) and not array.null_count)
    )
    if is_plain:
        return np.asarray(array.to_numpy(zero_copy_only=False))
    return objects(array.to_pylist())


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

    def dtype_of(self, values: Any) -> Any:
        return values.dtype if isinstance(values, np.ndarray) else None

    def like(self, vector: Any, dtype: Any) -> Any:
        """One of its vectors in that type, unless the type cannot hold the cells."""
        with suppress(OverflowError, TypeError, ValueError):
            if dtype.kind in "fiu" and np.allclose(cast := vector.astype(dtype), vector, 1e-3, 0):
                return cast
        return vector

    def typed_table(self, columns: dict[str, Array], dtypes: Mapping[str, Any]) -> Any:
        vectors = {name: self.vector(cells, name, None) for name, cells in columns.items()}
        return self.joined(
            vectors | {name: self.like(vectors[name], dtype) for name, dtype in dtypes.items()}
        )

    def joined(self, vectors: dict[str, Any]) -> Any:
        return vectors

    def replace(self, data: Any, columns: dict[str, Array]) -> Any:
        """A copy of the data, with these columns in place of its own or after them."""
        return dict(self.columns(data)) | columns

    def copies(self, data: Any, count: int, name: str, numbers: Array) -> Any:
        """That many copies of the rows, one after another, with one more column."""
        columns = {
            key: np.concatenate([cells_of(each)] * count) for key, each in self.columns(data)
        }
        return columns | {name: numbers}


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
            return _records(merged)
        return np.column_stack([np.asarray(cells) for cells in merged.values()]).reshape(
            np.shape(data)
        )

    def copies(self, data: Any, count: int, name: str, numbers: Array) -> Any:
        columns = super().copies(data, count, name, numbers)
        if np.asarray(data).dtype.names:
            return _records(columns)
        return np.column_stack(list(columns.values()))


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

    def joined(self, vectors: dict[str, Any]) -> Any:
        return self.table(vectors)

    def dtype_of(self, values: Any) -> Any:
        return values.dtype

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
                series = self.like(series, data[keys[name]].dtype)
            result[keys.get(name, name)] = series
        return result

    def copies(self, data: Any, count: int, name: str, numbers: Array) -> Any:
        frame = data.to_frame(self.columns(data)[0][0]) if data.ndim == 1 else data
        return import_module("pandas").concat([frame] * count).assign(**{name: numbers})

    def like(self, vector: Any, dtype: Any) -> Any:
        if dtype.name == "category":
            if dtype.categories.dtype.kind == "f":
                vector = self.like(vector, dtype.categories.dtype)
            new = [value for value in vector.dropna().unique() if value not in dtype.categories]
            return vector.astype(
                type(dtype)([*dtype.categories, *new], dtype.ordered) if new else dtype
            )
        if dtype.kind in "iu" and (vector.dropna() % 1 != 0).any():
            return vector.astype("Float64")
        with suppress(OverflowError, TypeError, ValueError):
            cast, present = vector.astype(dtype), vector.notna()
            # NumPy wraps an integer around, and makes a gap False.
            if dtype.kind not in "biu" or (
                cast.notna().equals(present) and (cast[present] == vector[present]).all()
            ):
                return cast
        return vector


class Polars(Frames):
    def columns(self, data: Any) -> list[tuple[str, Any]]:
        if hasattr(data, "collect"):
            raise InputError("a LazyFrame has no rows yet; pass its collect()")
        return [
            (series.name or "x0", series)
            for series in (data.get_columns() if hasattr(data, "get_columns") else [data])
        ]

    def vector(self, cells: Array, name: str, index: Any) -> Any:
        # Times in several zones would make a column of Python objects.
        values = list(map(_in_utc, cells)) if cells.dtype == object else cells
        return import_module("polars").Series(name, values, nan_to_null=True, strict=False)

    def table(self, columns: dict[str, Array], index: Any = None) -> Any:
        return import_module("polars").DataFrame(
            [self.vector(cells, name, None) for name, cells in columns.items()]
        )

    def joined(self, vectors: dict[str, Any]) -> Any:
        return import_module("polars").DataFrame(vectors)

    def dtype_of(self, values: Any) -> Any:
        return values.dtype

    def like(self, vector: Any, dtype: Any) -> Any:
        cast = vector.cast(dtype, strict=False)
        if dtype.is_integer() and vector.dtype.is_float() and (cast != vector).any():
            return vector
        return cast if cast.null_count() == vector.null_count() else vector

    def replace(self, data: Any, columns: dict[str, Array]) -> Any:
        merged = dict(self.columns(data))
        for name, cells in columns.items():
            series = self.vector(cells, name, None)
            merged[name] = self.like(series, merged[name].dtype) if name in merged else series
        frame = self.joined(merged)
        return frame if hasattr(data, "get_columns") else frame.to_series()

    def copies(self, data: Any, count: int, name: str, numbers: Array) -> Any:
        frames = [self.joined(dict(self.columns(data)))] * count
        return import_module("polars").concat(frames).with_columns(self.vector(numbers, name, None))


class Arrow(Frames):
    def columns(self, data: Any) -> list[tuple[str, Any]]:
        return list(zip(data.schema.names, data.columns, strict=True))

    def vector(self, cells: Array, name: str, index: Any) -> Any:
        return import_module("pyarrow").array(_plain(cells), from_pandas=True)

    def table(self, columns: dict[str, Array], index: Any = None) -> Any:
        return import_module("pyarrow").table(
            {name: self.vector(cells, name, None) for name, cells in columns.items()}
        )

    def joined(self, vectors: dict[str, Any]) -> Any:
        return import_module("pyarrow").table(vectors)

    def dtype_of(self, values: Any) -> Any:
        return values.type

    def like(self, vector: Any, dtype: Any) -> Any:
        with suppress(ValueError, NotImplementedError):
            if import_module("pyarrow").types.is_dictionary(dtype):
                vector = vector.cast(dtype.value_type).dictionary_encode()
            return vector.cast(dtype)
        return vector

    def replace(self, data: Any, columns: dict[str, Array]) -> Any:
        merged = dict(self.columns(data))
        for name, cells in columns.items():
            array = self.vector(cells, name, None)
            merged[name] = self.like(array, merged[name].type) if name in merged else array
        return self.joined(merged)

    def copies(self, data: Any, count: int, name: str, numbers: Array) -> Any:
        tables = [self.joined(dict(self.columns(data)))] * count
        joined = import_module("pyarrow").concat_tables(tables)
        return joined.append_column(name, self.vector(numbers, name, None))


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
