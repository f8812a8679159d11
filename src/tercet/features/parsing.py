"""Reading new text as the numbers, dates or times that a column held in training."""

import re

import polars as pl

from tercet.errors import DataError
from tercet.features.columns import Column
from tercet.features.surprises import Surprises
from tercet.phrases import message
from tercet.tables.cells import Parsed
from tercet.tables.dates import SERIAL, parse_dates
from tercet.tables.numbers import EITHER_MARK, parse_numbers
from tercet.tables.times import parse_times
from tercet.tables.units import same_currency, unit_key

_UNIT_IN_NAME = re.compile(r"[(\[（]([^\s\d()]{1,4})[)\]）]$")


def parse_as(column: Column, cells: pl.Series, notation: str | None) -> Parsed:
    cells = cells.alias(column.name)
    if column.kind == "numeric":
        return parse_numbers(cells, notation, column.unit)
    if column.kind == "date":
        return parse_dates(cells, notation, column.first_year)
    return parse_times(cells, notation)


def parse_batch(column: Column, cells: pl.Series, surprises: Surprises) -> pl.Series:
    """Some of a table's rows, read as the earlier ones were."""
    earlier = surprises.read_by.get(column.name)
    parsed = parse_as(
        column, cells, earlier or surprises.notation.get(column.kind) or column.notation
    )
    if column.kind == "time" and (earlier or column.notation) not in (None, parsed.notation):
        raise DataError(message("features.other_clock", name=column.name))
    if earlier and parsed.notation != earlier:
        option = "--date-order" if column.kind == "date" else "--decimal"
        facts = {"name": column.name, "option": option, "notation": parsed.notation}
        raise DataError(message("features.late_notation", **facts))
    if parsed.notation not in (None, EITHER_MARK, SERIAL) and not parsed.values.dtype.is_integer():
        surprises.read_by[column.name] = str(parsed.notation)
    if column.kind == "numeric":
        _require_same_unit(column, parsed)
    surprises.readable[column.name] += parsed.values.count()
    if parsed.strays.count:
        surprises.unreadable[column.name] += parsed.strays.count
        surprises.wordy.update([column.name] if column.wordy else [])
        surprises.examples.setdefault(column.name, parsed.strays.examples[0])
    return parsed.values


def _require_same_unit(column: Column, parsed: Parsed) -> None:
    """A number may lose its unit, as when a spreadsheet saves it, but it may not get another."""
    then, now = column.unit or column.currency, parsed.unit or parsed.currency
    if then and now:
        same_unit = unit_key(column.unit or "") == unit_key(parsed.unit or "")
        currencies = column.currency, parsed.currency
        if not (same_unit and (None in currencies or same_currency(*map(str, currencies)))):
            then, now = (" ".join(filter(None, [c.currency, c.unit])) for c in (column, parsed))
            raise DataError(message("features.other_unit", name=column.name, then=then, now=now))
    elif now == "%":
        if column.span and column.span[1] > 2 and not (parsed.values > 1).any():
            raise DataError(message("features.now_percent", name=column.name, most=column.span[1]))
    elif now:
        _require_unit_could_be_left_off(column, parsed, now)


def _require_unit_could_be_left_off(column: Column, parsed: Parsed, now: str) -> None:
    """Training had bare numbers. Their unit may show in the column's name, or by their size."""
    if named := _UNIT_IN_NAME.search(column.name):
        then = named[1]
        if unit_key(then) != unit_key(now) and not same_currency(then, now):
            raise DataError(message("features.other_unit", name=column.name, then=then, now=now))
    elif parsed.unit and column.span:
        (low, high), usual = column.span, parsed.values.median()
        if low >= 0 and not low / 3 <= usual <= 3 * high:  # type: ignore[operator]
            facts = {"name": column.name, "low": low, "high": high, "usual": usual, "now": now}
            raise DataError(message("features.other_size", **facts))
