"""A table that comes as a folder of parts."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from tercet.arrays import Floats
from tercet.errors import DataError, TercetError
from tercet.phrases import message
from tercet.scoring.batches import Tally, coded_batches
from tercet.tables import ReadOptions
from tercet.tables.formats.opening import open_table

PART_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".pq", ".xlsx")


def is_folder(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and source != "-" and Path(source).is_dir()


def parts_in(folder: Path, target: str | None, options: ReadOptions, tally: Tally) -> list[Path]:
    """The tables in and under `folder`, by name. A remark names any other file that has content.

    A file that is not named as a table is a part if it has the model's columns.
    """

    def has_rows(path: Path) -> bool:
        try:
            with closing(
                coded_batches(path, target, options, Tally(tally.schema, classes=tally.classes))
            ) as batches:
                return len(next(batches)[0]) > 0
        except TercetError:
            return False

    parts, others = [], []
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        within = path.relative_to(folder)
        is_table = path.name.lower().endswith(PART_SUFFIXES)
        # Writers keep their drafts, logs, checksums and locks under such names.
        is_hidden = any(name.startswith((".", "_")) for name in within.parts[:-1])
        is_hidden |= path.name.startswith((".", "~$"))
        if not is_hidden and ((is_table and path.name[0] != "_") or has_rows(path)):
            parts.append(path)
        elif (is_table or not is_hidden) and path.stat().st_size:
            others.append(str(within))
    if not parts:
        raise DataError(message("scoring.no_parts", folder=folder, endings=list(PART_SUFFIXES)))
    if others:
        tally.remarks.append(message("scoring.passed_over", count=len(others), names=others))
    return parts


@contextmanager
def naming(part: Path) -> Iterator[None]:
    """A fault in the block is said to be in this part."""
    try:
        yield
    except DataError as error:
        raise DataError(message("scoring.in_part", name=part.name, fault=error)) from None


def batches_of_all_parts(
    source: Any, target: str | None, options: ReadOptions, tally: Tally
) -> Iterator[Floats]:
    """The coded rows of a table, or of each part of a folder in turn."""
    if not is_folder(source):
        yield from (matrix for _, matrix in coded_batches(source, target, options, tally))
        return
    for part in parts_in(Path(source), target, options, tally):
        # Each part may write its numbers in its own way.
        own = Tally(tally.schema, classes=tally.classes)
        with naming(part):
            yield from (matrix for _, matrix in coded_batches(part, target, options, own))
        tally.add(own)


def joined(parts: list[Path]) -> Iterator[pl.DataFrame]:
    """Parquet parts' rows in order, under all their columns, in types that suit every part."""
    shapes = [pl.read_parquet(part, n_rows=0, glob=False) for part in parts]
    common = pl.concat(shapes, how="diagonal_relaxed")
    for part in parts:
        with open_table(part, ReadOptions()) as raw:
            for batch in raw.batches():
                yield pl.concat([common, batch], how="diagonal_relaxed")
