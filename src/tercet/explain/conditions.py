"""What a branch asks of a row, and what several branches on one column ask together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Floats
from tercet.tree.routing import TIE
from tercet.tree.structure import Node


class Condition(NamedTuple):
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

    def __and__(self, other: Condition) -> Condition:
        return Condition(
            self.column,
            max(self.low, other.low),
            min(self.high, other.high),
            self.categories and other.categories and self.categories & other.categories,
            self.takes_blanks and other.takes_blanks,
            self.mentions_blanks or other.mentions_blanks,
        )


def split_conditions(
    column: int,
    threshold: float | None,
    categories: Sequence[tuple[int, ...]],
    blank_branch: int | None,
    mention_blanks: bool,
) -> list[Condition]:
    """The conditions of a test: at `threshold` or, if that is None, by each branch's categories."""
    tests: list[tuple[float, float, frozenset[int] | None]]
    if threshold is None:
        tests = [(-math.inf, math.inf, frozenset(codes)) for codes in categories]
    else:
        tests = [(-math.inf, threshold, None), (threshold, math.inf, None)]
    return [
        Condition(column, *test, branch == blank_branch, branch == blank_branch and mention_blanks)
        for branch, test in enumerate(tests)
    ]


def branch_conditions(node: Node) -> list[Condition]:
    if node.column is None:
        return []
    _, shares, categories = zip(*node.branches, strict=True)
    blank = node.blank_branch
    is_exception = blank is not None and shares[blank] < max(shares) * (1 - TIE)
    return split_conditions(node.column, node.threshold, categories, blank, is_exception)


Path = dict[int, Condition]  # by column, in the order that the tree first tests them


def extended(path: Path, condition: Condition) -> Path:
    """`path` and one more condition, merged with any that it has on the same column."""
    earlier = path.get(condition.column)
    return path | {condition.column: earlier & condition if earlier else condition}
