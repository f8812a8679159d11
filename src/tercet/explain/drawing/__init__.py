"""Pictures of a model.

folding      which nodes of a tree are shown, as cards
layout       where each card goes, as a `scene` of boxes, lines and text
bars         the scenes of a scorecard, an ensemble and a blend
network      the scene of a small network
svg, png     a scene, painted
dot          a tree's cards, for Graphviz to lay out
collapsible  a tree's cards, as HTML
"""

import os
from collections.abc import Callable
from functools import singledispatch
from pathlib import Path

from tercet.ensemble import BoostedTrees, Forest, Scorecard
from tercet.errors import ParameterError
from tercet.explain.drawing.bars import points_scene, shares_scene
from tercet.explain.drawing.dot import dot_text
from tercet.explain.drawing.folding import fold
from tercet.explain.drawing.layout import lay_out
from tercet.explain.drawing.network import network_scene
from tercet.explain.drawing.scene import Scene
from tercet.explain.drawing.svg import svg_text
from tercet.explain.outline import tree_of
from tercet.explain.points import ScoreSheet
from tercet.explain.summary import gain_shares, member_shares, rescaling_note
from tercet.explain.weights import MOST_LAYERS, MOST_UNITS, is_small, weight_matrices, weights_note
from tercet.explain.wording import Wording
from tercet.model.model import DRAWN_LEAVES, Model
from tercet.model.predictor import Blend, Rescaled, Scaled
from tercet.network import Network
from tercet.phrases import message
from tercet.runtime.files import write_whole
from tercet.tree import TreeStructure


def has_drawing(model: Model) -> bool:
    """All but an SVM and a large network have one."""
    return _scene(model.predictor, Wording.of(model, "en"), 2) is not None


def to_svg(model: Model, lang: str = "en", max_leaves: int | None = DRAWN_LEAVES) -> str:
    """One `<svg>` element with no ids, styles or scripts, so that any page can hold it."""
    return svg_text(_scene_of(model, lang, max_leaves), lang)


def to_png(model: Model, lang: str = "en", max_leaves: int | None = DRAWN_LEAVES) -> bytes:
    from tercet.explain.drawing.png import png_bytes  # Matplotlib is slow to import

    return png_bytes(_scene_of(model, lang, max_leaves))


def to_dot(model: Model, lang: str = "en", max_leaves: int | None = DRAWN_LEAVES) -> str:
    return dot_text(fold(tree_of(model, "no_dot"), Wording.of(model, lang), max_leaves))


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
        raise ParameterError(message("explain.error.drawing_name", path=path))
    write_whole(path, picture(model, lang, max_leaves))


def _scene_of(model: Model, lang: str, max_leaves: int | None) -> Scene:
    scene = _scene(model.predictor, Wording.of(model, lang), max_leaves)
    if scene is None:
        limits = {"units": MOST_UNITS, "hidden": MOST_LAYERS - 2}
        raise ParameterError(message("explain.error.no_drawing", **limits))
    return scene


@singledispatch
def _scene(predictor: object, words: Wording, max_leaves: int | None) -> Scene | None:
    raise NotImplementedError


@_scene.register
def _(tree: TreeStructure, words: Wording, max_leaves: int | None) -> Scene:
    return lay_out(fold(tree, words, max_leaves), words)


@_scene.register
def _(ensemble: BoostedTrees | Forest, words: Wording, max_leaves: int | None) -> Scene:
    title = words.say("gains.title", count=len(ensemble.trees))
    return shares_scene(title, gain_shares(ensemble, words))


@_scene.register
def _(card: Scorecard, words: Wording, max_leaves: int | None) -> Scene:
    return points_scene(ScoreSheet(card, words))


@_scene.register
def _(blend: Blend, words: Wording, max_leaves: int | None) -> Scene:
    return shares_scene(words.say("blend.mean"), member_shares(blend, words))


@_scene.register
def _(scaled: Scaled, words: Wording, max_leaves: int | None) -> Scene | None:
    if not (isinstance(scaled.inner, Network) and is_small(scaled.inner)):
        return None
    scene = network_scene(weight_matrices(scaled.inner, scaled.scaling, words))
    scene.add_paragraph(words.say("network.lines"))
    scene.add_paragraph(weights_note(scaled.scaling, words))
    return scene


@_scene.register
def _(rescaled: Rescaled, words: Wording, max_leaves: int | None) -> Scene | None:
    if scene := _scene(rescaled.inner, words, max_leaves):
        scene.add_paragraph(rescaling_note(rescaled, words))
    return scene
