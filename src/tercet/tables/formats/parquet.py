"""Parquet files, which keep their own types."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from tercet.errors import DataError
from tercet.tables.formats.raw import RawTable, batch_rows


def read_parquet(path: Path) -> RawTable:
    scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
    with _named_errors():
        names = scan.collect_schema().names()
        n_rows = scan.select(pl.len()).collect().item()

    def rows(start: int, count: int) -> pl.DataFrame:
        with _named_errors():
            frame = scan.slice(start, count).collect()
            if len(frame) != min(count, n_rows - start):
                raise OSError("it has fewer rows than it declares")
        return frame

    size = batch_rows(len(names))
    return RawTable(
        names,
        lambda: (rows(start, size) for start in range(0, max(1, n_rows), size)),
        at_once=lambda as_typed: rows(0, n_rows),
        count_rows=lambda: n_rows,
    )


@contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"The Parquet file is damaged ({reason}). Export it again.") from None
