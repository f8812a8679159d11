"""The report's phrases, and how it writes names, lists and scores."""

from collections.abc import Iterable
from typing import Any

from tercet.explain.wording import percent
from tercet.phrases import Phrases
from tercet.selection.metrics import Metric

LONGEST_NAME = 60
MOST_LISTED = 5


class Words(Phrases):
    def __init__(self, lang: str) -> None:
        super().__init__(lang, "report")

    def quoted(self, name: Any) -> str:
        return self("list.quoted", name=clipped(name))

    def listed(self, items: Iterable[str]) -> str:
        """`a, b and c`; or the first few, and a count of the rest."""
        *first, last = items
        if len(first) >= MOST_LISTED:
            first, rest = first[:MOST_LISTED], len(first) + 1 - MOST_LISTED
            return self("list.more", first=self("list.comma").join(first), count=rest)
        return self("list.and", first=self("list.comma").join(first), last=last) if first else last

    def learner(self, name: str) -> str:
        """As it stands inside a sentence."""
        return self(f"learner.{name}")

    def title(self, name: str) -> str:
        """As it stands alone."""
        return self(f"title.{name}")


def clipped(text: Any, most: int = LONGEST_NAME) -> str:
    whole = str(text)
    return whole if len(whole) <= most else whole[: most - 1] + "…"


def share(value: float) -> str:
    """A percentage that lines up with others, and is 0% or 100% only if it is so."""
    text = percent(value)
    return text if "." in text or text in ("0%", "100%") else text.replace("%", ".0%")


def score(value: float, metric: Metric) -> str:
    return f"{value:.3f}" if metric.needs_probabilities else share(value)
