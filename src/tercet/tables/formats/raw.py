"""A table as its source holds it."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from tercet import limits
from tercet.errors import DataError
from tercet.phrases import Message

BATCH_CELLS = 500_000


@dataclass
class RawTable:
    names: list[str]
    batches: Callable[[], Iterator[pl.DataFrame]]  # at least one, even if it has no rows
    notes: list[Message] = field(default_factory=list)  # may grow until the last batch is read
    decimal: str | None = "."  # the mark to assume if no cell shows one
    # A quicker way to the whole table, if it works. It keeps the named columns as they were typed.
    at_once: Callable[[Collection[str]], pl.DataFrame | None] = lambda as_typed: None
    # For formats that are far smaller than their table, so that a huge one is refused unread.
    count_rows: Callable[[], int] = lambda: 0
    index: Collection[str] = ()  # the columns that are a pandas index, and so only name the rows

    def __post_init__(self) -> None:
        limits.COLUMNS.check(len(self.names), "The table")
        if not self.names:
            raise DataError("The table is empty: it has no columns.")
        for name in self.names:
            if name.startswith("^") and name.endswith("$"):  # Polars takes it for a pattern
                raise DataError(f"A column's name cannot be {name!r}. Take off the ^ or the $.")

    def whole(self, as_typed: Collection[str] = ()) -> pl.DataFrame:
        limits.DENSE_CELLS.check(self.count_rows() * len(self.names), "The table")
        frame = self.at_once(as_typed)
        return pl.concat(_within_limit(self.batches())) if frame is None else frame


def batch_rows(width: int) -> int:
    return max(100, BATCH_CELLS // max(1, width))


def slices(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return frame.iter_slices(batch_rows(frame.width)) if len(frame) else iter([frame])


def _within_limit(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    n_cells = 0
    for batch in batches:
        n_cells += batch.height * batch.width
        limits.DENSE_CELLS.check(n_cells, "The part of the table read so far")
        yield batch
