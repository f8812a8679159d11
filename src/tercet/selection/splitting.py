"""Dividing rows into those to learn from and those to score on.

scikit-learn's splitters refuse or warn on a class with fewer rows than folds, which small tables
have all the time, and none keeps equal times on one side.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Ints

STRETCHES = 25  # of time: enough to measure a scatter, and long enough to be independent


class Split(NamedTuple):
    train: Array
    test: Array


@dataclass(frozen=True)
class Splitter:
    """Splits keep the class shares, never divide a group, and never score on an earlier time."""

    strata: Ints  # classes, or the `quantile_strata` of an amount
    groups: Array | None = None  # a whole number a row
    times: Array | None = None  # a number a row, in time's order
    seed: int = 0

    def folds(self, rows: Array, count: int) -> list[Split]:
        """Up to `count` splits of `rows`, in which no row is scored twice."""
        if self.times is None:
            parts = self._turns(rows) % count
            return self._splits(rows, [(parts != part, parts == part) for part in range(count)])
        # The earliest part has nothing before it to learn from.
        parts = _count_earlier(self.times[rows]) * (count + 1) // len(rows)
        splits = self._splits(rows, [(parts < part, parts == part) for part in range(1, count + 1)])
        # No learner can be fitted to a past that has only one class.
        return [split for split in splits if np.ptp(self.strata[split.train])] or splits

    def hold_out(self, rows: Array, share: float) -> list[Split]:
        """One split that scores on about `share` of `rows`; none if they cannot be divided."""
        if self.times is not None:
            earlier = _count_earlier(self.times[rows])
            test = earlier >= min(len(rows) - round(share * len(rows)), earlier.max())
            return self._splits(rows, [(~test, test)])
        turns = self._turns(rows)
        total = turns.max() + 1
        wanted = min(max(round(share * total), 1), total - 1)
        test = (turns * wanted + total // 2) % total < wanted  # evenly spaced turns
        if self.groups is None:
            # A class's only row is of no use as a test: nothing could have been learned of it.
            strata = self.strata[rows]
            test &= (np.bincount(strata, ~test) > 0)[strata]
        return self._splits(rows, [(~test, test)])

    def sample(self, rows: Array, most: int) -> Array:
        """About `most` of `rows`, with the classes in proportion and none of them lost."""
        if len(rows) <= most:
            return rows
        strata = self.strata[rows]
        counts = np.bincount(strata)
        ends = np.cumsum(counts) - counts + np.maximum(counts * most // len(rows), 1)
        return np.asarray(rows[self._line_up(strata) < ends[strata]])

    def dependent(self, rows: Array) -> Array | None:
        """A number for each of the scored `rows`, shared by those whose luck is shared.

        These are the groups or, in time, stretches of neighbouring rows.
        """
        if self.groups is not None:
            return np.asarray(self.groups[rows])
        if self.times is None:
            return None
        return np.asarray(self._line_up(self.times[rows]) * STRETCHES // len(rows))

    def _splits(self, rows: Array, masks: list[tuple[Array, Array]]) -> list[Split]:
        splits = [Split(rows[train], rows[test]) for train, test in masks]
        if self.groups is not None and self.times is not None:
            groups = self.groups
            splits = [Split(a, b[~np.isin(groups[b], groups[a])]) for a, b in splits]
        return [split for split in splits if len(split.train) and len(split.test)]

    def _turns(self, rows: Array) -> Array:
        """The order in which rows are dealt out to folds. A group's rows share one turn."""
        if self.groups is None:
            return self._line_up(self.strata[rows])
        _, first, member_of = np.unique(self.groups[rows], return_index=True, return_inverse=True)
        return np.asarray(self._line_up(self.strata[rows][first])[member_of])

    def _line_up(self, strata: Array) -> Array:
        """Each one's place in a line that is sorted by class, and shuffled within each class."""
        shuffled = np.random.default_rng(self.seed).permutation(len(strata))
        places = np.empty(len(strata), np.int64)
        places[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata))
        return places


def quantile_strata(amounts: Array) -> Ints:
    """Up to ten bands of about as many rows each, so that every fold has small and large ones."""
    n_bands = int(np.clip(len(amounts) // 10, 1, 10))
    edges = np.quantile(amounts, np.arange(1, n_bands) / n_bands)
    return edges.searchsorted(amounts).astype(np.int32)


def _count_earlier(times: Array) -> Array:
    return np.sort(times).searchsorted(times)
