"""Any model as text or as a dict: a tree in full, the other shapes in summary."""

from functools import singledispatch
from typing import Any

from tercet.explain.text import tree_dict, tree_text
from tercet.model import Model


def to_text(model: Model, lang: str = "en") -> str:
    return _text(model.fitted, model, lang)


def to_dict(model: Model) -> Any:
    return _dict(model.fitted, model)


@singledispatch
def _text(fitted: object, model: Model, lang: str) -> str:
    return repr(model)


@singledispatch
def _dict(fitted: object, model: Model) -> Any:
    return {"learner": model.learner, **model.settings}


_text.register(tree_text)
_dict.register(tree_dict)
