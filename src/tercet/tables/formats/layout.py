"""Finding where a table begins: its titles, its header and its first row of data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tercet import limits
from tercet.errors import DataError
from tercet.phrases import Message, message
from tercet.tables.dates import looks_like_date
from tercet.tables.names import name_key
from tercet.tables.numbers import looks_like_number
from tercet.tables.options import ExpectedColumns, ReadOptions, Row
from tercet.tables.spelling import means_blank, spelling_key

HEAD_ROWS = 200  # the layout is judged from these
MOST_TITLE_ROWS = 40
GLANCE = 7  # cells that say whether a column holds numbers
ROW_NAMES = "index"  # for the unnamed first column that R and pandas write


@dataclass(frozen=True)
class Layout:
    start: int  # the position of the first row of data
    names: list[str]
    notes: list[Message]


def default_name(position: int) -> str:
    return f"column_{position + 1}"


def find_layout(rows: list[Row], options: ReadOptions, expected: ExpectedColumns) -> Layout:
    """The layout of a table that begins with `rows`. `expected` are names that it should have."""
    filled = {
        n: [cell.strip() for cell in row] for n, row in enumerate(rows) if "".join(row).strip()
    }
    if not filled:
        raise DataError("The table is empty: it has no rows.")
    positions, rows = list(filled), list(filled.values())
    limits.COLUMNS.check(max(map(len, rows)), "The table")

    sought = options.names or [*expected.needed, *expected.others[:1]]
    top, has_header = _find_top(rows, options.header, set(map(name_key, sought)))
    start = top + has_header
    notes = [message("tables.titles", start=_start_of(rows[0]))] if top else []
    if has_header and len(rows) > start + 1 and _Body(rows[start + 1 :]).has_units(rows[start]):
        notes.append(message("tables.units", start=_start_of(rows[start])))
        start += 1

    names = _header_names(rows[top], rows[start:]) if has_header else []
    width = len(names) or _width(rows[start:])
    if options.names:
        names = _given_names(options.names, width, max(map(len, rows)))
    elif not has_header:
        body = [[*row, *[""] * width][:width] for row in rows[start:]]
        names = expected.names_for(body) or list(map(default_name, range(width)))
        notes.append(message("tables.no_header", first=names[0], last=names[-1]))
    return Layout(positions[start - 1] + 1 if start else 0, _distinct(names), notes)


def _start_of(row: Row) -> str:
    return next(filter(None, row))[:40]


def _n_filled(row: Row) -> int:
    return len(row) - row.count("")


def _is_measure(cell: str) -> bool:
    return looks_like_number(cell) or looks_like_date(cell)


def _shape(number: str) -> tuple[bool, ...]:
    return any(map(str.isalpha, number)), "." in number, "-" in number[1:] or "/" in number


def _find_top(rows: list[Row], header: bool | None, expected: set[str]) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    candidates = rows[:MOST_TITLE_ROWS]
    if expected and header is not False:
        matches = []
        for row in candidates:
            matches.append(len(expected.intersection(map(name_key, row))))
            if matches[-1] >= max(len(expected) - 1, 2):  # only the target may be missing
                break
        if 2 * max(matches) >= len(expected):
            return matches.index(max(matches)), True

    usual = sorted(map(_n_filled, rows))[len(rows) * 3 // 4]
    top = next((n for n, row in enumerate(candidates) if not _is_title(row, usual)), 0)
    if header is not False:
        top += _n_above_fuller_header(rows[top:])
        if _Body(rows[top + 1 :]).has_header(rows[top], if_unsure=not expected):
            return top, True
    # With no header below them, rows that are merely sparse may be data.
    top = next((n for n, row in enumerate(rows[:top]) if not _is_remark(row)), top)
    return top, bool(header)


def _is_title(row: Row, usual: int) -> bool:
    """Whether a row is much emptier than the table's usual number of filled cells."""
    if row[0].startswith("#") and _n_filled(row) != usual:
        return True
    return _n_filled(row) <= usual / 2 and not (len(row) == usual == 2 and not row[0])


def _is_remark(row: Row) -> bool:
    return row[0].startswith("#") or (_n_filled(row) == 1 and not _is_measure(_start_of(row)))


def _n_above_fuller_header(rows: list[Row]) -> int:
    """How many rows of details or group names stand above a header that fills more columns."""
    n_names = [len(set(row) - {""}) for row in rows[: min(MOST_TITLE_ROWS, len(rows) - 1)]]
    fullest = n_names.index(max(n_names)) if n_names else 0
    if not fullest or any(map(_is_measure, rows[fullest])):
        return 0
    return fullest if _Body(rows[fullest + 1 :]).has_header(rows[fullest], if_unsure=False) else 0


