"""Columns that hold the answer itself, which a new row will not come with."""

from math import lgamma, log
from typing import NamedTuple

import numpy as np
import polars as pl

from tercet.arrays import Array, Bools
from tercet.datasets.likeness import CodedLabels, codes_of, some_rows
from tercet.tables.spelling import means_blank

SAMPLE_CELLS, SAMPLE_ROWS = 500_000, 2_000  # in which suspects are sought
FEWEST_ROWS = 50  # in fewer, a perfect column is just what a textbook's table would have
LOG_ODDS = 20  # against a column's matching the classes by luck
SLIPS = 0.05  # of the smaller side: the rows that a column's blanks may put on the wrong one
MANY_VALUES, FEW_CLASSES = 20, 5
GAP = 8  # times the usual step from one amount to the next
DISORDER = 0.03  # a column predicts almost perfectly if it leaves no more of it than this


class Giveaways(NamedTuple):
    certain: dict[str, str]  # by column: a phrase under [reason]
    suspects: list[str]  # these only predict almost perfectly


def find_giveaways(features: pl.DataFrame, labels: CodedLabels, target: pl.Series) -> Giveaways:
    if features.width < 2:
        return Giveaways({}, [])
    rows = _sample(labels, int(np.clip(SAMPLE_CELLS // features.width, 200, SAMPLE_ROWS)))
    answers = target.cast(pl.Float64).to_numpy() if labels.are_amounts else labels.values
    judge = (_AmountJudge if labels.are_amounts else _ClassJudge)(answers[rows])
    certain, suspects = {}, []
    can_be_sure, log_odds = len(features) >= FEWEST_ROWS, LOG_ODDS + log(features.width)
    for cells in features[rows]:
        is_suspect = judge.is_told_by(cells)
        why = None
        # The sample only spares most columns the look at all their rows.
        may_be_certain = is_suspect or cells.has_nulls() or labels.are_amounts
        if can_be_sure and may_be_certain and judge.why_certain(cells, 0):
            why = type(judge)(answers).why_certain(features[cells.name], log_odds)
        if why:
            certain[cells.name] = why
        elif is_suspect:
            suspects.append(cells.name)
    if can_be_sure and not labels.are_amounts:
        certain |= dict.fromkeys(_indicators(features, labels.values), "target")
    if len(certain) == features.width:
        return Giveaways({}, list(certain))
    return Giveaways(certain, suspects)


def _indicators(features: pl.DataFrame, classes: Array) -> list[str]:
    """The target as a column of 0 and 1 for each class. One such column may well be a trait."""
    n_classes, found = classes.max() + 1, {}
    if not 2 < n_classes <= features.width:
        return []
    flags = features.select(pl.selectors.integer() | pl.selectors.boolean())
    sizes = np.bincount(classes)
    for name, total in flags.cast(pl.Float64).sum().to_dicts()[0].items() if flags.width else ():
        if total in sizes:
            values = flags[name].to_numpy()
            if np.array_equal(values, classes == (marked := classes[np.argmax(values)])):
                found[name] = marked
    return list(found) if len(set(found.values())) >= n_classes - 1 else []


def _sample(labels: CodedLabels, most: int) -> Array:
    """Shuffled rows, with enough of every class however rare."""
    rows = some_rows(len(labels.values), most)
    if not labels.are_amounts and len(rows) < len(labels.values):
        sizes = np.bincount(labels.values)
        rare = np.flatnonzero((sizes * most < 50 * len(labels.values))[labels.values])
        rows = np.union1d(rows, rare[some_rows(len(rare), most // 2)])
    return np.random.default_rng(0).permutation(rows)


def _sort_keys(cells: pl.Series) -> Array:
    return (
        cells if cells.dtype.is_numeric() or cells.dtype in (pl.Date, pl.Datetime) else cells.hash()
    ).to_numpy()


class _ClassJudge:
    def __init__(self, classes: Array) -> None:
        self.classes, self.sizes = classes, np.bincount(classes)
        changes_by_chance = len(classes) - (self.sizes**2).sum() / len(classes)
        allowed = np.count_nonzero(self.sizes) - 1 + DISORDER * changes_by_chance
        can_tell = changes_by_chance >= max(6, 2 * allowed)  # from luck
        self.most_changes = allowed if can_tell else -1

    def is_told_by(self, cells: pl.Series) -> bool:
        """Sorted by such a column, the classes stand in runs."""
        in_order = self.classes[np.argsort(_sort_keys(cells))]
        return bool(np.count_nonzero(in_order[1:] != in_order[:-1]) <= self.most_changes)

    def why_certain(self, cells: pl.Series, log_odds: float) -> str | None:
        if cells.has_nulls() and self.marks_a_class(cells.is_null().to_numpy(), log_odds, SLIPS):
            return "blank_for_a_class"
        n_values, n_classes = cells.n_unique() - cells.has_nulls(), np.count_nonzero(self.sizes)
        may_be_target = n_values == n_classes and 2 * cells.count() > len(cells)
        if may_be_target and self._renames(cells, log_odds):
            return "target"
        # With more classes, having none of something may well be what makes one of them.
        if n_classes == 2 and self.marks_a_class(_are_nothing(cells, n_values), log_odds, 0):
            return "blank_for_a_class"
        return None

    def _renames(self, cells: pl.Series, log_odds: float) -> bool:
        """Whether each class has a value of its own, where the column is filled."""
        codes = codes_of(cells)
        classes, n_values = self.classes[codes >= 0], codes.max() + 1
        pairs, sizes = pl.Series(classes * n_values + codes[codes >= 0]), np.bincount(classes)
        is_one_to_one = pairs.n_unique() == np.count_nonzero(sizes) == n_values
        return bool(is_one_to_one and _log_arrangements(sizes) >= log_odds)

    def marks_a_class(self, is_blank: Bools, log_odds: float, slips: float) -> bool:
        """Whether the blank rows, or the filled ones, are those of one class."""
        blanks, others = np.bincount(self.classes, is_blank), len(is_blank) - self.sizes
        strays = is_blank.sum() - blanks + self.sizes - blanks
        wrong = np.minimum(strays, len(is_blank) - strays)
        smaller = np.minimum(self.sizes, others)
        if np.count_nonzero(self.sizes) > FEW_CLASSES:  # one small class is little of the answer
            smaller[smaller < len(is_blank) / 10] = 0
        return any(
            _log_arrangements(np.array([self.sizes[n], others[n]])) >= log_odds
            for n in np.flatnonzero((wrong <= slips * smaller) & (smaller > 0))
        )


def _are_nothing(cells: pl.Series, n_values: int) -> Bools:
    """Blanks, and what people write for one: 0 or -1, the year 9999, or "none"."""
    is_blank = cells.is_null()
    if cells.dtype != pl.String and n_values >= MANY_VALUES:
        counts = cells.drop_nulls().rename("value").value_counts()
        is_blank |= cells == counts.sort("count", "value")["value"][-1]
    elif cells.dtype == pl.String and n_values < 1000:
        marks = [text for text in cells.drop_nulls().unique() if means_blank(text)]
        is_blank |= cells.is_in(marks)
    return is_blank.to_numpy()


def _log_arrangements(sizes: Array) -> float:
    """Of rows in classes of these sizes."""
    return lgamma(sizes.sum() + 1) - sum(lgamma(size + 1) for size in sizes.tolist())


class _AmountJudge:
    def __init__(self, amounts: Array) -> None:
        self.amounts, self.order = amounts, np.argsort(amounts)
        self.ranks = amounts[self.order].searchsorted(amounts)
        self.steps = np.diff(amounts[self.order])

    def is_told_by(self, cells: pl.Series) -> bool:
        """Sorted by such a column, each amount is close to the one before."""
        if cells.count() < max(FEWEST_ROWS, len(cells) / 2):
            return False
        in_order = self.ranks[np.argsort(_sort_keys(cells))]
        in_order = in_order[: cells.count()] if cells.dtype.is_numeric() else in_order
        return bool(np.mean(np.diff(in_order) ** 2) / 2 <= DISORDER / 2 * in_order.var())

    def why_certain(self, cells: pl.Series, log_odds: float) -> str | None:
        if cells.has_nulls():
            is_zero = (self.amounts == 0).astype(np.int64)
            if _ClassJudge(is_zero).marks_a_class(cells.is_null().to_numpy(), log_odds, 0):
                return "blank_for_zero"
        elif self._are_bands(cells):
            return "target"
        return "target" if self._has_same_order(cells) else None

    def _has_same_order(self, cells: pl.Series) -> bool:
        """As the target has in another unit, rounded, or as its logarithm."""
        if not cells.dtype.is_numeric() or cells.count() < FEWEST_ROWS:
            return False
        in_order = cells[self.order]
        values = in_order.drop_nulls().cast(pl.Float64).to_numpy()
        ranks = self.ranks[self.order][in_order.is_not_null().to_numpy()]
        steps = np.diff(values)[np.diff(ranks) > 0]
        if (steps > 0).any() and (steps < 0).any():
            return False
        n_values, n_amounts = len(np.unique(values)), len(np.unique(ranks))
        if min(n_values, n_amounts) < MANY_VALUES and not n_values == n_amounts > 2:
            return False
        return any(
            (np.diff(signed[np.lexsort((signed, values))]) >= 0).all() for signed in (ranks, -ranks)
        )

    def _are_bands(self, cells: pl.Series) -> bool:
        """Whether the amounts were cut into these. A cause would leave gaps or overlaps."""
        keys = _sort_keys(cells)[self.order]
        cuts = np.flatnonzero(keys[1:] != keys[:-1])
        if not 0 < len(cuts) < MANY_VALUES or len(cuts) >= cells.n_unique():
            return False
        edges = np.concatenate([[-1], cuts, [len(keys) - 1]])
        if np.sort(np.diff(edges))[-2] < MANY_VALUES or not self.steps[cuts].all():
            return False
        moves = np.flatnonzero(self.steps)
        if len(moves) < MANY_VALUES:
            return False
        around = moves.searchsorted(cuts)[:, None] + np.r_[-5:0, 1:6]
        usual = np.median(self.steps[moves].take(around, mode="clip"), axis=1)
        return bool(np.median(self.steps[cuts] / usual) <= GAP)
