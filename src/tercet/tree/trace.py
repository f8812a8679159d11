"""The steps of growing and pruning a tree, as plain records of what the real kernels found.

Gains and impurities are per unit of weight, as textbooks give them. Every node id is one of
`Trace.grown`, whose accessors give its path, class weights and impurity.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats, Ints
from tercet.tree import pessimistic, pruning
from tercet.tree.algorithms import C45, CART, TreeAlgorithm, grow_whole
from tercet.tree.classification import Tree, impurities_of
from tercet.tree.grower import Frontier, SearchScratch
from tercet.tree.history import midpoints
from tercet.tree.routing import LEAF
from tercet.tree.search import NO_SPLIT, SplitSearch
from tercet.tree.splits import ELIGIBLE, LISTED, apply_categories
from tercet.tree.training_rows import TrainingRows


class Cut(NamedTuple):
    threshold: float  # a midpoint, or infinity for blank against not blank
    gain: float  # before C4.5's charge
    impurity: float  # of the two sides together
    blank_branch: int | None  # CART, if the node has blanks in this column


class Side(NamedTuple):
    """One branch of a candidate test. In ID3 and C4.5, rows with a blank are in none."""

    categories: tuple[int, ...]
    class_weights: Floats
    impurity: float


@dataclass(frozen=True)
class Candidate:
    """A column's best test at a node: `gain = known_share * (before - after) - charge`."""

    column: int
    gain: float
    known_share: float  # of the node's weight; always 1 in CART, where blanks take a side
    before: float  # the impurity of those rows
    after: float  # the branches' impurities, averaged by weight: CART's "Gini index" of a test
    sides: tuple[Side, ...]
    threshold: float | None  # a midpoint; the C4.5 tree has the training value at or below it
    blank_branch: int | None  # as in a Cut
    cuts: tuple[Cut, ...]  # every one allowed, ascending; none for a categorical column
    # C4.5 alone:
    charge: float = 0.0  # log2(len(cuts)) over the node's weight
    split_information: float | None = None
    gain_ratio: float | None = None
    eligible: bool = True  # whether its gain reaches the average


@dataclass(frozen=True)
class NodeStep:
    node: int
    candidates: tuple[Candidate, ...]  # the columns that can split the node
    chosen: int | None  # a column
    # Why it is a leaf: "pure", "nearly_pure", "too_small", "max_depth", "no_test" or "low_gain".
    stop: str | None
    average_gain: float | None = None  # C4.5


class PruningStep(NamedTuple):
    """One decision. The costs depend on the method:

    - "collapse": training errors
    - "pessimistic": estimated errors
    - "best_first": impurity
    - "cost_complexity": impurity, plus alpha for each leaf
    - "reduced_error_pre", "reduced_error_post": held-out errors
    """

    method: str
    node: int  # whose test is judged; it may have been raised above its first place
    action: str  # "keep", "leaf" or "raise"
    as_leaf: float
    as_subtree: float
    as_branch: float | None = None  # with the heaviest branch in the node's place
    heaviest: int | None = None  # the node whose test heads that branch, if it is not a leaf


@dataclass
class Trace:
    grown: Tree  # before any pruning
    tree: Tree  # what `fit` gives
    nodes: list[NodeStep]  # of the first `max_nodes` nodes, so `nodes[i].node == i`
    prunings: list[PruningStep] = field(default_factory=list)


def trace(
    algorithm: TreeAlgorithm,
    training: TrainingRows,
    max_nodes: int,
    holdout: TrainingRows | None = None,
    when: str = "post",
) -> Trace:
    recorder = _Recorder(algorithm, training, max_nodes)
    grown = grow_whole(algorithm, training, 1, recorder.watch)
    nodes = [recorder.step(grown, node) for node in range(min(len(grown), max_nodes))]
    result, ids = Trace(grown, grown, nodes), np.arange(len(grown), dtype=np.int32)
    if isinstance(algorithm, C45):
        ids = _prune(result, ids, "collapse", pruning.training_errors(grown), top_down=True)
        if algorithm.confidence:
            _prune_pessimistic(result, ids, training, algorithm.confidence)
    if isinstance(algorithm, CART) and algorithm.max_leaf_nodes:
        ids = _prune(
            result,
            ids,
            "best_first",
            pruning.best_first(grown, algorithm.max_leaf_nodes),
            top_down=True,
        )
    if isinstance(algorithm, CART) and algorithm.ccp_alpha:
        costs = pruning.cost_complexity(result.tree, algorithm.ccp_alpha)
        ids = _prune(result, ids, "cost_complexity", costs, top_down=False)
    if holdout:
        costs = pruning.holdout_errors(result.tree, holdout, when)
        _prune(result, ids, f"reduced_error_{when}", costs, top_down=when == "pre")
    return result


def _prune(
    result: Trace, ids: Ints, method: str, costs: pruning.PruningCosts, top_down: bool
) -> Ints:
    """Record and apply one method. `ids` names the tree's nodes, before and, returned, after."""
    tree = result.tree
    kept = pruning.kept_nodes(tree, costs.leaves)
    judged = kept if top_down else np.arange(len(tree))[::-1]
    for node in judged[tree.column[judged] != LEAF]:
        action = "leaf" if costs.leaves[node] else "keep"
        as_leaf, as_subtree = float(costs.as_leaf[node]), float(costs.as_subtree[node])
        result.prunings.append(PruningStep(method, int(ids[node]), action, as_leaf, as_subtree))
    result.tree = pruning.with_leaves(tree, costs.leaves)
    return ids[kept]


