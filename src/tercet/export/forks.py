"""A tree restated in yes-or-no questions, and laid out as nested conditions.

Many-way tests, categories that a node never saw, CART's way for blanks and C4.5's blending all
become one thing, a fork, so that no target has to know them apart.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats
from tercet.tree import Node, Tree
from tercet.tree.routing import TIE

ROOT = ~0  # A place is a leaf's number or, if negative, the complement of a fork's.
USUAL_NESTING = 8  # SQLite's parser allows little more, and a reader wants no more


class Fork(NamedTuple):
    """Asks whether a cell is at most `threshold` or, if that is None, among `categories`."""

    column: int
    threshold: float | None
    categories: tuple[int, ...]
    blank_share: float  # the part of a blank that goes to `yes`; the rest goes to `no`
    yes: int
    no: int


class Test(NamedTuple):
    column: int
    relation: str  # <=, >, in, not in, blank or filled
    threshold: float | None = None
    categories: tuple[int, ...] = ()
    takes_blanks: bool | None = None  # None if no blank can get here


class Line(NamedTuple):
    """If `test` holds, answer with `place`, or go on to the lines one deeper if that is None.

    A line with no test ends its block. The place ROOT means that the row must be blended.
    """

    depth: int
    test: Test | None
    place: int | None


@dataclass(frozen=True)
class Forks:
    forks: list[Fork]  # each comes before those that it leads to
    leaves: Floats  # the distinct rows of class probabilities

    @classmethod
    def of(cls, tree: Tree) -> Forks:
        nodes = [tree.node(number) for number in range(len(tree))]
        first_forks = list(accumulate(map(_fork_count, nodes), initial=0))
        leaves: dict[bytes, int] = {}

        def leaf_of(node: Node) -> int:
            probabilities = tree.distribution(node.id) / node.weight
            return leaves.setdefault(probabilities.tobytes(), len(leaves))

        places = [~first_forks[node.id] if node.branches else leaf_of(node) for node in nodes]
        forks = []
        for node in nodes:
            if node.column is None:
                continue
            ends = [places[branch.child] for branch in node.branches]
            count, first = _fork_count(node), first_forks[node.id]
            last_resort = ends[1] if node.threshold is not None else leaf_of(node)
            otherwise = [*range(~first - 1, ~first - count, -1), last_resort]
            forks += [
                Fork(node.column, node.threshold, branch.categories, share, yes, no)
                for branch, share, yes, no in zip(
                    node.branches, _blank_shares(node), ends, otherwise, strict=False
                )
            ]
        return cls(forks, np.frombuffer(b"".join(leaves)).reshape(len(leaves), -1))

    @property
    def start(self) -> int:
        return ROOT if self.forks else 0

    @property
    def columns(self) -> list[int]:
        return sorted({fork.column for fork in self.forks})

    @property
    def blends(self) -> bool:
        return any(0 < fork.blank_share < 1 for fork in self.forks)

    @cached_property
    def leaf_classes(self) -> list[int]:
        best = self.leaves >= self.leaves.max(axis=1, keepdims=True) * (1 - TIE)
        return [int(first) for first in best.argmax(axis=1)]

    def outline(self) -> Iterator[Line]:
        """The tree as conditions, nested no deeper than the logarithm of its size.

        One side of a fork nests, and the other carries on in the same block. The side that nests
        is `yes`, unless that would go too deep.
        """
        nesting = self._least_nesting()
        waiting = [(self.start, 0, frozenset[int]())]  # and the columns known not to be blank
        while waiting:
            place, depth, filled = waiting.pop()
            if place >= 0:
                yield Line(depth, None, place)
                continue
            fork = self.forks[~place]
            if fork.column not in filled and 0 < fork.blank_share < 1:
                yield Line(depth, Test(fork.column, "blank"), ROOT)
                filled |= {fork.column}
            room = max(USUAL_NESTING - depth, nesting.get(fork.no, 0))
            negated = nesting.get(fork.yes, 0) > room
            inner, rest = (fork.no, fork.yes) if negated else (fork.yes, fork.no)
            takes_blanks = (fork.blank_share == 1) != negated
            test = _test(fork, negated, None if fork.column in filled else takes_blanks)
            yield Line(depth, test, inner if inner >= 0 else None)
            known = filled | {fork.column}
            waiting.append((rest, depth, known if takes_blanks else filled))
            if inner < 0:
                waiting.append((inner, depth + 1, filled if takes_blanks else known))

    def _least_nesting(self) -> dict[int, int]:
        """The levels of blocks that each fork needs at best: its Strahler number."""
        levels: dict[int, int] = {}
        for number, fork in reversed(list(enumerate(self.forks))):
            fewer, more = sorted((levels.get(fork.yes, 0), levels.get(fork.no, 0)))
            levels[~number] = max(fewer + 1, more)
        return levels


def _fork_count(node: Node) -> int:
    return len(node.branches) if node.threshold is None else 1


def _blank_shares(node: Node) -> list[float]:
    """Each branch's part of what is left of a blank when its turn comes."""
    if node.blank_branch is not None:
        return [float(place == node.blank_branch) for place in range(len(node.branches))]
    shares = np.array([branch.share for branch in node.branches])
    return [float(share) for share in shares / np.cumsum(shares[::-1])[::-1]]


def _test(fork: Fork, negated: bool, takes_blanks: bool | None) -> Test:
    if fork.threshold == math.inf:
        relations = ("filled", "blank")
    elif fork.threshold is not None:
        relations = ("<=", ">")
    else:
        relations = ("in", "not in") if fork.categories else ("blank", "filled")
    if "blank" in relations:
        return Test(fork.column, relations[negated])
    return Test(fork.column, relations[negated], fork.threshold, fork.categories, takes_blanks)
