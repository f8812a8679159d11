"""From boosted stumps to a scorecard.

Each stump looks at one column, so together they give each column's bins a score. Neighbouring
bins whose scores hardly differ are merged, and the scores are rounded to points.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from tercet.arrays import Array, Floats
from tercet.ensemble.binning import BinnedRows
from tercet.ensemble.bins import BLANK
from tercet.ensemble.boosting import Member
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


def scorecard_of(
    members: list[Member], lesson: Lesson, matrix: Floats, n_outputs: int
) -> Scorecard:
    """`matrix` has the training rows, which come first in the lesson."""
    table, loss, n_rows = lesson.table, lesson.loss, len(matrix)
    weights = np.ones(n_rows) if lesson.weights is None else lesson.weights[:n_rows]
    base, by_bin, gains = np.zeros(loss.n_scores), 0, 0
    for member in members:
        own_base, own = _bin_scores(member, table, loss.n_scores)
        base, by_bin = base + own_base / len(members), by_bin + own / len(members)
        gains = gains + _held_out_gains(own_base, own, lesson, member.held_out)
    fitted = base + _added(by_bin, table.by_feature[:, :n_rows])
    if n_outputs == 1:
        errors = fitted[:, 0] - loss.targets(lesson.labels[:n_rows])
        noise = max(np.average(errors**2, weights=weights), 1e-12)
        curvature, gains = np.full((1, n_rows), 1 / noise), gains / noise
    else:
        shares = outputs_of(fitted, link_for(n_outputs))[:, -loss.n_scores :]
        curvature = np.ascontiguousarray((shares * (1 - shares)).T)
        curvature += curvature.mean(axis=1, keepdims=True)  # a merge can make a sure row unsure
    curvature *= weights / weights.mean()

    drafts = []
    for column in np.unique(table.binning.columns[by_bin.any(axis=(1, 2))]).tolist():
        cells = np.ascontiguousarray(matrix[:, column])
        draft = _fine_table(table, by_bin, column)
        lines, n_lines = draft.lines(cells), len(draft.points)
        draft = replace(draft, weights=np.bincount(lines, weights, n_lines))
        precision = np.array([np.bincount(lines, one, n_lines) for one in curvature]).T + 1e-100
        mean = np.average(draft.points, axis=0, weights=precision)
        base, excess = base + mean, draft.points - mean
        if (precision * excess**2).sum() >= COLUMN_EVIDENCE or gains[column] > HELD_OUT_GAIN:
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


def _held_out_gains(base: Floats, by_bin: Floats, lesson: Lesson, rows: Array) -> Floats:
    """How much each column takes off the loss of rows that a member did not learn from."""
    table, gains = lesson.table, np.zeros(lesson.table.n_columns)
    if len(rows) == 0:
        return gains + np.inf
    bins, columns = table.by_feature[:, rows], table.binning.columns
    scores = base + _added(by_bin, bins)
    whole = lesson.loss_of(scores.T, rows)
    for column in np.unique(columns[by_bin.any(axis=(1, 2))]):
        part = _added(by_bin[columns == column], bins[columns == column])
        gains[column] = lesson.loss_of((scores - part + part.mean(axis=0)).T, rows) - whole
    return gains


def _bin_scores(member: Member, table: BinnedRows, n_scores: int) -> tuple[Floats, Floats]:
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
    shape = (len(table.n_bins), n_bins, n_scores)
    return base, np.bincount(cells.ravel(), added.ravel(), math.prod(shape)).reshape(shape)


def _fine_table(table: BinnedRows, by_bin: Floats, column: int) -> PointsTable:
    """A line for each bin of a number, or for each group of categories that share their bins."""
    binning = table.binning
    features = np.flatnonzero(binning.columns == column)
    if binning.is_categorical[features[0]]:
        bins = np.array([binning.bins_of_categories(feature) for feature in features])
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
    starts, totals = np.arange(len(scores)), precision * scores
    least = np.clip(SLIGHT_SHARE * (totals * scores).sum(), *LINE_EVIDENCE)
    while True:
        sizes = np.add.reduceat(precision, starts)
        means = np.add.reduceat(totals, starts) / sizes
        evidence = (np.diff(means, axis=0) ** 2 / (1 / sizes[:-1] + 1 / sizes[1:])).sum(axis=1)
        surplus = len(starts) - MOST_LINES
        bar = max(least, np.sort(evidence)[surplus // 3] if surplus > 0 else 0)
        beside = np.concatenate([[np.inf], evidence, [np.inf]])
        is_closest = (evidence <= beside[:-2]) & (evidence <= beside[2:])
        is_merged = is_closest & (evidence <= bar)
        if not is_merged.any():
            return starts, means
        starts = starts[np.append(True, ~is_merged)]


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
