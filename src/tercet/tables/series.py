"""One way to read a column from NumPy, pandas or Polars.

Neither library is imported here: whoever passes their objects has done so.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.arrays import Array, Floats
from tercet.errors import DataError
from tercet.phrases import message

if TYPE_CHECKING:
    import polars as pl

LARGEST_EXACT = 2**53  # beyond it, a float64 skips whole numbers
FEW_ROWS = 200  # up to here a Python dict finds distinct values sooner than a library starts up


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct values, so that Python looks at each of them only once."""

    values: list[Any]
    positions: Array  # of each row's value; -1 for a null
    declared: bool = False  # the source's own type says that these are categories

    def spread(self, per_value: Sequence[float] | Array) -> Floats:
        """Give each row its value's entry, and NaN to a null."""
        entries = np.empty(len(per_value) + 1)
        entries[:-1], entries[-1] = per_value, np.nan
        return entries.take(self.positions)

    def counts(self) -> list[int]:
        counts: list[int] = np.bincount(self.positions + 1, minlength=len(self.values) + 1).tolist()
        return counts[1:]


# An array of numbers, datetime64 or timedelta64; a Polars series of text; or else `Distinct`.
type Cells = "Array | pl.Series | Distinct"


def is_null(value: Any) -> bool:
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    return bool(value != value)  # NaN and NaT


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
    codes = cells.cast(pl.Enum(texts)).to_physical().cast(pl.Int32).to_numpy()
    if cells.has_nulls():  # in NumPy, since `fill_null` would hang after a fork
        codes = np.where(np.isnan(codes), -1, codes).astype(np.int32)
    return Distinct(texts.to_list(), codes)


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
        raise DataError(message("tables.not_plain", cause=str(error))) from None
    positions = np.fromiter(map(position_of.__getitem__, cells), np.intp, len(cells))
    return Distinct(list(position_of), positions)


def library_of(table: object) -> str:
    for library in ("pandas", "polars"):
        module = sys.modules.get(library)
        if module and isinstance(table, module.DataFrame | module.Series):
            return library
    return "numpy"


def column_cells(column: Any) -> Cells:
    """The cells of a pandas or Polars series, or of a one-dimensional array."""
    read = {"pandas": _pandas_cells, "polars": _polars_cells, "numpy": _numpy_cells}
    return read[library_of(column)](column)


def _numpy_cells(column: Array) -> Cells:
    if column.dtype.kind == "c":
        raise DataError(message("tables.complex"))
    if column.dtype.kind == "b":
        return _used_only((False, True), column.astype(np.intp))
    if column.dtype.kind in "fiuMm":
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
    if dtype.kind == "f" or (dtype.kind in "iu" and not (column.abs() > LARGEST_EXACT).any()):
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
    elif column.dtype == pl.Time:
        column = column.cast(pl.Duration("us"))
    array = column.to_numpy()  # floats, if whole numbers have a null among them
    if column.dtype.is_integer() and column.has_nulls() and (abs(array) >= LARGEST_EXACT).any():
        return _distinct_objects(column.to_list())
    return _numpy_cells(array)


def _whole_numbers_if_all_are(texts: list[str | None]) -> list[Any]:
    """Polars holds categories only as text, so it cannot say that 0 and 1 are numbers."""
    try:
        numbers = [text if text is None else int(text) for text in texts]
    except ValueError:
        return texts
    return numbers if list(map(str, numbers)) == list(map(str, texts)) else texts
