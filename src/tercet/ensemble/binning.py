"""Choosing the bins, and holding the training rows in them.

A numeric column is cut at its quantiles. A categorical one has a bin for each category, and the
trees split it into any two sets of them. That would overfit a column of many categories, so there
each category stands for the mean target of its rows, and the trees cut those means like numbers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints
from tercet.ensemble.bins import BLANK, Binning
from tercet.ensemble.lanes import FAN
from tercet.ensemble.nodes import NARROW_BINS
from tercet.numerics.aligned import aligned_zeros
from tercet.numerics.jit import kernel
from tercet.runtime.threads import run_blocks

SAMPLE_ROWS = 100_000  # that the quantiles are taken from
SORTED_CELLS = 2**17  # at a time

MOST_OWN_BINS = NARROW_BINS - 1  # a column with more categories gives them only to its commonest
OWN_BIN_ROWS = 100  # and only to those with so many rows
MEAN_BINS = 32
MEAN_FOLDS = 8
PRIOR_ROWS = 10.0  # a category's mean counts so many rows at the overall mean
MOST_MEANS = 4  # features from one column: with many classes, the shares of the commonest


class Examples(NamedTuple):
    """Rows to learn from, or to stop by."""

    matrix: Floats
    labels: Array  # class codes or amounts
    weights: Floats | None  # above 0
    n_outputs: int  # the number of classes, or 1


@dataclass(frozen=True, eq=False)
class BinnedRows:
    n_columns: int
    binning: Binning
    by_feature: Array  # (features, rows) of uint8
    n_bins: Ints  # of each feature, the blank one included
    is_unordered: Bools  # whether a feature is split into sets, rather than cut

    @cached_property
    def by_row(self) -> Array:
        """The same bins, with each row's side by side, padded to whole words."""
        n_features, n_rows = self.by_feature.shape
        width = n_features + -n_features % 4
        bins = aligned_zeros(n_rows, width, dtype=np.uint8)
        for start in range(0, n_rows, 2048):  # a tile stays in the cache
            bins[start : start + 2048, :n_features] = self.by_feature[:, start : start + 2048].T
        return bins


class _Categories(NamedTuple):
    """A feature of a categorical column."""

    column: int
    category_bins: Array
    row_bins: Array | None  # for the training rows, where they differ from their categories'


def bin_examples(
    examples: Examples, n_categories: Ints, max_bins: int, n_threads: int = 1
) -> BinnedRows:
    matrix = examples.matrix
    numeric = np.flatnonzero(n_categories == 0)
    edges = quantile_edges(matrix, numeric, max_bins, n_threads)
    n_edges = np.count_nonzero(edges < np.inf, axis=1)
    others = [
        feature
        for column in np.flatnonzero(n_categories).tolist()
        for feature in _category_features(examples, column, n_categories[column])
    ]
    tables = [feature.category_bins for feature in others]
    width = n_edges.max(initial=0) // FAN * FAN + FAN
    binning = Binning(
        columns=np.array([*numeric, *(feature.column for feature in others)], np.int32),
        edges=np.vstack([edges[:, :width], np.full((len(others), width), np.inf)]),
        category_starts=np.cumsum([0] * (len(numeric) + 1) + [*map(len, tables)], dtype=np.int32),
        category_bins=np.concatenate([np.empty(0, np.uint8), *tables]),
    )
    bins = binning.apply(matrix, n_threads)
    n_bins = np.append(n_edges + 2, np.zeros(len(others))).astype(np.int32)
    is_unordered = np.zeros(len(bins), np.bool_)
    for place, feature in enumerate(others, len(numeric)):
        if feature.row_bins is not None:
            bins[place] = feature.row_bins
        n_bins[place] = max(int(bins[place].max()), int(feature.category_bins.max()), 1) + 1
        is_unordered[place] = feature.row_bins is None and n_bins[place] > 3
    return BinnedRows(matrix.shape[1], binning, bins, n_bins, is_unordered)


