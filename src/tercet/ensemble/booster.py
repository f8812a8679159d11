"""One sequence of boosted trees being grown: its settings, and the kernel's buffers."""

import threading
from dataclasses import dataclass

import numpy as np

from tercet.arrays import Array, Longs
from tercet.ensemble.binning import BinnedRows
from tercet.ensemble.chance import CHANCES
from tercet.ensemble.drafts import Draft, new_notebook, tear_out
from tercet.ensemble.gradients import BLOCK_ROWS, LINKS, Residuals
from tercet.ensemble.grower import BRANCH, GRADIENTS, GROWTH, Features, Sapling, Sorting
from tercet.ensemble.histogram import FEATURE_GROUP, TALLY_PITCH, cell_starts
from tercet.ensemble.lesson import Lesson
from tercet.ensemble.nodes import SET_BYTES
from tercet.ensemble.rounds import COUNTER_GAP, Shards, grow_trees
from tercet.ensemble.splitting import OVERREAD, SPLIT
from tercet.ensemble.sums import Packing, packing_for
from tercet.numerics.aligned import aligned_zeros
from tercet.runtime.threads import run_all

UNLIMITED = 2**31
HISTOGRAM_BYTES = 2**24  # kept for later subtraction, unless the table is far larger
SEAT_CELLS = 15_000  # of the table, to repay a further thread
FEATURE_CELLS = 150  # what the rest of the work on a feature comes to, in bins
SHARD_ROWS = 1024
MOST_SEATS = 8
# The seconds that a helper rests when it finds no work. On a busy machine it soon gives up.
PAUSES = tuple(0.0002 * 1.5**turn for turn in range(16))


@dataclass(frozen=True)
class TreeRules:
    """The defaults are scikit-learn's."""

    learning_rate: float = 0.1
    max_leaf_nodes: int | None = 31
    max_depth: int | None = None
    min_samples_leaf: int = 20
    l2_regularization: float = 0.0
    max_features: float = 1.0
    subsample: float = 1.0
    splitter: str = "best"
    least_hessian: float = 1e-3  # of a leaf, in rows of mean weight
    category_l2: float = 2.0


