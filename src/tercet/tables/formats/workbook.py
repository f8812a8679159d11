"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path

import fastexcel
import polars as pl

from tercet import limits
from tercet.errors import DataError
from tercet.phrases import message
from tercet.tables.formats.layout import HEAD_ROWS, find_layout
from tercet.tables.formats.raw import RawTable, slices
from tercet.tables.formats.trimming import data_rows
from tercet.tables.names import name_key
from tercet.tables.options import ExpectedColumns, ReadOptions, Row
from tercet.tables.spelling import spelling_key

_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d{1,7})"')


def read_workbook(path: Path, options: ReadOptions, expected: ExpectedColumns) -> RawTable:
    try:
        _check_size(path)
        book = fastexcel.read_excel(path.read_bytes())  # as bytes, so the extension is no matter
        name, cells = _choose_sheet(book, options.sheet, expected)
        cells = _with_exact_numbers(cells, book.load_sheet(name, header_row=None, dtypes="float"))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, RuntimeError) as error:
        raise DataError(
            f"The file is not a readable workbook ({str(error).splitlines()[0]}). If it has a "
            "password, remove that; if it is an archive, unpack it; or save the sheet as CSV."
        ) from None

    layout = find_layout(_head(cells), options, expected)
    notes, width = layout.notes, len(layout.names)
    if len(book.sheet_names) > 1 and options.sheet is None:
        notes.insert(0, message("tables.sheet", sheet=name, count=len(book.sheet_names)))
    if any(column.count() for column in cells[layout.start :, width:]):
        notes.append(message("tables.margin"))
    table = cells[layout.start :, :width]
    table.columns = layout.names
    return RawTable(layout.names, lambda: data_rows(slices(table), notes), notes)


def _check_size(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one far-flung cell can exhaust the memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        limits.WORKBOOK_BYTES.check(sum(m.file_size for m in archive.infolist()), "The workbook")
        for member in archive.namelist():
            with archive.open(member) as part:
                extent = _EXTENT.search(part.read(4096))
            if extent:
                width = sum((code - 64) * 26**n for n, code in enumerate(reversed(extent[1])))
                limits.SHEET_CELLS.check(width * int(extent[2]), "A sheet")


def _choose_sheet(
    book: fastexcel.ExcelReader, wanted: str | int | None, expected: ExpectedColumns
) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the visible one with the expected columns and the most cells."""
    names = book.sheet_names
    if wanted is not None:
        by_key = {str(number): name for number, name in enumerate(names, 1)}
        by_key |= {spelling_key(name): name for name in names}
        if spelling_key(str(wanted)) not in by_key:
            raise DataError(f"There is no sheet {wanted!r}. The sheets are {names}.")
        names = [by_key[spelling_key(str(wanted))]]
    needed = set(map(name_key, expected.needed))

    def merit(sheet: fastexcel.ExcelSheet) -> tuple[bool, bool, int]:
        cells = sheet.to_polars()
        seen = {name_key(cell) for row in _head(cells) for cell in row} if needed else set()
        return sheet.visible == "visible", needed <= seen, sum(map(pl.Series.count, cells))

    sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in names)
    sheet = next(sheets) if len(names) == 1 else max(sheets, key=merit)
    return sheet.name, sheet.to_polars()


def _head(cells: pl.DataFrame) -> list[Row]:
    return [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS).iter_rows()]


def _with_exact_numbers(cells: pl.DataFrame, as_floats: fastexcel.ExcelSheet) -> pl.DataFrame:
    """fastexcel's text rounds a number to nine decimals, and adds midnight to a date."""
    columns = []
    for text, numbers in zip(cells, as_floats.to_polars(), strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        text = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
        columns.append(numbers.cast(pl.String).zip_with(rounded, text))
    return pl.DataFrame(columns)
