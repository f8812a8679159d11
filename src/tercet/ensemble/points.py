"""From boosted stumps to a scorecard.

Each stump looks at one column, so together they give each column's bins a score. Neighbouring
bins whose scores hardly differ are merged, and the scores are rounded to points.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tercet.arrays import Array, Floats
from tercet.ensemble.binning import BinnedRows
from tercet.ensemble.bins import BLANK
from tercet.ensemble.boosting import TeamMember
from tercet.ensemble.lesson import Lesson
from tercet.ensemble.links import link_for, outputs_of
from tercet.ensemble.nodes import LEAF, NO_SET
from tercet.ensemble.scorecard import PointsTable, Scorecard

POINTS_TO_DOUBLE = 20  # the odds
MOST_LINES = 12  # of a table, besides the one for blanks
# A difference of scores is judged as a chi-squared: its square, over its variance by chance alone.
LINE_EVIDENCE = (0.2, 3.0)  # that keeps two lines apart, in a weak column and in a strong one
SLIGHT_SHARE = 5e-4  # of a column's evidence, which is not worth a line
COLUMN_EVIDENCE = 25.0  # that keeps a column whether or not it helps on held-out rows
HELD_OUT_GAIN = 0.75  # in log likelihood, that keeps a weaker column
SAMPLED_SCORES = 2**22  # rows times scores, that the variances are estimated from


def scorecard_of(
    members: list[TeamMember], lesson: Lesson, matrix: Floats, n_outputs: int
) -> Scorecard:
    """`matrix` has the training rows, which come first in the lesson."""
    table, loss, n_rows = lesson.table, lesson.loss, len(matrix)
    weights = np.ones(n_rows) if lesson.weights is None else lesson.weights[:n_rows]
    owns = [_bin_scores(member, table, loss.n_scores) for member in members]
    base, by_bin = (np.mean(parts, axis=0) for parts in zip(*owns, strict=True))
    sample = slice(0, n_rows, math.ceil(n_rows * loss.n_scores / SAMPLED_SCORES))
    fitted, noise = base + _added(by_bin, table.by_feature[:, sample]), 1.0
    if n_outputs == 1:
        errors = fitted[:, 0] - loss.targets(lesson.labels[sample])
        noise = max(np.average(errors**2, weights=weights[sample]), 1e-12)
        curvature = np.full((1, len(fitted)), 0.5 / noise)
    else:
        shares = outputs_of(fitted, link_for(n_outputs))[:, -loss.n_scores :]
        curvature = np.ascontiguousarray((shares * (1 - shares)).T)
    usual = (
        curvature.mean(axis=1) / weights.mean()
    )  # counts too: a merge can make a sure row unsure
    curvature *= weights[sample] * (sample.step / weights.mean())
    judges = [
        _HeldOutScores(lesson, *own, member.held_out)
        for own, member in zip(owns, members, strict=True)
    ]

    drafts = []
    for column in np.unique(table.binning.columns[by_bin.any(axis=(1, 2))]).tolist():
        cells = np.ascontiguousarray(matrix[:, column])
        draft = _fine_table(table, by_bin, column)
        lines, n_lines = draft.lines(cells), len(draft.points)
        draft = replace(draft, weights=np.bincount(lines, weights, n_lines))
        precision = np.array([np.bincount(lines[sample], one, n_lines) for one in curvature]).T
        precision = precision + np.outer(draft.weights, usual) + 1e-100
        mean = np.average(draft.points, axis=0, weights=precision)
        base, excess = base + mean, draft.points - mean
        is_evident = (precision * excess**2).sum() >= COLUMN_EVIDENCE
        if is_evident or sum(judge.gain(column) for judge in judges) > HELD_OUT_GAIN * noise:
            draft = _merged(replace(draft, points=excess), precision)
            drafts.append(replace(draft, edges=_short_edges(draft.edges, cells)))

    if n_outputs == 1:
        size = math.sqrt(noise) * loss.spread
        scale, decimals = 1.0, int(np.clip(-math.floor(math.log10(size / 20)), -300, 300))
    else:
        scale, decimals = math.log(2) / POINTS_TO_DOUBLE, 0

    def rounded(scores: Floats) -> Floats:
        return np.ascontiguousarray(np.round(scores / scale, decimals) + 0.0)

    tables = [replace(draft, points=rounded(draft.points * loss.spread)) for draft in drafts]
    tables = [one for one in tables if np.ptp(one.points, axis=0).any()]
    tables.sort(key=lambda one: -float(one.weights @ (one.points**2).sum(axis=1)))
    base = rounded(loss.center + loss.spread * base)
    return Scorecard(table.n_columns, tuple(tables), base, scale, decimals, link_for(n_outputs))


def _added(by_bin: Floats, bins: Array) -> Floats:
    """(rows, scores) of what some features' bins add up to."""
    return np.asarray(sum(map(partial(np.take, axis=0), by_bin, bins)))


@dataclass(eq=False)
class _HeldOutScores:
    """One member's scores, on the rows that it did not learn from."""

    lesson: Lesson
    base: Floats
    by_bin: Floats
    rows: Array

    @cached_property
    def _whole(self) -> tuple[Floats, float]:
        scores = self.base + _added(self.by_bin, self.lesson.table.by_feature[:, self.rows])
        return scores, self.lesson.loss_of(scores.T, self.rows)

    def gain(self, column: int) -> float:
        """How much the column takes off those rows' loss."""
        if len(self.rows) == 0:
            return np.inf
        (scores, loss), table = self._whole, self.lesson.table
        is_own = table.binning.columns == column
        part = _added(self.by_bin[is_own], table.by_feature[is_own][:, self.rows])
        return self.lesson.loss_of((scores - part + part.mean(axis=0)).T, self.rows) - loss


