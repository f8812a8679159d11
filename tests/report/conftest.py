from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

import tercet

MARKUP = "<img src=x onerror=alert(1)></svg></style><b>$\\frac{$&amp;{0}"


class Page(HTMLParser):
    """A report's text by section, and the cells of its tables by their class."""

    def __init__(self, html):
        super().__init__()
        self.html, self.sections, self.tables, self.tags = html, {}, {}, set()
        self.section = self.table = None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.add(tag)
        if tag in ("header", "section", "footer"):
            self.section = attrs.get("id", tag)
            self.sections[self.section] = ""
        elif tag == "table":
            self.table = []
            self.tables.setdefault(attrs.get("class", "plain").split()[0], []).append(self.table)
        elif tag == "tr":
            self.table.append([])
        elif tag in ("th", "td"):
            self.table[-1].append("")

    def handle_endtag(self, tag):
        if tag == "table":
            self.table[:] = [[" ".join(cell.split()) for cell in row] for row in self.table]
            self.table = None

    def handle_data(self, data):
        if self.section:
            self.sections[self.section] += data
        if self.table and self.table[-1]:
            self.table[-1][-1] += data


@pytest.fixture
def page_of(tmp_path):
    def written(result, lang="en", command=""):
        result.report(tmp_path / "report.html", lang, command)
        return Page((tmp_path / "report.html").read_text("utf-8"))

    return written


@pytest.fixture(scope="session")
def iris():
    return tercet.compare("iris", effort="quick")


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def hostile():
    """A comparison with markup in the target, a class, the columns' names and a category."""
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 240))
    city = random.choice([MARKUP, "北京", "Xi'an"], 240)
    is_yes = ((x > 0) ^ (city == MARKUP)) ^ (random.random(240) < 0.1)
    columns = {f"x{MARKUP}": x, "含糖率": y, f"c{MARKUP}": city}
    table = pl.DataFrame(columns | {f"t{MARKUP}": np.where(is_yes, MARKUP, "否")})
    return tercet.compare(table, effort="quick")
