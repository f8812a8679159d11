"""Reading a column as categories or as labels: one spelling for each value, and blanks as nulls."""

from collections.abc import Callable, Set

import polars as pl

from tercet.features.typed import TypedColumn
from tercet.tables.numbers import looks_like_number
from tercet.tables.spelling import (
    BLANK_MARKS,
    WHOLE_WITH_POINT,
    blanks_among,
    category_key,
    means_blank,
    merge_spellings,
    mixes_booleans,
)

MANY_VALUES = 20_000  # past this, nearly unique text is not searched for spellings to merge


def as_text(cells: pl.Series, blanks: Callable[[Set[str]], Set[str]] = blanks_among) -> TypedColumn:
    """`blanks` says which of the column's keys mean a blank."""
    if len(cells) > MANY_VALUES and cells.head(MANY_VALUES).n_unique() > 0.95 * MANY_VALUES:
        return TypedColumn(cells, n_categories=int(cells.approx_n_unique()))  # type: ignore[arg-type]

    distinct = cells.gather(cells.hash().arg_unique())  # a third quicker than comparing the text
    keys = {text: category_key(text) for text in distinct.to_list() if text is not None}
    blank = blanks(set(keys.values()))
    spellings = {text: text for text, key in keys.items() if key not in blank}
    filled = {keys[text] for text in spellings}
    if len(filled) < len(spellings) or mixes_booleans(filled):
        counts = dict(cells.rename("text").value_counts().iter_rows())
        spellings = merge_spellings({text: counts[text] for text in spellings})
    tidy = {text: chosen.strip() for text, chosen in spellings.items()}
    if any(tidy.get(text) != text for text in keys):
        cells = cells.replace_strict(tidy, default=None, return_dtype=pl.String)
    merged = {text: chosen for text, chosen in sorted(tidy.items()) if text.strip() != chosen}
    return TypedColumn(cells, n_categories=len(set(tidy.values())), merged=merged)


def blank_labels(keys: Set[str]) -> Set[str]:
    """None and NA can be classes, unless the other labels are numbers, or yes and no."""
    words = {key for key in keys if means_blank(key)}
    others = keys - words
    are_numbers = len(others) > 1 and all(map(looks_like_number, others))
    return words if are_numbers or mixes_booleans(others) else keys & BLANK_MARKS


def without_points(text: pl.Series) -> pl.Series:
    return text.str.replace(WHOLE_WITH_POINT, "$1")
