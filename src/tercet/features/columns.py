"""A table's columns as a model remembers them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from tercet.arrays import Ints, require
from tercet.tables.spelling import spelling_key

type Kind = Literal["numeric", "categorical", "date"]
Category = str | int | float | bool  # a plain union, which `isinstance` takes

_WHOLE_NUMBER_WITH_POINT = re.compile(r"\s*(-?\d+)\.0+\s*")
# CSV readers turn a column of such words into booleans, which SQLite then stores as 0 and 1.
_BOOLEAN_WORDS = (("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y"), ("0", "1"))
_BOOLEANS_AS_TEXT = (("false", "0", "0.0"), ("true", "1", "1.0"))


def _as_text(value: object) -> str:
    """2, 2.0, "2" and "2.0" are one category: a blank turns whole numbers into floats."""
    text = str(value)
    whole = _WHOLE_NUMBER_WITH_POINT.fullmatch(text)
    return whole[1] if whole else text


class Vocabulary:
    """Finds a value among known ones, however it is spaced, cased or typed."""

    def __init__(self, known: tuple[Category, ...]) -> None:
        self.known = known
        self.exact = {value: position for position, value in enumerate(known)}

    def find(self, value: Category) -> int | None:
        if (position := self.exact.get(value)) is not None:
            return position
        for keep_case, spellings in self._spellings.items():
            matches = spellings.get(spelling_key(_as_text(value), keep_case), ())
            if len(matches) == 1:  # among AA, Aa and aa, aA is none of them
                return matches[0]
        return self.booleans.get(spelling_key(str(value)))

    @cached_property
    def booleans(self) -> dict[str, int]:
        """The position for each way to write a boolean, if the known values can turn into those."""
        words = [str(value).strip().lower() for value in self.known[:3]]
        for pair in _BOOLEAN_WORDS:
            if len(set(words) & set(pair)) == len(words):
                forms = (_BOOLEANS_AS_TEXT[pair.index(word)] for word in words)
                return {text: position for position, texts in enumerate(forms) for text in texts}
        return {}

    @cached_property
    def _spellings(self) -> dict[bool, dict[str, list[int]]]:
        by_strictness: dict[bool, dict[str, list[int]]] = {}
        for keep_case in (True, False):
            spellings = by_strictness[keep_case] = defaultdict(list)
            for position, value in enumerate(self.known):
                spellings[spelling_key(_as_text(value), keep_case)].append(position)
        return by_strictness


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    categories: tuple[Category, ...] = ()  # sorted, all of one type; a code is a position here
    notation: str | None = None  # how the training file wrote its numbers or dates
    timed: bool = False  # a date column that had times of day in training

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.categories)

    def check(self) -> None:
        require(isinstance(self.name, str) and self.kind in get_args(Kind.__value__), "a column")
        require(isinstance(self.notation, str | None), "a column's notation")
        require(isinstance(self.timed, bool), "a column's times")
        require(self.kind == "categorical" or not self.categories, "a column's kind")
        values = self.categories
        simple = type(values) is tuple and all(isinstance(v, str | int | float) for v in values)
        require(simple and len(set(values)) == len(values), "a column's vocabulary")


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    named: bool  # False when the names x0, x1, ... were made up for an array

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def n_categories(self) -> Ints:
        """The size of each column's vocabulary: 0 for numbers and dates."""
        return np.array([len(column.categories) for column in self.columns], dtype=np.int32)

    @cached_property
    def all_numeric(self) -> bool:
        return all(column.kind == "numeric" for column in self.columns)

    def check(self) -> None:
        for column in self.columns:
            column.check()
        require(0 < len(self.names) == len(set(self.names)), "the list of columns")
        require(isinstance(self.named, bool), "the list of columns")
