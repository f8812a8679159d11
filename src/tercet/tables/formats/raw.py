"""A table as its source holds it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from tercet import limits
from tercet.errors import DataError
from tercet.phrases import Message, message

BATCH_CELLS = 500_000
_INDEX_NAME = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)*")  # as pandas calls a lost index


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
    lost_cells: Message | None = None  # why some cells are blank that seem filled to the user

    def __post_init__(self) -> None:
        limits.COLUMNS.check(len(self.names), limits.TABLE)
        if not self.names:
            raise DataError(message("formats.no_columns"))
        for name in self.names:
            if name.startswith("^") and name.endswith("$"):  # Polars takes it for a pattern
                raise DataError(message("formats.pattern_name", name=name))
        self.index = {*self.index, *filter(_INDEX_NAME.fullmatch, self.names)}
        self.notes += filter(None, [self.lost_cells])

    def whole(self, as_typed: Collection[str] = ()) -> pl.DataFrame:
        limits.DENSE_CELLS.check(self.count_rows() * len(self.names), limits.TABLE)
        frame = self.at_once(as_typed)
        return pl.concat(_within_limit(self.batches())) if frame is None else frame


def with_cause(fault: DataError, raw: RawTable) -> DataError:
    """A fault found in the table, with what may lie behind it."""
    if raw.lost_cells is None:
        return fault
    return DataError(message("formats.with_cause", fault=fault, cause=raw.lost_cells))


def batch_rows(width: int) -> int:
    return max(100, BATCH_CELLS // max(1, width))


def slices(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return frame.iter_slices(batch_rows(frame.width)) if len(frame) else iter([frame])


def _within_limit(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    n_cells = 0
    for batch in batches:
        n_cells += batch.height * batch.width
        limits.DENSE_CELLS.check(n_cells, limits.TABLE_SO_FAR)
        yield batch
