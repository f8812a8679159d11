"""What a branch asks of a row, and what several branches on one column ask together."""

import math
from dataclasses import dataclass

import numpy as np

from tercet.arrays import Bools, Floats
from tercet.tree.structure import Node


@dataclass(frozen=True)
class Condition:
    """A coded value is among `categories` or, if there are none, `low < value <= high`."""

    column: int
    low: float = -math.inf
    high: float = math.inf
    categories: frozenset[int] | None = None
    takes_blanks: bool = False
    # CART has a way for blanks at every test. It is the larger branch unless training had blanks
    # that fared better in the other, and only that exception is worth a reader's attention.
    mentions_blanks: bool = False

    @property
    def takes_values(self) -> bool:
        return self.low < self.high if self.categories is None else bool(self.categories)

    def holds(self, values: Floats) -> Bools:
        if self.categories is None:
            met = (values <= self.high) & ((values > self.low) | (self.low == -math.inf))
        else:
            met = np.isin(values, list(self.categories))
        return np.where(np.isnan(values), self.takes_blanks, met)

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(
            self.column,
            max(self.low, other.low),
            min(self.high, other.high),
            self.categories and other.categories and self.categories & other.categories,
            self.takes_blanks and other.takes_blanks,
            self.mentions_blanks or other.mentions_blanks,
        )


def branch_conditions(node: Node) -> list[Condition]:
    """The condition of each of a node's branches."""
    if node.column is None:
        return []
    largest = max(branch.share for branch in node.branches)
    edges = (-math.inf, node.threshold or 0.0, math.inf)
    conditions = []
    for place, branch in enumerate(node.branches):
        takes = place == node.blank_branch
        mentions = takes and branch.share < largest
        if node.threshold is None:
            codes = frozenset(branch.categories)
            condition = Condition(node.column, -math.inf, math.inf, codes, takes, mentions)
        else:
            low, high = edges[place : place + 2]
            condition = Condition(node.column, low, high, None, takes, mentions)
        conditions.append(condition)
    return conditions


Path = dict[int, Condition]  # by column, in the order that the tree first tests them


def extended(path: Path, condition: Condition) -> Path:
    """`path` and one more condition, merged with any that it has on the same column."""
    earlier = path.get(condition.column)
    return path | {condition.column: earlier & condition if earlier else condition}
