"""A tree in the order that people read it, for text, dicts, rules and drawings alike."""

from collections.abc import Iterator
from typing import NamedTuple

from tercet.errors import ParameterError
from tercet.explain.conditions import Condition, Path, branch_conditions, extended
from tercet.model import Model
from tercet.phrases import message
from tercet.tree import Node, TreeStructure


class Entry(NamedTuple):
    node: Node
    depth: int
    condition: Condition | None  # of the branch that leads here; None at the root
    is_empty: bool = False  # one of C4.5's branches that no row took: a leaf with its test's id


def tree_of(model: Model, refusal: str) -> TreeStructure:
    if not isinstance(model.predictor, TreeStructure):
        raise ParameterError(message(f"explain.error.{refusal}", learner=model.learner))
    return model.predictor


def children(tree: TreeStructure, parent: Entry, with_empty: bool) -> list[Entry]:
    node = parent.node
    if node.column is None:
        return []
    depth, branches = parent.depth + 1, zip(node.branches, branch_conditions(node), strict=True)
    entries = [Entry(tree.node(branch.child), depth, test) for branch, test in branches]
    if with_empty and node.threshold is None and (codes := tree.empty_branches(node.id)):
        empty = Node(node.id, None, None, (), None, 0.0, node.label)
        by_code = {b.categories: entry for b, entry in zip(node.branches, entries, strict=True)}
        for code in codes:
            condition = Condition(node.column, categories=frozenset([code]))
            by_code[code,] = Entry(empty, depth, condition, is_empty=True)
        entries = [by_code[listed] for listed in sorted(by_code)]
    return entries


def outline(tree: TreeStructure, with_empty: bool = True) -> Iterator[Entry]:
    """Every node, each before its children."""
    waiting = [Entry(tree.node(0), 0, None)]
    while waiting:
        entry = waiting.pop()
        yield entry
        if entry.node.branches:
            waiting += reversed(children(tree, entry, with_empty))


class Paths:
    """The merged conditions that lead to each node, worked out when first asked for."""

    def __init__(self, tree: TreeStructure) -> None:
        self.tree = tree
        self.known: dict[int, Path] = {0: {}}

    def __getitem__(self, node: int) -> Path:
        above = [node]
        while above[-1] not in self.known:
            above.append(int(self.tree.parents[above[-1]]))
        for parent in map(self.tree.node, reversed(above[1:])):
            for branch, condition in zip(parent.branches, branch_conditions(parent), strict=True):
                self.known[branch.child] = extended(self.known[parent.id], condition)
        return self.known[node]
