"""The schema's side of an export: labels, names, dates and the spellings of a category."""

import datetime
import re
from collections.abc import Iterable
from typing import TypeAlias

from tercet.model import Model
from tercet.schema import Category, Column
from tercet.tables.spelling import BLANK_MARKS, BLANK_WORDS

# Rows as an export takes them, a list a column: floats, ISO dates, categories as text, and None.
Columns: TypeAlias = list[list[float | str | None]]

BLANKS = sorted(BLANK_MARKS | BLANK_WORDS)  # in lower case; a known category comes before them
EPOCH = datetime.datetime(1970, 1, 1)

# CSV readers turn a column of such words into booleans, which SQLite then stores as 0 and 1.
_BOOLEAN_WORDS = (("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y"), ("0", "1"))
_BOOLEANS_AS_TEXT = (("false", "0", "0.0"), ("true", "1", "1.0"))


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


def boolean_spellings(column: Column) -> dict[str, int]:
    """The code for each way to write a boolean, if the column's categories can turn into those."""
    words = [str(category).strip().lower() for category in column.categories]
    for pair in _BOOLEAN_WORDS:
        if len(set(words) & set(pair)) == len(words):
            forms = (_BOOLEANS_AS_TEXT[pair.index(word)] for word in words)
            return {text: code for code, texts in enumerate(forms) for text in texts}
    return {}


def spellings(column: Column) -> dict[str, int]:
    """The code of each likely spelling, for the targets that cannot fold text as the model does."""
    booleans = boolean_spellings(column).items()
    codes = {form: code for text, code in booleans for form in usual_cases(text)}
    for category in column.categories:
        text = str(category).strip(" ")
        number = re.fullmatch(r"(-?\d+)(\.0)?", text)
        for form in [number[1], f"{number[1]}.0"] if number else usual_cases(text):
            if (code := column.vocabulary.find(form)) is not None:
                codes[form] = code
    return codes
