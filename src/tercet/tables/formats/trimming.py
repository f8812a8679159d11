"""Leaving out the rows of a sheet that are not data: empty ones, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from tercet.phrases import Message, message
from tercet.tables.numbers import looks_like_number
from tercet.tables.spelling import means_blank, spelling_key

MOST_CLOSING_ROWS = 10

_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|average|mean|[合总小共] ?计|平均值?")
_FOOTNOTE = re.compile(r"```|[#*]|\(\d+ rows?|(source|notes?|(数据)?来源|备?注|说明|制表人?) ?:")


def data_rows(batches: Iterable[pl.DataFrame], notes: list[Message]) -> Iterator[pl.DataFrame]:
    """The batches without empty rows, repeats of the header, and what closes the table."""
    held, n_empty = None, 0
    for batch in batches:
        filler, empty = _filler(batch)
        if filler.any():
            n_empty += int(empty.head((~filler).arg_true().max() or 0).sum())  # type: ignore[arg-type]
            batch = batch.filter(~filler)
        # The last few rows wait until more follow, since they may prove to be totals or notes.
        if held is not None and len(held) > MOST_CLOSING_ROWS and len(batch):
            yield held.head(-MOST_CLOSING_ROWS)
            held = held.tail(MOST_CLOSING_ROWS)
        held = batch if held is None else pl.concat([held, batch])
    assert held is not None
    if n_empty:
        notes.append(message("tables.empty_rows", count=n_empty))
    while len(held) > 1 and (closing := _closing_remark(held)):
        notes.append(message("tables.footer", start=closing[:40]))
        held = held.head(-1)
    yield held


def _filler(batch: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Which rows are empty or repeat the header, and which of those are empty."""
    empty = pl.repeat(True, len(batch), eager=True)
    header = empty if set(batch.dtypes) == {pl.String} else ~empty
    # The suspects narrow column by column, so in a clean table one column is looked at.
    for column in sorted(batch, key=lambda column: column.dtype == pl.String):
        blank = column.is_null()
        if column.dtype == pl.String:
            header &= column.eq_missing(column.name)
            if str(column.min()) < "!":  # some cell is empty or starts with a space
                blank |= column.str.strip_chars() == ""
        empty &= blank
        if not (empty.any() or header.any()):
            break
    return empty | header, empty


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
