"""A tree as indented text in the manner of Weka's J48, and as a nested dict."""

import math
from typing import Any

from tercet.explain.conditions import Condition
from tercet.explain.outline import outline, wrong_weight
from tercet.explain.wording import Wording
from tercet.model import Model
from tercet.tree import Tree
from tercet.tree.structure import Node

DEEPEST_INDENT = 50  # below it a line states its depth: the indents would grow as its square
NO_ERRORS = 1e-6


def tree_text(tree: Tree, model: Model, lang: str) -> str:
    words = Wording.of(model, lang)
    lines = []
    for node, depth, condition in outline(tree):
        if condition is None and node.branches:
            continue
        line = words.test(condition) if condition else words.say("tree.all_rows")
        if not node.branches:
            line += f": {words.labels[node.label]} ({_rows_and_errors(tree, node)})"
        indent = "|   " * (depth - 1) if depth <= DEEPEST_INDENT else f"|   [{depth}] "
        lines.append(indent + line)
    return "\n".join(lines)


def _rows_and_errors(tree: Tree, leaf: Node) -> str:
    rows, wrong = _to_hundredths(leaf.weight), wrong_weight(tree, leaf)
    return f"{rows}/{_to_hundredths(wrong)}" if wrong > NO_ERRORS else str(rows)


def _to_hundredths(weight: float) -> float:
    return math.floor(weight * 100 + 0.5) / 100


def tree_dict(tree: Tree, model: Model) -> Any:
    """`{column: {branch: subtree or class}}`; only the class, if the tree is one leaf."""
    words, classes = Wording.of(model, "en"), model.classes.tolist()

    def key(condition: Condition) -> Any:
        codes = list(condition.categories or ())
        if len(codes) == 1 and not condition.mentions_blanks:
            return model.schema.columns[condition.column].categories[codes[0]]
        return words.answer(condition)

    top: dict[Any, Any] = {}
    open_tests = [top]  # the dict of branches at each depth above the current node
    for node, depth, condition in outline(tree):
        del open_tests[depth + 1 :]
        subtree = classes[node.label]
        if node.column is not None:
            open_tests.append({})
            subtree = {model.schema.names[node.column]: open_tests[-1]}
        open_tests[depth][condition and key(condition)] = subtree
    return top[None]


def dict_text(nested: Any) -> str:
    """`repr(nested)`, which itself gives up on a deep tree."""
    pieces = []
    waiting = [("", nested, "")]  # a value, with the text before and after it
    while waiting:
        before, value, after = waiting.pop()
        if not (isinstance(value, dict) and value):
            pieces.append(f"{before}{value!r}{after}")
            continue
        pieces.append(before + "{")
        last = len(value) - 1
        waiting += reversed(
            [
                (f"{key!r}: ", inner, "}" + after if place == last else ", ")
                for place, (key, inner) in enumerate(value.items())
            ]
        )
    return "".join(pieces)
