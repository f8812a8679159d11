"""Deciding, over a whole column, whether it holds numbers, dates, times or categories.

This is the only place that decides, for files and for the text in a program's own table alike.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from tercet import limits
from tercet.features import codes
from tercet.features.categories import MANY_VALUES, as_text, blank_labels, without_points
from tercet.features.typed import TypedColumn
from tercet.phrases import message
from tercet.runtime.threads import core_count, run_all
from tercet.tables.cells import Parsed, Strays, all_read
from tercet.tables.dates import (
    MONTHS,
    SERIAL,
    are_months,
    date_order,
    looks_like_date,
    looks_like_serial,
    parse_dates,
)
from tercet.tables.numbers import decimal_mark, finite, looks_like_number, parse_numbers
from tercet.tables.spelling import blanks_among, means_blank
from tercet.tables.times import as_times_of_day, has_unit_of_time, looks_like_time, parse_times

GLANCE = 40  # cells that say whether a column is worth parsing whole
NOTATION_CELLS = 20_000  # cells that say how a table writes numbers and dates
FEW_VALUES = 10  # numbers that may just as well be the names of categories
_BARE = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_DATE_NAME = re.compile(
    r"(?<!\bto )\b(?:\w*(?<!up)(?<![ein])date|duedate|dob|birthday|\w*datum|fecha)\b|日期|生日"
)
_EVENT_NAME = re.compile(
    r"^(?:day|when)$|\b(?:dt|datetime|timestamp|joined|created|updated|opened|closed|hired|signup)$"
    r"|ed (?:at|on)$|时间$"
)


class Notation(NamedTuple):
    """How a table writes what could be read two ways."""

    decimal: str | None = None
    date_order: str | None = None

    def or_else(self, other: Notation) -> Notation:
        return Notation(self.decimal or other.decimal, self.date_order or other.date_order)


def notation_of(columns: Collection[pl.Series]) -> Notation:
    """What the text columns prove together: 12,5 in one settles 1.234 in another."""
    texts = [column for column in columns if column.dtype == pl.String]
    if not texts:
        return Notation()
    heads = [column.head(NOTATION_CELLS // len(texts) + 1) for column in texts]
    cells = pl.concat(heads)
    cells = cells.filter(cells.str.contains(r"[-/.,][0-9]"))
    if cells.is_empty():
        return Notation()
    mark = decimal_mark(cells)
    if mark != "." and codes.has_lists(cells):
        mark = decimal_mark(pl.concat([h.clear() if codes.are_lists(h, ".") else h for h in heads]))
    return Notation(mark, date_order(cells))


def infer_all(
    columns: list[pl.Series], notation: Notation, labels: Collection[str] = ()
) -> dict[str, TypedColumn]:
    """Each column as the kind that it is. `labels` names those that may be the target."""
    bare = _bare_numbers(columns, notation)

    def infer(cells: pl.Series) -> TypedColumn:
        typed = _infer(bare.get(cells.name, cells), notation, cells.name in labels)
        if typed.values.dtype.is_numeric() and codes.would_merge(typed.values, cells):
            return as_text(cells.cast(pl.String))
        return _as_serial_dates(typed, cells) or typed

    n_threads = core_count() if columns and len(columns[0]) > MANY_VALUES else 1
    return {typed.values.name: typed for typed in run_all(infer, columns, n_threads)}


def _bare_numbers(columns: list[pl.Series], notation: Notation) -> dict[str, pl.Series]:
    """The columns that a cast reads whole, found together: a wide table has thousands."""
    texts = [c for c in columns if c.dtype == pl.String and len(c) and _BARE.fullmatch(c[0] or "0")]
    if not texts:
        return {}
    text = pl.DataFrame(texts)
    whole = text.cast(pl.Int64, strict=False)
    n_padded = text.select(pl.all().str.starts_with("0").sum()).row(0)
    n_zeros = whole.select((pl.all() == 0).sum()).row(0)
    found, others = {}, []
    for cells, values, padded, zeros in zip(texts, whole, n_padded, n_zeros, strict=True):
        if not all_read(cells, values):
            others.append(cells)
        elif padded == zeros:
            found[cells.name] = values
    if others and notation.decimal in (".", None):
        fractions = pl.DataFrame(others).cast(pl.Float64, strict=False)
        found |= {c.name: v for c, v in zip(others, fractions, strict=True) if all_read(c, v)}
    return found


def _infer(cells: pl.Series, notation: Notation, may_be_labels: bool) -> TypedColumn:
    if cells.dtype != pl.String:
        return _standardise(cells, notation.decimal)
    if measures := as_measures(cells, notation):
        return measures
    text = as_text(cells, blank_labels if may_be_labels else blanks_among)
    if FEW_VALUES < text.n_categories < len(cells) / 2:  # a word may hide the few rows of numbers
        return as_measures(cells, notation, text.values.unique(maintain_order=True)) or text
    return text


def as_measures(
    cells: pl.Series, notation: Notation, sample: pl.Series | None = None
) -> TypedColumn | None:
    """Text as numbers, dates or times, if that is what it holds and `sample` looks like."""
    glance = _glance(cells if sample is None else sample)
    if _are_dates_or_serials(glance) and (dates := _as_dates(cells, notation.date_order)):
        return dates
    if _mostly(looks_like_number, glance) and not _are_lists(cells, glance, notation.decimal):
        numbers = parse_numbers(cells, notation.decimal)
        if _mix_units_of_time(numbers) and (times := _as_times(cells)):
            return times
        if _reads_well(numbers) and not codes.are_codes(cells, numbers):
            return TypedColumn(**vars(numbers))
    if glance and _mostly(looks_like_date, glance) and not codes.only_resemble_dates(glance):
        order = MONTHS if are_months(glance) else notation.date_order
        if dates := _as_dates(cells, order):
            return dates
    return _as_times(cells) if _mostly(looks_like_time, glance) or _some_time(glance) else None


def _as_dates(cells: pl.Series, order: str | None) -> TypedColumn | None:
    dates = parse_dates(cells, order)
    return TypedColumn(**vars(dates)) if _reads_well(dates) else None


def _as_times(cells: pl.Series) -> TypedColumn | None:
    times = parse_times(cells)
    if not _reads_well(times):
        return None
    return TypedColumn(as_times_of_day(times.values), times.notation, times.strays)


def _are_dates_or_serials(glance: Counter[str]) -> bool:
    """Some of a sheet's dates may have lost their format."""
    others = [text for text in glance if not looks_like_serial(text)]
    return 0 < len(others) < len(glance) and all(
        looks_like_date(text) and not looks_like_number(text) for text in others
    )


