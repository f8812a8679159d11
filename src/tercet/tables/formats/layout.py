"""Finding where a table begins: its titles, its header and its first row of data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tercet import limits
from tercet.errors import DataError
from tercet.phrases import Message, message
from tercet.tables.formats import headers
from tercet.tables.formats.headers import n_named
from tercet.tables.formats.likeness import RowUnderHeader, is_header, is_measure
from tercet.tables.names import name_key
from tercet.tables.options import NOTHING_EXPECTED, ExpectedColumns, ReadOptions, Row

HEAD_ROWS = 200  # the layout is judged from these
MOST_TITLE_ROWS = 40
MOST_DESCRIBING_ROWS = 3


@dataclass(frozen=True)
class Layout:
    start: int  # the position of the first row of data
    names: list[str]
    notes: list[Message]
    index: Sequence[str] = ()  # the columns of row numbers that pandas or R wrote
    has_margin: bool = False  # notes stand to its right, beyond an empty column


def find_layout(rows: list[Row], options: ReadOptions, expected: ExpectedColumns) -> Layout:
    """The layout of a table that begins with `rows`. `expected` are names that it should have."""
    filled = {
        n: [cell.strip() for cell in row] for n, row in enumerate(rows) if "".join(row).strip()
    }
    if not filled:
        raise DataError(message("formats.no_rows"))
    positions, rows = list(filled), list(filled.values())
    limits.COLUMNS.check(max(map(len, rows)), limits.TABLE)

    sought = options.names or [*expected.needed, *expected.others[:1]]
    top, has_header = _find_top(rows, options.header, set(map(name_key, sought)))
    start, names, described, n_levels, margin = top, [], [], 0, None
    if has_header:
        follows_on = top > 0 and positions[top - 1] == positions[top] - 1
        top, start, headings = _header_rows(rows, top, follows_on, expected)
        described = rows[start : start + _n_describing(headings, rows[start:], expected)]
        start += len(described)
        margin = headers.margin_start(headings, rows[start:])
        if margin and not set(map(name_key, sought)).isdisjoint(map(name_key, headings[margin:])):
            margin = None
        names = headers.column_names(headings[:margin], [row[:margin] for row in rows[start:]])
        n_levels = headers.n_index_levels(headings, len(names), rows[start:])
    notes = [message("tables.titles", start=_start_of(rows[0]))] if top else []
    notes += [message("tables.describing", start=_start_of(row)) for row in described]
    notes += [message("tables.margin")] if margin else []

    width = len(names) or _width(rows[start:])
    if options.names:
        names = _given_names(options.names, width, max(map(len, rows)))
    elif not has_header:
        body: list[Row] = [[*row, *[""] * width][:width] for row in rows[start:]]
        names = expected.names_for(body) or list(map(headers.default_name, range(width)))
        notes.append(message("tables.no_header", first=names[0], last=names[-1]))
    names = headers.made_distinct(names)
    first_row = positions[start - 1] + 1 if start else 0
    return Layout(first_row, names, notes, names[:n_levels], margin is not None)


def _start_of(row: Row) -> str:
    return next(filter(None, row))[:40]


def _n_filled(row: Row) -> int:
    return len(row) - row.count("")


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
        if headers.are_made_up(rows[top]) and _is_full_header(rows[top + 1 :]):
            return top + 1, True
        if is_header(rows[top], rows[top + 1 :], if_unsure=False):
            return top, True
        # A header with many blank names is as sparse as a title.
        if top and _names_some_columns(rows[top - 1], rows[top:]):
            return top - 1, True
        if not expected and is_header(rows[top], rows[top + 1 :], if_unsure=True):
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
    return row[0].startswith("#") or (_n_filled(row) == 1 and not is_measure(_start_of(row)))


def _names_some_columns(row: Row, body: list[Row]) -> bool:
    is_as_wide = len(row) >= len(body[0]) and not _is_remark(row)
    return is_as_wide and not any(map(is_measure, row)) and is_header(row, body, if_unsure=False)


def _is_full_header(rows: list[Row]) -> bool:
    if len(rows) < 3 or n_named(rows[0]) < len(rows[0]) or any(map(is_measure, rows[0])):
        return False
    return not RowUnderHeader(rows[0], rows[0], rows[1:]).could_be_data(
        NOTHING_EXPECTED
    ) and is_header(rows[0], rows[1:], if_unsure=False)


def _n_above_fuller_header(rows: list[Row]) -> int:
    """How many rows of details or group names stand above a header that fills more columns."""
    n_names = list(map(n_named, rows[: min(MOST_TITLE_ROWS, len(rows) - 1)]))
    fullest = n_names.index(max(n_names)) if n_names else 0
    if not fullest or any(map(is_measure, rows[fullest])):
        return 0
    return fullest if is_header(rows[fullest], rows[fullest + 1 :], if_unsure=False) else 0


def _header_rows(
    rows: list[Row], top: int, follows_on: bool, expected: ExpectedColumns
) -> tuple[int, int, Row]:
    """Where the header around `top` starts and ends, and its headings.

    A row that names every column stands alone. Any other may need the row above or below it.
    """
    row = rows[top]
    if follows_on and not _is_remark(above := rows[top - 1]):
        headings = headers.joined(above, row)
        if n_named(headings) > n_named(row) and not above[0].endswith((":", "：")):
            return top - 1, top + 1, headings
    if top + 2 < len(rows):
        below = rows[top + 1]
        headings = headers.joined(row, below)
        # An unnamed first column is common, and no sign that names are missing.
        if n_named(headings[1:]) > n_named(row[1:]):
            under = RowUnderHeader(below, headings, rows[top + 2 :])
            if not under.could_be_data(expected):
                return top, top + 2, headings if n_named(headings) > n_named(below) else below
    return top, top + 1, row


def _n_describing(headings: Row, rows: list[Row], expected: ExpectedColumns) -> int:
    """How many of the rows under a header give units, questions or the like."""
    n_sure = 0
    for count, row in enumerate(rows[: min(MOST_DESCRIBING_ROWS, len(rows) - 1)], 1):
        if set(row) - {""} == {"-"}:  # no unit, where a unit could be
            n_sure = count
            continue
        # The next rows may be descriptions too, so the body is taken from its other end.
        under = RowUnderHeader(row, headings, rows[: count - 1 : -1])
        if under.could_be_data(expected):
            break
        # New rows may well be new throughout, and each is owed an answer.
        if under.describes_columns() or (not expected.needed and under.is_new_throughout()):
            n_sure = count
    return n_sure


def _width(body: list[Row]) -> int:
    """The usual number of fields, without those that trailing separators add."""
    width = Counter(map(len, body)).most_common(1)[0][0]
    while width > 1 and headers.share_filled(body, width - 1) <= 0.05:
        width -= 1
    return width


def _given_names(names: Sequence[str], width: int, most: int) -> list[str]:
    if not width <= len(names) <= most:
        raise DataError(message("formats.other_width", given=len(names), width=width))
    return list(names)
