"""Deciding, over a whole column, whether it holds numbers, dates or categories."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import polars as pl

from tercet import limits
from tercet.runtime.threads import core_count, run_all
from tercet.tables.cells import Parsed, Strays, all_read
from tercet.tables.dates import date_order, looks_like_date, parse_dates
from tercet.tables.numbers import decimal_mark, finite, looks_like_number, parse_numbers
from tercet.tables.spelling import (
    BLANK_MARKS,
    blanks_among,
    means_blank,
    merge_spellings,
    spelling_key,
)

GLANCE = 40  # cells that say whether a column is worth parsing whole
NOTATION_CELLS = 20_000  # cells that say how a table writes numbers and dates
FEW_VALUES = 10  # numbers that may just as well be the names of categories
MANY_VALUES = 20_000  # past this, nearly unique text is not searched for spellings to merge
_BARE = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


class Notation(NamedTuple):
    """How a table writes what could be read two ways."""

    decimal: str | None = None
    date_order: str | None = None

    def or_else(self, other: Notation) -> Notation:
        return Notation(self.decimal or other.decimal, self.date_order or other.date_order)


@dataclass(frozen=True)
class Typed(Parsed):
    n_categories: int = 0
    merged: dict[str, str] = field(default_factory=dict)  # spellings that gave way to another


def notation_of(columns: Collection[pl.Series]) -> Notation:
    """What the text columns prove together: 12,5 in one settles 1.234 in another."""
    texts = [column for column in columns if column.dtype == pl.String]
    if not texts:
        return Notation()
    cells = pl.concat([column.head(NOTATION_CELLS // len(texts) + 1) for column in texts])
    return Notation(decimal_mark(cells), date_order(cells))


def infer_all(
    columns: list[pl.Series], notation: Notation, labels: Collection[str] = ()
) -> dict[str, Typed]:
    """Each column as the kind that it is. `labels` names those that may be the target."""
    bare = _bare_numbers(columns, notation)

    def infer(cells: pl.Series) -> Typed:
        cells = bare.get(cells.name, cells)
        if cells.dtype == pl.String:
            return _infer_from_text(cells, notation, cells.name in labels)
        return _standardise(cells, notation.decimal)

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


def _infer_from_text(cells: pl.Series, notation: Notation, may_be_labels: bool) -> Typed:
    glance = _glance(cells)
    if _mostly(looks_like_number, glance):
        numbers = parse_numbers(cells, notation.decimal)
        if _reads_well(numbers) and not _are_codes(cells, numbers.values):
            return Typed(**vars(numbers))
    if glance and _mostly(looks_like_date, glance) and not _mostly(_is_version, glance):
        dates = parse_dates(cells, notation.date_order)
        if _reads_well(dates):
            return Typed(**vars(dates))
    return as_text(cells, _blank_labels if may_be_labels else blanks_among)


def as_numbers(cells: pl.Series, notation: Notation) -> Typed:
    if cells.dtype.is_numeric():
        return _standardise(cells)
    return Typed(**vars(parse_numbers(cells.cast(pl.String), notation.decimal)))


def as_categories(cells: pl.Series) -> Typed:
    """Declared categories, which stay categories even if they are all numbers."""
    typed = as_text(_without_point(_standardise(cells).values.cast(pl.String)))
    limits.CATEGORIES.check(typed.n_categories, f"Column {cells.name!r}")
    categories = pl.Enum(typed.values.drop_nulls().unique().sort())
    return replace(typed, values=typed.values.cast(categories))


def as_labels(cells: pl.Series) -> Typed:
    """Classes as they were typed, or integers if all are. None and NA can be classes."""
    if cells.dtype not in (pl.String, pl.Enum, pl.Categorical):
        values = _standardise(cells).values
        whole = values.cast(pl.Int64, strict=False) if values.dtype.is_float() else None
        return Typed(whole if whole is not None and whole.eq_missing(values).all() else values)
    typed = as_text(cells.cast(pl.String), _blank_labels)
    names = typed.values.drop_nulls().unique()
    wholes = _without_point(names)
    if wholes.cast(pl.Int64, strict=False).cast(pl.String).equals(wholes):
        if wholes.equals(names):
            return replace(typed, values=typed.values.cast(pl.Int64))
        if (wholes == names).any():  # 1 beside 1.0
            return replace(typed, values=_without_point(typed.values).cast(pl.Int64))
    if len(names) > len(cells) / 2:  # no classes at all, perhaps, but measurements
        amounts = parse_numbers(typed.values, ".")
        if not amounts.strays.count and (amounts.values % 1 > 0).any():
            return Typed(amounts.values)
    return typed


def _without_point(text: pl.Series) -> pl.Series:
    return text.str.replace(r"^\s*(-?[0-9]+)\.0+\s*$", "$1")


def _blank_labels(keys: Set[str]) -> Set[str]:
    words = {key for key in keys if means_blank(key)}
    others = keys - words
    return words if len(others) > 1 and all(map(looks_like_number, others)) else keys & BLANK_MARKS


def as_text(cells: pl.Series, blanks: Callable[[Set[str]], Set[str]] = blanks_among) -> Typed:
    """Text with its blanks as nulls, and one spelling for each value."""
    if len(cells) > MANY_VALUES and cells.head(MANY_VALUES).n_unique() > 0.95 * MANY_VALUES:
        return Typed(cells, n_categories=int(cells.approx_n_unique()))  # type: ignore[arg-type]

    distinct = cells.gather(cells.hash().arg_unique())  # a third quicker than comparing the text
    keys = {text: spelling_key(text) for text in distinct.to_list() if text is not None}
    blank = blanks(set(keys.values()))
    spellings = {text: text for text, key in keys.items() if key not in blank}
    if len({keys[text] for text in spellings}) < len(spellings):
        counts = dict(cells.rename("text").value_counts().iter_rows())
        spellings = merge_spellings({text: counts[text] for text in spellings})
    tidy = {text: chosen.strip() for text, chosen in spellings.items()}
    if any(tidy.get(text) != text for text in keys):
        cells = cells.replace_strict(tidy, default=None, return_dtype=pl.String)
    merged = {text: chosen for text, chosen in sorted(tidy.items()) if text.strip() != chosen}
    return Typed(cells, n_categories=len(set(tidy.values())), merged=merged)


def _standardise(cells: pl.Series, decimal: str | None = None) -> Typed:
    """A typed column in one of the few types that the learners read."""
    dtype = cells.dtype
    if dtype.is_float():
        values = finite(cells)
        infinite = int(cells.is_infinite().sum()) if values is not cells else 0
        return Typed(values, decimal, Strays(infinite, ("inf",)))
    if dtype.is_integer():
        return Typed(cells, decimal)
    if dtype in (pl.Enum, pl.Categorical, pl.Boolean):
        return Typed(cells, n_categories=cells.drop_nulls().n_unique())
    if dtype.is_decimal():
        return Typed(cells.cast(pl.Float64))
    if dtype == pl.Duration:
        return Typed(cells.dt.total_days(fractional=True))
    if dtype == pl.Time:
        return as_text(cells.cast(pl.String))
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return Typed(cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None))
    return Typed(cells)


def _glance(cells: pl.Series) -> Counter[str]:
    """A few filled cells from all along the column."""
    if cells.count() < len(cells) / 2:
        cells = cells.drop_nulls()
    some = [cells[row] for row in range(0, len(cells), len(cells) // GLANCE + 1)]
    return Counter({t: n for t, n in Counter(some).items() if t is not None and not means_blank(t)})


def _mostly(test: Callable[[str], bool], texts: Counter[str]) -> bool:
    return 2 * sum(count for text, count in texts.items() if test(text)) >= texts.total()


def _is_version(text: str) -> bool:
    """1.2.10 is a version; a date with points pads its parts or has the year in full."""
    return text.count(".") == 2 and len(text.strip()) < len("01.02.10")


def _reads_well(parsed: Parsed) -> bool:
    """Whether the strays are slips among measurements, not categories such as 2, 4 and more."""
    n_read, n_strays = parsed.values.count(), parsed.strays.count
    if not n_strays:
        return n_read > 0
    n_values = parsed.values.drop_nulls().n_unique()
    if n_values > FEW_VALUES:
        return n_strays <= n_read / 4
    return n_values > 1 and n_strays <= max(1, n_read / 100)


def _are_codes(cells: pl.Series, values: pl.Series) -> bool:
    """Whether numbers would lose what was typed: the zeros of 007, or a long ID's last digits."""
    if values.dtype.is_float():
        return cells.head(GLANCE).str.contains(r"^\s*\d{19,}\s*$").any()
    if cells.head(1).str.starts_with(" ").any():
        cells = cells.str.strip_chars()
    n_padded = int(cells.str.starts_with("0").sum()) - int((values == 0).sum())
    if n_padded <= 0:
        return False
    widths = cells.filter(values.is_not_null()).str.len_bytes().unique()
    return bool(n_padded > values.count() / 20 or (len(widths) == 1 and widths[0] > 2))
