"""Tables back to files."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

import polars as pl

from tercet.runtime.files import atomic_write


def write_batches(batches: Iterable[pl.DataFrame], path: Path | None, raw: bool = False) -> None:
    with atomic_write(path) if path else nullcontext(sys.stdout.buffer) as file:
        for number, batch in enumerate(batches):
            file.write(batch.write_csv(include_header=number == 0).encode())
