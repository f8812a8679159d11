"""The part of a tree that a picture has room for."""

import heapq
from dataclasses import dataclass, field

import numpy as np

from tercet.arrays import Floats
from tercet.errors import ParameterError
from tercet.explain.answers import node_answers
from tercet.explain.drawing.scene import PAPER, RULE, class_colour, tint
from tercet.explain.outline import Entry, children
from tercet.explain.wording import Wording
from tercet.phrases import message
from tercet.tree import TreeStructure

PALEST, DARKEST = 0.03, 0.6  # tints of the lowest and the highest level; ink still reads on them


@dataclass(eq=False)
class Card:
    """A test, a leaf, or what stands for a part of the tree that is folded away."""

    branch: str  # the one that leads here; empty at the root
    title: str  # the column that it tests, or else its answer
    notes: list[str]
    weights: Floats  # this and the next two are as in a `NodeSummary`
    label: int
    level: float | None
    is_folded: bool
    fill: str = PAPER
    outline: str = RULE
    children: list[Card] = field(default_factory=list)


def fold(
    tree: TreeStructure, words: Wording, max_leaves: int | None, name_columns: bool = False
) -> list[Card]:
    """Cards, each after its parent. Tests open in order of their worth while there is room.

    With `name_columns`, a branch reads `age <= 30` and not `<= 30`.
    """
    if max_leaves is not None and max_leaves < 2:
        raise ParameterError(message("explain.error.few_leaves"))
    n_leaves = int(np.count_nonzero(tree.column < 0))
    room = min(max_leaves or n_leaves, n_leaves)
    widest = room if room == n_leaves else max(room // 2, 2)  # lest one test take all the room
    tests_from, decreases = _tests_from(tree), tree.decreases
    word = words.test if name_columns else words.answer
    answers = node_answers(tree, words)

    def card_for(entries: list[Entry]) -> Card:
        """As a leaf, or as what is folded away."""
        nodes, condition = [entry.node.id for entry in entries], entries[0].condition
        title, label, weights, level, notes = answers.summary(nodes)
        branch, hidden = word(condition) if condition else "", sum(tests_from[n] for n in nodes)
        if len(entries) > 1:
            branch = words.say("tree.others", count=len(entries))
        notes.insert(0, words.rows(float(weights.sum())))
        if hidden:
            notes.append(words.say("tree.more_tests", count=hidden))
        is_folded = hidden > 0 or len(entries) > 1
        return Card(branch, title, notes, weights, label, level, is_folded)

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
        card.notes[1:] = answers.test_notes(entry.node.id)
        card.title, card.is_folded = words.name(entry.node.column), False
        for group in groups:
            first = group[0]
            if len(group) == 1 and first.node.branches:
                heapq.heappush(waiting, (-decreases.item(first.node.id), len(cards), first))
            cards.append(card_for(group))
            card.children.append(cards[-1])
    _colour(cards, words)
    return cards


def level_range(cards: list[Card]) -> tuple[float, float] | None:
    """The levels that get the palest and the darkest shade, if the cards are shaded."""
    levels = [card.level for card in cards if card.level is not None]
    return (min(levels), max(levels)) if levels else None


def shade(part_of_range: float, words: Wording) -> str:
    return tint(class_colour(words.positive or 0), PALEST + (DARKEST - PALEST) * part_of_range)


def _colour(cards: list[Card], words: Wording) -> None:
    """An end is outlined in its class's colour. It is filled with that too, unless it is shaded."""
    low, high = level_range(cards) or (0, 0)
    for card in cards:
        if not card.children:
            card.outline = class_colour(card.label)
            card.fill = tint(card.outline)
        if card.level is not None:
            card.fill = shade((card.level - low) / (high - low or 1), words)


def _grouped(entries: list[Entry], most: int) -> list[list[Entry]]:
    """One group a branch; past `most` of them, the lightest share the last."""
    if len(entries) <= most:
        return [[entry] for entry in entries]
    by_weight = sorted(entries, key=lambda entry: -entry.node.weight)
    kept = sorted(by_weight[: most - 1], key=lambda entry: entry.node.id)
    return [*([entry] for entry in kept), by_weight[most - 1 :]]


def _tests_from(tree: TreeStructure) -> list[int]:
    """The number of tests at and below each node."""
    counts: list[int] = (tree.column >= 0).astype(int).tolist()
    parents = tree.parents.tolist()
    for node in range(len(tree) - 1, 0, -1):
        counts[parents[node]] += counts[node]
    return counts
