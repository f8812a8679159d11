"""What reading a column of text as numbers or dates gives."""

from dataclasses import dataclass

import polars as pl

from tercet.tables.spelling import means_blank


@dataclass(frozen=True)
class Strays:
    """The cells that were neither blank nor readable."""

    count: int = 0
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Parsed:
    values: pl.Series  # null for blanks and strays
    notation: str | None  # the decimal mark or date order, where the column shows or was told one
    strays: Strays


def strays_among(cells: pl.Series, values: pl.Series) -> Strays:
    unread = cells.filter(values.is_null()).drop_nulls()
    words = [text for text in unread.unique(maintain_order=True) if not means_blank(text)]
    return Strays(int(unread.is_in(words).sum()), tuple(words[:3]))
