"""Weka's ARFF files, dense and sparse, with their declared types."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import arff
import polars as pl

from tercet.errors import DataError, LimitError
from tercet.phrases import Message, message
from tercet.tables.formats.raw import RawTable, batch_rows
from tercet.tables.formats.text import lines, open_text

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_COMMENT = re.compile(rf"""({_QUOTED})|(?<![^\s}}'"])%.*""")
_WEIGHT = re.compile(r"(?<=[^\s,])[\s,]+\{\s*[-+.\deE]+\s*\}$")
_GAP = re.compile(rf"({_QUOTED})|(?<=[^\s,{{])\s+(?=[^\s,}}])")  # it parts values, as a comma does
_NEEDS_CARE = re.compile(r"[\s%{@]")
# Java's letters in a date format, the longest runs first, and Python's for the same.
_DATE_PARTS = {
    "y{3,}": "%Y",
    "yy": "%y",
    "y": "%Y",
    "M{4,}": "%B",
    "MMM": "%b",
    "M+": "%m",
    "d+": "%d",
    "D+": "%j",
    "E{4,}": "%A",
    "E+": "%a",
    "H+": "%H",
    "h+": "%I",
    "m+": "%M",
    "s+": "%S",
    "S+": "%f",
    "a+": "%p",
    "[ZX]+": "%z",
    "z+": "%Z",
}


def is_arff(head: list[str]) -> bool:
    first = next((line for line in map(str.strip, head) if line and line[0] != "%"), "@relation")
    return first.lower().startswith("@relation")


def read_arff(path: Path, encoding: str | None) -> RawTable:
    notes: list[Message] = []
    with _decoded(path, encoding, PlainLines()) as content:
        schema = {name: _dtype(declared) for name, declared in content["attributes"]}

    def batches() -> Iterator[pl.DataFrame]:
        size, plain = batch_rows(len(schema)), PlainLines()
        with _decoded(path, encoding, plain) as content:
            yield pl.DataFrame(schema=schema).pipe(_with_dates, plain.date_formats)
            while rows := list(islice(content["data"], size)):
                yield _with_dates(pl.DataFrame(rows, schema, orient="row"), plain.date_formats)
        if plain.has_weights:
            notes.append(message("formats.arff_weights"))

    def count_sparse_rows() -> int:
        with open_text(path, encoding) as file:
            return sum(line.startswith("{") for line in lines(file))

    return RawTable(list(schema), batches, notes, count_rows=count_sparse_rows)


def _dtype(declared: str | list[str | None]) -> pl.DataType:
    if isinstance(declared, list):
        return pl.Enum([value for value in dict.fromkeys(declared) if value is not None])
    return pl.String() if declared == "STRING" else pl.Float64()


@dataclass
class PlainLines:
    """Rewrites lines for liac-arff, which knows no dates, weights, tabs or closing comments."""

    count: int = 0
    n_attributes: int = 0
    date_formats: dict[int, str] = field(default_factory=dict)  # by the column's position
    has_weights: bool = False

    def __call__(self, line: str) -> str:
        self.count += 1
        line = line.strip()
        if not _NEEDS_CARE.search(line):
            return line
        if "%" in line:
            line = _COMMENT.sub(lambda match: match[1] or "", line).strip()
        if attribute := _ATTRIBUTE.match(line):
            return f"@attribute {attribute[1]} {self._declared(attribute[2])}"
        if line.startswith("@"):
            return "@relation table" if line.lower().startswith("@relation") else line
        if line.endswith("}"):
            line, n_weights = _WEIGHT.subn("", line)
            self.has_weights |= n_weights > 0
        return line if line.startswith("{") else _with_commas(line)

    def _declared(self, declared: str) -> str:
        self.n_attributes += 1
        if date := re.match(r"(?i)date\b\s*(.*)", declared):
            written = date[1][1:-1] if re.fullmatch(_QUOTED, date[1]) else date[1]
            if "y" in written:  # without a year it is a time, which is read like any other
                self.date_formats[self.n_attributes - 1] = written.replace("\\", "")
            return "string"
        # It would cut the fractions off integers.
        return _with_commas(re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", declared))


def _with_commas(values: str) -> str:
    return _GAP.sub(lambda match: match[1] or ",", values)


@contextmanager
def _decoded(path: Path, encoding: str | None, plain: PlainLines) -> Iterator[dict[str, Any]]:
    with open_text(path, encoding) as file:
        try:
            yield arff.load(map(plain, lines(file)), return_type=arff.DENSE_GEN)
        except DataError, LimitError:
            raise
        except (arff.ArffException, ValueError, IndexError, TypeError) as error:
            fault = type(error).__name__ if isinstance(error, arff.ArffException) else error
            raise DataError(message("formats.bad_arff", line=plain.count, fault=fault)) from None


def _with_dates(batch: pl.DataFrame, formats: dict[int, str]) -> pl.DataFrame:
    return batch.with_columns(
        _in_iso_form(batch.to_series(position), written) for position, written in formats.items()
    )


def _in_iso_form(cells: pl.Series, java_format: str) -> pl.Series:
    def in_python(part: re.Match[str]) -> str:
        found = (new for old, new in _DATE_PARTS.items() if re.fullmatch(old, part[0]))
        return next(found, part[0].strip("'"))

    python_format = re.sub(r"'[^']*'|([A-Za-z])\1*", in_python, java_format)

    def rewritten(cell: str) -> str | None:
        if cell == "0":  # what a sparse row leaves out
            return None
        try:
            moment = datetime.strptime(cell, python_format)
        except ValueError, re.PatternError:
            facts = {"name": cells.name, "cell": cell, "format": java_format}
            raise DataError(message("formats.bad_arff_date", **facts)) from None
        moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        return str(moment).removesuffix(" 00:00:00")

    iso = {cell: rewritten(cell) for cell in cells.drop_nulls().unique(maintain_order=True)}
    return cells.replace_strict(iso, default=None, return_dtype=pl.String)
