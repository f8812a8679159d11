"""A table's columns as a model remembers them."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np

from tercet.arrays import Bools, Floats, Ints, Sparse, require
from tercet.limits import CATEGORIES
from tercet.tables.options import USUAL_FIRST_YEAR
from tercet.tables.spelling import YES_AND_NO, category_key, spelling_key

type Kind = Literal["numeric", "categorical", "date", "time"]
KIND_OF_ARRAY: dict[str, Kind] = {"M": "date", "m": "time"}  # any other array is numeric
Category = str | int | float | bool  # a plain union, which `isinstance` takes


class Vocabulary:
    """Finds a value among known ones, however it is spaced, cased or typed."""

    def __init__(self, known: tuple[Category, ...]) -> None:
        self.known = known
        self.exact = {value: position for position, value in enumerate(known)}

    def find(self, value: Category) -> int | None:
        if (position := self.exact.get(value)) is not None:
            return position
        for keep_case, spellings in self._spellings.items():
            matches = spellings.get(category_key(str(value), keep_case), ())
            if len(matches) == 1:  # among AA, Aa and aa, aA is none of them
                return matches[0]
        key = spelling_key(str(value))
        if key in self.booleans:
            return self.booleans[key]
        # Spreadsheets and databases drop the zeros of 01234 and 1.10.
        equal = self._numbers.get(self._number_in(key), [])
        return equal[0] if len(equal) == 1 else None

    @cached_property
    def _numbers(self) -> dict[float | None, list[int]]:
        positions = defaultdict(list)
        for position, value in enumerate(self.known):
            positions[self._number_in(str(value).strip())].append(position)
        positions.pop(None, None)
        return positions

    @staticmethod
    def _number_in(text: str) -> float | None:
        is_exact = len(text) <= 16 and re.fullmatch(r"[-+]?[0-9]{1,15}(\.[0-9]+)?", text)
        return float(text) if is_exact else None

    @cached_property
    def booleans(self) -> dict[str, int]:
        """The position for each way to write a boolean, if the known values can turn into those."""
        words = [str(value).strip().lower() for value in self.known[:3]]
        if not any(len(set(words) & set(pair)) == len(words) for pair in YES_AND_NO):
            return {}
        # CSV readers turn a column of such words into booleans, which SQLite stores as 0 and 1.
        pairs = YES_AND_NO if len(words) == 2 else YES_AND_NO[:3]
        answers = [any(word == yes for _, yes in YES_AND_NO) for word in words]
        return {pair[answer]: position for position, answer in enumerate(answers) for pair in pairs}

    @cached_property
    def _spellings(self) -> dict[bool, dict[str, list[int]]]:
        by_strictness: dict[bool, dict[str, list[int]]] = {}
        for keep_case in (True, False):
            spellings = by_strictness[keep_case] = defaultdict(list)
            for position, value in enumerate(self.known):
                spellings[category_key(str(value), keep_case)].append(position)
        return by_strictness


@dataclass(frozen=True)
class Column:
    """What a column is, and how the training table wrote it.

    A number is coded as itself, a date as days since 1970, and a time as seconds: a time of day
    is the time since midnight, and a duration may be longer than a day, or negative.
    """

    name: str
    kind: Kind
    categories: tuple[Category, ...] = ()  # sorted, all of one type; a code is a position here
    # For numbers, the decimal mark. For dates, "dmy", "mdy", "ymd", "my" for months such as Jan-24,
    # or "serial" for a spreadsheet's count of days. For times, whether 12:30 is hours and minutes
    # ("hm") or not ("ms").
    notation: str | None = None
    timed: bool = False  # a date column that had times of day in training
    first_year: int = USUAL_FIRST_YEAR  # of the century in which a two-digit year falls
    unit: str | None = None  # as in 5 kg; with "%", the cell 12% is coded as 0.12
    currency: str | None = None  # as in $5 or 5 EUR
    scaled: bool = False  # its numbers were written as 3k or 3万
    span: tuple[float, float] | None = None  # round numbers, or years, between which the values lay
    complete: bool = False  # it is known to have had no blanks
    wordy: bool = False  # many of its cells were words, such as "not measured", taken as blank
    n_withheld: int = 0  # categories that were left out, since the model does not use the column

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.categories)

    @property
    def has_scale(self) -> bool:
        """Whether it was written with a unit or a multiple, which bare numbers might not keep."""
        return bool(self.unit) or self.scaled

    def unused(self) -> Self:
        """The column in a model that does not use it. A categorical one is then coded as blank."""
        if not (self.categories or self.complete):
            return self
        n_withheld = self.n_withheld + len(self.categories)
        return replace(self, categories=(), n_withheld=n_withheld, complete=False)

    def check(self) -> None:
        require(isinstance(self.name, str) and self.kind in get_args(Kind.__value__), "a column")
        written = (self.notation, self.unit, self.currency)
        require(all(isinstance(part, str | None) for part in written), "a column's notation")
        flags = (self.timed, self.scaled, self.complete, self.wordy)
        require(set(map(type, flags)) == {bool}, "a column")
        require(type(self.first_year) is int and 0 < self.first_year < 9900, "a column")
        require(self.span is None or list(map(type, self.span)) == [float] * 2, "a column's span")
        require(
            type(self.n_withheld) is int and 0 <= self.n_withheld <= CATEGORIES.most, "a column"
        )
        require(not (self.categories and self.n_withheld), "a column's vocabulary")
        has_categories = self.categories or self.n_withheld
        require(self.kind == "categorical" or not has_categories, "a column's kind")
        values = self.categories
        simple = type(values) is tuple and all(isinstance(v, str | int | float) for v in values)
        require(simple and len(set(values)) == len(values), "a column's vocabulary")


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    named: bool  # False when the names x0, x1, ... were made up for an array
    # Every column of the training table in its order, with the target and those set aside.
    source_names: tuple[str, ...] = ()

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def n_categories(self) -> Ints:
        """The size of each column's vocabulary in training: 0 for numbers, dates and times."""
        return np.array([len(c.categories) + c.n_withheld for c in self.columns], dtype=np.int32)

    @cached_property
    def all_numeric(self) -> bool:
        return all(column.kind == "numeric" for column in self.columns)

    @cached_property
    def complete_columns(self) -> list[int]:
        return [position for position, column in enumerate(self.columns) if column.complete]

    @cached_property
    def scaled_columns(self) -> list[int]:
        return [position for position, column in enumerate(self.columns) if column.has_scale]

    def noting_blanks(self, matrix: Floats | Sparse) -> Self:
        """Knowing which columns had no blanks. Only a named one can be lost, as in a bad join."""
        if not (self.named and isinstance(matrix, np.ndarray)):
            return self
        columns = zip(self.columns, np.isnan(matrix.min(axis=0)).tolist(), strict=True)
        return replace(self, columns=tuple(replace(c, complete=not gap) for c, gap in columns))

    def pruned(self, used: Bools) -> Self:
        """Without the categories of unused columns, which may be people's names or addresses."""
        columns = zip(self.columns, used.tolist(), strict=True)
        return replace(self, columns=tuple(c if is_used else c.unused() for c, is_used in columns))

    def check(self) -> None:
        for column in self.columns:
            column.check()
        require(0 < len(self.names) == len(set(self.names)), "the list of columns")
        require(isinstance(self.named, bool), "the list of columns")
        names = self.source_names
        require(type(names) is tuple and set(map(type, names)) <= {str}, "the list of columns")
