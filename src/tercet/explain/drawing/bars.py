"""Rows of figures with bars beside them: a scorecard's points, or the shares of a whole."""

from tercet.explain.drawing.scene import (
    FALLING,
    LINE,
    MARGIN,
    NARROWEST_PICTURE,
    RISING,
    SOFT_INK,
    Box,
    Scene,
    Text,
    text_width,
    tint,
)
from tercet.explain.points import ScoreSheet
from tercet.explain.wording import percent, shortened

SIZE, ROW, BAR, GAP = 12, 19, 13, 12
LONGEST_BAR, BARS_ROOM = 160, 240  # in one column of points, and in all of them together


def shares_scene(title: str, shares: list[tuple[str, float]]) -> Scene:
    names = [shortened(name, 32) for name, _ in shares]
    left = MARGIN + max((text_width(name, SIZE) for name in names), default=0) + GAP
    scene = Scene(max(left + LONGEST_BAR + 50 + MARGIN, NARROWEST_PICTURE), MARGIN)
    scene.add_paragraph(title, bold=True)
    largest = max((share for _, share in shares), default=1)
    for name, (_, share) in zip(names, shares, strict=True):
        top, length = scene.height, LONGEST_BAR * share / largest
        scene.boxes.append(Box(left, top, length, BAR, RISING))
        scene.texts += [
            Text(MARGIN, top + BAR - 2, name, SIZE, centred=False),
            Text(left + length + 5, top + BAR - 2, percent(share), SIZE, SOFT_INK, centred=False),
        ]
        scene.height += ROW
    scene.height += GAP
    return scene


def points_scene(sheet: ScoreSheet) -> Scene:
    """Each line has its words, and for each score a bar with the points written on it."""
    tables = {sheet.words.name(table.column): sheet.lines(table) for table in sheet.card.tables}
    lines = [line for table in tables.values() for line in table]
    headings = [shortened(heading) for heading in sheet.headings]
    labels = [*tables, *(line.text for line in lines)]
    figures = [*headings, *(text for line in lines for text in sheet.figures(line.points))]
    left = MARGIN + max((text_width(text, SIZE, bold=True) for text in labels), default=0)
    figure_width = max(text_width(text, SIZE) for text in figures) + GAP
    bar_width = min(LONGEST_BAR, BARS_ROOM / len(headings))
    pitch = figure_width + bar_width
    largest = max((abs(line.points).max() for line in lines), default=0) or 1
    scene = Scene(max(left + pitch * len(headings) + MARGIN, NARROWEST_PICTURE), MARGIN)

    def add_row(label: str, cells: list[str], bold: bool = False) -> None:
        y = scene.height + BAR + 1
        scene.texts.append(Text(MARGIN, y, label, SIZE, bold=bold, centred=False))
        for place, cell in enumerate(cells):
            scene.texts.append(Text(left + place * pitch + figure_width / 2, y, cell, SIZE))
        scene.height += ROW

    scene.add_paragraph(sheet.opening())
    for name, table in tables.items():
        band = Box(MARGIN - 4, scene.height, scene.width - 2 * MARGIN + 8, ROW, tint(SOFT_INK))
        scene.boxes.append(band)
        add_row(name, headings, bold=True)
        for line in table:
            for place, points in enumerate(line.points.tolist()):
                middle = left + place * pitch + figure_width + bar_width / 2
                length = points / largest * (bar_width / 2 - 2)
                colour = RISING if points > 0 else FALLING
                top = scene.height + (ROW - BAR) / 2
                scene.boxes.append(Box(middle + min(length, 0), top, abs(length), BAR, colour))
                scene.lines.append([(middle, scene.height), (middle, scene.height + ROW)])
            add_row(line.text, sheet.figures(line.points))
        scene.height += LINE / 2
    for sentence in sheet.closing():
        scene.add_paragraph(sentence)
    return scene
