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
    limits.COLUMNS.check(len(names), "The table")

    def batches() -> Iterator[pl.DataFrame]:
        with _named_errors():
            if n_rows:
                yield from scan.collect_batches(chunk_size=batch_rows(len(names)))
            else:
                yield scan.collect()

    def at_once(as_typed: object) -> pl.DataFrame:
        limits.DENSE_CELLS.check(n_rows * len(names), "The table")
        with _named_errors():
            return scan.collect()

    return RawTable(names, batches, at_once=at_once)


@contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"The Parquet file is damaged ({reason}). Export it again.") from None