class Booster:
    """Grows trees on the gradients of `rows`, and keeps their scores up to date."""

    def __init__(
        self, lesson: Lesson, rules: TreeRules, rows: Residuals, seed: int, n_threads: int
    ) -> None:
        table = lesson.table
        n_features, n_rows = table.by_feature.shape
        self.rows, self.growth = rows, _growth(lesson, rules, rows, seed)
        starts = cell_starts(table.n_bins)
        directions = lesson.directions[table.binning.columns]
        self.n_seats = max(1, min(n_threads, MOST_SEATS, n_rows * (n_features + 8) // SEAT_CELLS))
        n_shards = max(1, min(self.n_seats, n_rows // SHARD_ROWS))
        shares = _shares(table, self.n_seats)
        self.features = Features(table.n_bins, table.is_unordered, directions, starts, shares)
        self.shards = _shards(lesson, n_shards, self.n_seats)
        # Shards balance better than features do, but their tallies have to be added up.
        self.growth["sharded_rows"] = (12 * starts[-1] + 10_000) // (n_features + 8)
        most_leaves = min(rules.max_leaf_nodes or n_rows, n_rows // rules.min_samples_leaf)
        self.most_leaves = max(1, min(most_leaves, 2 ** min(rules.max_depth or 31, 31)))
        self.tree = _sapling(self.most_leaves, n_shards, self.n_seats, table, starts[-1])
        sorting = (np.empty((self.n_seats, 258 + OVERREAD), kind) for kind in "dqq")
        self.sorting = Sorting(*sorting)
        self.book = new_notebook(0, 0)

    def grow(self, n_trees: int) -> Draft:
        """The next trees. A round has one for each score in turn."""
        if len(self.book.values) < n_trees * self.most_leaves:
            self.book = new_notebook(2 * n_trees * self.most_leaves, n_trees * self.most_leaves)
        state = self.growth[0]
        state["step"], state["stop_tree"] = GRADIENTS, state["tree"] + n_trees
        counters = aligned_zeros((self.n_seats + 1) * COUNTER_GAP, dtype=np.int64)
        shared = (self.growth, self.rows, self.shards, self.features, self.tree, self.sorting)
        patience = 100_000 + self.shards.by_row.size // 4
        finished = threading.Event()

        def work(seat: int) -> None:
            for pause in PAUSES:
                if grow_trees(*shared, self.book, counters, seat, patience):
                    return finished.set()
                finished.wait(pause)
            return None

        run_all(work, range(self.n_seats), self.n_seats)
        return tear_out(self.book)


def _growth(lesson: Lesson, rules: TreeRules, rows: Residuals, seed: int) -> Array:
    packing = packing_for(len(lesson.labels), int(rules.min_samples_leaf))
    values = {
        "max_leaves": min(rules.max_leaf_nodes or UNLIMITED, UNLIMITED),
        "max_depth": min(rules.max_depth or UNLIMITED, UNLIMITED),
        "least_rows": min(rules.min_samples_leaf, UNLIMITED),
        "link": LINKS.index(lesson.loss.link),
        "seed": seed,
        "row_chances": max(1, rules.subsample * CHANCES),
        "feature_chances": max(1, rules.max_features * CHANCES),
        "random_cuts": rules.splitter == "random",
        "rate": rules.learning_rate * lesson.loss.step_share,
        "largest_step": lesson.loss.largest_step,
        "l2": rules.l2_regularization / lesson.unit_weight,
        "category_l2": rules.category_l2,
        "least_hessian": rules.least_hessian,
        "largest_hessian": rows.weights.max() * lesson.loss.largest_curvature,
    }
    growth = aligned_zeros(1, dtype=GROWTH)
    for name, value in (values | dict(zip(Packing._fields, packing, strict=True))).items():
        growth[name] = value
    return growth


def _shares(table: BinnedRows, n_seats: int) -> Longs:
    """Runs of features that take about equally long to search."""
    work = np.cumsum(FEATURE_CELLS + table.n_bins * np.where(table.is_unordered, 8, 1))
    middles = work - np.diff(work, prepend=0) / 2
    return middles.searchsorted(np.linspace(0, work[-1], n_seats + 1))


def _shards(lesson: Lesson, n_shards: int, n_seats: int) -> Shards:
    table = lesson.table
    n_rows, width = table.by_row.shape
    bounds = np.arange(n_shards + 1) * n_rows // n_shards // BLOCK_ROWS * BLOCK_ROWS
    bounds[-1] = n_rows
    return Shards(
        bounds=bounds,
        by_feature=table.by_feature,
        by_row=table.by_row,
        lots=lesson.lots,
        packed=np.empty(n_rows, np.int64),
        order=np.empty(2 * n_rows, np.uint32),
        tallies=aligned_zeros(2, n_shards, width * TALLY_PITCH, dtype=np.int64),
        own_tallies=aligned_zeros(n_seats, FEATURE_GROUP * TALLY_PITCH, dtype=np.int64),
        node_weights=lesson.node_weights,
    )


def _sapling(
    most_leaves: int, n_shards: int, n_seats: int, table: BinnedRows, n_cells: int
) -> Sapling:
    n_nodes, room = 2 * most_leaves - 1, max(HISTOGRAM_BYTES, 2 * table.by_feature.size)
    n_slots = max(2, min(most_leaves + 1, room // (8 * n_cells)))
    return Sapling(
        branches=np.zeros(n_nodes, BRANCH),
        spans=np.zeros((n_shards, n_nodes + 2, 2, 2), np.int64),
        leaf_weights=np.zeros((n_shards, n_nodes)),
        histograms=aligned_zeros(n_slots, n_cells + OVERREAD, dtype=np.int64),
        free_slots=np.zeros(n_slots, np.int64),
        found=aligned_zeros(n_seats, 2, dtype=SPLIT),
        root_sums=np.zeros(n_shards, np.int64),
        members=np.zeros((n_nodes, SET_BYTES), np.uint8),
    )
