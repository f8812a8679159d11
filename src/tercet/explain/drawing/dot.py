"""Cards in Graphviz's language. Labels are its HTML-like ones, in which a bar can be drawn."""

from functools import lru_cache
from html import escape

from tercet.explain.drawing.folding import Card
from tercet.explain.drawing.scene import INK, RULE, bar_segments, wrapped

BAR_WIDTH, WIDEST_TEXT = 72, 220


def dot_text(cards: list[Card]) -> str:
    numbers = {card: number for number, card in enumerate(cards)}
    lettering = f'fontname="Helvetica", fontcolor="{INK}"'
    lines = [
        "digraph tree {",
        "  ordering=out;",
        f"  node [shape=box, fontsize=13, {lettering}];",
        f'  edge [color="{RULE}", arrowsize=0.6, fontsize=12, {lettering}];',
    ]
    for card, number in numbers.items():
        lines.append(f"  {number} [{_look(card)}, label=<{_label(card)}>];")
        lines += [
            f"  {number} -> {numbers[child]} [label=< {_text(child.branch)} >];"
            for child in card.children
        ]
    return "\n".join([*lines, "}"])


@lru_cache(maxsize=4096)  # names, classes and notes recur
def _text(text: str) -> str:
    # Graphviz reads \N and its like even here, and after it has decoded entities.
    lines = wrapped(text, WIDEST_TEXT, 13)
    return "<br/>".join(escape(line).replace("\\", "\\\\") or " " for line in lines)


def _look(card: Card) -> str:
    style = "rounded,filled,dashed" if card.is_folded else "rounded,filled"
    return f'style="{style}", fillcolor="{card.fill}", color="{card.outline}"'


def _label(card: Card) -> str:
    cells = "".join(
        f'<td bgcolor="{colour}" width="{max(round(share * BAR_WIDTH), 1)}" height="6"></td>'
        for colour, share in bar_segments(card.weights)
    )
    table = '<table border="0" cellspacing="0" cellpadding="{}">{}</table>'
    rows = [
        f"<b>{_text(card.title)}</b>",
        cells and table.format(0, f"<tr>{cells}</tr>"),
        f'<font point-size="10">{"<br/>".join(map(_text, card.notes))}</font>',
    ]
    return table.format(2, "".join(f"<tr><td>{row}</td></tr>" for row in rows if row))
