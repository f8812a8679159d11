"""From boosted stumps to a scorecard.

Each stump looks at one column, so together they give each column's bins a score. Neighbouring
bins whose scores hardly differ are merged, and the scores are rounded to points.
"""

import math
from dataclasses import replace

import numpy as np

from tercet.arrays import Array, Floats
from tercet.ensemble.binning import BinnedRows
from tercet.ensemble.bins import BLANK
from tercet.ensemble.boosting import Member
from tercet.ensemble.drafts import joined
from tercet.ensemble.lesson import Lesson
from tercet.ensemble.links import link_for, outputs_of
from tercet.ensemble.nodes import LEAF, NO_SET
from tercet.ensemble.scorecard import PointsTable, Scorecard

POINTS_TO_DOUBLE = 20  # the odds
MOST_LINES = 12  # of a table, besides the one for blanks
MERGE_COST = 0.5  # lines stay apart only if merging adds this many rows' worth of squared error


def scorecard_of(
    members: list[Member], lesson: Lesson, matrix: Floats, n_outputs: int
) -> Scorecard:
    """`matrix` has the training rows, which come first in the lesson."""
    table, loss, n_rows = lesson.table, lesson.loss, len(matrix)
    weights = np.ones(n_rows) if lesson.weights is None else lesson.weights[:n_rows]
    base, by_bin = _bin_scores(members, table, loss.n_scores)
    fitted = base + sum(
        scores[bins[:n_rows]] for scores, bins in zip(by_bin, table.by_feature, strict=True)
    )
    targets = loss.targets(lesson.labels[:n_rows])
    if n_outputs == 1:
        noise = np.average((fitted[:, 0] - targets) ** 2, weights=weights)
    else:
        shares = outputs_of(fitted.copy(), link_for(n_outputs))[:, -loss.n_scores :]
        noise = 1 / max(np.average(shares * (1 - shares), axis=0, weights=weights).mean(), 1e-9)
    least_cost = MERGE_COST * noise * weights.mean()

    drafts = []
    for column in np.unique(table.binning.columns[by_bin.any(axis=(1, 2))]).tolist():
        draft = _fine_table(table, by_bin, column, matrix[:, column], weights)
        mean = np.average(draft.points, axis=0, weights=draft.weights)
        base = base + mean
        draft = _merged(draft, mean, least_cost)
        drafts.append(replace(draft, edges=_short_edges(draft.edges, matrix[:, column])))

    if n_outputs == 1:
        size = math.sqrt(max(noise, 1e-12)) * loss.spread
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


def _bin_scores(members: list[Member], table: BinnedRows, n_scores: int) -> tuple[Floats, Floats]:
    """What the members add to every row, and (features, bins, scores) of what each bin adds."""
    nodes, sets, value_scores, values = joined([member.draft for member in members])
    values = values / len(members)
    is_leaf = nodes["feature"] == LEAF
    entries = np.cumsum(is_leaf) - 1
    alone = entries[is_leaf & nodes["is_root"]]
    base = np.mean([member.start for member in members], axis=0)
    base += np.bincount(value_scores[alone], values[alone], n_scores)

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


def _fine_table(
    table: BinnedRows, by_bin: Floats, column: int, cells: Floats, weights: Floats
) -> PointsTable:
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
    fine = PointsTable(column, edges, lines.astype(np.int32), scores, np.empty(0))
    return replace(fine, weights=np.bincount(fine.lines(cells), weights, len(scores)))


def _merged(fine: PointsTable, mean: Floats, least_cost: float) -> PointsTable:
    """Fewer lines, around `mean`. A blank that no training row had gets the mean: no points."""
    scores, weights = fine.points[:-1] - mean, fine.weights[:-1]
    is_numeric = len(fine.category_lines) == 0
    groups = _groups(scores, weights, is_numeric, least_cost)
    totals = np.bincount(groups, weights)
    means = (
        np.array([np.bincount(groups, weights * one) for one in scores.T]).T
        / np.maximum(totals, 1e-300)[:, None]
    )
    blank = (fine.points[-1] - mean) * (fine.weights[-1] > 0)
    if len(totals) == 1 and fine.weights[-1] * (blank**2).sum() < least_cost:
        means, blank = 0 * means, 0 * blank
    return PointsTable(
        fine.column,
        fine.edges[np.diff(groups) > 0] if is_numeric else fine.edges,
        groups[fine.category_lines].astype(np.int32),
        np.vstack([means, blank]),
        np.append(totals, fine.weights[-1]),
    )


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


def _groups(scores: Floats, weights: Floats, is_ordered: bool, least_cost: float) -> Array:
    """Each line's group, by Ward's method: merge the pair whose mean changes the scores least."""
    order = np.arange(len(scores)) if is_ordered else np.argsort(scores[:, -1], kind="stable")
    means, sizes, starts = (
        list(scores[order]),
        list(weights[order] + 1e-300),
        list(range(len(order))),
    )

    def cost(at: int) -> float:
        gap = means[at] - means[at + 1]
        return float(gap @ gap / (1 / sizes[at] + 1 / sizes[at + 1]))

    costs = [cost(at) for at in range(len(order) - 1)]
    while costs and (min(costs) <= least_cost or len(means) > MOST_LINES):
        at = costs.index(min(costs))
        size = sizes[at] + sizes[at + 1]
        means[at] = (sizes[at] * means[at] + sizes[at + 1] * means.pop(at + 1)) / size
        sizes[at : at + 2] = [size]
        del costs[at], starts[at + 1]
        for near in range(max(0, at - 1), min(at + 1, len(costs))):
            costs[near] = cost(near)
    groups = np.empty(len(order), np.intp)
    groups[order] = np.searchsorted(starts, np.arange(len(order)), "right") - 1
    return groups
