"""Any model as text, a dict or HTML: a tree in full, and the other shapes in summary."""

from functools import singledispatch
from html import escape
from typing import Any

from tercet.explain.drawing import PICTURES, to_svg
from tercet.explain.drawing.collapsible import collapsible_tree
from tercet.explain.summary import facts, worded_facts
from tercet.explain.text import dict_text, tree_dict, tree_text
from tercet.explain.tree_rules import rules
from tercet.model import Model
from tercet.runtime.terminal import text_table
from tercet.tree import Tree


def render(model: Model, form: str, lang: str, max_leaves: int | None) -> str | bytes:
    """The model as "text", "rules", "dict", or one of `PICTURES`."""
    if form in PICTURES:
        return PICTURES[form](model, lang, max_leaves)
    return {
        "text": lambda: to_text(model, lang),
        "rules": lambda: str(rules(model, lang)),
        "dict": lambda: dict_text(to_dict(model)),
    }[form]()


def to_text(model: Model, lang: str = "en") -> str:
    return _text(model.fitted, model, lang)


def to_dict(model: Model) -> Any:
    return _dict(model.fitted, model)


def to_html(model: Model, lang: str = "en") -> str:
    """A fragment that needs no script or style sheet. A tree's branches open and close."""
    return _html(model.fitted, model, lang)


def notebook_html(model: Model) -> str:
    return _facts_table(model, "en") + _picture(model.fitted, model)


def _facts_table(model: Model, lang: str) -> str:
    left = 'style="text-align:left"'
    rows = (
        f"<tr><th {left}>{escape(name)}</th><td {left}>{escape(value)}</td></tr>"
        for name, value in worded_facts(model, lang)
    )
    return f"<table>{''.join(rows)}</table>"


@singledispatch
def _text(fitted: object, model: Model, lang: str) -> str:
    first, *others = worded_facts(model, lang)
    return text_table(first, others, "<")


@singledispatch
def _dict(fitted: object, model: Model) -> Any:
    return facts(model)


@singledispatch
def _html(fitted: object, model: Model, lang: str) -> str:
    return _facts_table(model, lang)


@singledispatch
def _picture(fitted: object, model: Model) -> str:
    return ""


_text.register(tree_text)
_dict.register(tree_dict)
_html.register(collapsible_tree)


@_picture.register
def _(tree: Tree, model: Model) -> str:
    return f'<div style="overflow-x:auto">{to_svg(model)}</div>'
