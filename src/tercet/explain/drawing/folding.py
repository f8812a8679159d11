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

    test: str  # the branch that leads here
    answer: str  # the same, without its column's name
    title: str  # the column that it tests, or else its class
    notes: list[str]
    weights: Floats  # of each class
    label: int
    is_folded: bool
    children: list["Card"] = field(default_factory=list)


def fold(tree: Tree, words: Wording, max_leaves: int | None) -> list[Card]:
    """Cards, each after its parent. Tests open in order of their worth while there is room."""
    if max_leaves is not None and max_leaves < 2:
        raise ParameterError("A drawing needs room for at least 2 leaves.")
    n_leaves = int(np.count_nonzero(tree.column < 0))
    room = min(max_leaves or n_leaves, n_leaves)
    widest = room if room == n_leaves else max(room // 2, 2)  # lest one test take all the room
    tests_from = _tests_from(tree)

    def closed(entries: list[Entry]) -> Card:
        weights = np.sum([tree.distribution(entry.node.id) for entry in entries], axis=0)
        node, _, condition = entries[0]
        label, test, answer = node.label, words.say("tree.all_rows"), ""
        if len(entries) > 1:
            label = int(weights.argmax())
            test = answer = words.say("tree.others", count=len(entries))
        elif condition:
            test, answer = words.test(condition), words.answer(condition)
        right = words.say("tree.right", share=percent(weights[label] / weights.sum()))
        notes = [words.rows(weights.sum()), right]
        if hidden := sum(tests_from[entry.node.id] for entry in entries):
            notes.append(words.say("tree.more_tests", count=hidden))
        is_folded = hidden > 0 or len(entries) > 1
        return Card(test, answer, words.labels[label], notes, weights, label, is_folded)

    root = Entry(tree.node(0), 0, None)
    cards = [closed([root])]
    waiting = [(0.0, 0, root)]
    while waiting:
        _, place, entry = heapq.heappop(waiting)
        groups = _grouped(children(tree, entry, with_empty=False), widest)
        if entry.node.column is None or len(groups) > room:
            continue
        room -= len(groups) - 1
        card = cards[place]
        card.title, card.notes, card.is_folded = (
            words.name(entry.node.column),
            card.notes[:1],
            False,
        )
        for group in groups:
            if len(group) == 1:
                heapq.heappush(waiting, (-tree.decreases[group[0].node.id], len(cards), group[0]))
            cards.append(closed(group))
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