def quantile_edges(matrix: Floats, columns: Array, max_bins: int, n_threads: int = 1) -> Floats:
    """A row of edges for each of `columns`, padded with infinity to a multiple of `FAN`."""
    if len(matrix) > SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(len(matrix), SAMPLE_ROWS, replace=False)
        rows.sort()
    else:
        rows = None
    max_bins = min(max_bins, len(matrix))
    edges = np.full((len(columns), max_bins + -max_bins % FAN), np.inf)

    def cut(start: int, stop: int) -> None:
        chosen = columns[start:stop]
        cells = matrix.T[chosen] if rows is None else matrix.T[np.ix_(chosen, rows)]
        cells = np.ascontiguousarray(cells)
        cells.sort()
        _place_edges(cells, max_bins, edges[start:stop])

    run_blocks(cut, len(columns), max(1, SORTED_CELLS // len(matrix)), n_threads)
    return edges


@kernel
def _place_edges(sorted_columns: Floats, max_bins: int, edges: Floats) -> None:
    """Give each bin an equal share of the rows that are left. Equal values share a bin."""
    for column in range(len(edges)):
        values = sorted_columns[column]
        n_rows = changes_left = 0
        for place in range(len(values)):
            n_rows += values[place] == values[place]  # blanks sort last
        for place in range(len(values) - 1):
            changes_left += values[place] < values[place + 1]
        n_edges = bin_start = 0
        for place in range(1, n_rows):
            low, high = values[place - 1], values[place]
            if low < high:
                bins_left = max_bins - n_edges
                is_full = (place - bin_start) * bins_left >= n_rows - bin_start
                next_fills_one = values[min(place + n_rows // max_bins, n_rows - 1)] == high
                if bins_left > 1 and (is_full or next_fills_one or changes_left < bins_left):
                    middle = low / 2 + high / 2
                    edges[column, n_edges] = middle if low <= middle < high else low
                    n_edges, bin_start = n_edges + 1, place
                changes_left -= 1


def _category_features(examples: Examples, column: int, n_categories: int) -> list[_Categories]:
    cells = examples.matrix[:, column]
    codes = np.where(cells >= 0, cells, n_categories).astype(np.intp)
    counts = np.bincount(codes, minlength=n_categories + 1)[:-1]
    seen = np.flatnonzero(counts)
    own_bins = np.full(n_categories, BLANK, np.uint8)
    if len(seen) <= MOST_OWN_BINS:
        own_bins[seen] = np.arange(len(seen)) + 1
        return [_Categories(column, own_bins, None)]
    commonest = np.argsort(-counts, kind="stable")[: MOST_OWN_BINS - 1]
    commonest = commonest[counts[commonest] >= OWN_BIN_ROWS]
    own_bins[seen] = len(commonest) + 1
    own_bins[commonest] = np.arange(len(commonest)) + 1
    features = [_Categories(column, own_bins, None)] if len(commonest) else []
    for target in _mean_targets(examples):
        features.append(_Categories(column, *_mean_bins(codes, counts, target, examples.weights)))
    return features


def _mean_targets(examples: Examples) -> list[Array]:
    if examples.n_outputs <= 2:
        return [examples.labels]
    commonest = np.argsort(-np.bincount(examples.labels), kind="stable")[:MOST_MEANS]
    return [examples.labels == code for code in commonest]


def _mean_bins(
    codes: Array, counts: Array, target: Array, weights: Floats | None
) -> tuple[Array, Array]:
    """The bin of each category's mean target, and of each training row's.

    A row's mean leaves out the fold that holds it, or it would give away the row's own label.
    """
    weights = np.ones(len(codes)) if weights is None else weights / weights.mean()
    folds = np.random.default_rng(0).integers(MEAN_FOLDS, size=len(codes))
    cells, shape = codes * MEAN_FOLDS + folds, (len(counts) + 1, MEAN_FOLDS)
    excess = weights * (target - np.average(target, weights=weights))
    sums, sizes = (np.bincount(cells, x, np.prod(shape)).reshape(shape) for x in (excess, weights))
    all_sums, all_sizes = sums.sum(axis=1), sizes.sum(axis=1) + PRIOR_ROWS
    row_means = ((all_sums[:, None] - sums) / (all_sizes[:, None] - sizes)).ravel()[cells]
    edges = quantile_edges(row_means[:, None], np.array([0]), MEAN_BINS)[0]
    category_bins = np.where(counts > 0, 1 + edges.searchsorted(all_sums / all_sizes)[:-1], BLANK)
    row_bins = np.where(codes < len(counts), 1 + edges.searchsorted(row_means), BLANK)
    return category_bins.astype(np.uint8), row_bins.astype(np.uint8)
