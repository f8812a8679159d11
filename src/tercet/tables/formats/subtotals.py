"""Subtotals among the rows of data, such as a spreadsheet puts under each group."""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from tercet.tables.options import ExpectedColumns

ROWS_SEARCHED = 2_000  # for the first subtotal
COLUMNS_SEARCHED = 3
SUBTOTALS_CHECKED = 3

_SUBTOTAL = r"(?i)(?:\b(?:sub-?)?total|[小合总]\s?计|汇总)\s*[:：]?\s*$|^\s*sub-?total\b"


def subtotal_column(rows: pl.DataFrame, expected: ExpectedColumns) -> str | None:
    """The column whose words mark subtotals, if the first rows so marked do add up."""
    for column in map(rows.to_series, range(min(rows.width, COLUMNS_SEARCHED))):
        if column.dtype != pl.String or not _may_have_subtotals(column.head(ROWS_SEARCHED)):
            continue
        ends = are_subtotals(column.head(ROWS_SEARCHED)).arg_true().to_list()
        if not ends or ends[0] + len(ends) == len(rows):  # closing totals are judged elsewhere
            continue
        is_category = any(expected.holds(column.name, column[end]) for end in ends)
        groups = islice(_groups(rows, ends), SUBTOTALS_CHECKED)
        if not is_category and all(map(_ends_in_its_sums, groups)):
            return column.name
    return None


def _may_have_subtotals(cells: pl.Series) -> bool:
    text = cells.str.join().item().lower()
    return any(word in text for word in ("total", "计", "汇总"))


def are_subtotals(cells: pl.Series) -> pl.Series:
    return cells.str.contains(_SUBTOTAL).fill_null(False)


def _groups(rows: pl.DataFrame, ends: list[int]) -> Iterator[pl.DataFrame]:
    """The rows from one subtotal down to the next, and that one too."""
    for before, end in zip([-1, *ends], ends, strict=False):
        if end > before + 1 or before < 0:
            yield rows[before + 1 : end + 1]


def _ends_in_its_sums(group: pl.DataFrame) -> bool:
    """Whether most numbers in the last row are sums. With no blank, Total may be a category."""
    votes = []
    for column in group:
        digits = column.cast(pl.String).str.replace_all(r"[^\d.-]", "")
        numbers = digits.cast(pl.Float64, strict=False)
        if numbers[-1] and numbers.count() > 1:
            votes.append(abs(numbers.head(-1).sum() - numbers[-1]) <= abs(numbers[-1]) / 1000)
    words = " ".join(str(cell).lower() for cell in group.row(-1))
    is_plain = None in group.row(-1) or any(word in words for word in ("sub", "小", "汇总"))
    return is_plain and 2 * sum(votes) > len(votes)
