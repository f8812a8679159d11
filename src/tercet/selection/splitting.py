"""Dividing rows into those to learn from and those to score on.

scikit-learn's splitters refuse or warn on a class with fewer rows than folds, which small tables
have all the time, and none keeps equal times on one side.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints


class Split(NamedTuple):
    train: Array
    test: Array


@dataclass(frozen=True)
class Splitter:
    """Splits keep the class shares, never divide a group, and never score on an earlier time."""

    labels: Ints
    groups: Array | None = None  # a whole number a row
    times: Array | None = None  # a number a row, in time's order
    seed: int = 0

    def folds(self, rows: Array, count: int) -> list[Split]:
        """Up to `count` splits of `rows`, in which no row is scored twice."""
        places = self._places(rows)
        if self.times is None:
            parts = (places * count).astype(np.intp)
            pairs = [(parts != part, parts == part) for part in range(count)]
        else:  # the earliest part has nothing before it to learn from
            parts = (places * (count + 1)).astype(np.intp)
            pairs = [(parts < part, parts == part) for part in range(1, count + 1)]
        splits = [self._split(rows, train, test) for train, test in pairs]
        return [split for split in splits if len(split.train) and len(split.test)]

    def hold_out(self, rows: Array, share: float) -> list[Split]:
        """One split that scores on about `share` of `rows`; none if they cannot be divided."""
        places = self._places(rows)
        test = places >= min(1 - share, places.max())
        if self.groups is None and self.times is None:
            # A class's only row is of no use as a test: nothing could have been learned of it.
            labels = self.labels[rows]
            test &= (np.bincount(labels, ~test) > 0)[labels]
        split = self._split(rows, ~test, test)
        return [split] if len(split.train) and len(split.test) else []

    def sample(self, rows: Array, most: int) -> Array:
        """About `most` of `rows`, with the classes in proportion and none of them lost."""
        if len(rows) <= most:
            return rows
        labels = self.labels[rows]
        quotas = np.maximum(np.bincount(labels) * most // len(rows), 1)
        return np.asarray(rows[self._ranks_in_class(labels) < quotas[labels]])

    def _split(self, rows: Array, train: Array, test: Array) -> Split:
        train, test = rows[train], rows[test]
        if self.groups is not None and self.times is not None:
            test = test[~np.isin(self.groups[test], self.groups[train])]
        return Split(train, test)

    def _places(self, rows: Array) -> Floats:
        """A place in [0, 1) for each row, such that any range of places is a fair part."""
        if self.times is not None:
            times = self.times[rows]
            return np.sort(times).searchsorted(times) / len(rows)
        if self.groups is None:
            return self._spread(self.labels[rows])
        _, first, member_of = np.unique(self.groups[rows], return_index=True, return_inverse=True)
        return np.asarray(self._spread(self.labels[rows][first])[member_of])

    def _spread(self, labels: Ints) -> Floats:
        """Evenly spaced places, over which each class is spread evenly too."""
        counts = np.bincount(labels)
        offsets = np.random.default_rng(self.seed).random(len(counts))
        within_class = (self._ranks_in_class(labels) + offsets[labels]) / counts[labels]
        order = np.argsort(within_class, kind="stable")
        places = np.empty(len(labels))
        places[order] = (np.arange(len(labels)) + 0.5) / len(labels)
        return places

    def _ranks_in_class(self, labels: Ints) -> Array:
        """Number the rows of each class from 0, in a random order."""
        shuffled = np.random.default_rng(self.seed).permutation(len(labels))
        by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
        counts, ranks = np.bincount(labels), np.empty(len(labels), np.intp)
        ranks[by_class] = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
        return ranks
