"""A tree as if-then rules."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tercet.arrays import Array, Bools, Floats
from tercet.explain.answers import node_answers
from tercet.explain.conditions import Condition
from tercet.explain.outline import Paths, tree_of
from tercet.explain.wording import Wording, percent
from tercet.features import encode
from tercet.features.sources import dense
from tercet.model import Model
from tercet.tree import Node, TreeStructure


@dataclass(frozen=True, repr=False)
class Rule:
    """The figures describe the training rows that meet the conditions."""

    conditions: tuple[str, ...]  # in words, at most one a column
    when: str  # the conditions as one clause
    label: Any  # the class or the amount
    then: str  # that, in words
    rows: float
    coverage: float  # the share of all rows
    precision: float | None  # the share that is of the class; None for an amount
    deviation: float | None  # the amounts' standard deviation; None for a class
    is_fallback: bool  # for a row whose category no earlier rule lists
    text: str
    _model: Model = field(compare=False)
    _path: tuple[Condition, ...] = field(compare=False)

    def matches(self, table: Any) -> Bools:
        """Whether each row meets the conditions."""
        return self._holds(dense(encode(self._model.schema, table)))

    def _holds(self, matrix: Floats) -> Bools:
        met = np.ones(len(matrix), np.bool_)
        for condition in self._path:
            met &= condition.holds(matrix[:, condition.column])
        return met

    def __repr__(self) -> str:
        return self.text


class Rules(list[Rule]):
    """The first rule that a complete row meets gives the model's prediction for it."""

    def match(self, table: Any) -> Array:
        """The position of the first rule that each row meets, or -1."""
        matrix = dense(encode(self[0]._model.schema, table))
        found = np.full(len(matrix), -1)
        for position in reversed(range(len(self))):
            found[self[position]._holds(matrix)] = position
        return found

    def __repr__(self) -> str:
        return "\n".join(map(str, self))


def rules(model: Model, lang: str = "en", most: int | None = None) -> Rules:
    """One rule a leaf, the best covered first, and then the fallbacks; or only the `most` first."""
    tree = tree_of(model, "no_rules")
    words, paths = Wording.of(model, lang), Paths(tree)
    answers = node_answers(tree, words)

    def rule(node: Node) -> Rule:
        path = tuple(paths[node.id].values())
        conditions = words.clauses(path)
        when = words.say("condition.and").join(conditions)
        coverage = node.weight / float(tree.weights[0])
        then, quality, precision, deviation = answers.rule_ending(node.id)
        is_fallback = bool(node.branches)
        text = words.say(
            f"rule.{'fallback' if is_fallback else 'leaf'}{'' if path else '_always'}",
            when=when,
            label=then,
            rows=words.rows(node.weight),
            coverage=percent(coverage),
            quality=quality,
        )
        figures = node.weight, coverage, precision, deviation
        answer = answers.values[node.id]
        return Rule(conditions, when, answer, then, *figures, is_fallback, text, model, path)

    leaves = np.flatnonzero(tree.column < 0)
    leaves = leaves[np.argsort(-tree.weights[leaves], kind="stable")][:most]
    fallbacks = list(_fallback_nodes(tree, answers.values)) if most is None else []
    return Rules(map(rule, [*map(tree.node, leaves.tolist()), *reversed(fallbacks)]))


def _fallback_nodes(tree: TreeStructure, answers: list[Any]) -> Iterator[Node]:
    """The tests that need a rule of their own, outermost first.

    A row stays at a test that does not list its category. The test needs no rule when the
    nearest such test above it gives the same answer.
    """
    inherited: list[Any] = [None]  # by depth
    for node, depth in tree.walk():
        del inherited[depth + 1 :]
        can_stay = bool(node.branches) and node.threshold is None
        if can_stay and answers[node.id] != inherited[-1]:
            yield node
        inherited.append(answers[node.id] if can_stay else inherited[-1])
