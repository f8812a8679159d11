"""Writing an xlsx sheet whose cells hold what the table's did.

A sheet keeps 15 digits, no time zone, and no day before March 1900. Other values stay as text.
"""

import datetime
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from tercet import limits
from tercet.errors import DataError
from tercet.phrases import message

MOST_DIGITS = 15
FIRST_DAY = datetime.date(1900, 3, 1)  # before it, spreadsheets disagree on the calendar
_NUMERAL = r"^-?[0-9]+(?:\.[0-9]+)?$"
_PADDED = r"^-?0[0-9]|^-0$|\.[0-9]*0$"  # a sheet would drop these zeros
_SETTINGS = {"constant_memory": True, "use_zip64": True}


def _counted_first(batches: Iterable[pl.DataFrame], folder: Path) -> Iterator[pl.DataFrame]:
    """The batches by way of the disk: a sheet is slow to write, and too many rows are refused."""
    parts: list[Path] = []
    n_rows = 1
    for batch in batches:
        n_rows += len(batch)
        limits.SHEET_ROWS.check(n_rows, message("files.output_so_far"))
        parts.append(folder / f"part {len(parts)}")
        parts[-1].write_bytes(batch.write_ipc_stream(None).getbuffer())
    return map(pl.read_ipc_stream, parts)


def build_xlsx(batches: Iterable[pl.DataFrame], path: Path) -> None:
    batches = _counted_first(batches, path.parent)
    book = Workbook(path, _SETTINGS | {"tmpdir": path.parent})
    sheet = _sheet_of(book)
    as_text: set[str] = set()  # a column is never part numbers: a sum would pass over the rest
    n_rows = 0
    for batch in batches:
        as_text |= {column.name for column in batch if not _fits(column)}
        cells = [_text(c).to_list() if c.name in as_text else _values(c) for c in batch]
        rows = zip(*cells, strict=True)
        for row in rows if n_rows else [batch.columns, *rows]:
            if sheet.write_row(n_rows, 0, row):
                raise DataError(message("files.row_too_large", row=n_rows + 1))
            n_rows += 1
    try:
        book.close()
    except FileCreateError as error:
        raise OSError(message("files.cannot_write_in", folder=path.parent, reason=error)) from None


def _sheet_of(book: Workbook) -> Any:
    sheet, plain = book.add_worksheet(), book.add_format()
    shown_as = {
        kind: book.add_format({"num_format": form})
        for kind, form in (
            (datetime.date, "yyyy-mm-dd"),
            (datetime.datetime, "yyyy-mm-dd hh:mm:ss"),
            (datetime.time, "hh:mm:ss"),
        )
    }

    def write_text(sheet: Any, row: int, column: int, text: str, *_: object) -> Any:
        """Left to itself, the library takes some text for a formula, a link or its own markup."""
        if text.startswith("<r>") and text.endswith("</r>"):
            return sheet.write_rich_string(row, column, text[:1], plain, text[1:])
        return sheet.write_string(row, column, text)

    def write_time(sheet: Any, row: int, column: int, time: Any, *_: object) -> Any:
        return sheet.write_datetime(row, column, time, shown_as[type(time)])

    sheet.add_write_handler(str, write_text)
    for kind in shown_as:
        sheet.add_write_handler(kind, write_time)
    return sheet


def _fits(column: pl.Series) -> bool:
    """Whether a sheet would show each of the column's values as it is."""
    dtype = column.dtype
    if dtype == pl.String or dtype.is_integer() or dtype.is_decimal():
        text = column.cast(pl.String)
        numerals = text.filter(text.str.contains(_NUMERAL))
        n_digits = numerals.str.replace_all(r"^[-0.]+|\.", "").str.len_bytes()
        is_padded = dtype == pl.String and numerals.str.contains(_PADDED).any()
        return not (is_padded or (n_digits > MOST_DIGITS).any())
    if dtype.is_float():
        return not column.is_infinite().any()
    if dtype in (pl.Datetime, pl.Time) and (column.dt.nanosecond() > 0).any():
        return False
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return False
    return dtype not in (pl.Date, pl.Datetime) or not (column.cast(pl.Date) < FIRST_DAY).any()


def _text(column: pl.Series) -> pl.Series:
    text = column.cast(pl.String)
    return text.str.replace(r"\.0+($|[-+])", "$1") if column.dtype == pl.Datetime else text


def _values(column: pl.Series) -> list[Any]:
    """Text that is a plain number becomes one, so that the sheet can sort and sum it."""
    if column.dtype == pl.Float32:  # 1.1, and not 1.100000023841858
        column = column.cast(pl.String).cast(pl.Float64)
    if column.dtype.is_float():
        return column.fill_nan(None).to_list()
    if column.dtype != pl.String:
        return column.to_list()
    numbers = column.str.extract(_NUMERAL, 0).cast(pl.Float64)
    return [text if n is None else n for text, n in zip(column, numbers, strict=True)]
