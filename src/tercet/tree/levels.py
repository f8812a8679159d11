"""The nodes of one depth and their cases.

A *case* is a training row at a node, or the fraction of one that a blank sent there. Cases are
numbered afresh on each level, node by node and within a node class by class, so a node's cases
lie together in memory. The cases of one class at one node are a *group*.
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel
from tercet.tree.criteria import GrowthRule, impurity, term
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.routing import BLEND, LEAF

CLOSED = -1  # the slot of a node that may not be split

NODE = np.dtype(
    [
        ("weight", np.float64),
        ("impurity", np.float64),  # times the weight
        ("first_case", np.int32),
        ("n_cases", np.int32),
        ("first_group", np.int32),
        ("n_groups", np.int32),
        ("slot", np.int32),  # place among the level's open nodes
        ("column", np.int32),
        ("n_branches", np.int32),
        ("first_child", np.int32),  # place in the next level
        ("first_child_id", np.int32),  # and among all the nodes
        ("row_below", np.int32),  # rows that hold the values on either side of a cut
        ("row_above", np.int32),
        ("blank_branch", np.int32),
        ("n_blended", np.int32),  # cases that go down every branch
    ],
    align=True,
)
GROUP = np.dtype([("weight", np.float64), ("label", np.int32), ("stop_case", np.int32)])


class TreeLevel(NamedTuple):
    nodes: Array  # NODE
    groups: Array  # GROUP
    case_row: Ints
    case_group: Ints  # the class itself, until `tally_nodes` has run
    case_weight: Floats  # empty while every case weighs 1

    @classmethod
    def empty(cls, n_nodes: int, n_groups: int, n_cases: int, weighted: bool) -> TreeLevel:
        return cls(
            np.zeros(n_nodes, NODE),
            np.empty(n_groups, GROUP),
            np.empty(n_cases, np.int32),
            np.empty(n_cases, np.int32),
            np.empty(n_cases if weighted else 0),
        )


class Moves(NamedTuple):
    """Where the cases of one level go."""

    branch: Ints  # BLEND for a case that goes down every branch
    new_case: Ints  # for a blended case, where its new cases start in `copies`
    copies: Ints


@inlined
def weight_of(case_weight: Floats, case: int) -> float:
    return float(case_weight[np.uint32(case)]) if len(case_weight) else 1.0


@kernel
def tally_nodes(level: TreeLevel, rule: GrowthRule, open_nodes: Ints) -> tuple[int, int]:
    """Find each node's groups, and list the nodes that may be split. Returns the two counts."""
    compile_as_written()
    n_groups = n_open = 0
    for place in range(len(level.nodes)):
        node = level.nodes[place]
        node["first_group"], node["column"], node["blank_branch"] = n_groups, LEAF, BLEND
        case = as_int64(node["first_case"])
        stop, total, heaviest, terms = case + node["n_cases"], 0.0, 0.0, 0.0
        while case < stop:
            label, weight = level.case_group[case], 0.0
            while case < stop and level.case_group[np.uint32(case)] == label:
                level.case_group[np.uint32(case)] = n_groups
                weight += weight_of(level.case_weight, case)
                case += 1
            group = level.groups[n_groups]
            group["label"], group["weight"], group["stop_case"] = label, weight, case
            total, terms = total + weight, terms + term(rule, weight)
            heaviest = max(heaviest, weight)
            n_groups += 1
        node["n_groups"] = n_groups - node["first_group"]
        node["weight"], node["impurity"], node["slot"] = total, impurity(rule, total, terms), CLOSED
        if (
            node["n_groups"] > 1
            and node["n_cases"] >= rule.min_split_rows
            and total >= rule.min_split_weight
            and total - heaviest >= rule.min_errors
        ):
            node["slot"], open_nodes[n_open] = n_open, place
            n_open += 1
    return n_groups, n_open


