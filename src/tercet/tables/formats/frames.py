"""Tables that are already in memory."""

from typing import Any

import numpy as np
import polars as pl

from tercet.errors import DataError
from tercet.phrases import message
from tercet.tables.formats.raw import RawTable, slices
from tercet.tables.series import Cells, Distinct, column_cells, is_null, library_of


def read_frame(table: Any) -> RawTable:
    try:
        frame = _as_polars(table)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        facts = {"type": type(table).__name__, "cause": error}
        raise DataError(message("tables.not_a_frame", **facts)) from None
    return RawTable(frame.columns, lambda: slices(frame), at_once=lambda as_typed: frame)


def _as_polars(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.LazyFrame):
        return table.collect()
    if library_of(table) == "pandas" and table.ndim == 2:
        return pl.DataFrame([_from_pandas(c).rename(str(name)) for name, c in table.items()])
    return table if isinstance(table, pl.DataFrame) else pl.DataFrame(table, strict=False)


def _from_pandas(column: Any) -> pl.Series:
    """Polars' own conversion needs PyArrow, and fails where numbers and text share a column."""
    cells = column_cells(column)
    series = as_series(cells)
    if not (isinstance(cells, Distinct) and cells.declared):
        return series
    texts = series.cast(pl.String)
    return texts.cast(pl.Enum(texts.drop_nulls().unique().sort()))


def as_series(cells: Cells) -> pl.Series:
    """The cells in their own type or, where they have several, as text."""
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind in "mM":
            cells = cells.astype(f"{cells.dtype.kind}8[us]")
        return pl.Series(cells, nan_to_null=True)
    if not isinstance(cells, Distinct):
        return cells
    values = [None if is_null(value) else value for value in cells.values]
    values = [
        value.item() if isinstance(value, np.number | np.bool_) else value for value in values
    ]
    types = {type(value) for value in values if value is not None}
    if not (types <= {int, float} or types == {bool}):
        values = [value if value is None else str(value) for value in values]
    distinct = pl.Series([*values, None], dtype=None if types else pl.String, strict=False)
    return distinct.gather(cells.positions)  # a blank's position is -1: the final None
