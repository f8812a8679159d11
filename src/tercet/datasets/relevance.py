"""Which columns cannot help to predict a new row, and why: a phrase under [reason]."""

import re
from functools import lru_cache

import numpy as np
import polars as pl

from tercet import limits
from tercet.features.typed import TypedColumn

ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|no|nr|num|number|code)\W*$|^id[\W_]"
    r"|^(?:#|idx|index|row|rowid|row.?names?|obs|unnamed: ?0|\.\.\.1)$)"
    r"|[a-z0-9]I[dD]$|[\u4e00-\u9fff](?i:id)$|号$|[编号代]码$"
)
_BIRTH = re.compile(r"birth|\bdob\b|\bborn\b|生日|出生")
_SURE_TIES = 20  # where chance would make this many, it does not make none
_FEW_ROWS = 10  # so few that real categories may well all differ


def why_useless(column: TypedColumn) -> str | None:
    """Why nothing at all can be learned from the column."""
    values = column.values
    if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Object):
        return "nested"
    if not values.count():
        return "empty"
    # With blanks it is not constant: whether there is a value may say something.
    single = column.n_categories == 1 if column.n_categories else values.min() == values.max()
    return "constant" if single and not values.has_nulls() else None


def why_identifier(column: TypedColumn, n_rows: int) -> str | None:
    """Why the column names rows rather than describes them. `n_rows` counts unlabelled ones."""
    values = column.values
    named_so = ID_NAME.search(values.name) is not None
    if values.dtype == pl.String:
        return _why_text_is(values, column.n_categories, named_so)
    if not values.dtype.is_numeric():
        return None
    if _counts_rows(values, n_rows, named_so):
        return "row_number"
    if named_so and is_whole(values) and _nearly_unique(values.n_unique(), values.count()):
        return "id"
    return "id" if _are_issued(values) else None


def _are_issued(values: pl.Series) -> bool:
    """Whole numbers so crowded that measurements would often tie, yet none do, with uneven gaps."""
    if not values.dtype.is_integer() or len(values) < 200 or values.has_nulls():
        return False
    span = float(values.max()) - float(values.min())  # type: ignore[arg-type]
    if not len(values) <= span <= len(values) ** 2 / (2 * _SURE_TIES):
        return False
    if values.head(1000).n_unique() < min(1000, len(values)):
        return False
    gaps = np.diff(np.sort(values.to_numpy()))
    return bool(0 < gaps.min() < gaps.max() - 1)


def _why_text_is(values: pl.Series, n_distinct: int, named_so: bool) -> str | None:
    n_filled = values.count()
    if not _nearly_unique(n_distinct, n_filled) or (n_filled < _FEW_ROWS and not named_so):
        return None
    is_prose = values.drop_nulls().head(100).str.len_bytes().sum() > 30 * min(100, n_filled)
    if is_prose:
        return "free_text"
    return "id" if named_so or n_distinct > 0.7 * n_filled else None


def _nearly_unique(n_distinct: int, n_filled: int) -> bool:
    """In a table of any size, a value that half the rows have to themselves is no category."""
    return n_distinct >= (0.5 if n_filled >= 100 else 0.9) * n_filled


def _counts_rows(values: pl.Series, n_rows: int, named_so: bool) -> bool:
    """Whether the values are consecutive, for longer than a measurement would be by chance."""
    low, high = float(values.min()), float(values.max())  # type: ignore[arg-type]
    if values.has_nulls() or not len(values) <= high - low + 1 <= n_rows:
        return False
    long_enough = named_so or n_rows >= (20 if low in (0, 1) else 200)
    return long_enough and is_whole(values) and values.n_unique() == len(values)


def is_whole(values: pl.Series) -> bool:
    return values.dtype.is_integer() or (values.floor() == values).all()


def is_birthday(name: str) -> bool:
    return _BIRTH.search(words_of(name)) is not None


@lru_cache(limits.COLUMNS.most)
def words_of(name: str) -> str:
    """A column's name in lower case, with a space between its words however they were joined."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()
