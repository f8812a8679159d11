"""The tree that a report shows: a drawing, its rules, and branches that open and close."""

import re
from itertools import accumulate
from typing import NamedTuple

from markupsafe import Markup

from tercet import explain
from tercet.explain.drawing.scene import class_colour
from tercet.model import Model
from tercet.report.subject import Subject
from tercet.report.words import Words, share
from tercet.tree import Tree

PAGE_WIDTH, PHONE_WIDTH = 940, 400  # pixels; a little over the room, since a drawing can shrink
LEAVES_TO_TRY = (16, 12, 9, 6, 4, 3)
MOST_RULES, MOST_RULES_OPEN, MOST_CHARACTERS_OPEN = 50, 10, 1000


class TreeView(NamedTuple):
    source: list[str]  # sentences on which tree this is
    drawing: Markup
    narrow_drawing: Markup
    branches: Markup
    rules: list[tuple[str, explain.Rule]]  # with the colour of each one's class
    n_open: int  # the other rules start folded
    n_rules: int
    coverage: str  # of the rules shown


def tree_view(subject: Subject, say: Words) -> TreeView | None:
    model, source = _choose(subject, say)
    if model is None or not isinstance(tree := model.fitted, Tree):
        return None
    shown = [rule for rule in explain.rules(model, say.lang, MOST_RULES) if not rule.is_fallback]
    colours = {label: class_colour(code) for code, label in enumerate(model.classes.tolist())}
    n_leaves = int((tree.column < 0).sum())
    return TreeView(
        source,
        _drawing(model, PAGE_WIDTH, say.lang),
        _drawing(model, PHONE_WIDTH, say.lang),
        Markup(explain.to_html(model, say.lang)),
        [(colours[rule.label], rule) for rule in shown],
        _rules_open(shown),
        n_leaves,
        share(sum(rule.coverage for rule in shown)),
    )


def _rules_open(rules: list[explain.Rule]) -> int:
    lengths = accumulate(len(rule.when) for rule in rules[:MOST_RULES_OPEN])
    return max(sum(length <= MOST_CHARACTERS_OPEN for length in lengths), 1)


def _drawing(model: Model, width: int, lang: str) -> Markup:
    """With as many leaves as fit."""
    for leaves in LEAVES_TO_TRY:
        picture = explain.to_svg(model, lang, leaves)
        if int(re.findall(r'width="(\d+)', picture)[0]) <= width:
            break
    return Markup(picture)


def _choose(subject: Subject, say: Words) -> tuple[Model | None, list[str]]:
    """Of a comparison's trees: the smallest that ties with the leader, or else the best."""
    result = subject.comparison
    if result is None:
        key = f"tree.{subject.kind}"
        return next(iter(subject.models), None), [say(key, rows=subject.trained_rows)]
    trees = [standing for standing in (result.most_readable, *result.learners) if standing.leaves]
    if not trees:
        return None, []
    chosen = trees[0]
    rows = chosen.sample or len(result.dataset.rows)
    key = "tree.sample" if chosen.sample else "tree.all_rows"
    source = [say(key, learner=say.learner(chosen.name), rows=rows)]
    if chosen is not result.leader:
        key = "tree.tied" if chosen in result.tied else "tree.behind"
        source.append(say(key, leader=say.learner(result.leader.name)))
    return result.model(chosen.name), source
