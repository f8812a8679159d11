"""One way to read columns from NumPy, SciPy, pandas, Polars, Arrow and plain lists.

Neither pandas nor SciPy is imported here: whoever passes their objects has done so.
"""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet import limits
from tercet.arrays import Array, Floats, Sparse
from tercet.errors import DataError

if TYPE_CHECKING:
    import polars as pl

FEW_ROWS = 200  # up to here a Python dict finds distinct values sooner than a library starts up


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct values, so that Python looks at each of them only once."""

    values: list[Any]
    positions: Array  # of each row's value; -1 for a null
    declared: bool = False  # the source's own type says that these are categories

    def spread(self, per_value: Sequence[float] | Array) -> Floats:
        """Give each row its value's entry, and NaN to a null."""
        return np.append(np.asarray(per_value, dtype=np.float64), np.nan)[self.positions]

    def counts(self) -> list[int]:
        counts: list[int] = np.bincount(self.positions + 1, minlength=len(self.values) + 1).tolist()
        return counts[1:]


# An array of numbers or of datetime64; a Polars series of text; or anything else, as `Distinct`.
type Cells = "Array | pl.Series | Distinct"


def distinct(cells: Cells) -> Distinct:
    if isinstance(cells, Distinct):
        return cells
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind in "iu" and len(cells) and 0 <= cells.min() <= cells.max() < len(cells):
            return _used_only(range(len(cells)), cells.astype(np.intp, copy=False))
        values = np.unique(cells)
        return Distinct(values.tolist(), np.searchsorted(values, cells))
    if len(cells) <= FEW_ROWS:
        return _distinct_objects(cells.to_list())
    import polars as pl

    texts = cells.drop_nulls().unique()
    codes = cells.cast(pl.Enum(texts)).to_physical().cast(pl.Int32).fill_null(-1)
    return Distinct(texts.to_list(), codes.to_numpy())


def _used_only(values: Sequence[Any], positions: Array, declared: bool = False) -> Distinct:
    """From codes that the column already has, without the values that no row takes."""
    is_used = np.bincount(positions + 1)[1:] > 0
    used = np.flatnonzero(is_used)
    if len(used) < len(is_used):
        positions = np.append(np.cumsum(is_used) - 1, -1)[positions]
    return Distinct([values[code] for code in used.tolist()], positions, declared)


def _distinct_objects(cells: list[Any]) -> Distinct:
    try:
        position_of = {value: position for position, value in enumerate(dict.fromkeys(cells))}
    except TypeError as error:
        raise DataError(f"A cell must hold one number, text or date ({error}).") from None
    positions = np.fromiter(map(position_of.__getitem__, cells), np.intp, len(cells))
    return Distinct(list(position_of), positions)


def _library_of(table: object) -> str:
    for library in ("pandas", "polars"):
        module = sys.modules.get(library)
        if module and isinstance(table, module.DataFrame | module.Series):
            return library
    return "numpy"


def column_cells(column: Any) -> Cells:
    """The cells of a pandas or Polars series, or of a one-dimensional array."""
    read = {"pandas": _pandas_cells, "polars": _polars_cells, "numpy": _numpy_cells}
    return read[_library_of(column)](column)


def _numpy_cells(column: Array) -> Cells:
    if column.dtype.kind == "c":
        raise DataError("Complex data not supported: give the real and imaginary parts as columns.")
    if column.dtype.kind == "m":
        return np.asarray(column / np.timedelta64(1, "D"))
    if column.dtype.kind == "b":
        return _used_only((False, True), column.astype(np.intp))
    if column.dtype.kind in "fiuM":
        return column
    return _distinct_objects((column.astype(str) if column.dtype.kind == "S" else column).tolist())


def _pandas_cells(column: Any) -> Cells:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return _numpy_cells(column.to_numpy())
    if dtype.name == "category":
        return _used_only(dtype.categories.tolist(), column.array.codes.astype(np.intp), True)
    if getattr(dtype, "tz", None) is not None:
        return _numpy_cells(column.dt.tz_convert(None).to_numpy())
    if dtype.kind in "iu" and not column.hasnans:
        return np.asarray(column.to_numpy(f"{dtype.kind}8"))
    if dtype.kind in "fiu":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    positions, values = column.array.factorize()
    return Distinct(values.to_numpy(dtype=object).tolist(), positions)


def _polars_cells(column: pl.Series) -> Cells:
    import polars as pl

    if column.dtype == pl.String:
        return column
    if column.dtype in (pl.Enum, pl.Categorical):
        found = distinct(column.cast(pl.String))
        return Distinct(_whole_numbers_if_all_are(found.values), found.positions, declared=True)
    if column.dtype.is_decimal() or column.dtype == pl.Int128:
        column = column.cast(pl.Float64)
    return _numpy_cells(column.to_numpy())


