"""Plots as inline SVG.

Matplotlib is given only numbers and dates. Titles and legends, which hold the user's text, are
set around the plot in HTML, where they wrap and need no font on this machine.
"""

import io
import re
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from markupsafe import Markup

from tercet.arrays import Floats
from tercet.explain.drawing.scene import RULE, SOFT_INK
from tercet.report.words import Words, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GRID = "#e4e7eb"
POINTS_AN_INCH = 72
STEPS = (1, 2, 2.5, 5, 10)  # between ticks, times a power of ten
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tercet",  # the same ids every time
    "font.size": 11,
    "lines.linewidth": 1.8,
    "path.simplify_threshold": 0.3,  # of a point; it keeps a curve of a million rows small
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

_styling = threading.Lock()  # Matplotlib's settings belong to the whole process


class LegendKey(NamedTuple):
    colour: str
    name: str
    remark: str = ""

    def with_figure(self, figure: float) -> Self:
        return self._replace(remark=f"{figure:.3f}")


class Plot(NamedTuple):
    title: str
    x_name: str
    y_name: str
    svg: Markup
    keys: Sequence[LegendKey] = ()


def plot(
    key: str,
    say: Words,
    paint: Callable[[Axes], None],
    keys: Sequence[LegendKey] = (),
    **facts: Any,
) -> Plot:
    """Its title is the phrase `key`, and its axes are named by `key_x` and `key_y`."""
    title, x_name, y_name = (say(f"{key}{part}", **facts) for part in ("", "_x", "_y"))
    return Plot(title, x_name, y_name, svg(paint, 380, 280), keys)


def guide(axes: Axes, x: Sequence[float], y: Sequence[float]) -> None:
    """A dashed line to compare with: what guessing would give, or a perfect model."""
    axes.plot(x, y, color=SOFT_INK, linewidth=0.9, linestyle=(0, (4, 3)))


def share_axes(axes: Axes, x_end: float = 1, y_end: float = 1) -> None:
    axes.set(xlim=(-0.015 * x_end, 1.015 * x_end), ylim=(-0.015 * y_end, 1.015 * y_end))
    axes.locator_params(nbins=5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda value, _: f"{100 * value + 0:.6g}%")
    axes.grid()


def amount_axes(axes: Axes) -> None:
    from matplotlib import ticker

    for axis in (axes.xaxis, axes.yaxis):
        low, high = axis.get_view_interval()
        if axis.get_scale() == "log":
            axis.set_major_locator(ticker.LogLocator(subs=(1, 3) if high < 300 * low else (1,)))
            axis.set_minor_locator(ticker.NullLocator())
        else:  # long numbers need more room
            axis.set_major_locator(
                ticker.MaxNLocator(5 if max(-low, high) < 1e5 else 3, steps=STEPS)
            )
        axis.set_major_formatter(lambda value, _: number(value, 12))
    axes.grid()


def round_ticks(low: float, high: float, most_steps: int) -> Floats:
    """Round numbers from at most `low` to at least `high`."""
    from matplotlib.ticker import MaxNLocator

    return np.asarray(MaxNLocator(most_steps, steps=STEPS).tick_values(low, high))


def svg(paint: Callable[[Axes], None], width: int, height: int) -> Markup:
    """What `paint` draws, whatever the user's own Matplotlib settings. Sizes are in points."""
    from matplotlib import style  # slow to import, and a notebook's display does without it
    from matplotlib.figure import Figure

    text = io.StringIO()
    with _styling, style.context(["default", STYLE]):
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
