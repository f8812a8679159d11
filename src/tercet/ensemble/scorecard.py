"""An additive model that a person can work out by hand."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, require, require_array
from tercet.ensemble.links import Link, likeliest_of, link_for, outputs_of, score_count
from tercet.ensemble.trees import LARGEST_VALUE


@dataclass(frozen=True, eq=False)
class PointsTable:
    """One column's points. Each *line* is a range of numbers or a group of categories.

    A number's line is the count of `edges` that are less than it, so line i is
    `edges[i - 1] < cell <= edges[i]`. A category's is `category_lines[code]`. The last line is
    for blanks and unseen categories; categories that were too rare to judge may share it.
    """

    column: int
    edges: Floats  # ascending and finite, two fewer than the lines; empty for categories
    category_lines: Ints  # empty for numbers
    points: Floats  # (lines, scores)
    weights: Floats  # (lines,): of the training rows on each; the last may be 0

    def lines(self, cells: Floats) -> Array:
        last = len(self.points) - 1
        if len(self.category_lines) == 0:
            return np.where(np.isnan(cells), last, np.searchsorted(self.edges, cells))
        codes = np.where(cells >= 0, cells, -1).astype(np.intp)
        return np.append(self.category_lines, last)[codes]

    def check(self, n_categories: Ints, n_scores: int) -> None:
        require(type(self.column) is int and 0 <= self.column < len(n_categories), "a column")
        _require_points(self.points, (None, n_scores))
        n_lines, count = len(self.points), n_categories[self.column]
        require_array(self.weights, np.float64, (n_lines,), "PointsTable.weights")
        require((self.weights >= 0).all() and 0 < self.weights.sum() < np.inf, "the weights")
        require_array(self.edges, np.float64, (0 if count else n_lines - 2,), "PointsTable.edges")
        require(np.isfinite(self.edges).all() and (np.diff(self.edges) > 0).all(), "the edges")
        require_array(self.category_lines, np.int32, (count,), "PointsTable.category_lines")
        require(np.isin(self.category_lines, range(n_lines)).all(), "PointsTable.category_lines")


@dataclass(frozen=True, eq=False)
class Scorecard:
    """A row's total is `base` plus its line's points in each table.

    Its scores are `scale * total`, and `link` makes them outputs. Points are already rounded to
    `decimals` places, so what is printed is what is added. For classes they are whole numbers,
    and `log(2) / scale` of them double the odds. For an amount `scale` is 1.
    """

    n_columns: int
    tables: tuple[PointsTable, ...]  # the most telling first; at most one a column; perhaps none
    base: Floats  # (scores,)
    scale: float
    decimals: int  # below 0 for tens, hundreds and so on
    link: Link

    has_probabilities: ClassVar[bool] = True

    def totals(self, matrix: Floats) -> Floats:
        totals = np.tile(self.base, (len(matrix), 1))
        for table in self.tables:
            totals += table.points.take(table.lines(matrix[:, table.column]), axis=0)
        return totals

    def scores(self, matrix: Floats, n_threads: int = 1) -> Floats:
        return self.scale * self.totals(matrix)

    def outputs(self, matrix: Floats, n_threads: int = 1) -> Floats:
        return outputs_of(self.scores(matrix), self.link)

    def likeliest(self, matrix: Floats, n_threads: int = 1) -> Ints:
        return likeliest_of(self.scores(matrix), self.link)

    @property
    def used_columns(self) -> Bools:
        return np.isin(np.arange(self.n_columns), [table.column for table in self.tables])

    @property
    def cost(self) -> float:
        return sum(4.0 + len(self.base) for _ in self.tables)

    def check(self, n_categories: Ints, n_outputs: int) -> None:
        require(type(self.n_columns) is int and self.n_columns == len(n_categories), "Scorecard")
        require(self.link == link_for(n_outputs), "Scorecard.link")
        require(type(self.scale) is float and 0 < self.scale <= 1, "Scorecard.scale")
        require(type(self.decimals) is int and abs(self.decimals) <= 330, "Scorecard.decimals")
        _require_points(self.base, (score_count(n_outputs),))
        for table in self.tables:
            require(isinstance(table, PointsTable), "Scorecard.tables")
            table.check(n_categories, len(self.base))
        require(self.used_columns.sum() == len(self.tables), "Scorecard.tables")


def _require_points(points: Floats, shape: tuple[int | None, ...]) -> None:
    require_array(points, np.float64, shape, "the points")
    require((np.abs(points) < LARGEST_VALUE).all(), "the points")
