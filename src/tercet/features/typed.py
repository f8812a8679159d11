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
        return Column(
            self.values.name,
            self.kind,
            notation=None if self.notation == EITHER_MARK else self.notation,
            first_year=self._first_year(),
            unit=self.unit,
            currency=self.currency,
            span=self._span(),
            complete=not self.values.has_nulls(),
            wordy=self.strays.count > self.values.count() / 10,
        )

    def _first_year(self) -> int:
        """A century around the column's dates, if the usual one does not hold them all."""
        if self.kind != "date" or not self.values.count():
            return USUAL_FIRST_YEAR
        first, last = self.values.min().year, self.values.max().year  # type: ignore[union-attr]
        if USUAL_FIRST_YEAR <= first <= last < USUAL_FIRST_YEAR + 100 or last - first >= 100:
            return USUAL_FIRST_YEAR
        return min(max(1, first - (99 - (last - first)) // 2), 9899)

    def _span(self) -> tuple[float, float] | None:
        """Rounded outwards, since the extremes are two people's own values."""
        if self.kind != "numeric" or not self.values.count():
            return None
        low, high = float(self.values.min()), float(self.values.max())  # type: ignore[arg-type]
        if not 1e-300 < high - low < 1e300:
            return None
        step = 10.0 ** math.floor(math.log10(high - low))
        return math.floor(low / step) * step, math.ceil(high / step) * step


@dataclass(frozen=True)
class TypedTable:
    """The columns to learn from. `learn_schema` keeps their kinds, and how they were written."""

    columns: Mapping[str, TypedColumn]
    source_names: Sequence[str] = ()  # every column of the table that they came from, in order
    named: bool = True  # False for a matrix, whose columns are known only by their places

    @cached_property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([column.values for column in self.columns.values()])
