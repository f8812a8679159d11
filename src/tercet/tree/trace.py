"""The steps of growing and pruning a tree, as plain records of what the real kernels found.

Gains and impurities are per unit of weight, as textbooks give them. Every node id is one of
`Trace.grown`, whose accessors give its path, class weights and impurity.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from tercet.arrays import Ints
from tercet.tree import pessimistic
from tercet.tree.algorithms import C45, Judge, TreeAlgorithm, grow_whole
from tercet.tree.candidates import Candidate, candidates_at
from tercet.tree.classification import Tree
from tercet.tree.frontier import Frontier
from tercet.tree.grower import Grower
from tercet.tree.kernel_types import Record
from tercet.tree.levels import CLOSED
from tercet.tree.pruning import PruningCosts, holdout_losses
from tercet.tree.routing import LEAF
from tercet.tree.search import SplitSearch
from tercet.tree.structure import TreeStructure
from tercet.tree.training_rows import TrainingRows

_TOP_DOWN = ("collapse", "best_first", "reduced_error_pre")  # the other methods work upwards


@dataclass(frozen=True)
class NodeStep:
    node: int
    candidates: tuple[Candidate, ...]  # the columns that can split the node
    chosen: int | None  # a column
    # Why it is a leaf: "pure", "nearly_pure", "too_small", "max_depth", "no_test" or "low_gain".
    stop: str | None
    average_gain: float | None = None  # C4.5
    tied: tuple[int, ...] = ()  # other columns that scored as well as the chosen one


class PruningStep(NamedTuple):
    """One decision. The costs depend on the method:

    - "collapse": training errors
    - "pessimistic": estimated errors
    - "best_first": impurity
    - "cost_complexity": impurity, plus alpha for each leaf
    - "reduced_error_pre", "reduced_error_post": held-out errors, or squared errors
    """

    method: str
    node: int  # whose test is judged; it may have been raised above its first place
    action: str  # "keep", "leaf" or "raise"
    as_leaf: float
    as_subtree: float
    as_branch: float | None = None  # with the heaviest branch in the node's place
    heaviest: int | None = None  # the node whose test heads that branch, if it is not a leaf


class ValidationLosses(NamedTuple):
    """Of the rows that reduced-error pruning uses: their errors, or squared errors."""

    weight: float
    before: float
    after: float


@dataclass
class Trace:
    grown: TreeStructure  # before any pruning
    tree: TreeStructure  # what `fit` gives
    nodes: list[NodeStep]  # of the first `max_nodes` nodes, so `nodes[i].node == i`
    preferred: tuple[int, ...]  # the columns that were asked to win ties
    prunings: list[PruningStep] = field(default_factory=list)
    validation: ValidationLosses | None = None


def trace(
    algorithm: TreeAlgorithm,
    training: TrainingRows,
    max_nodes: int,
    by_holdout: dict[str, Judge],
    holdout: TrainingRows | None,
) -> Trace:
    recorder = _Recorder(algorithm, training, max_nodes)
    grown = grow_whole(algorithm, training, 1, recorder.watch)
    result, ids = (
        Trace(grown, grown, recorder.steps, algorithm.preferred),
        np.arange(len(grown), dtype=np.int32),
    )
    for method, judge in (algorithm.trimming() | algorithm.pruning()).items():
        ids = _prune(result, ids, method, judge(result.tree))
    if holdout:
        unpruned = result.tree
        for method, judge in by_holdout.items():
            _prune(result, ids, method, judge(unpruned))
        before, after = (holdout_losses(tree, holdout)[1].sum() for tree in (unpruned, result.tree))
        result.validation = ValidationLosses(holdout.total_weight, before, after)
    if isinstance(algorithm, C45) and algorithm.confidence:
        _prune_pessimistic(result, ids, training, algorithm)
    return result


def _prune(result: Trace, ids: Ints, method: str, costs: PruningCosts) -> Ints:
    """Record and apply one method. `ids` names the tree's nodes, before and, returned, after."""
    tree = result.tree
    kept = tree.kept_nodes(costs.leaves)
    judged = kept if method in _TOP_DOWN else np.arange(len(tree))[::-1]
    for node in judged[tree.column[judged] != LEAF]:
        action = "leaf" if costs.leaves[node] else "keep"
        as_leaf, as_subtree = float(costs.as_leaf[node]), float(costs.as_subtree[node])
        result.prunings.append(PruningStep(method, int(ids[node]), action, as_leaf, as_subtree))
    result.tree = tree.with_leaves(costs.leaves)
    return ids[kept]


def _prune_pessimistic(result: Trace, ids: Ints, training: TrainingRows, algorithm: C45) -> None:
    tree, confidence = cast(Tree, result.tree), cast(float, algorithm.confidence)
    tests = {node: int(ids[node]) for node in np.flatnonzero(tree.column != LEAF).tolist()}
    tree, decisions = pessimistic.prune_pessimistic(tree, training, confidence)
    result.tree = tree.favouring(algorithm.preferred_class)
    for *costs, node, heaviest, code in decisions.tolist():
        as_leaf, as_subtree, as_branch = costs
        action = ("keep", "leaf", "raise")[code]
        result.prunings.append(
            PruningStep(
                "pessimistic",
                tests[node],
                action,
                as_leaf,
                as_subtree,
                as_branch,
                tests.get(heaviest),
            )
        )
        if code == pessimistic.RAISE:
            tests[node] = tests[heaviest]
        elif code == pessimistic.MAKE_LEAF:
            del tests[node]


class _Recorder:
    def __init__(self, algorithm: TreeAlgorithm, training: TrainingRows, max_nodes: int) -> None:
        self.rule, self.max_nodes = algorithm.rule(training), max_nodes
        self.steps: list[NodeStep] = []  # levels come in turn, so nodes come breadth first

    def watch(self, grower: Grower, frontier: Frontier, search: SplitSearch) -> None:
        n_nodes, _, depth, _ = frontier.status.item()
        for place in range(min(n_nodes, self.max_nodes - len(self.steps))):
            node, number = frontier.level.nodes[place], len(self.steps)
            if node["slot"] == CLOSED:
                self.steps.append(
                    NodeStep(number, (), None, self._why_closed(frontier, node, depth))
                )
                continue
            found, chosen = candidates_at(grower, frontier, search, place), int(node["column"])
            average = float(node["average_gain"] / node["weight"]) if self.rule.gain_ratio else None
            average = None if average == np.inf else average
            if chosen == LEAF:
                stop = "low_gain" if found else "no_test"
                self.steps.append(NodeStep(number, found, None, stop, average))
            else:
                tied = self._tied(found, chosen, node)
                self.steps.append(NodeStep(number, found, chosen, None, average, tied))

    def _why_closed(self, frontier: Frontier, node: Record, depth: int) -> str:
        if node["n_groups"] == 1:
            return "pure"
        if depth == self.rule.max_depth:
            return "max_depth"
        weights = frontier.level.groups["weight"][node["first_group"] :][: node["n_groups"]]
        return (
            "nearly_pure" if weights.sum() - weights.max() < self.rule.min_errors else "too_small"
        )

    def _tied(self, found: tuple[Candidate, ...], chosen: int, node: Record) -> tuple[int, ...]:
        scores = {each.column: each.gain_ratio or each.gain for each in found if each.eligible}
        least = scores.pop(chosen) - node["tolerance"] * node["unit"] / node["weight"]
        return tuple(column for column, score in scores.items() if score >= least)
