"""Trees as the growers write them down, and the way from there to `FlatTrees`."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.ensemble.binning import BinnedRows
from tercet.ensemble.bins import Binning
from tercet.ensemble.lanes import FAN
from tercet.ensemble.nodes import LEAF, NO_SET, NODE, SET_BYTES
from tercet.ensemble.trees import FlatTrees
from tercet.numerics.jit import inlined
from tercet.runtime.threads import run_all

DRAFT = np.dtype(
    [
        *((name, NODE[name]) for name in NODE.names or ()),  # `left` counts from the node itself
        ("is_root", np.bool_),
        ("n_values", np.int32),
        ("gain", np.float32),
        ("weight", np.float64),
    ],
    align=True,
)
NODES, SETS, VALUES = range(3)


class Notebook(NamedTuple):
    """Room for the trees of one compiled call. Values are written in the order of their leaves."""

    nodes: Array
    sets: Array
    value_scores: Ints
    values: Floats
    used: Longs  # how many NODES, SETS and VALUES


def new_notebook(n_nodes: int, n_values: int) -> Notebook:
    sets = np.empty((n_nodes // 2 + 1, SET_BYTES), np.uint8)
    values = np.empty(n_values, np.int32), np.empty(n_values)
    return Notebook(np.empty(n_nodes, DRAFT), sets, *values, np.zeros(3, np.int64))


@inlined
def add_leaf(nodes: Array, used: Longs, is_root: bool) -> int:
    at: int = used[NODES]
    node = nodes[at]
    node.feature, node.set, node.is_root = LEAF, NO_SET, is_root
    node.left = node.cut = node.blank_left = node.n_values = node.gain = node.weight = 0
    used[NODES] += 1
    return at


@inlined
def add_set(sets: Array, used: Longs, members: Array) -> int:
    which: int = used[SETS]
    for byte in range(SET_BYTES):
        sets[which, byte] = members[byte]
    used[SETS] += 1
    return which


@inlined
def add_up_weights(nodes: Array) -> None:
    """From the weights of a tree's leaves, those of its other nodes."""
    for at in range(len(nodes) - 1, -1, -1):
        if nodes[at].feature != LEAF:
            left = at + nodes[at].left
            nodes[at].weight = nodes[left].weight + nodes[left + 1].weight


class Draft(NamedTuple):
    """Whole trees, which can be joined to others as they are."""

    nodes: Array
    sets: Array  # in the order of their nodes
    value_scores: Ints
    values: Floats


def tear_out(notebook: Notebook) -> Draft:
    """A copy of what is written, which leaves the notebook empty."""
    n_nodes, n_sets, n_values = notebook.used.tolist()
    notebook.used[:] = 0
    nodes = _as_bytes(notebook.nodes[:n_nodes]).copy().view(DRAFT)
    sets = notebook.sets[nodes["set"][nodes["set"] != NO_SET] if n_sets else []]
    value_scores, values = notebook.value_scores[:n_values], notebook.values[:n_values]
    return Draft(nodes, sets, value_scores.copy(), values.copy())


def joined(drafts: Sequence[Draft]) -> Draft:
    nodes, *others = zip(*drafts, strict=True)
    return Draft(np.concatenate([*map(_as_bytes, nodes)]).view(DRAFT), *map(np.concatenate, others))


def assemble(
    drafts: Sequence[Draft], table: BinnedRows, n_scores: int, n_threads: int = 1
) -> tuple[FlatTrees, Floats]:
    """The trees, with only the features and edges that they use, and each column's gain."""
    parts, *others = zip(*drafts, strict=True)
    nodes, (sets, value_scores, values) = _by_field(parts, n_threads), map(np.concatenate, others)
    feature, n_nodes = nodes["feature"], len(nodes["feature"])
    nodes["set"][np.flatnonzero(nodes["set"] != NO_SET)] = np.arange(len(sets))

    def starts_and_gains() -> tuple[Ints, Floats]:
        starts = np.cumulative_sum(nodes["n_values"], dtype=np.int32, include_initial=True)
        return starts, np.bincount(feature + 1, nodes["gain"], len(table.n_bins) + 1)[1:]

    jobs: list[Callable[[], Any]] = [
        partial(_trimmed, table.binning, feature, nodes["cut"]),
        starts_and_gains,
    ]
    (binning, new_features, new_cuts), (value_starts, gains) = run_all(call, jobs, n_threads)
    trees = FlatTrees(
        n_columns=table.n_columns,
        n_scores=n_scores,
        binning=binning,
        roots=np.append(np.flatnonzero(nodes["is_root"]), n_nodes).astype(np.int32),
        feature=new_features,
        left=nodes["left"],
        cut=new_cuts,
        blank_left=nodes["blank_left"].view(np.bool_),
        set=nodes["set"],
        sets=sets,
        weight=nodes["weight"],
        value_starts=value_starts,
        value_scores=value_scores,
        values=values,
    )
    return trees, np.bincount(table.binning.columns, gains, table.n_columns).astype(np.float64)


def _by_field(parts: Sequence[Array], n_threads: int) -> dict[str, Array]:
    """An array for each field of all the nodes, with `left` counted from the first of them."""
    starts = np.cumulative_sum([*map(len, parts)], include_initial=True)
    fields = {name: np.empty(starts[-1], DRAFT[name]) for name in DRAFT.names or ()}

    def copy(which: int) -> None:  # a part stays in the cache while its fields are read
        start, stop = starts[which : which + 2]
        for name, field in fields.items():
            field[start:stop] = parts[which][name]
        fields["left"][start:stop] += np.arange(start, stop, dtype=np.int32)

    run_all(copy, range(len(parts)), n_threads)
    return fields


def _trimmed(binning: Binning, feature: Array, cut: Array) -> tuple[Binning, Ints, Array]:
    """A binning with no more than the nodes need, and their features and cuts in its terms."""
    n_features, width = binning.edges.shape
    is_cut = np.zeros((n_features + 1, 256), np.bool_)  # the last row takes the leaves
    places = feature * np.intp(256) + cut
    is_cut.ravel()[places] = True
    is_used = is_cut[:-1].any(axis=1)
    is_cut[:, 0] = False  # no edge lies between the blanks and the numbers
    new_cuts = is_cut.cumsum(axis=1, dtype=np.uint8)
    new_cuts[:-1][binning.is_categorical] = np.arange(256)

    edges = np.sort(np.where(is_cut[:-1, 1 : width + 1], binning.edges[:, :255], np.inf)[is_used])
    n_edges = np.count_nonzero(edges < np.inf, axis=1).max(initial=0)
    padded = np.full((len(edges), n_edges // FAN * FAN + FAN), np.inf)
    padded[:, :n_edges] = edges[:, :n_edges]
    sizes = np.diff(binning.category_starts)
    starts = np.cumulative_sum(sizes[is_used], dtype=np.int32, include_initial=True)
    category_bins = binning.category_bins[np.repeat(is_used, sizes)]
    new_features = np.append(is_used.cumsum() - 1, LEAF).astype(np.int32)
    trimmed = Binning(binning.columns[is_used], padded, starts, category_bins)
    return trimmed, new_features.take(feature), new_cuts.take(places)


def _as_bytes(nodes: Array) -> Array:
    """NumPy copies records a field at a time, and bytes many times faster."""
    return nodes.view(np.uint8)
