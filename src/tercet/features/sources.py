"""A table in whatever form a program holds it: NumPy, SciPy, pandas, Polars, Arrow or lists.

Neither pandas nor SciPy is imported here: whoever passes their objects has done so.
"""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tercet import limits
from tercet.arrays import Array, Floats, Sparse
from tercet.errors import DataError
from tercet.phrases import message
from tercet.runtime.forks import inherited_polars, require_polars_threads
from tercet.tables.series import Cells, Distinct, column_cells, library_of


class GivenTable:
    """The table given to `fit` or `predict`, a column at a time."""

    def __init__(self, table: Any) -> None:
        self.names: list[str] | None = None
        self.is_numbered = False  # its names are 0, 1, ..., as pandas gives an array's columns
        self.table = table = self._standard_form(table)
        self.library = library_of(table)
        if len(table.shape) != 2:
            raise DataError(message("features.not_a_table", shape=table.shape))
        self.n_rows, self.n_columns = table.shape
        if self.library != "numpy":
            self._labels = table.columns if self.library == "polars" else table.columns.tolist()
            self.names = list(map(str, self._labels))
            self.is_numbered = self._labels == list(range(self.n_columns))
        if self.names and len(set(self.names)) < len(self.names):
            name = Counter(self.names).most_common(1)[0][0]
            raise DataError(message("features.same_name", name=name))

    def _standard_form(self, table: Any) -> Any:
        if isinstance(table, np.ma.MaskedArray):
            return np.where(table.mask, None, table.data)  # type: ignore[call-overload]
        if library_of(table) != "numpy":
            return table
        if _is_sparse(table):
            return table.tocsr()
        if hasattr(table, "__arrow_c_stream__"):
            import polars as pl

            return pl.DataFrame(table)
        if (polars := sys.modules.get("polars")) and isinstance(table, polars.LazyFrame):
            require_polars_threads()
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
            match self._only_row[position]:
                case str() as text:
                    return Distinct([text], np.zeros(1, np.intp))
                case float() | np.signedinteger() as number:
                    return np.array([number])
            return column_cells(self.table[self._labels[position]])
        if self.library == "polars":
            return column_cells(self.table.to_series(position))
        if _is_sparse(self.table):
            self.table = dense(self.table)
        return column_cells(self.table[:, position])

    @cached_property
    def _only_row(self) -> list[Any]:
        """A lone row's values, where pandas leaves each its own type: a series each costs more."""
        row = self.table.iloc[0] if self.n_rows == 1 else None
        return row.tolist() if row is not None and row.dtype == object else [None] * self.n_columns

    def numbers(self) -> Floats | Sparse | None:
        """The whole table as float64, with no copy where possible, if it holds only numbers."""
        table = self.table
        if self.library == "polars":
            if not all(dtype.is_float() or dtype.is_integer() for dtype in set(table.dtypes)):
                return None
            # A frame's own `to_numpy` would hang after a fork.
            forked = inherited_polars()
            table = np.column_stack([c.to_numpy() for c in table]) if forked else table.to_numpy()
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
        raise DataError(message("features.ragged")) from None
    return array if array.dtype.kind in "fiuc" else np.array(rows, dtype=object)


def _is_sparse(table: object) -> bool:
    return hasattr(table, "tocsr")


def dense(matrix: Floats | Sparse) -> Floats:
    if isinstance(matrix, np.ndarray):
        return matrix
    limits.DENSE_CELLS.check(
        matrix.shape[0] * matrix.shape[1], message("features.the_sparse_table")
    )
    return np.asarray(matrix.toarray())
