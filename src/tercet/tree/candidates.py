"""Each column's best test at a node, with the figures that lead to it, for `trace`."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.numerics.jit import kernel
from tercet.tree.categories import ContingencyTable
from tercet.tree.classification import impurities_of
from tercet.tree.criteria import GrowthRule
from tercet.tree.frontier import Frontier
from tercet.tree.grower import Grower
from tercet.tree.history import LISTED
from tercet.tree.kernel_types import as_int64
from tercet.tree.levels import TreeLevel
from tercet.tree.routing import BLEND
from tercet.tree.search import NO_SPLIT, SearchScratch, SplitSearch
from tercet.tree.sorted_columns import SortedColumns, segment_at
from tercet.tree.splits import ELIGIBLE, CodedColumns, apply_categories
from tercet.tree.thresholds import midpoints


class Cut(NamedTuple):
    threshold: float  # a midpoint, or infinity for blank against not blank
    gain: float  # before C4.5's charge
    impurity: float  # of the two sides together
    blank_branch: int | None  # CART, if the node has blanks in this column


class Side(NamedTuple):
    """One branch of a candidate test. In ID3 and C4.5, rows with a blank are in none."""

    categories: tuple[int, ...]
    class_weights: Floats  # for amounts, just the weight
    impurity: float
    mean: float = 0.0  # of the amounts

    @property
    def weight(self) -> float:
        return float(self.class_weights.sum())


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
    split_information: float = 0.0
    gain_ratio: float = 0.0
    eligible: bool = True  # whether its gain reaches the average


def candidates_at(
    grower: Grower, frontier: Frontier, search: SplitSearch, place: int
) -> tuple[Candidate, ...]:
    """Of the columns that can split the node at this place in the level."""
    gains = search.candidates["gain"][frontier.level.nodes[place]["slot"]]
    columns = np.flatnonzero(gains != NO_SPLIT).tolist()
    return tuple(_candidate(grower, frontier, search, place, column) for column in columns)


def _candidate(
    grower: Grower, frontier: Frontier, search: SplitSearch, place: int, column: int
) -> Candidate:
    training, rule, level = grower.training, grower.rule, frontier.level
    node = level.nodes[place]
    found, weight = search.candidates[node["slot"], column], float(node["weight"])
    cases = slice(node["first_case"], node["first_case"] + node["n_cases"])
    rows = level.case_row[cases]
    values = training.matrix[rows, column]
    has_side = bool(np.isnan(values).any()) and not rule.multiway
    thresholds, threshold = midpoints(np.sort(values)), None
    if training.n_categories[column]:
        branches, categories = _branches(grower, frontier, place, column)
        branches = branches[cases]
    else:
        threshold = float(thresholds[found["n_below"] - 1])
        blank = BLEND if rule.multiway else 1 - found["blanks_left"]
        branches, categories = np.where(np.isnan(values), blank, values > threshold), [(), ()]

    weights = level.case_weight[cases] if len(level.case_weight) else np.ones(len(rows))
    sides = [
        _side(grower, listed, rows[branches == branch], weights[branches == branch])
        for branch, listed in enumerate(categories)
    ]
    whole = _side(grower, (), rows[branches != BLEND], weights[branches != BLEND])
    before, known = whole.impurity, whole.weight

    tried = search.tried[column, :, cases]
    places, lefts = (tried.T != NO_SPLIT).nonzero()
    gains = (tried[lefts, places].clip(0) * node["unit"]).tolist()
    cuts = tuple(
        Cut(at, gain / weight, max(before - gain / known, 0.0), 1 - left if has_side else None)
        for at, gain, left in zip(thresholds[places].tolist(), gains, lefts.tolist(), strict=True)
    )
    gain = max(float(found["gain"] * node["unit"]), 0.0)
    candidate = Candidate(
        column,
        gain / weight,
        known / weight,
        before,
        max(before - gain / known, 0.0),
        tuple(sides),
        threshold,
        int(branches[np.isnan(values)][0]) if has_side else None,
        cuts,
    )
    if not rule.gain_ratio:
        return candidate
    charge, information = (float(found[name]) / weight for name in ("charge", "split_information"))
    return replace(
        candidate,
        gain=candidate.gain - charge,
        charge=charge,
        split_information=information,
        gain_ratio=(candidate.gain - charge) / information,
        eligible=bool(found["standing"] == ELIGIBLE),
    )


def _side(grower: Grower, categories: tuple[int, ...], rows: Ints, weights: Floats) -> Side:
    training = grower.training
    totals = np.bincount(training.labels[rows], weights, training.n_classes).astype(np.float64)
    if training.amounts is None:
        impurity = impurities_of(totals, np.array([0, len(totals)]), grower.rule.entropy)
        return Side(categories, totals, impurity.item())
    mean = float(np.average(training.amounts[rows], weights=weights))
    variance = float(np.average((training.amounts[rows] - mean) ** 2, weights=weights))
    return Side(categories, totals, variance, mean)


def _branches(
    grower: Grower, frontier: Frontier, place: int, column: int
) -> tuple[Ints, list[tuple[int, ...]]]:
    """Split a copy of a node. Returns each case's branch, and each branch's codes."""
    copy, own = frontier.level.nodes[[place]], grower.workspace()
    copy["column"], copy["n_branches"], copy["n_categories"] = column, 0, 0
    branches = np.empty(len(frontier.level.case_row), np.int32)
    listed = np.empty(grower.training.n_categories[column], LISTED)
    given = (
        frontier.sorted_columns,
        frontier.level._replace(nodes=copy),
        grower.rule,
        grower.coded,
    )
    assert own.table is not None
    _split_first_node(*given, own.table, own.scratch, branches, listed)
    listed = listed[: copy["n_categories"][0]]
    sides = range(copy["n_branches"][0])
    return branches, [tuple(listed["code"][listed["branch"] == side].tolist()) for side in sides]


@kernel
def _split_first_node(
    sorted_columns: SortedColumns,
    level: TreeLevel,
    rule: GrowthRule,
    coded: CodedColumns,
    table: ContingencyTable,
    scratch: SearchScratch,
    branches: Ints,
    listed: Array,
) -> None:
    node = level.nodes[0]
    slot, column = as_int64(node["slot"]), as_int64(node["column"])
    segment = segment_at(sorted_columns, slot, column, as_int64(node["n_cases"]))
    apply_categories(segment, level, node, rule, coded, table, scratch, branches, listed)
