"""Digits that name things, and so must not be read as amounts."""

import re
from collections import Counter
from collections.abc import Collection

import polars as pl

from tercet.features.categories import without_points
from tercet.tables.cells import Parsed
from tercet.tables.series import LARGEST_EXACT
from tercet.tables.units import unit_key

GLANCE = 200  # cells that show whether a column has few values
END_ROWS = 10_000  # a column of long codes shows one in so many rows from each end
MOST_OPTIONS = 30  # of a question with several answers
_LIST = r"^\s*(?:0|[1-9][0-9]{0,2})(?:[,，] ?(?:0|[1-9][0-9]{0,2}))+\s*$"
_CODE = re.compile(
    r"[A-Za-z]|[A-Z]{2}|[A-Za-z]{1,3}-?[0-9.]+[A-Z]?|[0-9]+(?:[A-Z]{1,2}|[a-c])"
    r"|[0-9]+(?:[|;&、] ?[0-9]+)+"
)
_VERSION_NAME = re.compile(r"(?i)version|\bver\b|release|section|clause|code|版本|条款|编码")
_TIME_NAME = re.compile(r"(?i)time|时间")  # 0930 is later than 0815, and no code


def are_codes(cells: pl.Series, numbers: Parsed) -> bool:
    is_padded = _are_padded(cells, numbers.values) and not _TIME_NAME.search(cells.name)
    are_ranks = unit_key(numbers.unit or "") == "th" and numbers.values.n_unique() < 10  # 1st, 2nd
    return is_padded or are_ranks or _stand_among_codes(cells, numbers)


def would_merge(values: pl.Series, cells: pl.Series) -> bool:
    """Whether different codes would become one float: long ones, or the versions 1.1 and 1.10."""
    if (cells.dtype != pl.String and values.dtype.is_float()) or not values.count():
        return False
    ends = pl.concat([values.head(END_ROWS), values.tail(END_ROWS)])
    seen = ends if ends.count() else values
    is_long = max(seen.max(), -seen.min()) > LARGEST_EXACT  # type: ignore[operator,type-var]
    if not values.dtype.is_float():
        return bool(is_long) and values.cast(pl.Float64).n_unique() < values.n_unique()
    if not (is_long or _VERSION_NAME.search(cells.name) or _count_past_nine(cells)):
        return False
    text = without_points(cells.str.strip_chars())
    is_code = text.str.contains(r"^-?\d{16,}$" if is_long else r"^\d+\.[1-9]\d*$")
    if is_long and 2 * int(is_code.sum()) > values.count():
        return True
    return values.filter(is_code).n_unique() < text.filter(is_code).n_unique()


def _count_past_nine(cells: pl.Series) -> bool:
    """Whether a few values run on as 3.9, 3.10. Fractions would be padded as 3.90 is, too."""
    texts = set(cells.head(GLANCE).drop_nulls())
    padded = {text[-3:] for text in texts if text[-3:-2] == "." and text[-1] == "0"}
    return len(texts) <= MOST_OPTIONS and ".10" in padded and padded <= {".10", ".20"}


def only_resemble_dates(texts: Collection[str]) -> bool:
    """Versions such as 1.2.10, which start with few different numbers, or seasons: 2011/12."""
    versions = [text for text in texts if re.fullmatch(r"\s*(?=.{,7}$)\d+\.\d+\.\d+", text)]
    if 2 * len(versions) >= len(texts):
        return len({text.partition(".")[0] for text in versions}) <= 10
    years = [re.fullmatch(r"\s*(\d{4})[-/](\d\d)\s*", text) for text in texts]
    return all(match and (int(match[1]) + 1) % 100 == int(match[2]) for match in years)


def _are_padded(cells: pl.Series, values: pl.Series) -> bool:
    """Whether numbers would lose the zeros of 007."""
    if values.dtype.is_float():
        return bool(cells.head(1000).str.contains(r"^0[0-9]+$").sum() > min(len(cells), 1000) / 20)
    if cells.head(1).str.starts_with(" ").any():
        cells = cells.str.strip_chars()
    n_padded = int(cells.str.starts_with("0").sum()) - int((values == 0).sum())
    if n_padded <= 0:
        return False
    widths = cells.filter(values.is_not_null()).str.len_bytes().unique()
    return bool(n_padded > values.count() / 20 or (len(widths) == 1 and widths[0] > 2))


def _stand_among_codes(cells: pl.Series, numbers: Parsed) -> bool:
    """Whether the cells that are no numbers are values like any other, as A to D beside 1 to 16.

    Among measurements they are a few remarks, or slips that never come again.
    """
    if not numbers.strays.count or numbers.unit or numbers.currency:
        return False
    values = numbers.values.drop_nulls()
    if len(numbers.strays.examples) == 1:  # the grade K, but not an x that stands for a blank
        is_common = numbers.strays.count > values.len() / 20 and values.dtype.is_integer()
        is_code = re.fullmatch(r"[A-Z]{1,2}", numbers.strays.examples[0]) is not None
        return is_common and is_code and values.n_unique() <= MOST_OPTIONS
    strays = cells.filter(cells.is_in(list(numbers.strays.examples)))
    recurring = [text for text, n in Counter(strays.str.strip_chars()).items() if n > 1]
    n_codes = sum(_CODE.fullmatch(text) is not None for text in recurring)
    n_words = sum(text[0].isalpha() for text in recurring) if values.dtype.is_integer() else 0
    n_values = values.n_unique()
    return n_codes >= max(2, n_values / 20) or n_words >= max(3, n_values / 5)


def has_lists(cells: pl.Series) -> bool:
    return cells.str.contains(_LIST).any()


def are_lists(cells: pl.Series, decimal: str | None) -> bool:
    """Whether 1,2 is two answers to a question. `decimal` is the mark of the rest of the table."""
    if not has_lists(cells):
        return False
    distinct = cells.drop_nulls().unique().str.replace_all("，", ",")
    with_commas = distinct.filter(distinct.str.contains(",", literal=True))
    if not with_commas.str.contains(_LIST).all():
        return False
    lists = [[int(part) for part in text.split(",")] for text in with_commas]
    options = {option for answers in lists for option in answers}
    if len(options) > MOST_OPTIONS or any(len(set(answers)) < len(answers) for answers in lists):
        return False
    if max(options) <= 99 and any(len(answers) > 2 for answers in lists):
        return True
    alone = set(distinct.str.strip_chars().cast(pl.Int64, strict=False))
    if max(options) > 99:  # 101,102 is more often a thousand times as much
        is_even = len({len(str(option)) for option in options}) == 1
        return is_even and options <= alone and len(alone) <= MOST_OPTIONS
    in_order = all(answers == sorted(answers) for answers in lists)
    are_halves = all(answers[1] in (25, 5, 75) for answers in lists)
    never_alone = len(distinct) == len(lists) > 2 and 0 not in options
    are_options = options <= alone or (
        in_order and (never_alone or 2 * len(options & alone) >= len(options))
    )
    are_no_fractions = decimal == "." or (in_order and len(lists) > 5 and 0 not in options)
    return are_options and are_no_fractions and not are_halves
