"""How the training rows were spread, so that new rows can be compared with them.

A profile is counts in a few wide bins. It holds no row, no cell's value and no text.
"""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from tercet.arrays import UNSEEN, Array, Bools, Floats, Longs, require, require_array
from tercet.features.columns import Column, Schema

N_MARKS = 13
NEW, BLANK = N_MARKS + 1, N_MARKS + 2  # the bins after those that the marks make
N_BINS = N_MARKS + 3
ROWS_A_BIN = 10  # at least, on average
MOST_ROWS, MOST_CELLS = 50_000, 2_000_000  # the sample that a profile is learned from

_CLOCK_NAME = re.compile(
    r"(?i)(?:year|yr|quarter|month|week|period|date|timestamp|^day|^season)(?:.?(?:no|number|index))?$"
    r"|^(?:year|yr)|[年月周]$|年[份度]|月份|季度|日期"
)


@dataclass(frozen=True, eq=False)
class Profile:
    """Numbers fall between their column's marks. A category's bin is its mark's, or the next."""

    marks: Floats  # (columns, N_MARKS): ascending edges, or the commonest codes; then infinity
    counts: Longs  # (columns, N_BINS)
    clocks: Bools  # the columns that tell the time, which is bound to move on
    score_means: Floats | None = None  # of each of the model's outputs
    score_spreads: Floats | None = None

    @classmethod
    def learn(cls, schema: Schema, matrix: Floats, scores: Floats | None = None) -> Self:
        """`matrix` is coded by `schema`. `scores` are the model's outputs for any such rows."""
        matrix = _profiled(matrix)
        marks = np.full((matrix.shape[1], N_MARKS), np.inf)
        clocks = np.zeros(matrix.shape[1], bool)
        for position, (column, cells) in enumerate(zip(schema.columns, matrix.T, strict=True)):
            cells = cells[np.isfinite(cells)]
            if len(cells):
                clocks[position] = _is_clock(column, cells)
                found = _marks(column, cells, clocks[position])
                marks[position, : len(found)] = found
        counts = _count(marks, schema, matrix)
        if scores is None:
            return cls(marks, counts, clocks)
        scores = np.asarray(scores, np.float64).reshape(len(scores), -1)
        return cls(marks, counts, clocks, scores.mean(axis=0), scores.std(axis=0))

    def count(self, schema: Schema, matrix: Floats) -> Longs:
        """(columns, N_BINS): how many of these rows fall in each bin."""
        return _count(self.marks, schema, matrix)

    def describes(self, schema: Schema, matrix: Floats) -> bool:
        """Whether these seem to be the very rows that it was learned from."""
        n_rows = int(self.counts[0].sum())
        if len(rows := _profiled(matrix)) != n_rows:
            return False
        is_read = np.array([c.kind != "categorical" or bool(c.categories) for c in schema.columns])
        counts = self.counts[is_read]
        is_telling = np.count_nonzero(counts) - len(counts) >= N_MARKS  # a few might be luck
        return bool(is_telling and (self.count(schema, rows)[is_read] == counts).all())

    def check(self, schema: Schema, n_outputs: int) -> None:
        n_columns = len(schema.columns)
        require_array(self.marks, np.float64, (n_columns, N_MARKS), "Profile.marks")
        require_array(self.counts, np.int64, (n_columns, N_BINS), "Profile.counts")
        require_array(self.clocks, np.bool_, (n_columns,), "Profile.clocks")
        require((self.marks[:, 1:] >= self.marks[:, :-1]).all(), "Profile.marks")
        require(0 <= self.counts.min() <= self.counts.max() < 2**40, "Profile.counts")
        totals = self.counts.sum(axis=1)
        require(totals.min() == totals.max() > 0, "Profile.counts")
        for marks, size in zip(self.marks, schema.n_categories.tolist(), strict=True):
            codes = marks[marks < np.inf]
            require(not size or ((codes >= 0) & (codes < size)).all(), "Profile.marks")
        if self.score_means is not None or self.score_spreads is not None:
            for values in (self.score_means, self.score_spreads):
                require(values is not None, "Profile.scores")
                require_array(values, np.float64, (n_outputs,), "Profile.scores")


def sample_of(matrix: Floats, most: int) -> Floats:
    """At most this many of the rows, in their order. Every nth row could fall in with a cycle."""
    if len(matrix) <= most:
        return matrix
    return matrix[np.sort(np.random.default_rng(0).choice(len(matrix), most, replace=False))]


def _profiled(matrix: Floats) -> Floats:
    return sample_of(matrix, min(MOST_ROWS, max(500, MOST_CELLS // matrix.shape[1])))


def _is_clock(column: Column, cells: Floats) -> bool:
    """A date; a year or the like; or a number that rises steadily down the rows."""
    if column.kind == "date" or (_CLOCK_NAME.search(column.name) and not (cells % 1).any()):
        return True
    steps = np.diff(cells)
    if column.kind != "numeric" or (steps < 0).any() or np.count_nonzero(steps) < ROWS_A_BIN:
        return False
    return bool(steps.max() <= 30 * np.median(steps[steps > 0]))


def _marks(column: Column, cells: Floats, is_clock: bool) -> Array:
    values, counts = np.unique(cells, return_counts=True)
    n_bins = len(cells) // ROWS_A_BIN
    if column.kind == "categorical":
        commonest = np.argsort(-counts, kind="stable")[: 0 if is_clock else min(N_MARKS, n_bins)]
        return np.sort(values[commonest][values[commonest] >= 0])
    low, high = values[0], values[-1]
    span = high - low or abs(high) or 1
    if is_clock:  # any time will do, from somewhat before these to long after them
        return _rounded_outwards(low - max(span, 60), high + max(3 * span, abs(high) / 4, 100))
    # A value counts by the root of its rows, so that mostly zeros leave bins for the rest.
    reached = np.cumsum(np.sqrt(counts))
    shares = np.linspace(0, 1, min(N_MARKS - 1, max(2, n_bins)) + 1)[1:-1]
    below = np.unique(reached.searchsorted(shares * reached[-1]).clip(max=len(values) - 2))
    edges = (values[below] / 2 + values[below + 1] / 2)[below >= 0]
    least, greatest = _rounded_outwards(low - span / 4, high + span / 4)
    return np.sort([least, *edges, greatest])


def _rounded_outwards(low: float, high: float) -> Array:
    """The outer marks are round, so that they give away nobody's extreme value."""
    step = 10 ** np.floor(np.log10(max(high / 4 - low / 4, 1e-300)))
    return np.array([np.floor(low / step) * step, np.ceil(high / step) * step])


def _count(marks: Floats, schema: Schema, matrix: Floats) -> Longs:
    is_category = np.array([column.kind == "categorical" for column in schema.columns])
    counts = np.zeros((len(marks), N_BINS), np.int64)
    counts[:, BLANK] = np.isnan(matrix).sum(axis=0)
    n_filled = len(matrix) - counts[:, BLANK]

    numbers, edges = np.asfortranarray(matrix[:, ~is_category]), marks[~is_category]
    n_above = [np.count_nonzero(numbers > edge, axis=0) for edge in edges.T]
    counts[~is_category, :NEW] = -np.diff([n_filled[~is_category], *n_above], axis=0, append=0).T

    cells, codes = np.asfortranarray(matrix[:, is_category]), marks[is_category]
    for place, code in [*enumerate(codes.T), (NEW, UNSEEN)]:
        counts[is_category, place] = np.count_nonzero(cells == code, axis=0)
    counts[is_category, N_MARKS] = len(matrix) - counts[is_category].sum(axis=1)
    return counts
