"""Tables that are already in memory."""

import sys
from typing import Any

import polars as pl

from tercet.errors import DataError


def as_polars(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame):
        return table
    if isinstance(table, pl.LazyFrame):
        return table.collect()
    pandas = sys.modules.get("pandas")  # whoever passes its frames has imported it
    try:
        if pandas and isinstance(table, pandas.DataFrame):
            return pl.DataFrame([_from_pandas(c).rename(str(name)) for name, c in table.items()])
        return pl.DataFrame(table, strict=False)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise DataError(
            f"The {type(table).__name__} cannot be used as a table ({error}). Give a file's path, "
            "or a DataFrame whose columns have different names."
        ) from None


def _from_pandas(column: Any) -> pl.Series:
    """Polars' own conversion needs PyArrow, and fails where numbers and text share a column."""
    if getattr(column.dtype, "tz", None) is not None:
        column = column.dt.tz_convert(None)
    if column.dtype.kind in "mM":
        return pl.Series(column.dt.as_unit("us").to_numpy())
    if column.dtype.kind in "fiub" and not column.hasnans:
        return pl.Series(column.to_numpy())
    if column.dtype.kind in "fiu":
        return pl.Series(column.to_numpy(float, na_value=float("nan")), nan_to_null=True)
    positions, values = column.factorize()
    texts = pl.Series([*map(str, values), None], dtype=pl.String)
    if column.dtype.name == "category":
        texts = texts.cast(pl.Enum(texts.drop_nulls().unique().sort()))
    return texts.gather(positions)  # a blank's position is -1: the final None
