"""Finding a column by what the user called it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from tercet.errors import DataError
from tercet.phrases import message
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
    near = get_close_matches(text, names, n=1)
    hint = message("tables.did_you_mean", name=near[0]) if near else ""
    facts = {"wanted": wanted, "hint": hint, "count": len(names), "names": names}
    raise DataError(message("tables.no_column", **facts))


def find_columns(names: list[str], wanted: Iterable[str | int]) -> set[str]:
    return {find_column(names, one) for one in wanted}
