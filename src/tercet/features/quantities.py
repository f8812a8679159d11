"""Refusing new numbers that are in another unit, currency or scale than those of training."""

import re
from typing import TYPE_CHECKING

import numpy as np

from tercet.arrays import Floats
from tercet.errors import DataError
from tercet.features.columns import Column
from tercet.features.surprises import ENOUGH_ROWS
from tercet.phrases import message
from tercet.tables.units import same_currency, unit_key

if TYPE_CHECKING:
    from tercet.tables.cells import Parsed

_UNIT_IN_NAME = re.compile(
    r"[(\[（]([^\s\d()]{1,4})[)\]）]$|[_ ]((?i:[mk]?g|lbs?|oz|[mck]?m|mi|ft|m?l|usd|eur|gbp))$"
)


def require_same_unit(column: Column, parsed: Parsed) -> None:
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
    if parsed.scaled and not column.scaled and column.span:
        usual = _median(parsed)
        if usual > 100 * max(map(abs, column.span)):
            facts = {"name": column.name, "high": column.span[1], "usual": usual}
            raise DataError(message("features.now_scaled", **facts))


def _require_unit_could_be_left_off(column: Column, parsed: Parsed, now: str) -> None:
    """Training had bare numbers. Their unit may show in the column's name, or by their size."""
    if named := _UNIT_IN_NAME.search(column.name):
        then = named[1] or named[2]
        if unit_key(then) != unit_key(now) and not same_currency(then.upper(), now):
            raise DataError(message("features.other_unit", name=column.name, then=then, now=now))
    elif parsed.unit and column.span:
        (low, high), usual = column.span, _median(parsed)
        if low >= 0 and not low / 3 <= usual <= 3 * high:
            facts = {"name": column.name, "low": low, "high": high, "usual": usual, "now": now}
            raise DataError(message("features.other_size", **facts))


def _median(parsed: Parsed) -> float:
    return float(np.nanmedian(parsed.values.to_numpy()))


def require_same_scale(column: Column, bare: Floats) -> None:
    """12% may come back as 0.12 but not as 12, 3k as 3000 but not 3, and 5 kg not as 5000."""
    if column.span is None or not column.has_scale:
        return
    (least, most), sizes = usual_sizes(column), np.abs(bare)
    sizes = sizes[sizes > 0]
    if column.scaled:
        key = "features.lost_scale"
    elif column.unit != "%":
        if len(sizes) < ENOUGH_ROWS:
            return
        key = "features.lost_unit"
    else:
        key = "features.lost_percent"
    are_strange = (sizes < least) | (sizes > most)
    if 2 * np.count_nonzero(are_strange) > len(sizes):
        raise DataError(
            message(key, name=column.name, unit=column.unit, cell=sizes[are_strange][0])
        )


def usual_sizes(column: Column) -> tuple[float, float]:
    """The sizes beyond which a bare number other than zero seems to be on another scale."""
    if column.span is None or not column.has_scale:
        return 0.0, np.inf
    largest = max(map(abs, column.span))
    if column.scaled:
        return min(largest, 1e6) / 1000, np.inf
    return 0.0, min(max(1.0, largest), 5 * largest) if column.unit == "%" else 100 * largest
