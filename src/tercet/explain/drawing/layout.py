"""Placing cards in levels, with each subtree as close to its neighbour as their outlines allow."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats
from tercet.explain.drawing.folding import Card, level_range, shade
from tercet.explain.drawing.scene import (
    CLASS_COLOURS,
    INK,
    LINE,
    MARGIN,
    NARROWEST_PICTURE,
    PAPER,
    SOFT_INK,
    Box,
    Scene,
    Text,
    bar_segments,
    class_colour,
    text_width,
    wrapped,
)
from tercet.explain.wording import Wording, shortened

TITLE_SIZE, ANSWER_SIZE, NOTE_SIZE = 13, 12, 10
NOTE_LINE, BAR, SWATCH = 13, 6, 10  # heights
GAP, PADDING, STEM = 12, 7, 12
NARROWEST_CARD, WIDEST_TEXT = 64, 150
N_SHADES = 6  # in the legend


class Lettering(NamedTuple):
    """A card's text, broken into lines, and the room that it takes."""

    answer: list[str]
    title: list[str]
    notes: list[str]
    width: float
    height: float
    reach: float  # half the width of the card or of the answer above it, whichever is wider

    @classmethod
    def of(cls, card: Card) -> Lettering:
        answer = wrapped(card.branch, WIDEST_TEXT, ANSWER_SIZE)
        title = wrapped(card.title, WIDEST_TEXT, TITLE_SIZE, bold=True)
        width = 2 * PADDING + max(
            NARROWEST_CARD - 2 * PADDING,
            *(text_width(line, TITLE_SIZE, bold=True) for line in title),
            *(text_width(line, NOTE_SIZE) for line in card.notes),
        )
        bar = PADDING + BAR if bar_segments(card.weights) else 2
        height = 2 * PADDING + LINE * len(title) + bar + NOTE_LINE * len(card.notes) - 4
        reach = max(width, *(text_width(line, ANSWER_SIZE) for line in answer)) / 2
        return cls(answer, title, card.notes, width, height, reach)


def lay_out(cards: list[Card], words: Wording) -> Scene:
    letterings = {card: Lettering.of(card) for card in cards}
    offsets, left, right = _pack(cards, letterings)
    scene = Scene(max(right - left + 2 * MARGIN, NARROWEST_PICTURE), 0)
    middles = {cards[0]: (scene.width - right - left) / 2}
    level, top = cards[:1], _add_shades(scene, cards, words, _add_legend(scene, words)) + GAP
    while level:
        below = [child for card in level for child in card.children]
        bottom = top + max(letterings[card].height for card in level)
        fork = bottom + STEM
        next_top = (
            fork + STEM + 3 + LINE * max((len(letterings[c].answer) for c in below), default=0)
        )
        for card in level:
            x = middles[card]
            _add_card(scene, card, letterings[card], x, top)
            for child in card.children:
                end = middles[child] = x + offsets[child]
                scene.lines.append([(x, top), (x, fork), (end, fork), (end, next_top)])
                _add_answer(scene, letterings[child].answer, end, next_top - 6)
        level, top, scene.height = below, next_top, bottom + MARGIN
    return scene


def _pack(
    cards: list[Card], letterings: dict[Card, Lettering]
) -> tuple[dict[Card, float], float, float]:
    """Each card's distance right of its parent, and the picture's edges from the root."""
    offsets: dict[Card, float] = {}
    outlines: dict[Card, Floats] = {}  # a subtree's left and right edge at each of its levels
    for card in reversed(cards):
        joined, places = np.empty((0, 2)), []
        for child in card.children:
            outline = outlines.pop(child)
            shared = min(len(joined), len(outline))
            places.append((joined[:shared, 1] - outline[:shared, 0]).max(initial=0) + GAP)
            outline = outline + places[-1]
            outline[:shared, 0] = joined[:shared, 0]
            joined = np.concatenate([outline, joined[shared:]])
        middle = (places[0] + places[-1]) / 2 if places else 0.0
        offsets |= {c: place - middle for c, place in zip(card.children, places, strict=True)}
        reach = letterings[card].reach
        outlines[card] = np.concatenate([[(-reach, reach)], joined - middle])
    return offsets, outlines[cards[0]].min(), outlines[cards[0]].max()