class _Body:
    """Rows of data, against which a row above them is judged."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows

    def _columns(self, top: Row) -> Iterator[tuple[str, list[str], bool]]:
        """Each cell of `top`, the cells below it, and whether those are numbers or dates."""
        rows = [row for row in self.rows if row != top]  # files joined end to end repeat a header
        for position, cell in enumerate(top[:HEAD_ROWS]):
            below = [row[position] for row in rows if position < len(row) and row[position]]
            glance = [text for text in below[:GLANCE] if not means_blank(text)]
            yield cell, below, 2 * sum(map(_is_measure, glance)) > len(glance)

    def has_header(self, top: Row, if_unsure: bool) -> bool:
        """Each column votes on whether `top` differs from what stands below it."""
        unlike, known, numbers = 0, 0, []
        for cell, below, measured in self._columns(top):
            if means_blank(cell):
                continue
            if _is_measure(cell) and (measured or not below):
                if not below or _shape(cell) in map(_shape, below):  # 2024-01 over 7 says nothing
                    numbers.append(cell)
            elif not measured and spelling_key(cell) in map(spelling_key, set(below)):
                known += 1
            elif measured or len(set(below)) <= len(below) / 2 > 0:
                unlike += 1
        if len(top) > 3 and list(top) == list(map(str, range(len(top)))):
            return True  # as pandas names the columns of an array
        if unlike and not known and _are_numbered_names(numbers):
            return True
        alike = known + len(numbers)
        return unlike > alike or (unlike == alike and if_unsure and not numbers)

    def has_units(self, row: Row) -> bool:
        """Whether `row` has words over the numbers, and nothing that the data has."""
        over_numbers: list[str] = []
        over_text: list[str] = []
        for cell, below, measured in self._columns(row):
            if _is_measure(cell) or (cell in below and not means_blank(cell)):
                return False
            (over_numbers if measured else over_text).append(cell)
        n_words = sum(not means_blank(cell) for cell in over_numbers)
        only_there = over_text and not any(cell.strip("-: ") for cell in over_text)
        return any(over_numbers) and bool(only_there or n_words > 1)


def _are_numbered_names(cells: list[str]) -> bool:
    """Names such as 2023, 2024, or wavelengths, which rise for longer than data would."""
    numbers = [float(cell) for cell in cells if cell.replace(".", "", 1).isdecimal()]
    are_years = all(1900 < number < 2100 for number in numbers)
    rising = all(before < after for before, after in pairwise(numbers))
    return rising and len(numbers) == len(cells) >= (2 if are_years else 5)


def _header_names(header: Row, body: list[Row]) -> list[str]:
    names = [" ".join(name.split()) for name in header]
    if len(names[0]) > 2:
        names[0] = names[0].removeprefix("# ")  # as NumPy writes a header
    if _has_row_names(len(names), body):
        names.insert(0, "")
    while not names[-1] and _share_filled(body, len(names) - 1) <= 0.5:
        names.pop()
    if not names[0] and _share_filled(body, 0) == 1:
        names[0] = ROW_NAMES
    return [name or default_name(position) for position, name in enumerate(names)]


def _has_row_names(n_names: int, body: list[Row]) -> bool:
    """R's write.table leaves its column of row names out of the header."""
    longer = all(len(row) == n_names + 1 for row in body) and _share_filled(body, n_names) > 0.5
    return longer and len({row[0] for row in body}) == len(body) > 2


def _share_filled(body: list[Row], position: int) -> float:
    return sum(any(row[position : position + 1]) for row in body) / max(1, len(body))


def _width(body: list[Row]) -> int:
    """The usual number of fields, without those that trailing separators add."""
    width = Counter(map(len, body)).most_common(1)[0][0]
    while width > 1 and _share_filled(body, width - 1) <= 0.05:
        width -= 1
    return width


def _given_names(names: Sequence[str], width: int, most: int) -> list[str]:
    if not width <= len(names) <= most:
        raise DataError(f"--names gives {len(names)} names, but the table has {width} columns.")
    return list(names)


def _distinct(names: list[str]) -> list[str]:
    taken, copies, result = set(names), Counter[str](), []
    for name in names:
        copies[name] += 1
        unique = name
        while copies[name] > 1 and unique in taken:
            unique = f"{name}_{copies[name]}"
            copies[name] += unique in taken
        taken.add(unique)
        result.append(unique)
    return result
