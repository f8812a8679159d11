"""The report's phrases and templates, and how it writes names, lists and scores."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tercet.explain.drawing.scene import CLASS_COLOURS, INK, RULE, SOFT_INK
from tercet.explain.fonts import CSS_FONTS
from tercet.explain.wording import percent
from tercet.phrases import Phrases, message, worded
from tercet.runtime.terminal import printable
from tercet.selection.metrics import Metric

LONGEST_NAME, LONGEST_NOTE = 60, 800
ACCENT, WARM = CLASS_COLOURS[0], CLASS_COLOURS[5]


class Words(Phrases):
    def __init__(self, lang: str) -> None:
        super().__init__(lang, "report")

    def quoted(self, name: Any) -> str:
        return self("list.quoted", name=clipped(name))

    def listed(self, items: Iterable[str]) -> str:
        """`a, b and c`; or the first few, and a count of the rest."""
        return self("list.all", items=list(items))

    def learner(self, name: str) -> str:
        """As it stands inside a sentence."""
        return self(f"learner.{name}")

    def title(self, name: str) -> str:
        """As it stands alone."""
        return self(f"title.{name}")

    def metric(self, metric: Metric) -> str:
        return worded(message(f"selection.metric.{metric.name}"), self.lang)

    def note(self, text: object) -> str:
        """A message from another package."""
        return clipped(worded(text, self.lang), LONGEST_NOTE)

    def html(self, template: str, **values: Any) -> Markup:
        return Markup(_templates().get_template(f"{template}.html").render(values, say=self))


def clipped(text: Any, most: int = LONGEST_NAME) -> str:
    whole = str(text)
    return whole if len(whole) <= most else whole[: most - 1] + "…"


def breakable(name: str) -> Markup:
    """A name such as `total_day_minutes`, free to wrap after an underscore."""
    return Markup("_<wbr>").join(printable(name).split("_"))


def share(value: float) -> str:
    """A percentage that lines up with others, and is 0% or 100% only if it is so."""
    text = percent(value)
    return text if "." in text or text in ("0%", "100%") else text.replace("%", ".0%")


def score(value: float, metric: Metric) -> str:
    return share(value) if metric.style.endswith("%") else metric.written(value)


def number(value: float, digits: int = 4) -> str:
    """To so many digits, but with every digit before the point and no needless exponent."""
    is_large = 10 ** (digits - 1) <= abs(value) < 1e15
    return format(value + 0.0, ",.0f" if is_large else f",.{digits}g")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("tercet.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "clipped": clipped,
        "breakable": breakable,
        "share": share,
        "number": number,
        "grouped": "{:,.0f}".format,
        "css_share": "{:.2%}".format,
    }
    templates.globals |= {
        "fonts": Markup(CSS_FONTS),
        "palette": {"accent": ACCENT, "warm": WARM, "ink": INK, "soft": SOFT_INK, "rule": RULE},
    }
    return templates