def _mix_units_of_time(numbers: Parsed) -> bool:
    """As in 45 min and 2 hours. Any other mix of units leaves the rarer ones blank."""
    texts = [f"1 {numbers.unit}", *numbers.strays.examples[:1]]
    return len(texts) > 1 and all(map(has_unit_of_time, texts))


def _are_lists(cells: pl.Series, glance: Counter[str], decimal: str | None) -> bool:
    return all(len(text) < 40 and "." not in text for text in glance) and codes.are_lists(
        cells, decimal
    )


def _some_time(glance: Counter[str]) -> bool:
    """Among 45m and 2h, only 1h 30m shows them to be durations."""
    return any(map(looks_like_time, glance)) and _mostly(str.isalnum, glance)


def _as_serial_dates(typed: TypedColumn, cells: pl.Series) -> TypedColumn | None:
    """Numbers such as 45292 or 20240131 as dates, if the column's name says that they are."""
    values = typed.values
    if not values.dtype.is_numeric() or typed.unit or typed.currency:
        return None
    words = _WORD_BREAK.sub(" ", values.name).strip().lower()
    if _DATE_NAME.search(words):
        serials = (10_000, 73_050)  # 1927 to 2099
    elif _EVENT_NAME.search(words):
        serials = (36_526, 51_135)  # 2000 to 2039
    else:
        return None
    values = values.set((values == 0).fill_null(False), None)  # what a sheet makes of a blank date
    are_serials = values.is_between(*serials).all()
    is_filled = 2 * values.count() > typed.values.count()
    if not is_filled or not (are_serials or values.is_between(19000101, 20991231).all()):
        return None
    text = without_points(values.cast(pl.String))
    if (dates := parse_dates(text)).strays.count:
        return None
    if typed.strays.count and cells.dtype == pl.String:  # they may be dates that kept their format
        dates = parse_dates(text.zip_with(typed.values.is_not_null(), cells))
    return TypedColumn(dates.values, SERIAL if are_serials else None, dates.strays)


