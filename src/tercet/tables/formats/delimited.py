"""Delimited and space-aligned text.

Polars parses whatever is regular. It gives up on a stray quote or a ragged row, and has no line
numbers, so such a stretch goes to the `csv` module, which reads it or says where the fault is.
"""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, TextIO

import polars as pl

from tercet.errors import DataError
from tercet.phrases import Message, message
from tercet.tables.formats.dialect import Dialect, find_dialect
from tercet.tables.formats.layout import find_layout
from tercet.tables.formats.raw import RawTable
from tercet.tables.formats.text import (
    Content,
    blocks,
    check_line_lengths,
    check_unpacked_size,
    lines,
    open_text,
    whole_content,
)
from tercet.tables.formats.trimming import data_rows
from tercet.tables.numbers import EITHER_MARK
from tercet.tables.options import ExpectedColumns, ReadOptions, Row

type Types = Mapping[str, type[pl.DataType]]  # of the columns that are not left as text

SAMPLED_LINES = 600

_WHOLE_NUMBER = re.compile(r"(?:0|-?[1-9][0-9]{0,17})?")
_BARE_NUMBER = re.compile(r"(?:-?[0-9]{1,15}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)?")
# Polars takes bytes that start like this for a compressed stream.
_ZLIB_STARTS = ("x^", "x\x01")
_SURE_FRACTION = re.compile(r"^-?0\.|\.(?:[0-9]{1,2}$|[0-9]{4})")