@kernel
def count_children(nodes: Array, open_nodes: Ints, first_id: int) -> tuple[int, int, int, int]:
    """The next level's nodes, groups (at most) and cases, and how many of those are copies."""
    n_children = n_groups = n_cases = n_copies = 0
    for slot in range(len(open_nodes)):
        node = nodes[open_nodes[slot]]
        node["first_child"], node["first_child_id"] = n_children, first_id + n_children
        if node["column"] != LEAF:
            copies = node["n_blended"] * node["n_branches"]
            cases = node["n_cases"] - node["n_blended"] + copies
            n_children += node["n_branches"]
            n_groups += min(cases, node["n_groups"] * node["n_branches"])
            n_cases += cases
            n_copies += copies
    return n_children, n_groups, n_cases, n_copies


@inlined
def _place_case(level: TreeLevel, case: int, below: TreeLevel, new_case: int, share: float) -> None:
    old, new = np.uint32(case), np.uint32(new_case)
    below.case_row[new] = level.case_row[old]
    below.case_group[new] = level.groups[np.uint32(level.case_group[old])]["label"]
    if len(below.case_weight):
        # A fraction of a fraction must not round to nothing.
        below.case_weight[new] = max(weight_of(level.case_weight, case) * share, 1e-300)


@inlined
def _next_case(child: Record) -> int:
    child["n_cases"] += 1
    return as_int64(child["first_case"] + child["n_cases"] - 1)


@kernel
def move_in_two(level: TreeLevel, parents: Array, moves: Moves, below: TreeLevel) -> None:
    """`move_in_many` for the usual splits, in two with nothing blended. It has nothing to guess."""
    left = 0
    for slot in range(len(parents)):
        node = parents[slot]
        if node["column"] == LEAF:
            continue
        first, n_right = as_int64(node["first_case"]), 0
        for case in range(first, first + node["n_cases"]):
            n_right += moves.branch[np.uint32(case)]
        right = left + node["n_cases"] - n_right
        low, high = below.nodes[node["first_child"]], below.nodes[node["first_child"] + 1]
        low["first_case"], low["n_cases"] = left, right - left
        high["first_case"], high["n_cases"] = right, n_right
        for case in range(first, first + node["n_cases"]):
            branch = moves.branch[np.uint32(case)]
            moves.new_case[np.uint32(case)] = new_case = left + ((right - left) & -branch)
            _place_case(level, case, below, new_case, 1.0)
            left, right = left + 1 - branch, right + branch
        left = right


@kernel
def move_in_many(level: TreeLevel, parents: Array, moves: Moves, below: TreeLevel) -> None:
    """Give the children their cases, in the parent's order, and note in `moves` where each went."""
    compile_as_written()
    n_cases = n_copies = 0
    for slot in range(len(parents)):
        node = parents[slot]
        if node["column"] == LEAF:
            continue
        children = below.nodes[node["first_child"] :][: node["n_branches"]]
        first, known_weight = as_int64(node["first_case"]), 0.0
        for case in range(first, first + node["n_cases"]):
            if moves.branch[case] != BLEND:
                child, weight = children[moves.branch[case]], weight_of(level.case_weight, case)
                child["n_cases"] += 1
                child["weight"] += weight
                known_weight += weight
        for branch in range(len(children)):
            child = children[branch]
            child["first_case"] = n_cases
            n_cases += child["n_cases"] + node["n_blended"]
            child["n_cases"] = 0
        for case in range(first, first + node["n_cases"]):
            if moves.branch[case] != BLEND:
                moves.new_case[case] = new_case = _next_case(children[moves.branch[case]])
                _place_case(level, case, below, new_case, 1.0)
                continue
            moves.new_case[case] = n_copies
            for branch in range(len(children)):
                moves.copies[n_copies] = new_case = _next_case(children[branch])
                _place_case(level, case, below, new_case, children[branch]["weight"] / known_weight)
                n_copies += 1
