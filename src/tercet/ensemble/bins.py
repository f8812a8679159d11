"""Cells as bytes. A *feature* is a column whose values have been put into at most 255 bins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, flat_view, require, require_array
from tercet.ensemble.lanes import FAN, count_below
from tercet.numerics.jit import kernel
from tercet.runtime.threads import run_blocks

BLANK = 0  # the bin of blanks and unseen categories; values have the bins from 1
MOST_BINS = 255
TILE_ROWS = 128  # of a row-major table, which stay in the cache while each feature is read
BLOCK_CELLS = 2**18


@dataclass(frozen=True, eq=False)
class Binning:
    """How each feature's bin follows from a column of the coded matrix.

    A number's bin is 1 plus the count of its feature's edges that are less than it. A category's
    is `category_bins[category_starts[feature] + code]`. One column may give several features.
    """

    columns: Ints  # (features,)
    edges: Floats  # (features, a multiple of FAN): ascending, and padded with at least one infinity
    category_starts: Ints  # (features + 1,); a numeric feature has no categories
    category_bins: Array  # uint8

    def apply(self, matrix: Floats, n_threads: int = 1, out: Array | None = None) -> Array:
        """(features, rows) of uint8. `out` may have room for further rows."""
        bins = np.empty((len(self.columns), len(matrix)), np.uint8) if out is None else out
        source = (*flat_view(matrix), *self.tables)
        block = max(TILE_ROWS, BLOCK_CELLS // max(1, len(bins)))
        run_blocks(lambda a, b: bin_rows(*source, a, b, bins, a), len(matrix), block, n_threads)
        return bins

    @cached_property
    def tables(self) -> tuple[Ints, Floats, Ints, Array]:
        """What `bin_rows` reads. Every `FAN`th edge is put in front, for a search in two steps."""
        coarse = np.full((len(self.edges), FAN), np.inf)
        coarse[:, : self.edges.shape[1] // FAN] = self.edges[:, FAN - 1 :: FAN]
        edges = np.hstack([coarse, self.edges])
        return self.columns, edges, self.category_starts, self.category_bins

    @property
    def is_categorical(self) -> Bools:
        return np.diff(self.category_starts) > 0

    def bins_of_categories(self, feature: int) -> Array:
        return self.category_bins[self.category_starts[feature] : self.category_starts[feature + 1]]

    def check(self, n_categories: Ints) -> None:
        require_array(self.columns, np.int32, (None,), "Binning.columns")
        n_features = len(self.columns)
        require(((self.columns >= 0) & (self.columns < len(n_categories))).all(), "Binning.columns")
        require_array(self.edges, np.float64, (n_features, None), "Binning.edges")
        require(self.edges.shape[1] in range(FAN, MOST_BINS + 2, FAN), "Binning.edges")
        require((self.edges[:, :-1] <= self.edges[:, 1:]).all(), "Binning.edges")
        require((self.edges[:, MOST_BINS - 1 :] == np.inf).all(), "Binning.edges")
        require((self.edges[:, -1] == np.inf).all(), "Binning.edges")
        require_array(self.category_starts, np.int32, (n_features + 1,), "Binning.category_starts")
        starts = np.cumulative_sum(n_categories[self.columns], include_initial=True)
        require((self.category_starts == starts).all(), "Binning.category_starts")
        require_array(self.category_bins, np.uint8, (starts[-1],), "Binning.category_bins")


@kernel
def bin_rows(
    cells: Floats,
    row_step: int,
    column_step: int,
    columns: Ints,
    edges: Floats,
    category_starts: Ints,
    category_bins: Array,
    start: int,
    stop: int,
    bins: Array,
    first_place: int,
) -> None:
    """Write the bins of the rows from `start` to `stop`, from `bins[:, first_place]` onwards."""
    tile_rows = TILE_ROWS if row_step > 1 else max(1, stop - start)
    for tile in range(start, stop, tile_rows):
        for feature in range(len(columns)):
            first_category = category_starts[feature]
            n_categories = category_starts[feature + 1] - first_category
            has_few_edges = edges[feature, 0] == np.inf
            for row in range(tile, min(tile + tile_rows, stop)):
                value = cells[np.uint64(row * row_step + columns[feature] * column_step)]
                if n_categories:
                    is_known = 0 <= value < n_categories
                    found = category_bins[first_category + int(value)] if is_known else BLANK
                else:
                    passed = 0 if has_few_edges else FAN * count_below(edges, feature, 0, value)
                    found = passed + count_below(edges, feature, FAN + passed, value)
                    found += value == value  # a blank is above no edge
                bins[feature, np.uint64(first_place + row - start)] = found
