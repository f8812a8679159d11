"""What a picture is made of. Lengths are in pixels, from the top left."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from tercet.arrays import Floats

# The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#6a4c9c", "#8c564b", "#8fbf3f", "#b2182b", "#1b4a5a", "#f4a6a0", "#7a7a1f"),
    *("#40d0c0", "#b59ae0", "#c9a877", "#e0409a", "#2d6a2f", "#9db4c4", "#3a3ad0"),
    *("#ffcf8a", "#6d1f4f", "#a8e6b0", "#5c5c5c", "#ff6b4a"),
)
INK, SOFT_INK, RULE, PAPER = "#1f2933", "#52606d", "#9aa5b1", "#ffffff"
RISING, FALLING = CLASS_COLOURS[0], CLASS_COLOURS[5]  # of positive and negative figures
MARGIN, LINE, PROSE_SIZE, NARROWEST_PICTURE = 16, 16, 12, 320

# A line may break after any Chinese character, but not before its punctuation.
_WORD = re.compile(r"(?:[一-鿿]|[^ _一-鿿]+|(?=[ _]))[，。；：、）]*[ _]?")


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    outline: str | None = None  # a box with an outline has round corners
    dashed: bool = False


class Text(NamedTuple):
    x: float  # of its middle if it is centred, else of its start
    y: float  # of its baseline
    text: str
    size: int
    colour: str = INK
    bold: bool = False
    centred: bool = True


class Stroke(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float
    colour: str
    width: float


@dataclass
class Scene:
    """Painted in this order: lines, strokes, boxes, texts."""

    width: float
    height: float
    lines: list[list[tuple[float, float]]] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    def add_paragraph(self, text: str, bold: bool = False) -> None:
        """At the bottom, which moves down."""
        for line in _broken(text, self.width - 2 * MARGIN, PROSE_SIZE, bold):
            y = self.height + PROSE_SIZE
            self.texts.append(Text(MARGIN, y, line.strip(), PROSE_SIZE, INK, bold, centred=False))
            self.height += LINE
        self.height += LINE * 2 / 3


def class_colour(label: int) -> str:
    return CLASS_COLOURS[label % len(CLASS_COLOURS)]


def tint(colour: str, strength: float = 0.14) -> str:
    """A pale form of a colour, to write on."""
    parts = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - (255 - part) * strength) for part in parts).hex()


def bar_segments(weights: Floats) -> list[tuple[str, float]]:
    """The colour and share of each class that is large enough to see. An amount has none."""
    if len(weights) == 1:
        return []
    present = {label: weights.item(label) for label in weights.nonzero()[0].tolist()}
    total = sum(present.values())
    return [(class_colour(c), part / total) for c, part in present.items() if part > 0.002 * total]


def text_width(text: str, size: int, bold: bool = False) -> float:
    """Enough for DejaVu Sans, the widest of the usual fonts: an SVG cannot know its reader's."""
    return sum(map(_ems, text)) * size * (1.12 if bold else 1.0)


@cache
def _ems(character: str) -> float:
    if character in " ijlI.,:;'|/":
        return 0.33
    if character in "frt()-[]!":
        return 0.41
    if character in "mwMW%@…" or not character.isascii():
        return 0.66 if unicodedata.name(character, "").startswith("LATIN SMALL") else 1.0
    return 0.8 if character.isupper() or character in "<=>+#&~^" else 0.63


def wrapped(text: str, width: float, size: int, bold: bool = False) -> list[str]:
    """At most three lines of `width`."""
    lines = _broken(text[:300], width, size, bold)
    if len(lines) > 3:
        lines[2] = lines[2].rstrip() + "…"
    return [line.strip() for line in lines[:3]]


def _broken(text: str, width: float, size: int, bold: bool) -> list[str]:
    """Lines of `width`, broken between words where that is possible."""
    lines = [""]
    for word in _WORD.findall(text):
        fits = text_width(word.rstrip(), size, bold) <= width
        for piece in [word] if fits else word:
            if text_width((lines[-1] + piece).rstrip(), size, bold) > width:
                lines.append("")
            lines[-1] += piece
    return lines
