"""Leaving out the rows of a sheet that are not data: empty ones, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from tercet.tables.notes import Note, note
from tercet.tables.numbers import looks_like_number
from tercet.tables.spelling import means_blank, spelling_key

_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|average|mean|[合总小共] ?计|平均值?")
_FOOTNOTE = re.compile(r"```|[#*]|\(\d+ rows?|(source|notes?|(数据)?来源|备?注|说明|制表人?) ?:")


def data_rows(batches: Iterable[pl.DataFrame], notes: list[Note]) -> Iterator[pl.DataFrame]:
    """The batches without empty rows, repeats of the header, and what closes the last of them."""
    last = None
    for batch in map(_without_filler, batches):
        if last is not None and batch.is_empty():
            continue
        if last is not None and not last.is_empty():
            yield last
        last = batch
    if last is not None:
        while len(last) > 1 and (closing := _closing_remark(last)):
            notes.append(note("footer", start=closing[:40]))
            last = last.head(-1)
        yield last


def _without_filler(batch: pl.DataFrame) -> pl.DataFrame:
    # The suspects narrow column by column, so in a clean table one column is looked at.
    empty = pl.repeat(True, len(batch), eager=True)
    header = empty if set(batch.dtypes) == {pl.String} else ~empty
    for column in sorted(batch, key=lambda column: column.dtype == pl.String):
        if column.dtype == pl.String:
            empty &= (column.str.strip_chars() == "").fill_null(True)
            header &= column.eq_missing(column.name)
        else:
            empty &= column.is_null()
        if not (empty.any() or header.any()):
            return batch
    return batch.filter(~(empty | header))


def _closing_remark(batch: pl.DataFrame) -> str | None:
    """The words that show the last row to be a total or a footnote, if it is one."""
    cells = [(n, str(cell)) for n, cell in enumerate(batch.row(-1)) if str(cell or "").strip()]
    if not cells:
        return None
    position, words = cells[0]
    key = spelling_key(words)
    is_total = _TOTAL.fullmatch(key.removesuffix(":")) and all(
        looks_like_number(cell) or means_blank(cell) for _, cell in cells[1:]
    )
    is_footnote = len(cells) == 1 < batch.width and _FOOTNOTE.match(key)
    if not (is_total or is_footnote):
        return None
    return words if (batch.to_series(position) == words).sum() == 1 else None