def read_delimited(
    path: Path, head: list[str], options: ReadOptions, expected: ExpectedColumns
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
    file = _File(
        path,
        options.encoding,
        dialect,
        ends[layout.start],
        layout.names,
        n_fields,
        layout.has_margin,
    )
    numbers = _number_columns(layout.names, body)

    def at_once(as_typed: Collection[str]) -> pl.DataFrame | None:
        check_unpacked_size(path, len(layout.names))
        frame = file.at_once(head, {n: dtype for n, dtype in numbers.items() if n not in as_typed})
        return None if frame is None else next(data_rows(lambda: [frame], layout.notes, expected))

    # Commas between fields go with decimal points; semicolons, as often, with decimal commas.
    usual_mark = {",": ".", ";": EITHER_MARK}.get(dialect.separator)
    decimal = "." if pl.Float64 in numbers.values() else usual_mark
    return RawTable(
        layout.names,
        lambda: data_rows(lambda: file.batches(layout.notes), layout.notes, expected),
        layout.notes,
        decimal,
        at_once,
        index=layout.index,
    )


def _number_columns(names: list[str], body: list[Row]) -> Types:
    """The columns that start as bare numbers: whole ones, or surely with a decimal point."""
    columns = zip(*(row for row in body if len(row) >= len(names)), strict=False)
    types: dict[str, type[pl.DataType]] = {}
    for name, cells in zip(names, columns, strict=False):
        if all(map(_WHOLE_NUMBER.fullmatch, cells)):
            # Where all are as wide as a postcode, even one padded cell would make them codes.
            widths = set(map(len, cells)) - {0}
            if len(widths) > 1 or min(widths, default=3) < 3:
                types[name] = pl.Int64
        elif all(map(_BARE_NUMBER.fullmatch, cells)) and _are_surely_fractions(cells):
            types[name] = pl.Float64
    return types


def _are_surely_fractions(cells: Collection[str]) -> bool:
    """1.234 may be thousands, and 1.1 beside 1.10 two versions: the whole column must show."""
    less_a_zero = {cell[:-1] for cell in cells if cell.endswith("0") and "." in cell}
    return any(map(_SURE_FRACTION.search, cells)) and less_a_zero.isdisjoint(cells)


def _has_padded_fields(content: Content, separator: str) -> bool:
    """Whether fields start as 007 does, in lines from all along the file.

    A column holds codes only if one cell in twenty is padded, which so many lines would show.
    """
    padded = re.compile(rf'0(?<![^\s"{re.escape(separator)}]0)[0-9]'.encode())
    end = 0
    for place in range(0, len(content), len(content) // SAMPLED_LINES + 1):
        start = end if place <= end else _line_end(content, place)
        end = _line_end(content, start)
        if padded.search(content, start, end):
            return True
    return False


def _line_end(content: Content, place: int) -> int:
    return content.find(b"\n", place) + 1 or len(content)


@dataclass(frozen=True)
class _File:
    path: Path
    encoding: str | None
    dialect: Dialect
    skipped_lines: int
    names: list[str]
    n_fields: int  # more than the names, where lines end in a separator
    has_margin: bool  # so only the first field past the names has to be empty

    def at_once(self, head: list[str], numbers: Types) -> pl.DataFrame | None:
        """A regular UTF-8 file in one pass by Polars, which parses `numbers` as it goes."""
        text = "".join(head)
        if self.encoding or not self._suits_polars(text) or text.startswith(_ZLIB_STARTS):
            return None
        with whole_content(self.path) as content:
            start = content[: 4 * len(text) + 3].decode("utf-8-sig", "replace")
            if not start.replace("\r\n", "\n").startswith(text):
                return None
            check_line_lengths(content)
            frame = self._with_numbers(content, numbers)
            has_quotes = content.find(self.dialect.quote.encode()) >= 0
        return None if frame is None or (has_quotes and self._kept_quotes(frame)) else frame

    def _with_numbers(self, content: Content, numbers: Types) -> pl.DataFrame | None:
        fractions = {name: dtype for name, dtype in numbers.items() if dtype != pl.Int64}
        # A few columns of whole numbers are sooner read as text than searched for zeros.
        are_few = len(numbers) - len(fractions) <= len(self.names) / 50
        if are_few or _has_padded_fields(content, self.dialect.separator):
            numbers = fractions
        for types in [numbers, {}] if numbers else [{}]:  # a cell further down may be no number
            with self.path.open("rb") as file:  # Polars takes only names that are UTF-8
                source = content if isinstance(content, bytes) else file
                if (frame := self._by_polars(source, self.skipped_lines, types)) is not None:
                    return frame
        return None

    def _kept_quotes(self, frame: pl.DataFrame) -> bool:
        """Polars takes a quote that follows a space for part of the cell."""
        kept = pl.col(pl.String).str.starts_with(f" {self.dialect.quote}")
        return any(column.any() for column in frame.select(kept))

    def batches(self, notes: list[Message]) -> Iterator[pl.DataFrame]:
        yield pl.DataFrame(schema=dict.fromkeys(self.names, pl.String))
        with open_text(self.path, self.encoding) as file:
            if not (self.encoding or file.encoding.startswith("utf")):
                note = message("tables.encoding", encoding=file.encoding)
                notes += [] if note in notes else [note]
            n_lines = len(list(islice(lines(file), self.skipped_lines)))
            for block in blocks(file, len(self.names)):
                is_regular = self._suits_polars(block) and block.count(self.dialect.quote) % 2 == 0
                lead = "\n" if block.startswith(_ZLIB_STARTS) else ""
                source = (lead + block).encode()
                batch = self._by_polars(source, len(lead), {}) if is_regular else None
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
        self, source: BinaryIO | bytes, skip: int, numbers: Types
    ) -> pl.DataFrame | None:
        types = [numbers.get(name, pl.String) for name in self.names]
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
            )
        except pl.exceptions.PolarsError:
            return None
        for position in range(len(self.names), self.n_fields):
            is_filled = frame.drop_in_place(str(position)).count() > 0
            if is_filled and not (self.has_margin and position > len(self.names)):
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
                raise DataError(message("formats.open_quote", line=number)) from None
            if "".join(row[width : width + 1 if self.has_margin else None]).strip():
                facts = {"line": number, "fields": len(row), "width": width}
                raise DataError(message("formats.long_row", **facts))
            rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
        schema = dict.fromkeys(self.names, pl.String)
        return pl.DataFrame(rows, schema, orient="row"), reader.line_num


def _noting(source: Iterable[str], seen: list[str]) -> Iterator[str]:
    for line in source:
        seen.append(line)
        yield line
