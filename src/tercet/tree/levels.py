"""The nodes of one depth and their cases.

A *case* is a training row at a node, or the fraction of one that a blank sent there. Cases are
numbered afresh on each level, node by node and within a node class by class, so a node's cases
lie together in memory. The cases of one class at one node are a *group*.

Amounts are searched as two classes. A node scales its amounts to run from 0 to 1, and each case
belongs to the second class by that *fraction* of its weight. The Gini gain of any split is then
exactly twice the squared error that it removes.
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.tree.criteria import GrowthRule, impurity, term
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.routing import BLEND, LEAF

CLOSED = -1  # the slot of a node that may not be split

NODE = np.dtype(
    [
        ("weight", np.float64),
        ("impurity", np.float64),  # times the weight
        ("tolerance", np.float64),  # gains closer than this are equal
        ("unit", np.float64),  # turns the kernels' impurity into the user's; 1 for classes
        ("mean", np.float64),  # of the amounts
        ("average_gain", np.float64),  # for C4.5
        ("value_below", np.float64),  # its cut; not a number unless the test is numeric
        ("value_above", np.float64),
        ("parent", np.int64),  # its id in the history
        ("first_case", np.int32),
        ("n_cases", np.int32),
        ("first_group", np.int32),
        ("n_groups", np.int32),
        ("slot", np.int32),  # place among the level's open nodes
        ("column", np.int32),
        ("n_branches", np.int32),
        ("n_categories", np.int32),  # that its test lists
        ("first_child", np.int32),  # place in the next level
        ("blank_branch", np.int32),
        ("n_blended", np.int32),  # cases that go down every branch
    ],
    align=True,
)
GROUP = np.dtype([("weight", np.float64), ("label", np.int32), ("stop_case", np.int32)])


class TreeLevel(NamedTuple):
    """The arrays may be longer than the level, so that a later one can use them again."""

    nodes: Array  # NODE
    groups: Array  # GROUP
    case_row: Ints
    case_group: Ints  # among its node's; the class itself, until `tally_nodes` has run
    case_weight: Floats  # empty while every case weighs 1
    case_fraction: Floats | None  # None for classes


@inlined
def weight_of(case_weight: Floats, case: int) -> float:
    return float(case_weight[np.uint32(case)]) if len(case_weight) else 1.0


@inlined
def _tally_classes(level: TreeLevel, node: Record, rule: GrowthRule) -> float:
    """Returns the weight that is not of the heaviest class."""
    compile_as_written()
    case, n_groups = as_int64(node["first_case"]), 0
    stop, total, heaviest, terms = case + node["n_cases"], 0.0, 0.0, 0.0
    while case < stop:
        label, weight = level.case_group[case], 0.0
        while case < stop and level.case_group[np.uint32(case)] == label:
            level.case_group[np.uint32(case)] = n_groups
            weight += weight_of(level.case_weight, case)
            case += 1
        group = level.groups[node["first_group"] + n_groups]
        group["label"], group["weight"], group["stop_case"] = label, weight, case
        total, terms = total + weight, terms + term(rule, weight)
        heaviest = max(heaviest, weight)
        n_groups += 1
    node["n_groups"], node["weight"], node["unit"] = n_groups, total, 1.0
    node["impurity"], node["tolerance"] = impurity(rule, total, terms), rule.tolerance * total
    return total - heaviest


@inlined
def _tally_amounts(
    level: TreeLevel, node: Record, rule: GrowthRule, amounts: Floats, fractions: Floats
) -> None:
    """Each node starts from the amounts themselves, so none is lost beside a far larger one."""
    first = np.uint32(node["first_case"])
    stop = np.uint32(first + node["n_cases"])
    low, high = np.inf, -np.inf
    for case in range(first, stop):
        fractions[case] = amount = amounts[np.uint32(level.case_row[case])]
        low, high = min(low, amount), max(high, amount)
    span = high - low if high > low else 1.0
    total = second = squares = 0.0
    for case in range(first, stop):
        fractions[case] = (fractions[case] - low) / span
        total += weight_of(level.case_weight, as_int64(case))
        second += weight_of(level.case_weight, as_int64(case)) * fractions[case]
    share = second / total
    for case in range(first, stop):
        squares += weight_of(level.case_weight, as_int64(case)) * (fractions[case] - share) ** 2
    node["weight"], node["mean"], node["unit"] = total, low + span * share, span * span / 2
    node["impurity"], node["tolerance"] = 2 * squares, 2 * squares * rule.tolerance
    node["n_groups"] = 2 if high > low else 1
    for label in range(node["n_groups"]):
        group = level.groups[node["first_group"] + label]
        group["label"], group["weight"] = label, second if label else total - second


@subroutine
def tally_nodes(
    level: TreeLevel,
    n_nodes: int,
    rule: GrowthRule,
    amounts: Floats | None,
    may_split: bool,
    open_nodes: Ints,
) -> int:
    """Find each node's groups. List the nodes that may be split, and count them."""
    compile_as_written()
    n_groups = n_open = 0
    for place in range(n_nodes):
        node = level.nodes[place]
        node["first_group"], node["column"], node["slot"] = n_groups, LEAF, CLOSED
        node["n_branches"] = node["n_categories"] = node["n_blended"] = 0
        node["value_below"], node["blank_branch"] = np.nan, BLEND
        if amounts is None:
            errors = _tally_classes(level, node, rule)
        else:
            errors = np.inf
            _tally_amounts(level, node, rule, amounts, level.case_fraction)  # type: ignore[arg-type]
        n_groups += node["n_groups"]
        if (
            may_split
            and node["n_groups"] > 1
            and node["n_cases"] >= rule.min_split_rows
            and node["weight"] >= max(rule.min_split_weight, rule.min_case_weight * node["n_cases"])
            and errors >= rule.min_errors
        ):
            node["slot"], open_nodes[n_open] = n_open, place
            n_open += 1
    return n_open
