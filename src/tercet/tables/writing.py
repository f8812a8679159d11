"""Writing a table a batch at a time, as CSV, xlsx or Parquet."""

import gzip
import io
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast

import polars as pl

from tercet.errors import ParameterError
from tercet.phrases import message
from tercet.runtime.files import atomic_write

_FORMULA = r"^\s*[-+=@]"
# Signs alone, and signed amounts, have nothing in them to run.
_HARMLESS = r"^\s*(?:[-+=@/]+|[-+] ?\p{Sc}?[\d.,'\s]+(?:[eE][-+]?\d+)? ?[%\p{Sc}]?)\s*$"


def write_batches(
    batches: Iterable[pl.DataFrame], path: str | os.PathLike[str] | None, raw: bool = False
) -> None:
    """Write in the format of `path`'s extension, or CSV to standard output if there is no path.

    In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe, unless `raw`.
    """
    if path is None or os.fspath(path) == "-":
        sys.stdout.flush()
        _write_csv(batches, sys.stdout.buffer, ",", raw)
        sys.stdout.buffer.flush()
        return
    name = Path(path).name.lower()
    if name.endswith((".xls", ".ods", ".json", ".arff")):
        raise ParameterError(message("files.cannot_write_format", path=path))
    separator = "\t" if name.endswith((".tsv", ".tsv.gz")) else ","
    with atomic_write(path, "table") as file:
        if name.endswith((".xlsx", ".parquet", ".pq")):
            # Built apart and then copied, since these libraries disguise a failed write.
            with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                build = _build_xlsx if name.endswith(".xlsx") else _build_parquet
                build(batches, built := Path(folder) / "table")
                with built.open("rb") as content:
                    shutil.copyfileobj(content, file)
        elif name.endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                _write_csv(batches, cast(IO[bytes], packed), separator, raw)
        else:
            _write_csv(batches, file, separator, raw)


def _write_csv(batches: Iterable[pl.DataFrame], file: IO[bytes], separator: str, raw: bool) -> None:
    for number, batch in enumerate(batches):
        parts = [pl.DataFrame([batch.columns], orient="row")] if number == 0 else []
        for part in [*parts, _flat(batch)]:
            safe = part if raw else _defused(part)
            # Through Python's own file, a closed pipe or a full disk is an ordinary OSError.
            file.write(safe.write_csv(include_header=False, separator=separator).encode())


def _flat(batch: pl.DataFrame) -> pl.DataFrame:
    """The batch with categories, lists and the like as text."""

    def flat(column: pl.Series) -> pl.Series:
        if column.dtype in (pl.Enum, pl.Categorical):
            return column.cast(pl.String)
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
            cells = [cell if cell is None else str(cell) for cell in column.to_list()]
            return pl.Series(column.name, cells, pl.String)
        return column

    return pl.DataFrame([flat(column) for column in batch])


def _defused(batch: pl.DataFrame) -> pl.DataFrame:
    """All the text is searched as one column, since a wide table has thousands."""
    texts = [column for column in batch if column.dtype == pl.String]
    if not texts:
        return batch
    cells = pl.concat(texts)
    signed = cells.filter(cells.str.contains(_FORMULA))
    formulas = signed.filter(~signed.str.contains(_HARMLESS)).unique()
    if formulas.is_empty():
        return batch
    return batch.with_columns(pl.col(pl.String).replace(formulas, "'" + formulas))


def _build_parquet(batches: Iterable[pl.DataFrame], path: Path) -> None:
    """Polars cannot append to a Parquet file, but it can stream several into one."""
    parts = []
    for number, batch in enumerate(batches):
        part = io.BytesIO()
        batch.write_parquet(part, compression="lz4")
        parts.append(path.with_name(f"part {number}"))
        parts[-1].write_bytes(part.getbuffer())
    try:
        pl.scan_parquet(parts, glob=False).sink_parquet(path, row_group_size=50_000)
    except pl.exceptions.ComputeError as error:
        raise OSError(message("files.cannot_write_in", folder=path.parent, reason=error)) from None


def _build_xlsx(batches: Iterable[pl.DataFrame], path: Path) -> None:
    from tercet.tables.sheet_writing import build_xlsx  # its library is slow to load

    build_xlsx(map(_flat, batches), path)
