"""Finding a column by what the user called it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from tercet.errors import DataError
from tercet.tables.notes import listed
from tercet.tables.spelling import spelling_key


def name_key(name: str) -> str:
    """One key for body_mass, BodyMass, body.mass and Body Mass."""
    return re.sub(r"(?<!\d)[ _.-]|[ _.-](?!\d)", "", spelling_key(name))


def find_column(names: list[str], wanted: str | int) -> str:
    """The column given by its name, however that is spaced or cased, or by its number from 1."""
    text = str(wanted)
    if isinstance(wanted, str):
        if wanted in names:
            return wanted
        key = name_key(wanted)
        if len(alike := [name for name in names if name_key(name) == key]) == 1:
            return alike[0]
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return names[int(text) - 1]
    hint = "".join(f" Did you mean {name!r}?" for name in get_close_matches(text, names, n=1))
    raise DataError(
        f"The table has no column {wanted!r}.{hint} Give a number from 1 to {len(names)}, or one "
        f"of {listed(map(repr, names), 20)}."
    )


def find_columns(names: list[str], wanted: Iterable[str | int]) -> set[str]:
    return {find_column(names, one) for one in wanted}
