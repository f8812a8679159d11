"""Parquet files, which keep their own types."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from tercet.errors import DataError
from tercet.phrases import message
from tercet.tables.formats.raw import RawTable, batch_rows


def read_parquet(path: Path) -> RawTable:
    scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
    with _named_errors():
        names = scan.collect_schema().names()
        n_rows = scan.select(pl.len()).collect().item()
        index = _pandas_index(path, names)
    # pandas writes its index last, where it would pass for the target.
    names = sorted(names, key=lambda name: name not in index)

    def rows(start: int, count: int) -> pl.DataFrame:
        with _named_errors():
            frame = scan.slice(start, count).collect()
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


def _pandas_index(path: Path, names: list[str]) -> list[str]:
    """The columns that pandas lists as its index, or that have the name that it gives to one."""
    with path.open("rb") as file:
        listed = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}"))
    index = listed.get("index_columns", ())
    return [name for name in names if name in index or name.startswith("__index_level_")]


@contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise DataError(message("formats.bad_parquet", reason=reason)) from None
