"""The schema's side of an export: labels, names, dates and the spellings of a category."""

import datetime
import re
from collections.abc import Iterable

from tercet.features import Category, Column
from tercet.model import Model
from tercet.tables.spelling import BLANK_MARKS, BLANK_WORDS

# Rows as an export takes them, a list a column: floats, ISO dates, categories as text, and None.
type Columns = list[list[float | str | None]]

BLANKS = sorted(BLANK_MARKS | BLANK_WORDS)  # in lower case; a known category comes before them
EPOCH = datetime.datetime(1970, 1, 1)


def labels_of(model: Model) -> list[Category]:
    """The classes in types that every target has."""
    return [x if isinstance(x, Category) else str(x) for x in model.classes.tolist()]


def unused(name: str, taken: Iterable[str]) -> str:
    """`name`, lengthened until it is none of `taken` in any letter case."""
    lowered = {other.lower() for other in taken}
    while name.lower() in lowered:
        name += "_"
    return name


def iso_date(days: float) -> str:
    return (EPOCH + datetime.timedelta(days)).isoformat(" ").removesuffix(" 00:00:00")


def usual_cases(text: str) -> list[str]:
    return list(dict.fromkeys([text, text.lower(), text.upper(), text.title(), text.capitalize()]))


def spellings(column: Column) -> dict[str, int]:
    """The code of each likely spelling, for the targets that cannot fold text as the model does."""
    booleans = column.vocabulary.booleans.items()
    codes = {form: code for text, code in booleans for form in usual_cases(text)}
    for category in column.categories:
        text = str(category).strip(" ")
        number = re.fullmatch(r"(-?\d+)(\.0)?", text)
        for form in [number[1], f"{number[1]}.0"] if number else usual_cases(text):
            if (code := column.vocabulary.find(form)) is not None:
                codes[form] = code
    return codes
