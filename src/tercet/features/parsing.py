"""Reading new text as the numbers, dates or times that a column held in training."""

import polars as pl

from tercet.errors import DataError
from tercet.features.columns import Column
from tercet.features.quantities import require_same_unit
from tercet.features.surprises import ENOUGH_ROWS, Surprises
from tercet.phrases import message
from tercet.tables.cells import Parsed
from tercet.tables.dates import MONTHS, ORDERS, SERIAL, parse_dates
from tercet.tables.numbers import EITHER_MARK, parse_numbers, refuse_ambiguous
from tercet.tables.times import parse_times

_AS_BITS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_UNSETTLED = (None, EITHER_MARK, SERIAL, MONTHS)  # notations that bind no later row


def parse_as(column: Column, cells: pl.Series, notation: str | None) -> Parsed:
    cells = cells.alias(column.name)
    if column.kind == "date":
        notation = MONTHS if column.notation == MONTHS else notation
        return parse_dates(cells, notation, column.first_year)
    if column.kind == "time":
        return parse_times(cells, notation)
    parsed = parse_numbers(cells, notation, column.unit)
    if parsed.strays.count and column.span == (0, 1):
        bits = cells.str.to_lowercase().replace_strict(_AS_BITS, default=cells)
        return parse_numbers(bits, notation, column.unit)
    return parsed


def parse_batch(column: Column, cells: pl.Series, surprises: Surprises) -> Parsed:
    """Some of a table's rows, read as the earlier ones were."""
    cells = cells.alias(column.name)
    earlier = surprises.read_by.get(column.name)
    if told := earlier or surprises.notation.get(column.kind):
        parsed = parse_as(column, cells, told)
    elif column.kind == "numeric":
        parsed = _by_likely_mark(column, cells, surprises.usual_mark)
    else:
        parsed = _by_saved_order(column, cells)
    if column.kind == "time" and (earlier or column.notation) not in (None, parsed.notation):
        raise DataError(message("features.other_clock", name=column.name))
    if earlier and parsed.notation != earlier:
        option = "--date-order" if column.kind == "date" else "--decimal"
        facts = {"name": column.name, "option": option, "notation": parsed.notation}
        raise DataError(message("features.late_notation", **facts))
    if parsed.notation not in _UNSETTLED and not parsed.values.dtype.is_integer():
        surprises.read_by[column.name] = str(parsed.notation)
    if column.kind == "numeric":
        require_same_unit(column, parsed)
    surprises.readable[column.name] += parsed.values.count()
    if parsed.strays.count:
        surprises.unreadable[column.name] += parsed.strays.count
        surprises.wordy.update([column.name] if column.wordy else [])
        surprises.examples.setdefault(column.name, parsed.strays.examples[0])
    return parsed


def _by_likely_mark(column: Column, cells: pl.Series, usual: str | None) -> Parsed:
    """Numbers by the mark that is `usual` in the file's format, or else by that of training.

    The two readings of 45.000 are a thousand times apart, so their size can overrule either.
    """
    agrees = usual is None or (usual, column.notation) == (EITHER_MARK, ",")
    mark = column.notation if agrees else usual
    parsed = parse_as(column, cells, mark)
    if parsed.values.dtype.is_integer() or _are_familiar(column, parsed.values):
        return parsed
    other = parse_as(column, cells, "." if mark == "," else ",")
    if not _are_familiar(column, other.values):
        return parsed
    if other.notation == column.notation:
        return other
    assert column.span is not None
    if parsed.values.count() >= ENOUGH_ROWS or not parsed.values.is_between(*column.span).all():
        refuse_ambiguous(cells, ".,")
    return parsed


def _by_saved_order(column: Column, cells: pl.Series) -> Parsed:
    """Dates or times as training wrote them, unless 22-04-16 seems to have become 16/04/22."""
    parsed = parse_as(column, cells, column.notation)
    is_doubtful = parsed.notation in ORDERS and not _are_familiar(column, parsed.values)
    if not is_doubtful or parsed.values.n_unique() < ENOUGH_ROWS:
        return parsed
    for order in ORDERS:
        try:
            values = parse_as(column, cells, order).values
        except DataError:  # the cells do not allow this order
            continue
        if values.count() >= parsed.values.count() and _are_familiar(column, values):
            facts = {"cell": cells.drop_nulls()[0], "order": order, "then": parsed.notation}
            raise DataError(message("features.other_order", name=column.name, **facts))
    return parsed


def _are_familiar(column: Column, values: pl.Series) -> bool:
    """Whether most of the values are of the size, or from about the years, that training had."""
    if column.span is None:
        return True
    low, high = column.span
    if column.kind == "date":
        are_near = values.dt.year().is_between(low - 1, high + 3)
    else:
        sizes, largest = abs(values.to_numpy()), max(-low, high)
        sizes = sizes[sizes > 0]
        are_near = pl.Series((sizes >= largest / 300) & (sizes <= largest * 3))
    return 3 * are_near.sum() >= 2 * are_near.count()
