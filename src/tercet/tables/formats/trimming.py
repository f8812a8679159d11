"""Leaving out the rows of a sheet that are not data: empty ones, totals and footnotes."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import methodcaller

import polars as pl

from tercet.errors import DataError
from tercet.phrases import Message, message
from tercet.tables.formats.likeness import ColumnSample
from tercet.tables.formats.subtotals import are_subtotals, subtotal_column
from tercet.tables.numbers import looks_like_number, parse_numbers
from tercet.tables.options import ExpectedColumns
from tercet.tables.spelling import category_key, means_blank, spelling_key

type Batches = Callable[[], Iterable[pl.DataFrame]]

MOST_CLOSING_ROWS = 10
SAMPLED_ROWS = 50  # above a closing row, to say what its columns hold
COLUMNS_SUMMED = 8

_SUM = r"(grand |sub-?)?total\w?\b.*|sum|summe|gesamt\w*|[合总小共] ?计"
# By their Polars methods. Each word can also be a grade or a name, so the numbers must agree.
_STATISTICS = {
    "mean": "average|avg|mean|平均值?|均值",
    "sum": "all|overall|汇总|全部",
    "median": "median|中位数",
    "std": r"sd|std|st\w*\.? ?dev\w*|标准差",
    "min": "min(?:imum)?|最小值",
    "max": "max(?:imum)?|最大值",
    "count": "count|n|计数",
}
_STATISTIC = "|".join(f"(?P<{method}>{words})" for method, words in _STATISTICS.items())
_TOTAL = re.compile(rf"(?:{_SUM}|{_STATISTIC}) ?:?")
_FOOTNOTE = re.compile(
    r"```|[#*](?!\w+$)|\(\d+ (rows?|行)|\d+ rows? (in|sel)|[-+=]{5,}$|\x1a|page \d+ of"
    r"|(?P<label>copyright |(source|notes?|(generated|exported) \w+) ?:"
    r"|((数据)?来源|备?注|说明|制表人?) ?:)"
)


def data_rows(
    batches: Batches, notes: list[Message], expected: ExpectedColumns
) -> Iterator[pl.DataFrame]:
    """The batches without empty rows, repeats of the header, and what closes the table.

    They are read a second time only if the last row may be a total, to check its sums.
    """
    held, n_empty, n_given, n_subtotals, grouped_by = None, 0, 0, 0, None
    for batch in batches():
        filler, empty = _filler(batch)
        if filler.any():
            n_empty += int(empty.head((~filler).arg_true().max() or 0).sum())  # type: ignore[arg-type]
            batch = batch.filter(~filler)
        if held is None or held.is_empty():
            grouped_by = subtotal_column(batch, expected)
        if grouped_by:
            is_subtotal = are_subtotals(batch[grouped_by])
            n_subtotals += int(is_subtotal.sum())
            batch = batch.filter(~is_subtotal)
        # The last rows wait until more follow, since they may prove to be totals or notes.
        n_held = MOST_CLOSING_ROWS + SAMPLED_ROWS
        if held is not None and len(held) > n_held and len(batch):
            yield held.head(-n_held)
            n_given += len(held) - n_held
            held = held.tail(n_held)
        held = batch if held is None else pl.concat([held, batch])
    assert held is not None
    if n_empty:
        notes.append(message("tables.empty_rows", count=n_empty))
    if n_subtotals:
        notes.append(message("tables.subtotals", count=n_subtotals, name=grouped_by))
    closing = _closing_rows(held, n_given, batches, expected)
    notes += [message("tables.footer", start=row.first_cell[:40]) for row in closing]
    yield held.head(len(held) - len(closing))


def _filler(batch: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Which rows are empty or repeat the header, and which of those are empty."""
    empty = pl.repeat(True, len(batch), eager=True)
    # The suspects narrow column by column, so in a clean table one column is looked at.
    for column in map(batch.to_series, reversed(range(batch.width))):
        blank = column.is_null()
        if column.dtype == pl.String and str(column.min()) < "!":  # some cell starts with a space
            blank |= column.str.strip_chars() == ""
        empty &= blank
        if not empty.any():
            break
    return empty | _repeated_headers(batch), empty


def _repeated_headers(batch: pl.DataFrame) -> pl.Series:
    """Where files that were joined end to end begin. Each must have its columns in one order."""
    first = batch.to_series()
    none = pl.repeat(False, len(batch), eager=True)
    if first.dtype != pl.String or set(batch.dtypes) != {pl.String}:
        return none
    if all(map(str.isdecimal, batch.columns)):
        return none
    if batch.width == 1:
        return first.eq_missing(first.name)
    for column in (batch.to_series(-1), first):
        if not column.str.contains_any(batch.columns, ascii_case_insensitive=True).any():
            return none
    names = _as_headings(pl.Series(batch.columns))
    is_header = _as_headings(first).is_in(names.implode()).fill_null(False)
    if not 0 < is_header.sum() <= max(1, len(batch) / 2):  # the names may be values too
        return none
    suspects = batch.filter(is_header).unique()
    is_repeat = []
    for row in suspects.iter_rows():
        headings = _as_headings(pl.Series(row, dtype=pl.String))
        if not headings.equals(names) and headings.sort().equals(names.sort()):
            raise DataError(message("formats.other_order", names=list(row)))
        is_repeat.append(headings.equals(names))
    return is_header & batch.to_struct().is_in(suspects.filter(is_repeat).to_struct().implode())