def _prune_pessimistic(result: Trace, ids: Ints, training: TrainingRows, confidence: float) -> None:
    tests = {node: int(ids[node]) for node in np.flatnonzero(result.tree.column != LEAF).tolist()}
    result.tree, decisions = pessimistic.prune_with_decisions(result.tree, training, confidence)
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
        self.algorithm, self.training, self.max_nodes = algorithm, training, max_nodes
        self.rule = algorithm.rule(training)
        self.searched: dict[int, NodeStep] = {}

    def watch(self, frontier: Frontier, search: SplitSearch) -> None:
        for slot, place in enumerate(frontier.open_nodes.tolist()):
            if frontier.first_id + place >= self.max_nodes:
                return
            candidates = tuple(
                self._candidate(frontier, search, slot, column)
                for column in np.flatnonzero(
                    search.candidates["gain"][:, slot] != NO_SPLIT
                ).tolist()
            )
            node = frontier.level.nodes[place]
            average = (
                float(search.average_gain[slot] / node["weight"])
                if self.rule.gain_ratio
                else np.inf
            )
            is_leaf = node["column"] == LEAF
            self.searched[frontier.first_id + place] = NodeStep(
                frontier.first_id + place,
                candidates,
                None if is_leaf else int(node["column"]),
                ("low_gain" if candidates else "no_test") if is_leaf else None,
                average if average < np.inf else None,
            )

    def step(self, grown: Tree, node: int) -> NodeStep:
        if node in self.searched:
            return self.searched[node]
        weights = grown.distribution(node)
        if np.count_nonzero(weights) == 1:
            stop = "pure"
        elif grown.depths[node] == self.algorithm.depth_limit:
            stop = "max_depth"
        else:
            stop = (
                "nearly_pure"
                if weights.sum() - weights.max() < self.rule.min_errors
                else "too_small"
            )
        return NodeStep(node, (), None, stop)

    def _candidate(
        self, frontier: Frontier, search: SplitSearch, slot: int, column: int
    ) -> Candidate:
        found, node = (
            search.candidates[column, slot],
            frontier.level.nodes[frontier.open_nodes[slot]],
        )
        cases = slice(node["first_case"], node["first_case"] + node["n_cases"])
        values = self.training.matrix[frontier.level.case_row[cases], column]
        has_side = bool(np.isnan(values).any()) and not self.rule.multiway
        ordered, threshold = np.sort(values), None
        thresholds, tried = midpoints(ordered[:-1], ordered[1:]), search.tried[column, :, cases]
        if self.training.n_categories[column]:
            branches, categories = self._branches(frontier, slot, column)
            branches = branches[cases]
        else:
            threshold = float(thresholds[found["n_below"] - 1])
            blank = -1 if self.rule.multiway else 1 - found["blanks_left"]
            branches, categories = np.where(np.isnan(values), blank, values > threshold), [(), ()]

        weights = np.zeros((len(categories) + 1, self.training.n_classes))  # blended cases go last
        labels = self.training.labels[frontier.level.case_row[cases]]
        case_weights = frontier.level.case_weight
        np.add.at(weights, (branches, labels), case_weights[cases] if len(case_weights) else 1.0)
        weights[-1] = weights[:-1].sum(axis=0)
        offsets = np.arange(len(weights) + 1) * self.training.n_classes
        *impurities, before = impurities_of(weights.ravel(), offsets, self.rule.entropy).tolist()
        known, weight = float(weights[-1].sum()), float(node["weight"])

        places, lefts = (tried.T != NO_SPLIT).nonzero()
        cuts = tuple(
            Cut(at, gain / weight, max(before - gain / known, 0.0), 1 - left if has_side else None)
            for at, gain, left in zip(
                thresholds[places].tolist(),
                tried[lefts, places].clip(0).tolist(),
                lefts.tolist(),
                strict=True,
            )
        )
        candidate = Candidate(
            column,
            max(float(found["gain"]), 0.0) / weight,
            known / weight,
            before,
            max(before - float(found["gain"]) / known, 0.0),
            tuple(map(Side, categories, weights, impurities)),
            threshold,
            int(branches[np.isnan(values)][0]) if has_side else None,
            cuts,
        )
        if not self.rule.gain_ratio:
            return candidate
        gain = candidate.gain - float(found["charge"]) / weight
        information = float(found["split_information"]) / weight
        return replace(
            candidate,
            gain=gain,
            charge=float(found["charge"]) / weight,
            split_information=information,
            gain_ratio=gain / information,
            eligible=bool(found["standing"] == ELIGIBLE),
        )

    def _branches(
        self, frontier: Frontier, slot: int, column: int
    ) -> tuple[Ints, list[tuple[int, ...]]]:
        """Split a copy of a node. Returns each case's branch, and each branch's codes."""
        node = frontier.level.nodes[frontier.open_nodes[[slot]]]
        node["column"], node["n_branches"] = column, 0
        level, scratch = frontier.level._replace(nodes=node), SearchScratch.empty(self.training)
        branches = np.empty(len(level.case_row), np.int32)
        listed = np.empty(self.training.n_categories[column], LISTED)
        count = apply_categories(
            frontier.sorted_columns,
            level,
            self.rule,
            np.zeros(1, np.int32),
            scratch.table,
            scratch.totals,
            branches,
            listed,
        )
        codes, sides = self.training.matrix[listed["row"][:count], column], listed["branch"][:count]
        return branches, [
            tuple(map(int, codes[sides == side])) for side in range(node["n_branches"][0])
        ]
