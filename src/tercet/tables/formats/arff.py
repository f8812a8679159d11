"""Weka's ARFF files, dense and sparse, with their declared types."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import arff
import polars as pl

from tercet.errors import DataError
from tercet.tables.formats.raw import RawTable, batch_rows
from tercet.tables.formats.text import lines, open_text

_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+('(?:\\.|[^'])*'|"[^"]*"|[^\s{]+)\s*(.*)""")


def is_arff(head: list[str]) -> bool:
    first = next((line for line in map(str.strip, head) if line and line[0] != "%"), "@relation")
    return first.lower().startswith("@relation")


def read_arff(path: Path, encoding: str | None) -> RawTable:
    with _decoded(path, encoding) as content:
        schema = {name: _dtype(declared) for name, declared in content["attributes"]}

    def batches() -> Iterator[pl.DataFrame]:
        size = batch_rows(len(schema))
        with _decoded(path, encoding) as content:
            rows = list(islice(content["data"], size))
            yield pl.DataFrame(rows, schema, orient="row")
            while rows := list(islice(content["data"], size)):
                yield pl.DataFrame(rows, schema, orient="row")

    def count_sparse_rows() -> int:
        with open_text(path, encoding) as file:
            return sum(line.startswith("{") for line in lines(file))

    return RawTable(list(schema), batches, count_rows=count_sparse_rows)


def _dtype(declared: str | list[str | None]) -> pl.DataType:
    if isinstance(declared, list):
        return pl.Enum([value for value in dict.fromkeys(declared) if value is not None])
    return pl.String() if declared == "STRING" else pl.Float64()


@contextmanager
def _decoded(path: Path, encoding: str | None) -> Iterator[dict[str, Any]]:
    n_lines = 0

    def counted(source: Iterator[str]) -> Iterator[str]:
        nonlocal n_lines
        for line in source:
            n_lines += 1
            yield _as_the_parser_needs(line)

    with open_text(path, encoding) as file:
        try:
            yield arff.load(counted(lines(file)), return_type=arff.DENSE_GEN)
        except (arff.ArffException, ValueError, IndexError, TypeError) as error:
            fault = type(error).__name__ if isinstance(error, arff.ArffException) else error
            raise DataError(
                f"Line {n_lines} is not valid ARFF ({fault}). Check it against the header."
            ) from None


def _as_the_parser_needs(line: str) -> str:
    """liac-arff knows no dates, cuts the fractions off integers, and wants single spaces."""
    if line.lower().lstrip().startswith("@relation"):
        return "@relation table"
    if attribute := _ATTRIBUTE.match(line):
        declared = re.sub(r"(?i)^date\b.*", "string", attribute[2].strip())
        declared = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", declared)
        return f"@attribute {attribute[1]} {declared}"
    return line
