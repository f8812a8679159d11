"""A scene as PNG, painted by Matplotlib."""

import io

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch
from matplotlib.transforms import Affine2D

from tercet.errors import LimitError, TercetError
from tercet.explain.drawing.scene import PAPER, RULE, Scene
from tercet.explain.fonts import families_for, undrawable
from tercet.phrases import message

SHARPNESS = 2  # image pixels to one of the scene's
MOST_PIXELS, LONGEST_SIDE = 30_000_000, 16_000  # of the scene
POINTS_AN_INCH = 72  # Matplotlib sizes text in points, so a scene's pixel is taken as one


def png_bytes(scene: Scene) -> bytes:
    if scene.width * scene.height > MOST_PIXELS or max(scene.width, scene.height) > LONGEST_SIDE:
        raise LimitError(message("explain.error.png_size"))
    lettering = "".join(text.text for text in scene.texts)
    families = families_for(lettering)
    if missing := undrawable(lettering, families):
        raise TercetError(message("explain.error.no_font", characters=missing[:5]))
    image = io.BytesIO()
    with style.context("default"):  # not the user's settings, which may crop or call TeX
        _figure(scene, families).savefig(image, format="png")
    return image.getvalue()


def _figure(scene: Scene, families: list[str]) -> Figure:
    inches = scene.width / POINTS_AN_INCH, scene.height / POINTS_AN_INCH
    figure = Figure(inches, dpi=POINTS_AN_INCH * SHARPNESS, facecolor=PAPER)
    place = Affine2D().scale(1 / scene.width, -1 / scene.height).translate(0, 1)
    on_page = place + figure.transFigure
    for points in scene.lines:
        xs, ys = zip(*points, strict=True)
        figure.add_artist(Line2D(xs, ys, color=RULE, linewidth=1, zorder=0, transform=on_page))
    for x1, y1, x2, y2, colour, width in scene.strokes:
        line = Line2D([x1, x2], [y1, y2], lw=width, color=colour, zorder=0, transform=on_page)
        figure.add_artist(line)
    for box in scene.boxes:
        patch = FancyBboxPatch(
            (box.x, box.y),
            box.width,
            box.height,
            "round,pad=0,rounding_size=5" if box.outline else "square,pad=0",
            facecolor=box.fill,
            edgecolor=box.outline or "none",
            linestyle="--" if box.dashed else "-",
            transform=on_page,
        )
        figure.add_artist(patch)
    for text in scene.texts:
        figure.text(
            text.x,
            text.y,
            text.text,
            size=text.size,
            color=text.colour,
            weight="bold" if text.bold else "normal",
            family=families,
            horizontalalignment="center" if text.centred else "left",
            parse_math=False,
            transform=on_page,
        )
    return figure
