"""Sentences and small tables, as plain text or as HTML."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from tercet.runtime.terminal import text_table


class PlainTable(NamedTuple):
    """The first column names the rows."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str = "<>"  # of each column; the last serves for any further


type Section = str | PlainTable


def sections_text(sections: Iterable[Section]) -> str:
    return "\n\n".join(each if isinstance(each, str) else text_table(*each) for each in sections)


def sections_html(sections: Iterable[Section]) -> str:
    """A fragment that needs no style sheet. Tables stand side by side where there is room."""
    inner = "".join(
        f'<p style="flex-basis:100%;margin:0">{escape(each)}</p>'
        if isinstance(each, str)
        else _table_html(each)
        for each in sections
    )
    return f'<div style="display:flex;flex-wrap:wrap;gap:1em 2em;align-items:start">{inner}</div>'


def _table_html(table: PlainTable) -> str:
    sides = table.align.ljust(len(table.header), table.align[-1])

    def row(cells: Sequence[str], tag: str) -> str:
        inner = "".join(
            f'<{tag} style="text-align:{"left" if side == "<" else "right"};padding:.1em .5em;'
            f'word-break:keep-all">'
            f"{escape(cell)}</{tag}>"
            for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{inner}</tr>"

    rows = row(table.header, "th") + "".join(row(cells, "td") for cells in table.rows)
    return f'<div style="max-width:100%;overflow-x:auto"><table>{rows}</table></div>'
