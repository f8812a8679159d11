"""Delimited and space-aligned text.

Polars parses whatever is regular. It gives up on a stray quote or a ragged row, and has no line
numbers, so such a stretch goes to the `csv` module, which reads it or says where the fault is.
"""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import polars as pl

from tercet.errors import DataError
from tercet.tables.formats.dialect import Dialect, find_dialect
from tercet.tables.formats.layout import Row, find_layout
from tercet.tables.formats.raw import RawTable
from tercet.tables.formats.text import blocks, is_packed, lines, open_text
from tercet.tables.formats.trimming import data_rows
from tercet.tables.notes import Note, note
from tercet.tables.numbers import EITHER_MARK
from tercet.tables.options import ReadOptions

_BARE_NUMBER = re.compile(r"(?:-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)?")
_SURE_FRACTION = re.compile(r"^-?0\.|\.(?:[0-9]{1,2}$|[0-9]{4})")


def read_delimited(
    path: Path, head: list[str], options: ReadOptions, expected: Sequence[str]
) -> RawTable:
    """`head` is the file's first lines."""
    dialect = find_dialect(head, options.separator)
    reader = dialect.reader(head)
    rows: list[Row] = []
    ends = [0]  # the lines before each row
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    layout = find_layout(rows, options, expected)
    body = rows[layout.start :]
    n_fields = max([len(layout.names), *map(len, body[:1])])
    file = _File(path, options.encoding, dialect, ends[layout.start], layout.names, n_fields)
    fractions = _fraction_columns(layout.names, body)

    def at_once(as_typed: Collection[str]) -> pl.DataFrame | None:
        frame = file.at_once(head, fractions.difference(as_typed))
        return None if frame is None else next(data_rows([frame], layout.notes))

    # Commas between fields go with decimal points; semicolons, as often, with decimal commas.
    decimal = "." if fractions else {",": ".", ";": EITHER_MARK}.get(dialect.separator)
    return RawTable(
        layout.names,
        lambda: data_rows(file.batches(layout.notes), layout.notes),
        layout.notes,
        decimal,
        at_once,
    )


def _fraction_columns(names: list[str], body: list[Row]) -> set[str]:
    """The columns that start as bare numbers with a decimal point, and so cannot be codes."""
    columns = zip(*(row for row in body if len(row) >= len(names)), strict=False)
    return {
        name
        for name, cells in zip(names, columns, strict=False)
        if any(map(_SURE_FRACTION.search, cells)) and all(map(_BARE_NUMBER.fullmatch, cells))
    }


@dataclass(frozen=True)
class _File:
    path: Path
    encoding: str | None
    dialect: Dialect
    skipped_lines: int
    names: list[str]
    n_fields: int  # more than the names, where lines end in a separator

    def at_once(self, head: list[str], fractions: Collection[str]) -> pl.DataFrame | None:
        """A regular UTF-8 file in one pass by Polars, which parses `fractions` as it goes."""
        text = "".join(head)
        if self.encoding or is_packed(self.path) or not self._suits_polars(text):
            return None
        with self.path.open("rb") as file:
            start = file.read(4 * len(text) + 3).decode("utf-8-sig", "replace")
        if not start.replace("\r\n", "\n").startswith(text):
            return None
        return self._by_polars(self.path.resolve(), self.skipped_lines, fractions)

    def batches(self, notes: list[Note]) -> Iterator[pl.DataFrame]:
        yield pl.DataFrame(schema=dict.fromkeys(self.names, pl.String))
        with open_text(self.path, self.encoding) as file:
            if not (self.encoding or file.encoding.startswith("utf")):
                notes.append(note("encoding", encoding=file.encoding))
            n_lines = len(list(islice(lines(file), self.skipped_lines)))
            for block in blocks(file, len(self.names)):
                is_regular = self._suits_polars(block) and block.count(self.dialect.quote) % 2 == 0
                batch = self._by_polars(block.encode()) if is_regular else None
                if batch is None:
                    batch, n_read = self._by_csv(block, file, n_lines)
                else:
                    n_read = block.count("\n")
                n_lines += n_read
                yield batch

    def _suits_polars(self, text: str) -> bool:
        separator, quote = self.dialect.separator, self.dialect.quote
        return not self.dialect.gap and separator.isascii() and f"{separator} {quote}" not in text

    def _by_polars(
        self, source: Path | bytes, skip: int = 0, fractions: Collection[str] = ()
    ) -> pl.DataFrame | None:
        types = [pl.Float64 if name in fractions else pl.String for name in self.names]
        types += [pl.String] * (self.n_fields - len(types))
        try:
            frame = pl.read_csv(
                source,
                has_header=False,
                schema={str(position): dtype for position, dtype in enumerate(types)},
                separator=self.dialect.separator,
                quote_char=self.dialect.quote,
                skip_lines=skip,
                missing_columns="insert",
                glob=False,
            )
        except pl.exceptions.PolarsError:
            return None
        for position in range(len(self.names), self.n_fields):
            if frame.drop_in_place(str(position)).count():
                return None
        frame.columns = self.names
        return frame

    def _by_csv(self, block: str, rest: TextIO, n_before: int) -> tuple[pl.DataFrame, int]:
        """The block's rows, and the lines used: a quoted cell may run on into `rest`."""
        own_lines, width = io.StringIO(block).readlines(), len(self.names)
        record: list[str] = []
        reader = self.dialect.reader(_noting(chain(own_lines, lines(rest)), record))
        rows = []
        while reader.line_num < len(own_lines):
            number = n_before + reader.line_num + 1
            record.clear()
            try:
                row = next(reader)
                if len(record) > 1:  # a line break in a cell, or a lost quote swallowing rows?
                    next(self.dialect.reader(record, strict=True))
            except csv.Error:
                raise DataError(
                    f"Line {number} opens a quote that is not closed properly. Close it, and "
                    'write a quote inside a quoted cell as "".'
                ) from None
            if "".join(row[width:]).strip():
                raise DataError(
                    f"Line {number} has {len(row)} fields, but the table has {width} columns. Put "
                    "quotes round a value that holds the separator, or give the right --separator."
                )
            rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
        schema = dict.fromkeys(self.names, pl.String)
        return pl.DataFrame(rows, schema, orient="row"), reader.line_num


def _noting(source: Iterable[str], seen: list[str]) -> Iterator[str]:
    for line in source:
        seen.append(line)
        yield line
