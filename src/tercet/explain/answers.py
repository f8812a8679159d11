"""What each node of a tree answers, and how that is worded: a class, or an amount."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Floats
from tercet.explain.wording import Wording, decimals_for, figure, percent, quoted, shortened
from tercet.tree import RegressionTree, Tree, TreeStructure

NO_ERRORS = 1e-6


class NodeSummary(NamedTuple):
    """Of the training rows at one node, or at several together."""

    text: str
    label: int  # the position of the class; 0 for an amount
    weights: Floats  # of each class; for an amount, of all the rows
    level: float | None  # what a drawing shades by: the amount, or the positive class's rate
    notes: list[str]


class RuleEnding(NamedTuple):
    then: str
    quality: str
    precision: float | None = None
    deviation: float | None = None


class NodeAnswers(ABC):
    values: list[Any]  # each node's class or amount

    @abstractmethod
    def text(self, node: int) -> str: ...

    @abstractmethod
    def tally(self, node: int) -> str:
        """A leaf's training rows, as J48 writes them."""

    @abstractmethod
    def rule_ending(self, node: int) -> RuleEnding: ...

    @abstractmethod
    def summary(self, nodes: Sequence[int]) -> NodeSummary: ...

    @abstractmethod
    def test_notes(self, node: int) -> list[str]:
        """What a drawing says of the rows at a test, whose title is its column."""


class ClassAnswers(NodeAnswers):
    """By the model's decision rule, so a leaf's class need not be its commonest."""

    def __init__(self, tree: Tree, words: Wording) -> None:
        self.tree, self.words, target = tree, words, words.target_type
        self.labels = tree.labels if target.picks_likeliest else target.decide(tree.node_outputs)
        self.values = target.decode(self.labels).tolist()
        is_right = tree.classes == self.labels.repeat(np.diff(tree.class_offsets))
        self.errors = np.add.reduceat(tree.class_weights * ~is_right, tree.class_offsets[:-1])

    def text(self, node: int) -> str:
        return self.words.labels[int(self.labels[node])]

    def tally(self, node: int) -> str:
        rows, wrong = _to_hundredths(self.tree.weights.item(node)), self.errors.item(node)
        return f"{rows}/{_to_hundredths(wrong)}" if wrong > NO_ERRORS else str(rows)

    def rule_ending(self, node: int) -> RuleEnding:
        precision = 1 - self.errors.item(node) / self.tree.weights.item(node)
        quality = self.words.say("rule.precision", precision=percent(precision))
        return RuleEnding(quoted(self.text(node)), quality, precision=precision)

    def summary(self, nodes: Sequence[int]) -> NodeSummary:
        weights = np.add.reduce([self.tree.distribution(node) for node in nodes])
        shares, words, label = weights / weights.sum(), self.words, int(self.labels[nodes[0]])
        if len(nodes) > 1:
            label = int(words.target_type.decide(shares[None])[0])
        if words.positive is None:
            right = words.say("tree.right", share=percent(shares.item(label)))
            return NodeSummary(words.labels[label], label, weights, None, [right])
        rate = shares.item(words.positive)
        usual = self.tree.distribution(0)[words.positive] / self.tree.weights[0]
        name = shortened(words.labels[words.positive])
        notes = [words.say("tree.rate", share=percent(rate), label=name)]
        if rate > 0 and abs(rate / usual - 1) >= 0.05:
            times = f"{rate / usual:,.1f}" if rate >= usual else f"{rate / usual:.2g}"
            notes.append(words.say("tree.lift", times=times))
        return NodeSummary(words.labels[label], label, weights, rate, notes)

    def test_notes(self, node: int) -> list[str]:
        return [] if self.words.positive is None else self.summary([node]).notes[:1]


class AmountAnswers(NodeAnswers):
    def __init__(self, tree: RegressionTree, words: Wording) -> None:
        self.tree, self.words = tree, words
        self.values = tree.node_outputs[:, 0].tolist()
        self.spread = math.sqrt(tree.variances[0]) or math.inf

    def text(self, node: int) -> str:
        return self._figure(self.values[node])

    def tally(self, node: int) -> str:
        return str(_to_hundredths(self.tree.weights.item(node)))

    def rule_ending(self, node: int) -> RuleEnding:
        say, deviation = self.words.say, math.sqrt(self.tree.variances[node])
        then = say("condition.equals", column=quoted(self.words.target), value=self.text(node))
        quality = say("rule.deviation", deviation=self._figure(deviation))
        return RuleEnding(then, quality, deviation=deviation)

    def summary(self, nodes: Sequence[int]) -> NodeSummary:
        weights = self.tree.weights[nodes]
        mean = float(np.average([self.values[node] for node in nodes], weights=weights))
        return NodeSummary(self._figure(mean), 0, weights.sum(keepdims=True), mean, [])

    def test_notes(self, node: int) -> list[str]:
        return [self.words.say("tree.amount", amount=self.text(node))]

    def _figure(self, value: float) -> str:
        """Four digits of the amount, or more if the amounts differ only after those."""
        text = figure(value, decimals_for(min(self.spread, abs(value)) / 10))
        return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


@singledispatch
def node_answers(tree: TreeStructure, words: Wording) -> NodeAnswers:
    raise NotImplementedError


node_answers.register(Tree, ClassAnswers)
node_answers.register(RegressionTree, AmountAnswers)


def _to_hundredths(weight: float) -> float:
    return math.floor(weight * 100 + 0.5) / 100
