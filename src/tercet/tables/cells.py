"""What reading a column of text as numbers or as dates has in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from tercet.tables.spelling import BLANK_MARKS, BLANK_WORDS

MOST_EXAMPLES = 10_000
_BLANKS = sorted(BLANK_MARKS | BLANK_WORDS | {"n.a."})


@dataclass(frozen=True)
class Strays:
    """The cells that were neither blank nor readable."""

    count: int = 0
    examples: tuple[str, ...] = ()  # the different texts, in their order


@dataclass(frozen=True)
class Parsed:
    values: pl.Series  # null for blanks and strays
    notation: str | None = None  # the decimal mark or date order, if it was shown or given
    strays: Strays = field(default_factory=Strays)
    unit: str | None = None
    currency: str | None = None
    scaled: bool = False  # all were written as 3k or 3万


def plain_text(cells: pl.Series) -> pl.Series:
    """Full-width digits, no-break spaces and typographic dashes as their ASCII forms."""
    if not cells.str.contains(r"[^\x01-\x7f]").any():
        return cells.str.strip_chars()
    text = cells.str.normalize("NFKC").str.replace_all("[‐–—−]", "-").str.replace_all("’", "'")
    return text.str.replace_all(r"[\x00\p{Cf}]", "").str.strip_chars()


def all_read(cells: pl.Series, values: pl.Series) -> bool:
    return values.null_count() == cells.null_count()


def strays_among(cells: pl.Series, values: pl.Series) -> Strays:
    if all_read(cells, values):
        return Strays()
    unread = cells.filter(values.is_null()).drop_nulls()
    distinct = unread.unique(maintain_order=True)
    strays = distinct.filter(~plain_text(distinct).str.to_lowercase().is_in(_BLANKS))
    return Strays(int(unread.is_in(strays.implode()).sum()), tuple(strays.head(MOST_EXAMPLES)))


def clear_winner(votes: Mapping[str, float], share: float = 0.8) -> str | None:
    """The notation that cells vouch for, unless more than a few slips vouch for another."""
    winner = max(votes, key=votes.__getitem__)
    return winner if votes[winner] > share * sum(votes.values()) else None
