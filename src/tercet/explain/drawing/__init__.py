"""Pictures of a tree.

folding      which nodes are shown, as cards
layout       where each card goes, as a `scene` of boxes, lines and text
svg, png     a scene, painted
dot          the cards, for Graphviz to lay out
collapsible  the cards, as HTML
"""

import os
from collections.abc import Callable
from pathlib import Path

from tercet.errors import ParameterError
from tercet.explain.drawing.dot import dot_text
from tercet.explain.drawing.folding import Card, fold
from tercet.explain.drawing.layout import lay_out
from tercet.explain.drawing.svg import svg_text
from tercet.explain.outline import tree_of
from tercet.explain.wording import Wording
from tercet.model.model import DRAWN_LEAVES, Model
from tercet.runtime.files import write_whole


def to_svg(model: Model, lang: str = "en", max_leaves: int | None = DRAWN_LEAVES) -> str:
    """One `<svg>` element with no ids, styles or scripts, so that any page can hold it."""
    return svg_text(lay_out(*_cards(model, lang, max_leaves)), lang)


def to_png(model: Model, lang: str = "en", max_leaves: int | None = DRAWN_LEAVES) -> bytes:
    from tercet.explain.drawing.png import png_bytes  # Matplotlib is slow to import

    return png_bytes(lay_out(*_cards(model, lang, max_leaves)))


def to_dot(model: Model, lang: str = "en", max_leaves: int | None = DRAWN_LEAVES) -> str:
    cards, _ = _cards(model, lang, max_leaves)
    return dot_text(cards)


PICTURES: dict[str, Callable[[Model, str, int | None], str | bytes]] = {
    "svg": to_svg,
    "png": to_png,
    "dot": to_dot,
}


def draw(
    model: Model,
    path: str | os.PathLike[str],
    lang: str = "en",
    max_leaves: int | None = DRAWN_LEAVES,
) -> None:
    picture = PICTURES.get(Path(path).suffix.lower().removeprefix("."))
    if picture is None:
        raise ParameterError(f"A drawing's name must end in .svg, .png or .dot, unlike {path}.")
    write_whole(path, picture(model, lang, max_leaves))


def _cards(model: Model, lang: str, max_leaves: int | None) -> tuple[list[Card], Wording]:
    tree = tree_of(model, "a drawing")
    words = Wording.of(model, lang)
    return fold(tree, words, max_leaves), words