def _add_card(scene: Scene, card: Card, lettering: Lettering, middle: float, top: float) -> None:
    left = middle - lettering.width / 2
    scene.boxes.append(
        Box(left, top, lettering.width, lettering.height, card.fill, card.outline, card.is_folded)
    )
    y = top + PADDING - 4
    for line in lettering.title:
        y += LINE
        scene.texts.append(Text(middle, y, line, TITLE_SIZE, bold=True))
    x, segments = left + PADDING, bar_segments(card.weights)
    for colour, share in segments:
        length = share * (lettering.width - 2 * PADDING)
        scene.boxes.append(Box(x, y + PADDING, length, BAR, colour))
        x += length
    y += PADDING + BAR if segments else 2
    ink = SOFT_INK if card.level is None else INK
    for place, note in enumerate(lettering.notes, 1):
        scene.texts.append(Text(middle, y + place * NOTE_LINE, note, NOTE_SIZE, ink))


def _add_answer(scene: Scene, lines: list[str], middle: float, bottom: float) -> None:
    """The words of a branch, in a gap in its line."""
    top = bottom - LINE * len(lines)
    scene.boxes.append(Box(middle - 2, top, 4, bottom - top, PAPER))
    for place, line in enumerate(lines, 1):
        scene.texts.append(Text(middle, top + place * LINE - 4, line, ANSWER_SIZE))


def _add_legend(scene: Scene, words: Wording) -> float:
    """Centred rows of classes and their colours. Returns their bottom."""
    if not 0 < len(words.labels) <= len(CLASS_COLOURS):  # a colour that repeats names no class
        return MARGIN
    names = list(map(shortened, words.labels))
    widths = [SWATCH + 4 + text_width(name, ANSWER_SIZE) + GAP for name in names]
    rows: list[list[int]] = [[]]
    for label, width in enumerate(widths):
        if sum(widths[other] for other in rows[-1]) + width > scene.width - MARGIN:
            rows.append([])
        rows[-1].append(label)
    y = MARGIN
    for row in rows:
        lengths = [widths[label] for label in row]
        lefts = accumulate(lengths, initial=(scene.width - sum(lengths) + GAP) / 2)
        for label, x in zip(row, lefts, strict=False):
            scene.boxes.append(Box(x, y, SWATCH, SWATCH, class_colour(label)))
            name = Text(x + SWATCH + 4, y + SWATCH - 1, names[label], ANSWER_SIZE, centred=False)
            scene.texts.append(name)
        y += LINE + 2
    return y


def _add_shades(scene: Scene, cards: list[Card], words: Wording, top: float) -> float:
    """What the shades stand for, if the cards have any. Returns the bottom."""
    low, high = level_range(cards) or (0, 0)
    if low == high:
        return top
    name = shortened(words.labels[words.positive or 0] if words.labels else words.target)
    title = words.say("tree.share_of", label=name) if words.labels else name
    scene.texts.append(Text(scene.width / 2, top + SWATCH, title, NOTE_SIZE, SOFT_INK))
    top, length = top + LINE, 2 * SWATCH * N_SHADES
    left = (scene.width - length) / 2
    for step in range(N_SHADES):
        fill = shade(step / (N_SHADES - 1), words)
        scene.boxes.append(Box(left + 2 * SWATCH * step, top, 2 * SWATCH, SWATCH, fill))
    for level, side in ((low, -1), (high, 1)):
        text = words.outcome(level, high - low)
        x = scene.width / 2 + side * (length + text_width(text, NOTE_SIZE) + GAP) / 2
        scene.texts.append(Text(x, top + SWATCH - 1, text, NOTE_SIZE, SOFT_INK))
    return top + LINE
