"""A column in a few words, for `tercet inspect`."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from tercet.tables.findings import listed

Kind = Literal["numeric", "categorical", "date", "ignored"]
COMMONEST = 4


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: Kind
    missing: int
    why_ignored: str | None
    values: str


def summarise(column: pl.Series, why_ignored: str | None) -> ColumnSummary:
    kind: Kind
    if why_ignored:
        kind, values = "ignored", ""
    elif column.dtype.is_numeric():
        low, middle, high = (f"{x:.7g}" for x in (column.min(), column.median(), column.max()))  # type: ignore[str-bytes-safe]
        kind, values = "numeric", f"{low} to {high}, median {middle}"
    elif column.dtype.is_temporal():
        kind, values = "date", f"{column.min()!s} to {column.max()!s}"
    else:
        counts = value_counts(column)
        kind, values = "categorical", listed((f"{v} ({n:,})" for v, n in counts.items()), COMMONEST)
    return ColumnSummary(column.name, kind, column.null_count(), why_ignored, values)


def value_counts(column: pl.Series) -> dict[object, int]:
    """The commonest first."""
    counts = column.drop_nulls().rename("value").value_counts()
    return dict(counts.sort("count", "value", descending=[True, False]).iter_rows())
