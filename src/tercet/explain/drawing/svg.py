"""A scene as SVG. Its text stays text, so the reader's own fonts draw any script."""

from html import escape

from tercet.explain.drawing.scene import PAPER, RULE, Box, Scene, Stroke, Text
from tercet.explain.fonts import CSS_FONTS


def svg_text(scene: Scene, lang: str) -> str:
    width, height = round(scene.width), round(scene.height)
    lines = ("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points) for points in scene.lines)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" xml:lang="{lang}" font-family="{CSS_FONTS}">',
            _rect(Box(0, 0, width, height, PAPER)),
            f'<path d="{"".join(lines)}" fill="none" stroke="{RULE}" stroke-linejoin="round"/>',
            *map(_line, scene.strokes),
            *map(_rect, scene.boxes),
            *map(_text, scene.texts),
            "</svg>",
        ]
    )


def _line(stroke: Stroke) -> str:
    return (
        f'<path d="M{stroke.x1:.1f} {stroke.y1:.1f}L{stroke.x2:.1f} {stroke.y2:.1f}" '
        f'stroke="{stroke.colour}" stroke-width="{stroke.width:.1f}"/>'
    )


def _rect(box: Box) -> str:
    outline = f' rx="5" stroke="{box.outline}"' if box.outline else ""
    dashes = ' stroke-dasharray="4 3"' if box.dashed else ""
    return (
        f'<rect x="{box.x:.1f}" y="{box.y:.1f}" width="{box.width:.1f}" '
        f'height="{box.height:.1f}" fill="{box.fill}"{outline}{dashes}/>'
    )


def _text(text: Text) -> str:
    weight = ' font-weight="600"' if text.bold else ""
    anchor = ' text-anchor="middle"' if text.centred else ""
    return (
        f'<text x="{text.x:.1f}" y="{text.y:.1f}" font-size="{text.size}" fill="{text.colour}"'
        f"{weight}{anchor}>{escape(text.text)}</text>"
    )
