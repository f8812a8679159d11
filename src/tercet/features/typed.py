"""Columns whose kinds have been decided, on their way from a file to a schema."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from tercet.features.columns import Column, Kind
from tercet.tables.cells import Parsed
from tercet.tables.numbers import EITHER_MARK
from tercet.tables.options import USUAL_FIRST_YEAR


@dataclass(frozen=True)
class TypedColumn(Parsed):
    n_categories: int = 0
    merged: dict[str, str] = field(default_factory=dict)  # spellings that gave way to another

    @property
    def kind(self) -> Kind:
        dtype = self.values.dtype
        if dtype.is_numeric():
            return "numeric"
        if dtype in (pl.Time, pl.Duration):
            return "time"
        return "date" if dtype.is_temporal() else "categorical"

    @property
    def column(self) -> Column:
        """How it was written, for a model to remember. `learn_schema` adds the categories."""
        span = self._span()
        return Column(
            self.values.name,
            self.kind,
            notation=None if self.notation == EITHER_MARK else self.notation,
            first_year=_century_around(*span) if span and self.kind == "date" else USUAL_FIRST_YEAR,
            unit=self.unit,
            currency=self.currency,
            scaled=self.scaled,
            span=span,
            complete=not self.values.has_nulls(),
            wordy=self.strays.count > self.values.count() / 10,
        )

    def _span(self) -> tuple[float, float] | None:
        """Rounded outwards, since the extremes are two people's own values."""
        if self.kind not in ("numeric", "date") or not self.values.count():
            return None
        values = self.values.dt.year() if self.kind == "date" else self.values
        low, high = float(values.min()), float(values.max())  # type: ignore[arg-type]
        if self.kind == "date":
            return low, high
        if not 1e-300 < high - low < 1e300:
            return None
        step = 10.0 ** math.floor(math.log10(high - low))
        return math.floor(low / step) * step, math.ceil(high / step) * step


def _century_around(first: float, last: float) -> int:
    """The first year of a century that holds these two, if the usual one does not."""
    if USUAL_FIRST_YEAR <= first <= last < USUAL_FIRST_YEAR + 100 or last - first >= 100:
        return USUAL_FIRST_YEAR
    return int(min(max(1, first - (99 - (last - first)) // 2), 9899))


@dataclass(frozen=True)
class TypedTable:
    """The columns to learn from. `learn_schema` keeps their kinds, and how they were written."""

    columns: Mapping[str, TypedColumn]
    source_names: Sequence[str] = ()  # every column of the table that they came from, in order
    named: bool = True  # False for a matrix, whose columns are known only by their places

    @cached_property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([column.values for column in self.columns.values()])
