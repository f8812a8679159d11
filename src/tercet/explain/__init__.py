"""The model, for reading.

conditions, outline  a tree's branches as data, in reading order
wording, answers     conditions, values and a tree's answers as words
views                text, dict and HTML: a tree in full (`text`), any other in `summary`
points, weights      a scorecard's tables and a small network's, as `sections`
tree_rules           if-then rules
drawing/             SVG, PNG and DOT
contributions/       each column's part in each row's answer
reasons              why this row: a path, or the largest contributions
importance, effects  which columns matter, and in which direction, by asking `what_if`
steps/               worked calculations from the learners' traces
"""

from tercet.explain.drawing import draw, has_drawing, to_dot, to_png, to_svg
from tercet.explain.drawing.scene import CLASS_COLOURS
from tercet.explain.effects import Effect, column_effects
from tercet.explain.frames import contribution_frame, effect_frame
from tercet.explain.importance import Importance, importance_metric, permutation_importance
from tercet.explain.reasons import explain_rows
from tercet.explain.tree_rules import Rule, Rules, rules
from tercet.explain.views import notebook_html, render, to_dict, to_html, to_text

__all__ = [
    "CLASS_COLOURS",
    "Effect",
    "Importance",
    "Rule",
    "Rules",
    "column_effects",
    "contribution_frame",
    "draw",
    "effect_frame",
    "explain_rows",
    "has_drawing",
    "importance_metric",
    "notebook_html",
    "permutation_importance",
    "render",
    "rules",
    "to_dict",
    "to_dot",
    "to_html",
    "to_png",
    "to_svg",
    "to_text",
]
