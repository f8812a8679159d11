"""From a path, a built-in name or a DataFrame to its cells."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from tercet.errors import DataError
from tercet.tables.builtin import BUILT_IN
from tercet.tables.options import ReadOptions


def read_batches(
    source: Any, options: ReadOptions, expected: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    if isinstance(source, pl.DataFrame):
        yield source
    elif not isinstance(source, str | Path):
        yield pl.from_pandas(source)
    elif Path(source).is_file():
        separator = options.separator or ("\t" if ".tsv" in str(source) else ",")
        yield pl.read_csv(source, infer_schema=False, separator=separator, glob=False)
    elif source in BUILT_IN:
        yield BUILT_IN[str(source)]()
    else:
        raise DataError(f"There is no file named {str(source)!r}.")
