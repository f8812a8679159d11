"""Parquet files, which keep their own types."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from tercet import limits
from tercet.errors import DataError
from tercet.tables.formats.raw import RawTable, batch_rows


def read_parquet(path: Path) -> RawTable:
    scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
    with _named_errors():
        names = scan.collect_schema().names()
        n_rows = scan.select(pl.len()).collect().item()

    def batches() -> Iterator[pl.DataFrame]:
        size = batch_rows(len(names))
        with _named_errors():
            for start in range(0, max(1, n_rows), size):
                yield rows(start, min(size, n_rows - start))

    def at_once(as_typed: object) -> pl.DataFrame:
        limits.DENSE_CELLS.check(n_rows * len(names), "The table")
        with _named_errors():
            return rows(0, n_rows)

    def rows(start: int, count: int) -> pl.DataFrame:
        frame = scan.slice(start, count).collect()
        if len(frame) != count:
            raise pl.exceptions.ComputeError("it has fewer rows than it declares")
        return frame

    return RawTable(names, batches, at_once=at_once)


@contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"The Parquet file is damaged ({reason}). Export it again.") from None