def as_numbers(cells: pl.Series, notation: Notation) -> TypedColumn:
    if cells.dtype.is_numeric():
        return _standardise(cells, notation.decimal)
    return TypedColumn(**vars(parse_numbers(cells.cast(pl.String), notation.decimal)))


def as_categories(cells: pl.Series) -> TypedColumn:
    """Declared categories, which stay categories even if they are all numbers."""
    typed = as_text(without_points(_standardise(cells).values.cast(pl.String)))
    limits.CATEGORIES.check(typed.n_categories, message("features.column", name=cells.name))
    categories = pl.Enum(typed.values.drop_nulls().unique().sort())
    return replace(typed, values=typed.values.cast(categories))


def as_labels(cells: pl.Series) -> TypedColumn:
    """Classes as they were typed, or integers if all are. None and NA can be classes."""
    if cells.dtype not in (pl.String, pl.Enum, pl.Categorical):
        values = _standardise(cells).values
        whole = values.cast(pl.Int64, strict=False) if values.dtype.is_float() else None
        return TypedColumn(
            whole if whole is not None and whole.eq_missing(values).all() else values
        )
    typed = as_text(cells.cast(pl.String), blank_labels)
    names = typed.values.drop_nulls().unique()
    wholes = without_points(names)
    if wholes.cast(pl.Int64, strict=False).cast(pl.String).equals(wholes):
        if wholes.equals(names):
            return replace(typed, values=typed.values.cast(pl.Int64))
        if (wholes == names).any():  # 1 beside 1.0
            return replace(typed, values=without_points(typed.values).cast(pl.Int64))
    return typed


def _standardise(cells: pl.Series, decimal: str | None = None) -> TypedColumn:
    """A typed column in one of the few types that the learners read."""
    dtype = cells.dtype
    if dtype.is_float():
        values = finite(cells)
        infinite = int(cells.is_infinite().sum()) if values is not cells else 0
        return TypedColumn(values, decimal, Strays(infinite, ("inf",)))
    if dtype.is_integer():
        return TypedColumn(cells, decimal)
    if dtype in (pl.Enum, pl.Categorical, pl.Boolean):
        return TypedColumn(cells, n_categories=cells.drop_nulls().n_unique())
    if dtype.is_decimal():
        return TypedColumn(cells.cast(pl.Float64))
    if dtype == pl.Duration:
        return TypedColumn(as_times_of_day(cells.dt.cast_time_unit("us")))
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return TypedColumn(cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None))
    return TypedColumn(cells)


def _glance(cells: pl.Series) -> Counter[str]:
    """A few filled cells from all along the column."""
    if cells.count() < len(cells) / 2:
        cells = cells.drop_nulls()
    some = [cells[row] for row in range(0, len(cells), len(cells) // GLANCE + 1)]
    return Counter({t: n for t, n in Counter(some).items() if t is not None and not means_blank(t)})


def _mostly(test: Callable[[str], bool], texts: Counter[str]) -> bool:
    """Whether half of the cells pass, or half of the different texts where there are many."""
    passed = [count for text, count in texts.items() if test(text)]
    return 2 * sum(passed) >= texts.total() or 2 * len(passed) >= max(len(texts), FEW_VALUES)


def _reads_well(parsed: Parsed) -> bool:
    """Whether the strays are slips or remarks among measurements, and not as in 2, 4, more."""
    n_read, strays = parsed.values.count(), parsed.strays
    if not strays.count:
        return n_read > 0
    n_values = parsed.values.drop_nulls().n_unique()
    if n_values > FEW_VALUES:
        # So many different fractions or quantities are neither codes nor categories.
        surely_measured = parsed.values.dtype.is_float() and n_values > 5 * FEW_VALUES
        most = n_read if surely_measured else n_read / 4
        return strays.count <= most or len(strays.examples) <= min(n_values / 10, FEW_VALUES)
    return n_values > 1 and strays.count <= max(1, n_read / 100)
