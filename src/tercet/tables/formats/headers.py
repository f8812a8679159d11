"""From one or two rows of headings to a name for each column."""

import re
from collections import Counter
from itertools import groupby, takewhile, zip_longest
from operator import not_

from tercet.tables.options import Row

MOST_INDEX_LEVELS = 2
ROW_NAMES = "index"  # for the unnamed first column that R and pandas write
_MADE_UP = re.compile(r"(?i)(?:column|unnamed:|列)[ _]?\d+")


def are_made_up(headings: Row) -> bool:
    """Whether a program numbered most of the columns, having found no names for them."""
    if len(headings) > 2 and list(headings) == list(map(str, range(len(headings)))):
        return True
    return 2 * sum(_MADE_UP.fullmatch(name) is not None for name in headings) > len(headings)


def default_name(position: int) -> str:
    return f"column_{position + 1}"


def n_named(headings: Row) -> int:
    """How many columns the headings tell apart."""
    return len(set(headings) - {""})


def joined(upper: Row, lower: Row) -> Row:
    """Headings from two rows. An upper one reaches over the blanks to its right."""
    pairs, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above or (group if below else "")
        pairs.append((group, below))
    copies = Counter(filter(None, lower))
    headings = []
    for group, members in groupby(pairs, key=lambda pair: pair[0]):
        own = [below for _, below in members]
        if group and len(own) == 1:
            headings.append(group)
            continue
        # Where a group's headings come again in another, one that does not has only followed it.
        has_copies = any(copies[below] > 1 for below in own)
        headings += [
            below if has_copies and copies[below] == 1 else f"{group} {below}".strip()
            for below in own
        ]
    return headings


def column_names(headings: Row, body: list[Row]) -> list[str]:
    names = [" ".join(name.split()) for name in headings]
    if len(names[0]) > 2:
        names[0] = names[0].removeprefix("# ")  # as NumPy writes a header
    if _has_row_names(len(names), body):
        names.insert(0, "")
    while not names[-1] and share_filled(body, len(names) - 1) <= 0.5:
        names.pop()
    if not names[0] and share_filled(body, 0) == 1:
        names[0] = ROW_NAMES
    return [name or default_name(position) for position, name in enumerate(names)]


def margin_start(headings: Row, body: list[Row]) -> int | None:
    """The empty column, if there is one, beyond which only a few notes stand beside the table."""
    for position in range(2, len(headings) - 1):
        if not headings[position] and not share_filled(body, position):
            later_rows = body[len(body) // 2 :]
            is_brief = len(body) >= 10 and not any(any(row[position:]) for row in later_rows)
            if is_brief and any(any(row[position:]) for row in body):
                return position
    return None


def n_index_levels(headings: Row, width: int, body: list[Row]) -> int:
    """How many of the first columns are the unnamed whole numbers that pandas or R wrote."""
    headings = [*[""] * (width - len(headings)), *headings]
    n_unnamed = len(list(takewhile(not_, headings[: MOST_INDEX_LEVELS + 1])))
    levels = [cell for row in body for cell in row[:n_unnamed]]
    return n_unnamed if n_unnamed <= MOST_INDEX_LEVELS and all(map(str.isdecimal, levels)) else 0


def _has_row_names(n_names: int, body: list[Row]) -> bool:
    """R's write.table leaves its column of row names out of the header."""
    longer = all(len(row) == n_names + 1 for row in body) and share_filled(body, n_names) > 0.5
    return longer and len({row[0] for row in body}) == len(body) > 2


def share_filled(body: list[Row], position: int) -> float:
    return sum(any(row[position : position + 1]) for row in body) / max(1, len(body))


def made_distinct(names: list[str]) -> list[str]:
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
