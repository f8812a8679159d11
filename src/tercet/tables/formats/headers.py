"""From one or two rows of headings to a name for each column."""

from collections import Counter
from itertools import groupby, zip_longest

from tercet.tables.options import Row

ROW_NAMES = "index"  # for the unnamed first column that R and pandas write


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
