"""Cards as nested `<details>` elements, which open and close without a script."""

from html import escape

from tercet.explain.drawing.folding import Card, fold
from tercet.explain.drawing.scene import RULE, bar_segments
from tercet.explain.wording import Wording, shortened
from tercet.model import Model
from tercet.tree import TreeStructure

MAX_LEAVES = 300  # which bounds the nesting too: browsers stop at 512 levels
OPEN_LEVELS = 3
LONGEST_BRANCH = 200  # characters; one may list thousands of categories
INDENT = f"margin-left:.3em;padding-left:1em;border-left:1px solid {RULE}"


def collapsible_tree(tree: TreeStructure, model: Model, lang: str) -> str:
    words = Wording.of(model, lang)
    pieces, depth_open = [], 0
    root = fold(tree, words, MAX_LEAVES, name_columns=True)[0]
    root.branch = words.say("tree.all_rows")
    waiting = [(root, 0)]
    while waiting:
        card, depth = waiting.pop()
        pieces.append("</details>" * (depth_open - depth))
        depth_open = depth + bool(card.children)
        style = INDENT if depth else ""
        if card.children:
            state = " open" if depth < OPEN_LEVELS else ""
            pieces.append(f'<details{state} style="{style}"><summary style="cursor:pointer">')
            pieces.append(f"{_line(card, '')}</summary>")
        else:
            pieces.append(f'<div style="{style}">{_line(card, card.title)}</div>')
        waiting += [(child, depth + 1) for child in reversed(card.children)]
    body = "".join(pieces) + "</details>" * depth_open
    return f'<div class="tercet-tree" style="line-height:1.8;white-space:nowrap">{body}</div>'


def _line(card: Card, label: str) -> str:
    segments = "".join(
        f'<i style="width:{share:.1%};background:{colour}"></i>'
        for colour, share in bar_segments(card.weights)
    )
    bar = f'<span style="display:inline-flex;width:4em;height:.55em">{segments}</span>'
    outcome = f" → <b>{escape(label)}</b>" if label else ""
    return (
        f"{escape(shortened(card.branch, LONGEST_BRANCH))}{outcome}&ensp;{segments and bar}&ensp;"
        f'<small style="opacity:.75">{escape(" · ".join(card.notes))}</small>'
    )
