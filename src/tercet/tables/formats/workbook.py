"""Excel and OpenDocument workbooks."""

import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import fastexcel
import numpy as np
import polars as pl

from tercet.errors import DataError, TercetError
from tercet.phrases import message
from tercet.tables.formats.layout import HEAD_ROWS, find_layout
from tercet.tables.formats.raw import RawTable, slices
from tercet.tables.formats.sheet_details import Area, SheetDetails, examine
from tercet.tables.formats.trimming import data_rows
from tercet.tables.names import name_key
from tercet.tables.options import ExpectedColumns, ReadOptions, Row
from tercet.tables.spelling import spelling_key
from tercet.tables.times import clock_texts

_DAMAGE = (
    *(fastexcel.FastExcelError, BadZipFile, zlib.error, ParseError),
    *(RuntimeError, KeyError, ValueError, EOFError),
)
# A sheet counts days from the end of 1899, or from 1904, so that is when its times seem to be.
_FIRST_DAYS = r"^(?:1899|190[04])-\d\d-\d\d \d\d:"
_LONGEST_DURATION = 10_000  # days


def read_workbook(path: Path, options: ReadOptions, expected: ExpectedColumns) -> RawTable:
    content = path.read_bytes()  # as bytes, so the extension is no matter
    try:
        content, all_details = examine(content)
        book = fastexcel.read_excel(content)
        sheet = _choose_sheet(book, options.sheet, expected)
        details = all_details.get(sheet.name, SheetDetails())
        cells = _as_shown(sheet.to_polars(), partial(_load, book, sheet.name), details)
    except TercetError:
        raise
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0]
        raise DataError(message("formats.not_a_workbook", reason=reason)) from None

    left = sheet.selected_columns[0].absolute_index if cells.width else 0
    # What is merged downwards belongs to each row. What is merged across may be a title.
    cells = _filled(cells, [area for area in details.merged if len(area.columns) == 1], left)
    if cells.is_empty() and details.uncomputed:
        raise DataError(message("formats.only_formulas"))
    top = _first_used_row(cells)
    layout = find_layout(_head(cells[top:]), options, expected)
    start, notes, width = top + layout.start, layout.notes, len(layout.names)
    cells = _filled(cells, _merged_within_rows(cells, details.merged, start), left)

    if len(book.sheet_names) > 1 and options.sheet is None:
        notes.insert(0, message("tables.sheet", sheet=sheet.name, count=len(book.sheet_names)))
    if not layout.has_margin and any(column.count() for column in cells[start:, width:]):
        notes.append(message("tables.margin"))
    table = cells[start:, :width]
    table.columns = layout.names
    uncomputed = [n for at, n in enumerate(layout.names, left) if at in details.uncomputed]
    lost = message("formats.uncomputed", columns=uncomputed) if uncomputed else None
    return RawTable(
        layout.names,
        lambda: data_rows(lambda: slices(table), notes, expected),
        notes,
        index=layout.index,
        lost_cells=lost,
    )


def _load(book: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
    """A sheet from its first row on, even if that is empty."""
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(
    book: fastexcel.ExcelReader, wanted: str | int | None, expected: ExpectedColumns
) -> fastexcel.ExcelSheet:
    """The sheet asked for, or else the visible one with the expected columns and the most cells."""
    names = book.sheet_names
    if wanted is not None:
        by_key = {str(number): name for number, name in enumerate(names, 1)}
        by_key |= {spelling_key(name): name for name in names}
        if spelling_key(str(wanted)) not in by_key:
            raise DataError(message("formats.no_sheet", wanted=wanted, names=names))
        names = [by_key[spelling_key(str(wanted))]]
    needed = set(map(name_key, expected.needed))

    def merit(sheet: fastexcel.ExcelSheet) -> tuple[bool, bool, int]:
        cells = sheet.to_polars()
        head = _head(cells[_first_used_row(cells) :]) if needed else []
        seen = {name_key(cell) for row in head for cell in row}
        return sheet.visible == "visible", needed <= seen, sum(map(pl.Series.count, cells))

    sheets = (_load(book, name, "string") for name in names)
    return next(sheets) if len(names) == 1 else max(sheets, key=merit)


def _first_used_row(cells: pl.DataFrame) -> int:
    return min((c.is_not_null().arg_max() or 0 for c in cells if c.count()), default=0)


def _head(cells: pl.DataFrame) -> list[Row]:
    return [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS).iter_rows()]


def _as_shown(
    cells: pl.DataFrame,
    load: Callable[[fastexcel.DType], fastexcel.ExcelSheet],
    details: SheetDetails,
) -> pl.DataFrame:
    """fastexcel's text rounds a number to nine decimals, and gives each time a date."""
    typed = cache(lambda dtype: load(dtype).to_polars())
    if details.may_have_long_fractions:
        numbers, shown = typed("float"), cells.cast(pl.Float64, strict=False)
        rounded = (shown != numbers).fill_null(False)
        cells = cells.with_columns(
            numbers[rows.name].cast(pl.String).zip_with(rows, cells[rows.name])
            for rows in rounded
            if rows.any()
        )
    has_times = cells.select(pl.all().str.contains(":", literal=True).any())
    for name in [column.name for column in has_times if column[0]]:
        text = cells[name]
        if text.str.contains(_FIRST_DAYS).any():
            text = _with_times(text, typed("duration")[name])
        cells = cells.with_columns(text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))
    return cells


def _with_times(text: pl.Series, durations: pl.Series) -> pl.Series:
    """The column with its times and durations as 13:05:00. Among dates, day 0 is a blank."""
    days = durations.dt.total_days(fractional=True)
    if (days < _LONGEST_DURATION).all() and ((days % 1 != 0).any() or (days == 0).any()):
        return clock_texts(durations).fill_null(text).alias(text.name)
    return text.set((days == 0).fill_null(False), None)


def _merged_within_rows(cells: pl.DataFrame, merged: list[Area], start: int) -> list[Area]:
    """The areas that reach across some columns of the data, unlike a footnote, which is alone."""
    areas = [a for a in merged if len(a.columns) > 1 and start <= a.rows.start < len(cells)]
    if not areas:
        return []
    n_filled = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    return [area for area in areas if n_filled[area.rows.start] > 1]


def _filled(cells: pl.DataFrame, areas: list[Area], left: int) -> pl.DataFrame:
    """Each area's value in all of its cells. `cells` start at the sheet's column `left`."""
    columns = cells.get_columns()
    by_column = defaultdict(list)
    for rows, across in areas:
        if rows.start < len(cells) and 0 <= across.start - left < cells.width:
            value = columns[across.start - left][rows.start]
            for position in range(cells.width)[across.start - left : across.stop - left]:
                by_column[position].append((rows, value))
    for position, fills in by_column.items():
        values = np.array(columns[position].to_list(), dtype=object)
        for rows, value in fills:
            values[rows.start : rows.stop] = value
        columns[position] = pl.Series(columns[position].name, values.tolist(), pl.String)
    return pl.DataFrame(columns)
