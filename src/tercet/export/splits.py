"""A tree restated in yes-or-no splits, and laid out as nested conditions.

Many-way tests, categories that a node never saw, CART's way for blanks and C4.5's blending all
become one thing, a binary split, so that no target has to know them apart.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from tercet.arrays import Floats
from tercet.tree import Node, TreeStructure

ROOT = ~0  # A place is a leaf's number or, if negative, the complement of a split's.
LARGEST = 1e308  # stands for an infinite threshold, which SQL and JSON cannot write
USUAL_NESTING = 8  # SQLite's parser allows little more, and a reader wants no more


class BinarySplit(NamedTuple):
    """Asks whether a cell is at most `threshold` or, if that is None, among `categories`."""

    column: int
    threshold: float | None
    categories: tuple[int, ...]
    blank_share: float  # the part of a blank that goes to `yes`; the rest goes to `no`
    yes: int
    no: int


class CellTest(NamedTuple):
    column: int
    relation: str  # <=, >, in, not in, blank or filled
    threshold: float | None = None
    categories: tuple[int, ...] = ()
    takes_blanks: bool | None = None  # None if no blank can get here


class OutlineLine(NamedTuple):
    """If `test` holds, answer with `place`, or go on to the lines one deeper if that is None.

    A line with no test ends its block. The place ROOT means that the row must be blended.
    """

    depth: int
    test: CellTest | None
    place: int | None


@dataclass(frozen=True)
class BinaryTrees:
    """One or more trees whose splits share a list."""

    splits: list[BinarySplit]  # each comes before those that it leads to
    roots: list[int]

    @property
    def blends(self) -> bool:
        return any(0 < split.blank_share < 1 for split in self.splits)

    @cached_property
    def columns(self) -> list[int]:
        return sorted({split.column for split in self.splits})

    def outline(self, root: int) -> Iterator[OutlineLine]:
        """A tree as conditions, nested no deeper than the logarithm of its size.

        One side of a split nests, and the other carries on in the same block. The side that nests
        is the one that takes no blanks, whose test is shorter, unless that would go too deep.
        """
        nesting = self._least_nesting
        waiting = [(root, 0, frozenset[int]())]  # and the columns known not to be blank
        while waiting:
            place, depth, filled = waiting.pop()
            if place >= 0:
                yield OutlineLine(depth, None, place)
                continue
            split = self.splits[~place]
            if split.column not in filled and 0 < split.blank_share < 1:
                yield OutlineLine(depth, CellTest(split.column, "blank"), ROOT)
                filled |= {split.column}
            negated = split.blank_share == 1 and split.column not in filled
            inner, rest = (split.no, split.yes) if negated else (split.yes, split.no)
            if nesting.get(inner, 0) > max(USUAL_NESTING - depth, nesting.get(rest, 0)):
                negated, inner, rest = not negated, rest, inner
            takes_blanks = (split.blank_share == 1) != negated
            test = _test(split, negated, None if split.column in filled else takes_blanks)
            yield OutlineLine(depth, test, inner if inner >= 0 else None)
            known = filled | {split.column}
            waiting.append((rest, depth, known if takes_blanks else filled))
            if inner < 0:
                waiting.append((inner, depth + 1, filled if takes_blanks else known))

    @cached_property
    def _least_nesting(self) -> dict[int, int]:
        """The levels of blocks that each split needs at best: its Strahler number."""
        levels: dict[int, int] = {}
        for number, split in reversed(list(enumerate(self.splits))):
            fewer, more = sorted((levels.get(split.yes, 0), levels.get(split.no, 0)))
            levels[~number] = max(fewer + 1, more)
        return levels


@dataclass(frozen=True)
class BinaryTree(BinaryTrees):
    leaves: Floats  # the distinct rows of outputs

    @classmethod
    def of(cls, tree: TreeStructure) -> Self:
        nodes = [tree.node(number) for number in range(len(tree))]
        first_splits = list(accumulate(map(_split_count, nodes), initial=0))
        leaves: dict[bytes, int] = {}

        def leaf_of(node: Node) -> int:
            return leaves.setdefault(tree.node_outputs[node.id].tobytes(), len(leaves))

        places = [~first_splits[node.id] if node.branches else leaf_of(node) for node in nodes]
        splits = []
        for node in nodes:
            if node.column is None:
                continue
            ends = [places[branch.child] for branch in node.branches]
            count, first = _split_count(node), first_splits[node.id]
            last_resort = ends[1] if node.threshold is not None else leaf_of(node)
            otherwise = [*range(~first - 1, ~first - count, -1), last_resort]
            splits += [
                BinarySplit(node.column, node.threshold, branch.categories, share, yes, no)
                for branch, share, yes, no in zip(
                    node.branches, _blank_shares(node), ends, otherwise, strict=False
                )
            ]
        return cls(splits, places[:1], np.frombuffer(b"".join(leaves)).reshape(len(leaves), -1))

    def remarks(self, labels: Sequence[object]) -> dict[int, str]:
        """What a reader is told beside each place that ends a line: a leaf's class or amount."""
        if labels:
            answers = [str(labels[code]) for code in self.leaves.argmax(axis=1)]
        else:
            answers = [f"{amount:.6g}" for amount in self.leaves[:, 0]]
        return dict(enumerate(answers)) | {ROOT: "(blend)"}


def _split_count(node: Node) -> int:
    return len(node.branches) if node.threshold is None else 1


def _blank_shares(node: Node) -> list[float]:
    """Each branch's part of what is left of a blank when its turn comes."""
    if node.blank_branch is not None:
        return [float(place == node.blank_branch) for place in range(len(node.branches))]
    shares = np.array([branch.share for branch in node.branches])
    return [float(share) for share in shares / np.cumsum(shares[::-1])[::-1]]


def _test(split: BinarySplit, negated: bool, takes_blanks: bool | None) -> CellTest:
    if split.threshold == math.inf and not split.blank_share:
        return CellTest(split.column, "blank" if negated else "filled")
    if split.threshold is None and not split.categories and split.blank_share:
        return CellTest(split.column, "filled" if negated else "blank")
    relation = (("in", "not in") if split.threshold is None else ("<=", ">"))[negated]
    threshold = split.threshold and min(split.threshold, LARGEST)
    return CellTest(split.column, relation, threshold, split.categories, takes_blanks)
