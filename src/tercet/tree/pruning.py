"""The ways of pruning that only turn nodes into leaves. Each is cheap beside growing."""

import heapq
from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Floats, Ints
from tercet.numerics.jit import kernel
from tercet.tree.classification import Tree
from tercet.tree.routing import LEAF, TIE
from tercet.tree.structure import TreeStructure
from tercet.tree.training_rows import TrainingRows

COLLAPSE_SLACK = 1e-3  # C4.5 keeps a subtree that lowers the training errors by more than this
_HOLDOUT_ROWS = 1024  # few enough that the nodes they visit stay in the cache


class PruningCosts(NamedTuple):
    """Each node's cost as a leaf and with its test, and whether it becomes a leaf."""

    as_leaf: Floats
    as_subtree: Floats
    leaves: Bools


def best_first(tree: TreeStructure, max_leaves: int) -> PruningCosts:
    """What best-first growth keeps of a binary tree: at each turn, the most useful split."""
    decreases = (tree.decreases / (tree.impurities[0] or 1.0)).round(12)
    leaves = np.ones(len(tree), np.bool_)
    waiting, n_leaves = [(0.0, 0)], 1
    while waiting and n_leaves < max_leaves:
        _, node = heapq.heappop(waiting)
        if tree.column[node] != LEAF:
            leaves[node] = False
            n_leaves += 1
            for child in range(tree.child_offsets[node], tree.child_offsets[node + 1]):
                heapq.heappush(waiting, (-decreases[child], child))
    return PruningCosts(_risks(tree), _risks(tree) - tree.decreases, leaves)


@kernel
def _add_up(child_offsets: Ints, as_leaf: Floats, as_subtree: Floats, pruning: bool) -> None:
    for node in range(len(as_leaf) - 1, -1, -1):
        if child_offsets[node] == child_offsets[node + 1]:
            as_subtree[node] = as_leaf[node]
        for child in range(child_offsets[node], child_offsets[node + 1]):
            as_subtree[node] += (
                min(as_leaf[child], as_subtree[child]) if pruning else as_subtree[child]
            )


def subtree_costs(
    tree: TreeStructure, as_leaf: Floats, pruning: bool, own: Floats | None = None
) -> Floats:
    """The cost of each node's leaves, plus the `own` costs of its tests.

    With `pruning`, each subtree below the node has become a leaf where that costs less.
    """
    as_subtree = np.zeros(len(tree)) if own is None else own.copy()
    _add_up(tree.child_offsets.copy(), as_leaf, as_subtree, pruning)
    return as_subtree


def _leaves_unless_worse(
    as_leaf: Floats, as_subtree: Floats, slack: float | Floats
) -> PruningCosts:
    return PruningCosts(as_leaf, as_subtree, as_leaf <= as_subtree + slack)


def training_errors(tree: Tree) -> PruningCosts:
    """C4.5's collapsing."""
    errors = tree.errors
    return _leaves_unless_worse(errors, subtree_costs(tree, errors, pruning=False), COLLAPSE_SLACK)


def _risks(tree: TreeStructure) -> Floats:
    return np.asarray(tree.impurities * tree.weights / tree.weights[0])


def cost_complexity(tree: TreeStructure, alpha: float) -> PruningCosts:
    """CART's: the leaves' impurities, by their share of the weight, plus `alpha` for each."""
    costs = _risks(tree) + alpha
    return _leaves_unless_worse(costs, subtree_costs(tree, costs, pruning=True), costs * 1e-12)


def cost_complexity_path(tree: TreeStructure) -> tuple[Floats, Floats]:
    """Each alpha at which the weakest link goes, and the leaves' impurity from then on."""
    risks = _risks(tree)
    # For each subtree, its links as (-alpha, risk added, leaves lost): the strongest first.
    links: list[list[tuple[float, float, int]]] = [[] for _ in risks]
    offsets, decreases = tree.child_offsets.tolist(), tree.decreases.tolist()
    for node in reversed(np.flatnonzero(tree.column != LEAF).tolist()):
        *others, merged = sorted(links[offsets[node] : offsets[node + 1]], key=len)
        for other in others:
            while other:
                heapq.heappush(merged, other.pop())
        added, lost = decreases[node], len(others)
        while merged and -merged[0][0] >= added / lost * (1 - TIE):  # those go with this node
            _, more_added, more_lost = heapq.heappop(merged)
            added, lost = added + more_added, lost + more_lost
        heapq.heappush(merged, (-added / lost, added, lost))
        links[node] = merged
    first = (-0.0, risks[tree.column == LEAF].sum(), 0)
    path = np.array([first, *sorted(links[0], reverse=True)])
    alphas = -path[:, 0]
    last_of_equals = np.append(alphas[1:] > alphas[:-1] * (1 + TIE), True)
    return alphas[last_of_equals], path[:, 1].cumsum()[last_of_equals]


def holdout_errors(
    tree: TreeStructure, holdout: TrainingRows, when: str, keep_ties: bool = False
) -> PruningCosts:
    """Reduced-error pruning: a test stays only if it does better on the held-out rows.

    "pre" judges a test with its branches as leaves, as if before growing them. "post" judges it
    with what is left of its subtree, which `keep_ties` keeps even if it only does as well.
    """
    errors, staying = holdout_losses(tree, holdout)
    if when == "pre":
        with_test = staying + np.bincount(tree.parents[1:], errors[1:], len(tree))
    else:
        with_test = subtree_costs(tree, errors, pruning=True, own=staying)
    if keep_ties and when == "post":
        return PruningCosts(errors, with_test, errors < with_test * (1 - TIE))
    return _leaves_unless_worse(errors, with_test, errors * TIE)


def holdout_losses(tree: TreeStructure, holdout: TrainingRows) -> tuple[Floats, Floats]:
    """Each node's loss as a leaf, and on just the rows that stay there. Blended rows are split."""
    as_leaf, staying = np.zeros((2, len(tree)))
    for start in range(0, len(holdout.matrix), _HOLDOUT_ROWS):
        block = holdout.take(slice(start, start + _HOLDOUT_ROWS))
        offsets, visits = tree.visits(block.matrix)
        counts = np.diff(offsets)
        losses = visits.shares * tree.losses(visits.nodes, block.truths.repeat(counts))
        if block.weights is not None:
            losses *= block.weights.repeat(counts)
        np.add.at(as_leaf, visits.nodes, losses)
        np.add.at(staying, visits.nodes[visits.stays], losses[visits.stays])
    return as_leaf, staying
