"""How alike the labels of paired rows are: the measure behind finding groups and time."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import polars as pl

from tercet.arrays import Array, Longs

BEYOND_CHANCE = 5  # standard errors
FEWEST_PAIRS = 10  # that agree beyond chance: with a rare class, two or three may do so by luck


@dataclass(frozen=True)
class CodedLabels:
    """A table's labels as numbers: classes from 0, or the amounts' standardised ranks."""

    values: Array
    are_amounts: bool

    @classmethod
    def of(cls, labels: pl.Series, are_amounts: bool) -> Self:
        if not are_amounts:
            return cls(codes_of(labels), are_amounts)
        ranks = labels.rank().to_numpy()
        return cls((ranks - ranks.mean()) / (ranks.std() or 1), are_amounts)

    def agreement(self, first: Array, second: Array) -> float:
        """From about 0 for unrelated pairs of rows, to 1 for pairs that always have equal labels.

        It is Cohen's kappa for classes, and the rank correlation for amounts.
        """
        found, by_chance = self._differences(first, second)
        return 1 - found / by_chance if by_chance else 1.0

    def likeness(self, first: Array, second: Array) -> float:
        """The `agreement`, or 0 if chance could explain it."""
        found, by_chance = self._differences(first, second)
        if by_chance - found < FEWEST_PAIRS:
            return 0.0
        agreement = 1 - found / by_chance
        return agreement if agreement > BEYOND_CHANCE / np.sqrt(len(first)) else 0.0

    def _differences(self, first: Array, second: Array) -> tuple[float, float]:
        """Summed over the pairs: as they are, and as they would be if paired at random."""
        if len(first) == 0:
            return 0.0, 0.0
        ones, others = self.values[first], self.values[second]
        both = np.concatenate([ones, others])
        if self.are_amounts:
            return float(np.sum((ones - others) ** 2)), float(len(both) * both.var())
        shares = np.bincount(both) / len(both)
        return float(np.count_nonzero(ones != others)), float(len(first) * (1 - shares @ shares))

    def likeness_within(self, groups: Array) -> float:
        """Of the rows that share a number in `groups`."""
        order = in_order_of(groups)
        is_pair = groups[order[1:]] == groups[order[:-1]]
        return self.likeness(order[1:][is_pair], order[:-1][is_pair])


def codes_of(column: pl.Series) -> Longs:
    """Each row's place among the column's sorted values, from 0. A blank's is -1."""
    if column.dtype in (pl.String, pl.Categorical):  # far quicker than sorting all the text
        text = column.cast(pl.String)
        places = text.cast(pl.Enum(text.drop_nulls().unique().sort())).to_physical()
    else:
        places = column.to_physical().rank("dense") - 1
    return places.cast(pl.Int64).fill_null(-1).to_numpy()


def in_order_of(keys: Array) -> Array:
    """The rows by their keys. Ties are shuffled, since a file may be sorted by its labels too."""
    shuffled = np.random.default_rng(0).permutation(len(keys))
    return shuffled[np.argsort(keys[shuffled])]


@lru_cache(4)  # every column asks for the same ones
def some_rows(n_rows: int, most: int) -> Array:
    """At most this many rows, in a random order."""
    return np.random.default_rng(0).choice(n_rows, min(n_rows, most), replace=False)