def _as_headings(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars(' "\ufeff').str.to_lowercase()


def _closing_rows(
    end: pl.DataFrame, n_before: int, batches: Batches, expected: ExpectedColumns
) -> list[ClosingRow]:
    """The totals and footnotes in the table's `end`. Each is judged by the data above them all."""
    suspects: list[ClosingRow] = []
    while len(suspects) < min(MOST_CLOSING_ROWS, len(end) - 1):
        row = ClosingRow.of(end, len(end) - len(suspects) - 1)
        if not row.is_suspect(end.columns):
            break
        suspects.insert(0, row)
    while suspects:
        n_data = len(end) - len(suspects)
        above = RowsAbove(end.head(n_data).tail(SAMPLED_ROWS), n_before + n_data, batches)
        kept = next((n for n, row in enumerate(suspects) if not row.closes(above, expected)), None)
        if kept is None:
            break
        suspects = suspects[kept + 1 :]
    return suspects


@dataclass(frozen=True)
class RowsAbove:
    last: pl.DataFrame
    count: int
    batches: Batches

    def sample(self, name: str) -> ColumnSample:
        return ColumnSample([str(cell) for cell in self.last[name].drop_nulls()])

    def whole(self, names: list[str]) -> pl.DataFrame:
        parts = [batch.filter(~_filler(batch)[0])[names] for batch in self.batches()]
        return pl.concat(parts).head(self.count)


@dataclass(frozen=True)
class ClosingRow:
    cells: dict[str, str]  # those that are filled, by column

    @classmethod
    def of(cls, table: pl.DataFrame, position: int) -> ClosingRow:
        cells = zip(table.columns, table.row(position), strict=True)
        return cls({n: text for n, c in cells if c is not None and (text := str(c).strip())})

    @property
    def first_cell(self) -> str:
        return next(iter(self.cells.values()), "")

    def is_suspect(self, names: list[str]) -> bool:
        """Whether its form allows it to be a footnote, or a total with or without that word."""
        if len(names) == 1 or not self.cells:
            return False
        key = spelling_key(self.first_cell)
        footnote = _FOOTNOTE.match(key)
        if len(self.cells) == 1 or (footnote and footnote["label"]):
            return len(self.cells) < len(names)
        if not _TOTAL.fullmatch(key) and names[0] in self.cells:
            return False
        others = (cell for cell in self.cells.values() if cell != self.first_cell)
        return all(looks_like_number(cell) or means_blank(cell) for cell in others)

    def closes(self, above: RowsAbove, expected: ExpectedColumns) -> bool:
        name, words = next(iter(self.cells.items()))
        key, column = spelling_key(words), above.sample(name)
        is_category = expected.holds(name, words)
        if is_category or key in column.keys:
            return False
        if looks_like_number(words) and not _FOOTNOTE.match(key):
            return name != above.last.columns[0] and self._has_sums(above)
        total = _TOTAL.fullmatch(key)
        if not total:
            is_prose = len(words.split()) > 1 and column.is_described_by(words)
            return bool(
                not key or _FOOTNOTE.match(key) or (is_prose and not column.could_hold(words))
            )
        statistic = next((method for method in _STATISTICS if total[method]), None)
        if column.measured and statistic in (None, "mean"):
            return True
        if words in above.whole([name])[name]:
            return False
        if statistic:
            may_be_data = is_category is None or (statistic != "mean" and len(self.cells) < 3)
            is_unlike_data = column.measured or not may_be_data or self._lacks_text(above)
            return is_unlike_data and self._has_statistics(above, statistic)
        return self._lacks_text(above) or len(self.cells) == 1 or self._has_sums(above)

    def _lacks_text(self, above: RowsAbove) -> bool:
        """Whether it is blank in a column of text or dates that the rows above it fill."""
        return any(
            not column.has_nulls() and not looks_like_number(str(column[-1]))
            for column in above.last
            if means_blank(self.cells.get(column.name, ""))
        )

    def _has_sums(self, above: RowsAbove) -> bool:
        """Under the word total, a number need only pass the others: rows may have been deleted."""
        is_named = not looks_like_number(self.first_cell)
        votes = [
            (is_named and (column < number).all())
            or (
                abs(number - float(column.sum())) <= slack and (is_named or (column != 0).sum() > 2)
            )
            for number, slack, column in self._numbers(above)
        ]
        return bool(votes) and (2 * sum(votes) >= len(votes) if is_named else all(votes))

    def _has_statistics(self, above: RowsAbove, method: str) -> bool:
        if method == "count":  # which text has too
            return list(map(category_key, self.cells.values())).count(str(above.count)) > 1
        statistic = methodcaller(method)
        votes = [
            abs(n - (statistic(column) or 0)) <= slack for n, slack, column in self._numbers(above)
        ]
        return bool(votes) and all(votes)

    def _numbers(self, above: RowsAbove) -> Iterator[tuple[float, float, pl.Series]]:
        """Each of its numbers, how far rounding may have moved that, and the numbers above it."""
        names = [name for name, cell in self.cells.items() if looks_like_number(cell)]
        for column in above.whole(names[:COLUMNS_SUMMED]) if names else ():
            cell = self.cells[column.name]
            try:
                values = parse_numbers(column.cast(pl.String).append(pl.Series([cell]))).values
            except DataError:  # 1,234 could be either, which whoever reads the column will say
                continue
            if values[-1] is not None and values.count() > 1:
                decimals = re.search(r"[.,](\d+)\D*$", cell)
                slack = 0.5 / 10 ** len(decimals[1] if decimals else "")
                number = values[-1]
                yield number, slack + 1e-9 * abs(number), values.head(-1).cast(pl.Float64)
