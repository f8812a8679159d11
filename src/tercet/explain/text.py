"""A tree as indented text in the manner of Weka's J48, and as a nested dict."""

from typing import Any

from tercet.explain.answers import node_answers
from tercet.explain.conditions import Condition
from tercet.explain.outline import outline
from tercet.explain.wording import Wording
from tercet.model import Model
from tercet.tree import TreeStructure

DEEPEST_INDENT = 50  # below it a line states its depth: the indents would grow as its square


def tree_text(tree: TreeStructure, model: Model, lang: str) -> str:
    words = Wording.of(model, lang)
    answers, lines = node_answers(tree, words), []
    for node, depth, condition, is_empty in outline(tree):
        if condition is None and node.branches:
            continue
        line = words.test(condition) if condition else words.say("tree.all_rows")
        if not node.branches:
            line += f": {answers.text(node.id)} ({0.0 if is_empty else answers.tally(node.id)})"
        indent = "|   " * (depth - 1) if depth <= DEEPEST_INDENT else f"|   [{depth}] "
        lines.append(indent + line)
    return "\n".join(lines)


def tree_dict(tree: TreeStructure, model: Model) -> Any:
    """`{column: {branch: subtree or answer}}`; only the answer, if the tree is one leaf."""
    words = Wording.of(model, "en")
    answers = node_answers(tree, words).values

    def key(condition: Condition) -> Any:
        codes = list(condition.categories or ())
        if len(codes) == 1 and not condition.mentions_blanks:
            return model.schema.columns[condition.column].categories[codes[0]]
        return words.answer(condition)

    top: dict[Any, Any] = {}
    open_tests = [top]  # the dict of branches at each depth above the current node
    for node, depth, condition, _ in outline(tree):
        del open_tests[depth + 1 :]
        subtree = answers[node.id]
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
