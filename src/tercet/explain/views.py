"""Any model as text, a dict or HTML: a tree in full, and any other as its facts and details."""

from functools import singledispatch
from typing import Any

from tercet.ensemble import BoostedTrees, Forest, Scorecard
from tercet.explain.drawing import PICTURES, has_drawing, to_svg
from tercet.explain.drawing.collapsible import collapsible_tree
from tercet.explain.points import ScoreSheet
from tercet.explain.sections import sections_html, sections_text
from tercet.explain.summary import details, facts, facts_table, shape_facts
from tercet.explain.text import dict_text, tree_dict, tree_text
from tercet.explain.tree_rules import rules
from tercet.explain.wording import Wording
from tercet.model import Model
from tercet.model.predictor import Blend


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
    return _text(model.predictor, model, lang)


def to_dict(model: Model) -> Any:
    return _dict(model.predictor, model)


def to_html(model: Model, lang: str = "en") -> str:
    """A fragment that needs no script or style sheet, and is empty if the facts say it all.

    A tree's branches open and close.
    """
    return _html(model.predictor, model, lang)


def notebook_html(model: Model) -> str:
    picture = f'<div style="overflow-x:auto">{to_svg(model)}</div>' if has_drawing(model) else ""
    return sections_html([facts_table(model, "en")]) + picture


@singledispatch
def _text(predictor: object, model: Model, lang: str) -> str:
    more = details(predictor, model, Wording.of(model, lang))
    return sections_text([facts_table(model, lang), *more])


@singledispatch
def _html(predictor: object, model: Model, lang: str) -> str:
    sections = details(predictor, model, Wording.of(model, lang))
    return sections_html(sections) if sections else ""


@singledispatch
def _dict(predictor: object, model: Model) -> Any:
    return facts(model)


_text.register(tree_text)
_html.register(collapsible_tree)
_dict.register(tree_dict)


@_dict.register
def _(ensemble: BoostedTrees | Forest, model: Model) -> Any:
    gains = dict(zip(model.schema.names, ensemble.gains.tolist(), strict=True))
    return facts(model) | {"gains": gains}


@_dict.register
def _(card: Scorecard, model: Model) -> Any:
    return facts(model) | ScoreSheet(card, Wording.of(model, "en")).to_dict()


@_dict.register
def _(blend: Blend, model: Model) -> Any:
    members = [
        {"learner": name, "weight": weight, **shape_facts(member, model)}
        for name, weight, member in zip(
            blend.names, blend.weights.tolist(), blend.members, strict=True
        )
    ]
    return facts(model) | {"members": members}
