"""Judging a row by the rows of data beside it: is it a header, a description, or one of them?"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from tercet.tables.dates import looks_like_date
from tercet.tables.names import name_key
from tercet.tables.numbers import looks_like_number
from tercet.tables.options import ExpectedColumns, Row
from tercet.tables.spelling import means_blank, spelling_key
from tercet.tables.times import looks_like_time

COLUMNS_JUDGED = 200
GLANCE = 7  # cells that say whether a column holds numbers
ENOUGH_CELLS = 20  # to know all of a column's common categories

# As keys. What people type where they have no number to give, or only a rough one.
_NO_ANSWER = re.compile(
    r"refus.*|declin.*|(no|not|don'?t|prefer not) .*|pending|tb[acd]|withheld|absent|error|n/?[dkr]"
    r"|[未不拒].{1,3}|(?=.{,10}$)(\W*|\w+\.? )\d.*"
)
# As keys. A question, a record of settings, a ruled line, or the kind of answer.
_DESCRIPTION = re.compile(
    r'.+[?:]|\{".*|[-=+: ]{3,}|(open-ended )?response'
    r"|numeric|number|integer|int|float|double|string|continuous|discrete|nominal|categorical"
    r"|meta|class"
)
_YEAR = re.compile(r"(19|20)\d\d")


def is_measure(cell: str) -> bool:
    return looks_like_number(cell) or looks_like_date(cell) or looks_like_time(cell)


class ColumnSample:
    """Some of a column's filled cells."""

    def __init__(self, cells: list[str]) -> None:
        self.cells = cells
        glance = [text for text in cells[:GLANCE] if not means_blank(text)]
        self.measured = 2 * sum(map(is_measure, glance)) > len(glance)

    @cached_property
    def keys(self) -> set[str]:
        return set(map(spelling_key, set(self.cells)))

    @property
    def repeats(self) -> bool:
        return len(set(self.cells)) <= len(self.cells) / 2 > 0

    def could_hold(self, cell: str) -> bool:
        """Whether the cell is a measure, a value that comes again, or a code like the others."""
        key = spelling_key(cell)
        if _YEAR.fullmatch(key) and not any(re.search(r"\d\W?\d{3}", c) for c in self.cells):
            return False  # a heading, since nothing below it is as large
        if is_measure(cell) or key in self.keys:
            return True
        if self.measured:
            return _NO_ANSWER.fullmatch(key) is not None
        return _pattern(key) != key and _pattern(key) in map(_pattern, self.keys)

    def is_described_by(self, cell: str) -> bool:
        """Whether a cell that the column does not hold has the form of a remark on the column."""
        if self.measured:
            return not is_measure(cell)
        if _DESCRIPTION.fullmatch(spelling_key(cell)):
            return not any(map(_DESCRIPTION.fullmatch, self.keys))
        longest = max(map(len, self.cells), default=len(cell))
        return len(cell) > max(20, 2 * longest) and cell.count(" ") > 2


def _pattern(code: str) -> str:
    return re.sub(r"\d+", "#", code)


def _samples(top: Row, body: list[Row]) -> Iterator[ColumnSample]:
    rows = [row for row in body if row != top]  # files joined end to end repeat a header
    for position in range(min(len(top), COLUMNS_JUDGED)):
        yield ColumnSample([row[position] for row in rows if position < len(row) and row[position]])


def is_header(top: Row, body: list[Row], if_unsure: bool) -> bool:
    """Each column votes on whether `top` differs from what stands below it."""
    unlike, known, numbers = 0, 0, []
    for cell, below in zip(top, _samples(top, body), strict=False):
        if means_blank(cell):
            continue
        if is_measure(cell) and (below.measured or not below.cells):
            # 2024-01 over 7 says nothing.
            if not below.cells or _shape(cell) in map(_shape, below.cells):
                numbers.append(cell)
        elif not below.measured and spelling_key(cell) in below.keys:
            known += 1
        elif below.measured or below.repeats:
            unlike += 1
    if len(top) > 3 and list(top) == list(map(str, range(len(top)))):
        return True  # as pandas names the columns of an array
    if unlike and not known and _are_numbered_names(numbers):
        return True
    alike = known + len(numbers)
    return unlike > alike or (unlike == alike and if_unsure and not numbers)


def _shape(number: str) -> tuple[bool, ...]:
    is_dated = "-" in number[1:] or "/" in number
    return any(map(str.isalpha, number)), "." in number, ":" in number, is_dated


def _are_numbered_names(cells: list[str]) -> bool:
    """Names such as 2023, 2024, or wavelengths, which rise for longer than data would."""
    numbers = [float(cell) for cell in cells if cell.replace(".", "", 1).isdecimal()]
    are_years = all(1900 < number < 2100 for number in numbers)
    rising = all(before < after for before, after in pairwise(numbers))
    return rising and len(numbers) == len(cells) >= (2 if are_years else 5)


class RowUnderHeader:
    """A row that may be the first of the data, or may say more about the columns."""

    def __init__(self, row: Row, names: Sequence[str], body: list[Row]) -> None:
        self.row, self.names, self.body = row, names, body

    def _filled(self) -> Iterator[tuple[str, str, ColumnSample]]:
        """Each cell that is no blank, with its column's name and the cells below it."""
        cells = zip(self.names, self.row, _samples(self.row, self.body), strict=False)
        return (each for each in cells if not means_blank(each[1]) or "---" in each[1])

    def _numbers_the_columns(self) -> bool:
        """Whether it reads 1, 2, 3, 4, as on official forms, even over a column of words."""
        numbers = [cell.strip("()（）") for cell in self.row]
        if len(numbers) < 4 or numbers != [str(n + 1) for n in range(len(numbers))]:
            return False
        return any(
            below.cells and not any(map(is_measure, below.keys)) for *_, below in self._filled()
        )

    def could_be_data(self, expected: ExpectedColumns) -> bool:
        """One cell that belongs in its column is enough."""
        if self._numbers_the_columns():
            return False
        return not any(self._filled()) or any(
            below.could_hold(cell) or expected.holds(name, cell)
            for name, cell, below in self._filled()
        )

    def describes_columns(self) -> bool:
        """Whether it holds units, questions or the like. Values that are merely new do not."""
        if self._numbers_the_columns():
            return True
        filled = list(self._filled())
        signs = [
            cell
            for name, cell, below in filled
            if below.is_described_by(cell) or name_key(cell) == name_key(name)
        ]
        if len(signs) == len(filled):
            return len(self.names) > 1
        # Beside other text, one long word in several columns may be a remark: broken, broken.
        words = {cell for cell in signs if cell.isalpha() and len(cell) > 5}
        words = {word for word in words if not _DESCRIPTION.fullmatch(word.lower())}
        return len(words) + sum(cell not in words for cell in signs) > 1

    def is_new_throughout(self) -> bool:
        """Whether three or more columns, whose values are well known, each get one of their own."""
        filled = list(self._filled())
        return len({cell for _, cell, _ in filled}) == len(filled) > 2 and all(
            len(below.cells) >= ENOUGH_CELLS and (below.measured or below.repeats)
            for _, _, below in filled
        )
