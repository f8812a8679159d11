"""A worked solution as blocks, and those blocks as text, Markdown or HTML."""

import re
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from rich.cells import cell_len

from tercet.explain.fonts import CSS_FONTS
from tercet.runtime.terminal import text_table

TEXT_WIDTH = 100
CODE_WIDTH = 80  # a Markdown viewer hides the rest of a longer line of code
PAGE_STYLE = f"""
body {{ font: 16px/1.6 {CSS_FONTS}; color: #1f2933; max-width: 60em; margin: auto; padding: 1em }}
h2 {{ font-size: 1.25em; margin-top: 2em; border-bottom: 1px solid #cbd2d9 }}
h3 {{ font-size: 1.05em; margin: 1.4em 0 .4em }}
table {{ display: block; overflow-x: auto; border-collapse: collapse; margin: .8em 0 }}
th, td {{ padding: .15em .7em; border-bottom: 1px solid #e4e7eb; white-space: nowrap }}
th, td {{ text-align: right; font-variant-numeric: tabular-nums }}
.words {{ text-align: left; white-space: normal; word-break: keep-all; min-width: 5em }}
@media (max-width: 30em) {{ th, td {{ padding-inline: .4em; font-size: .85em }} }}
pre {{ background: #f5f7fa; padding: .7em 1em; border-radius: 5px; font-size: .9em }}
pre {{ white-space: pre-wrap; overflow-wrap: anywhere; text-indent: 2em hanging each-line }}
"""

# An underscore inside a word, and a lone < or >, mean nothing to Markdown.
_MARKUP = re.compile(
    r"[\\`*\[\]|~$&#]|<(?=[^\s=])|(?<![^\W_])_|_(?![^\W_])|^[->+]|(?<=^\d)[.)](?!\d)"
)


def _literal(text: str) -> str:
    return _MARKUP.sub(lambda found: "\\" + found[0], text)


def _wrapped(line: str) -> list[str]:
    """Broken before an operator, or before the remark that follows a formula."""
    first, *terms = re.split(r"(?<=[^\s|])(?= [=+−] |  +[^\s|])", line)
    pieces = [first]
    for term in terms:
        if cell_len(pieces[-1] + term) > CODE_WIDTH:
            pieces.append("    " + term.lstrip())
        else:
            pieces[-1] += term
    return pieces


class Heading(NamedTuple):
    level: int
    words: str

    def text(self) -> str:
        underline = {1: "=", 2: "-"}.get(self.level, "") * min(cell_len(self.words), TEXT_WIDTH)
        return f"{self.words}\n{underline}" if underline else f"[{self.words}]"

    def markdown(self) -> str:
        return f"{'#' * self.level} {_literal(self.words)}"

    def html(self) -> str:
        return f"<h{self.level}>{escape(self.words)}</h{self.level}>"


class Paragraph(NamedTuple):
    words: str

    def text(self) -> str:
        return self.words

    def markdown(self) -> str:
        return _literal(self.words)

    def html(self) -> str:
        return f"<p>{escape(self.words)}</p>"


class Working(NamedTuple):
    """Lines of calculation. A terminal and a browser wrap a long one themselves."""

    lines: list[str]

    def text(self) -> str:
        return "\n".join(f"    {line}" for line in self.lines)

    def markdown(self) -> str:
        """An indented code block, which nothing inside it can end."""
        return Working([piece for line in self.lines for piece in _wrapped(line)]).text()

    def html(self) -> str:
        return "<pre>" + escape("\n".join(self.lines)) + "</pre>"


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    align: str = "<>"  # as in `text_table`

    def text(self) -> str:
        return Working(text_table(self.header, self.rows, self.align).split("\n")).text()

    def markdown(self) -> str:
        header, *rows = (list(map(_literal, row)) for row in (self.header, *self.rows))
        rule = [":--" if side == "<" else "--:" for side in self._sides()]
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))

    def html(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            kinds = (' class="words"' if side == "<" else "" for side in self._sides())
            pairs = zip(kinds, map(escape, cells), strict=True)
            return (
                "<tr>" + "".join(f"<{tag}{kind}>{cell}</{tag}>" for kind, cell in pairs) + "</tr>"
            )

        lines = [line("th", self.header), *(line("td", row) for row in self.rows)]
        return "\n".join(["<table>", *lines, "</table>"])

    def _sides(self) -> str:
        return self.align.ljust(len(self.header), self.align[-1])[: len(self.header)]


Block = Heading | Paragraph | Working | Table


@dataclass(frozen=True, repr=False)
class Steps:
    """A worked solution. It prints as text, and shows itself in a notebook."""

    title: str
    blocks: list[Block]
    lang: str
    notes: list[str]  # on how the table was read

    def to_text(self) -> str:
        return "\n\n".join(block.text() for block in self._titled())

    def to_markdown(self) -> str:
        return "\n\n".join(block.markdown() for block in self._titled())

    def to_html(self) -> str:
        """A whole page, which needs no other file."""
        return (
            f'<!doctype html>\n<html lang="{self.lang}">\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{escape(self.title)}</title>\n<style>{PAGE_STYLE}</style>\n"
            f"{self._repr_html_()}\n</html>"
        )

    def _repr_html_(self) -> str:
        return "\n".join(block.html() for block in self._titled())

    def __repr__(self) -> str:
        return self.to_text()

    def _titled(self) -> list[Block]:
        return [Heading(1, self.title), *self.blocks]