def _bin_scores(member: TeamMember, table: BinnedRows, n_scores: int) -> tuple[Floats, Floats]:
    """What a member adds to every row, and (features, bins, scores) of what each bin adds."""
    nodes, sets, value_scores, values = member.draft
    is_leaf = nodes["feature"] == LEAF
    entries = np.cumsum(is_leaf) - 1
    alone = entries[is_leaf & nodes["is_root"]]
    base = member.start + np.bincount(value_scores[alone], values[alone], n_scores)

    stumps, left = nodes[~is_leaf], entries[~is_leaf] + 1
    n_bins = table.n_bins.max()
    goes_left = np.arange(n_bins) <= stumps["cut"][:, None]
    goes_left[:, BLANK] = stumps["blank_left"]
    goes_left[stumps["set"] != NO_SET] = np.unpackbits(
        sets, axis=1, count=n_bins, bitorder="little"
    )
    added = np.where(goes_left, values[left, None], values[left + 1, None])
    cells = (stumps["feature"][:, None] * n_bins + np.arange(n_bins)) * n_scores + value_scores[
        left, None
    ]
    shape = (len(table.n_bins), int(n_bins), n_scores)
    return base, np.bincount(cells.ravel(), added.ravel(), math.prod(shape)).reshape(shape)


def _fine_table(table: BinnedRows, by_bin: Floats, column: int) -> PointsTable:
    """A line for each bin of a number, or for each group of categories that share their bins."""
    binning = table.binning
    features = np.flatnonzero(binning.columns == column)
    if binning.is_categorical[features[0]]:
        bins = np.array([binning.bins_of_categories(feature) for feature in features.tolist()])
        _, firsts, lines = np.unique(
            bins.astype(np.int64).T @ 256 ** np.arange(len(bins)), True, True
        )
        bins, edges = np.c_[bins[:, firsts], np.full(len(bins), BLANK)], np.empty(0)
    else:
        n_bins = table.n_bins[features[0]]
        bins, edges = (
            np.array([[*range(1, n_bins), BLANK]]),
            binning.edges[features[0], : n_bins - 2],
        )
        lines = np.empty(0)
    scores = by_bin[features[:, None], bins].sum(axis=0)
    return PointsTable(column, edges, lines.astype(np.int32), scores, np.empty(0))


def _merged(fine: PointsTable, precision: Floats) -> PointsTable:
    """Fewer lines. A blank that no training row had gets no points."""
    scores, is_numeric = fine.points[:-1], len(fine.category_lines) == 0
    order = np.arange(len(scores)) if is_numeric else np.argsort(scores[:, -1], kind="stable")
    starts, means = _runs(scores[order], precision[order])
    groups = starts.searchsorted(np.argsort(order), "right") - 1
    return PointsTable(
        fine.column,
        fine.edges[starts[1:] - 1] if is_numeric else fine.edges,
        groups[fine.category_lines].astype(np.int32),
        np.vstack([means, fine.points[-1] * (fine.weights[-1] > 0)]),
        np.append(np.bincount(groups, fine.weights[:-1]), fine.weights[-1]),
    )


def _runs(scores: Floats, precision: Floats) -> tuple[Array, Floats]:
    """Where each run of like lines starts, and its mean scores.

    This is Ward's method. In each pass, a pair is merged if it is more alike than both of the
    pairs beside it, and either lacks the evidence or is among the closest of too many.
    """
    starts, sizes, totals = np.arange(len(scores)), precision, precision * scores
    least = np.clip(SLIGHT_SHARE * (totals * scores).sum(), *LINE_EVIDENCE)
    while True:
        means = totals / sizes
        evidence = (np.diff(means, axis=0) ** 2 / (1 / sizes[:-1] + 1 / sizes[1:])).sum(axis=1)
        surplus = len(starts) - MOST_LINES
        bar = max(least, np.sort(evidence)[surplus // 3] if surplus > 0 else 0)
        beside = np.concatenate([[np.inf], evidence, [np.inf]])
        is_closest = (evidence <= beside[:-2]) & (evidence <= beside[2:])
        is_merged = is_closest & (evidence <= bar)
        if not is_merged.any():
            return starts, means
        kept = np.flatnonzero(np.append(True, ~is_merged))
        starts = starts[kept]
        sizes, totals = np.add.reduceat(sizes, kept), np.add.reduceat(totals, kept)


def _short_edges(edges: Floats, cells: Floats) -> Floats:
    """In place of each edge, the shortest decimal that lies between the same two cells."""
    if len(edges) == 0:
        return edges
    cells = np.sort(cells)
    above = cells.searchsorted(edges, "right")
    return np.array([*map(_shortest_between, cells[above - 1].tolist(), cells[above].tolist())])


def _shortest_between(low: float, high: float) -> float:
    """It keeps clear of both, so that a cell's rounding error cannot move it to another line."""
    middle, reach = low / 2 + high / 2, 0.49 * high - 0.49 * low
    choices = (0.0, *(float(f"{middle:.{digits}g}") for digits in range(1, 18)))
    return next((x for x in choices if abs(x - middle) <= reach and low < x < high), low)
