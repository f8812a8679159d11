"""Parquet files, which keep their own types."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import polars as pl

from tercet.errors import DataError
from tercet.phrases import message
from tercet.tables.formats.raw import RawTable, batch_rows


def read_parquet(path: Path) -> RawTable:
    with _opened(path) as file:
        names = pl.scan_parquet(file).collect_schema().names()
        n_rows = pl.scan_parquet(file).select(pl.len()).collect().item()
        listed = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}"))
    index = [name for name in names if name in listed.get("index_columns", ())]
    # pandas writes its index last, where it would pass for the target.
    names = sorted(names, key=lambda name: name not in index)

    def rows(start: int, count: int) -> pl.DataFrame:
        with _opened(path) as file:
            frame = pl.scan_parquet(file).slice(start, count).collect()
            if len(frame) != min(count, n_rows - start):
                raise OSError("it has fewer rows than it declares")
        return frame[names] if index else frame

    size = batch_rows(len(names))
    return RawTable(
        names,
        lambda: (rows(start, size) for start in range(0, max(1, n_rows), size)),
        at_once=lambda as_typed: rows(0, n_rows),
        count_rows=lambda: n_rows,
        index=index,
    )


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """Given a name, Polars would take it for a pattern, and refuse one that is not UTF-8."""
    try:
        with path.open("rb") as file:
            yield file
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise DataError(message("formats.bad_parquet", reason=reason)) from None