def _whole_numbers_if_all_are(texts: list[str | None]) -> list[Any]:
    """Polars holds categories only as text, so it cannot say that 0 and 1 are numbers."""
    try:
        numbers = [text if text is None else int(text) for text in texts]
    except ValueError:
        return texts
    return numbers if list(map(str, numbers)) == list(map(str, texts)) else texts


class Source:
    """A table in whatever form the user holds it."""

    def __init__(self, table: Any) -> None:
        self.names: list[str] | None = None
        self.table = table = self._standard_form(table)
        self.library = _library_of(table)
        if len(table.shape) != 2:
            raise DataError(
                f"Expected a table of rows and columns, got shape {table.shape}. Reshape your "
                "data: [[a, b]] is one row, and [[a], [b]] is one column."
            )
        self.n_rows, self.n_columns = table.shape
        if self.library != "numpy":
            names = self._labels = (
                table.columns if self.library == "polars" else table.columns.tolist()
            )
            if any(isinstance(name, str) for name in names):
                self.names = list(map(str, names))
        if self.names and len(set(self.names)) < len(self.names):
            name = Counter(self.names).most_common(1)[0][0]
            raise DataError(f"More than one column is named {name!r}. Rename one of them.")

    def _standard_form(self, table: Any) -> Any:
        if isinstance(table, np.ma.MaskedArray):
            return np.where(table.mask, None, table.data)  # type: ignore[call-overload]
        if _library_of(table) != "numpy":
            return table
        if _is_sparse(table):
            return table.tocsr()
        if hasattr(table, "__arrow_c_stream__"):
            import polars as pl

            return pl.DataFrame(table)
        if (polars := sys.modules.get("polars")) and isinstance(table, polars.LazyFrame):
            return table.collect()
        if isinstance(table, np.ndarray) and table.dtype.names:
            table = {name: table[name] for name in table.dtype.names}
        if isinstance(table, Mapping):
            self.names = list(map(str, table))
            return _rows_as_array(list(map(_as_objects, table.values()))).T
        if not isinstance(table, list | tuple):
            return np.asarray(table)
        if table and isinstance(table[0], Mapping):
            keys = list(dict.fromkeys(key for row in table for key in row))
            self.names = list(map(str, keys))
            table = [[row.get(key) for key in keys] for row in table]
        return _rows_as_array(table)

    def column(self, position: int) -> Cells:
        if self.library == "pandas":
            return _pandas_cells(self.table[self._labels[position]])
        if self.library == "polars":
            return _polars_cells(self.table.to_series(position))
        if _is_sparse(self.table):
            self.table = dense(self.table)
        return _numpy_cells(self.table[:, position])

    def numbers(self) -> Floats | Sparse | None:
        """The whole table as float64, with no copy where possible, if it holds only numbers."""
        table = self.table
        if self.library == "polars":
            if not all(dtype.is_float() or dtype.is_integer() for dtype in set(table.dtypes)):
                return None
            table = table.to_numpy()
        elif self.library == "pandas":
            if not all(isinstance(t, np.dtype) and t.kind in "fiu" for t in set(table.dtypes)):
                return None
            table = table.to_numpy(np.float64)
        if table.dtype.kind not in "fiub":
            return None
        if _is_sparse(table):
            table = table.astype(np.float64)  # a copy, so the user's own order of entries stays
            table.sum_duplicates()
            return table
        if not table.flags.forc:
            return np.ascontiguousarray(table, dtype=np.float64)
        return table.astype(np.float64, copy=False)

    @property
    def lost_its_types(self) -> bool:
        """NumPy turns numbers into text when they share an array with text."""
        return self.library == "numpy" and self.table.dtype.kind in "UST"


def _as_objects(cells: Any) -> Array:
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        cells = cells.astype("datetime64[us]")  # NumPy turns nanoseconds into integers
    return np.atleast_1d(np.array(cells, dtype=object))


def _rows_as_array(rows: Sequence[Any]) -> Array:
    try:
        array = np.asarray(rows)
    except ValueError:
        raise DataError("The rows or columns differ in length. Write a blank as None.") from None
    return array if array.dtype.kind in "fiuc" else np.array(rows, dtype=object)


def _is_sparse(table: object) -> bool:
    return hasattr(table, "tocsr")


def dense(matrix: Floats | Sparse) -> Floats:
    if isinstance(matrix, np.ndarray):
        return matrix
    limits.DENSE_CELLS.check(matrix.shape[0] * matrix.shape[1], "The sparse table")
    return np.asarray(matrix.toarray())
