"""The part of a tree that a picture has room for."""

import heapq
from dataclasses import dataclass, field

import numpy as np

from tercet.arrays import Floats
from tercet.errors import ParameterError
from tercet.explain.outline import Entry, children
from tercet.explain.wording import Wording, percent
from tercet.tree import Tree


@dataclass(eq=False)
class Card:
    """A test, a leaf, or what stands for a part of the tree that is folded away."""

    branch: str  # the one that leads here; empty at the root
    title: str  # the column that it tests, or else its class
    notes: list[str]
    weights: Floats  # of each class
    label: int
    is_folded: bool
    children: list[Card] = field(default_factory=list)


def fold(
    tree: Tree, words: Wording, max_leaves: int | None, name_columns: bool = False
) -> list[Card]:
    """Cards, each after its parent. Tests open in order of their worth while there is room.

    With `name_columns`, a branch reads `age <= 30` and not `<= 30`.
    """
    if max_leaves is not None and max_leaves < 2:
        raise ParameterError("A drawing needs room for at least 2 leaves.")
    n_leaves = int(np.count_nonzero(tree.column < 0))
    room = min(max_leaves or n_leaves, n_leaves)
    widest = room if room == n_leaves else max(room // 2, 2)  # lest one test take all the room
    tests_from, decreases = _tests_from(tree), tree.decreases
    word = words.test if name_columns else words.answer

    def card_for(entries: list[Entry]) -> Card:
        """As a leaf, or as what is folded away."""
        node, _, condition = entries[0]
        weights, weight, label = tree.distribution(node.id), node.weight, node.label
        branch, hidden = word(condition) if condition else "", tests_from[node.id]
        if len(entries) > 1:
            weights = np.sum([tree.distribution(entry.node.id) for entry in entries], axis=0)
            weight, label = float(weights.sum()), int(weights.argmax())
            branch = words.say("tree.others", count=len(entries))
            hidden = sum(tests_from[entry.node.id] for entry in entries)
        right = words.say("tree.right", share=percent(weights.item(label) / weight))
        notes = [words.rows(weight), right]
        if hidden:
            notes.append(words.say("tree.more_tests", count=hidden))
        is_folded = hidden > 0 or len(entries) > 1
        return Card(branch, words.labels[label], notes, weights, label, is_folded)

    root = Entry(tree.node(0), 0, None)
    cards = [card_for([root])]
    waiting = [(0.0, 0, root)]
    while waiting:
        _, place, entry = heapq.heappop(waiting)
        groups = _grouped(children(tree, entry, with_empty=False), widest)
        if entry.node.column is None or len(groups) > room:
            continue
        room -= len(groups) - 1
        card = cards[place]
        card.title, card.is_folded = words.name(entry.node.column), False
        del card.notes[1:]
        for group in groups:
            first = group[0]
            if len(group) == 1 and first.node.branches:
                heapq.heappush(waiting, (-decreases.item(first.node.id), len(cards), first))
            cards.append(card_for(group))
            card.children.append(cards[-1])
    return cards


def _grouped(entries: list[Entry], most: int) -> list[list[Entry]]:
    """One group a branch; past `most` of them, the lightest share the last."""
    if len(entries) <= most:
        return [[entry] for entry in entries]
    by_weight = sorted(entries, key=lambda entry: -entry.node.weight)
    kept = sorted(by_weight[: most - 1], key=lambda entry: entry.node.id)
    return [*([entry] for entry in kept), by_weight[most - 1 :]]


def _tests_from(tree: Tree) -> list[int]:
    """The number of tests at and below each node."""
    counts: list[int] = (tree.column >= 0).astype(int).tolist()
    parents = tree.parents.tolist()
    for node in range(len(tree) - 1, 0, -1):
        counts[parents[node]] += counts[node]
    return counts
