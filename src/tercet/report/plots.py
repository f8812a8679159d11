"""Plots as inline SVG.

Matplotlib is given only numbers and dates. Titles and legends, which hold the user's text, are
set around the plot in HTML, where they wrap and need no font on this machine.
"""

import io
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from tercet.explain.drawing.scene import RULE, SOFT_INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GRID = "#e4e7eb"
POINTS_AN_INCH = 72
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tercet",  # the same ids every time
    "font.size": 11,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": SOFT_INK,
    "ytick.labelcolor": SOFT_INK,
}


class Key(NamedTuple):
    """One entry of a legend."""

    colour: str
    name: str
    remark: str = ""


class Plot(NamedTuple):
    title: str
    x_name: str
    y_name: str
    svg: Markup
    keys: list[Key]


def svg(paint: Callable[[Axes], None], width: int, height: int) -> Markup:
    """What `paint` draws, whatever the user's own Matplotlib settings. Sizes are in points."""
    from matplotlib import style  # slow to import, and a notebook's display does without it
    from matplotlib.figure import Figure

    text = io.StringIO()
    with style.context(["default", STYLE]):
        figure = Figure((width / POINTS_AN_INCH, height / POINTS_AN_INCH), layout="constrained")
        paint(figure.add_subplot())
        figure.savefig(text, format="svg", transparent=True)
    return Markup(_for_inlining(text.getvalue()))


def _for_inlining(document: str) -> str:
    """Without the prologue and date, and without styles and ids that would reach the whole page."""
    element = document[document.index("<svg") :]
    element = re.sub(r"<metadata>.*?</metadata>|<style.*?</style>", "", element, flags=re.DOTALL)
    element = re.sub(r'(?<=<g) id="[^"]*"|font-family: [^;"]*;? ?', "", element)
    # Hundredths of a point are finer than any screen or printer.
    element = re.sub(r"<[^>]*>", lambda tag: re.sub(r"(\.\d\d)\d+", r"\1", tag[0]), element)
    return re.sub(r"\s+", " ", element)
