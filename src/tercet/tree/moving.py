"""Moving the cases of one level to the next."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Ints
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.levels import TreeLevel, weight_of
from tercet.tree.routing import BLEND, LEAF


class Moves(NamedTuple):
    """Where each case of a level goes."""

    branch: Ints  # BLEND for a case that goes down every branch
    new_case: Ints  # for a blended case, where its new cases start in `copies`
    copies: Ints


@inlined
def _place_case(
    level: TreeLevel, groups: Array, case: int, below: TreeLevel, new_case: int, share: float
) -> None:
    old, new = np.uint32(case), np.uint32(new_case)
    below.case_row[new] = level.case_row[old]
    below.case_group[new] = groups[np.uint32(level.case_group[old])]["label"]
    if len(below.case_weight):
        # A fraction of a fraction must not round to nothing.
        below.case_weight[new] = max(weight_of(level.case_weight, case) * share, 1e-300)


@inlined
def _next_case(child: Record) -> int:
    child["n_cases"] += 1
    return as_int64(child["first_case"] + child["n_cases"] - 1)


@inlined
def _move_in_two(level: TreeLevel, node: Record, moves: Moves, below: TreeLevel, left: int) -> int:
    """The usual split, with nothing blended. The processor has no branch to guess."""
    groups, first, n_right = level.groups[node["first_group"] :], as_int64(node["first_case"]), 0
    for case in range(first, first + node["n_cases"]):
        n_right += moves.branch[np.uint32(case)]
    right = left + node["n_cases"] - n_right
    low, high = below.nodes[node["first_child"]], below.nodes[node["first_child"] + 1]
    low["first_case"], low["n_cases"] = left, right - left
    high["first_case"], high["n_cases"] = right, n_right
    for case in range(first, first + node["n_cases"]):
        branch = moves.branch[np.uint32(case)]
        moves.new_case[np.uint32(case)] = new_case = left + ((right - left) & -branch)
        _place_case(level, groups, case, below, new_case, 1.0)
        left, right = left + 1 - branch, right + branch
    return as_int64(right)


@inlined
def _move_in_many(
    level: TreeLevel, node: Record, moves: Moves, below: TreeLevel, n_cases: int, n_copies: int
) -> int:
    compile_as_written()
    children = below.nodes[node["first_child"] :][: node["n_branches"]]
    groups, first = level.groups[node["first_group"] :], as_int64(node["first_case"])
    known_weight = 0.0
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
            _place_case(level, groups, case, below, new_case, 1.0)
            continue
        moves.new_case[case] = n_copies
        for branch in range(len(children)):
            moves.copies[n_copies] = new_case = _next_case(children[branch])
            share = children[branch]["weight"] / known_weight
            _place_case(level, groups, case, below, new_case, share)
            n_copies += 1
    return n_cases


@subroutine
def move_cases(
    level: TreeLevel, open_nodes: Ints, first_id: int, moves: Moves, below: TreeLevel
) -> int:
    """Make the children and count them. Each gets its cases in the parent's order."""
    n_children = n_cases = n_copies = as_int64(0)
    for slot in range(len(open_nodes)):
        node = level.nodes[open_nodes[slot]]
        if node["column"] == LEAF:
            continue
        node["first_child"] = n_children
        for _ in range(node["n_branches"]):
            child = below.nodes[n_children]
            child["parent"], child["n_cases"], child["weight"] = first_id + open_nodes[slot], 0, 0.0
            n_children += 1
        if node["n_branches"] == 2 and node["n_blended"] == 0:
            n_cases = _move_in_two(level, node, moves, below, n_cases)
        else:
            n_cases = _move_in_many(level, node, moves, below, n_cases, n_copies)
            n_copies += node["n_blended"] * node["n_branches"]
    return n_children
