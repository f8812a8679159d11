"""A scorecard as a person uses it: tables of points, and what to make of the total."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Floats
from tercet.ensemble import PointsTable, Scorecard
from tercet.ensemble.links import outputs_of
from tercet.explain.conditions import Condition
from tercet.explain.sections import PlainTable, Section
from tercet.explain.wording import Wording, percent, quoted

LONGEST_LINE = 44  # characters; a longer list of categories goes on in a line of its own
LARGEST_TOTAL = 2**53
SHOWN_PROBABILITIES = np.array([0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99])


class PointsLine(NamedTuple):
    text: str
    points: Floats  # of each score
    share: float | None  # of the training rows; None on a line that goes on from the last


class ScoreSheet:
    """With two classes, the points are signed so that they speak for the positive one."""

    def __init__(self, card: Scorecard, words: Wording) -> None:
        self.card, self.words = card, words
        self.sign = -1 if card.link == "logistic" and words.positive == 0 else 1
        self.base = self.sign * card.base
        self.headings = words.labels if card.link == "softmax" else [words.say("points.points")]

    def figures(self, points: Floats, sign: str = "+") -> list[str]:
        """Every digit that the model has, so that the figures add up to its answer."""
        decimals = max(self.card.decimals, 0)
        return [f"{each:{sign}z,.{decimals}f}" if each else "0" for each in points.tolist()]

    def lines(self, table: PointsTable) -> list[PointsLine]:
        points, shares = self.sign * table.points, table.weights / table.weights.sum()
        return [
            PointsLine(text, points[line], None if piece else shares.item(line))
            for line, texts in enumerate(self._texts(table))
            for piece, text in enumerate(texts)
        ]

    def _texts(self, table: PointsTable) -> Iterator[list[str]]:
        words, column = self.words, table.column
        if len(table.category_lines) == 0:
            for low, high in pairwise([-math.inf, *table.edges.tolist(), math.inf]):
                yield [words.span(Condition(column, low, high))]
            yield [words.say("value.blank")]
            return
        comma = words.say("condition.comma")
        for line in range(len(table.points) - 1):
            texts: list[str] = []
            for code in np.flatnonzero(table.category_lines == line).tolist():
                value = quoted(words.value(column, code))
                if texts and len(texts[-1] + comma + value) <= LONGEST_LINE:
                    texts[-1] += comma + value
                else:
                    texts.append(value)
            yield texts
        yield [words.say("points.anything_else")]

    def sections(self) -> list[Section]:
        say = self.words.say
        tables = [
            PlainTable(
                [self.words.name(table.column), *self.headings, say("points.rows")],
                [
                    [text, *self.figures(points), "" if share is None else percent(share)]
                    for text, points, share in self.lines(table)
                ],
            )
            for table in self.card.tables
        ]
        return [self.opening(), *tables, *self.closing(), *self._probabilities()]

    def to_dict(self) -> dict[str, Any]:
        """For three or more classes, each number of points is a list in their order."""

        def plain(points: Floats) -> Any:
            return (points.squeeze() + 0.0).tolist()

        tables = {
            self.words.columns[table.column].name: {
                line.text: plain(line.points) for line in self.lines(table)
            }
            for table in self.card.tables
        }
        return {"base": plain(self.base), "points": tables}

    def opening(self) -> str:
        say, figures = self.words.say, self.figures(self.base, "")
        if len(figures) == 1:
            return say("points.start", points=figures[0])
        pairs = zip(self.headings, figures, strict=True)
        listed = (say("points.for_class", label=quoted(label), points=n) for label, n in pairs)
        return say("points.start_each", listed=say("reason.semicolon").join(listed))

    def closing(self) -> list[str]:
        """Sentences on what the total means."""
        words, say = self.words, self.words.say
        if self.card.link == "identity":
            return [say("points.amount", target=words.target)]
        doubling = f"{math.log(2) / self.card.scale:.6g}"
        if self.card.link == "softmax":
            return [
                say("points.each_probability", doubling=doubling),
                words.decision() or say("points.highest"),
            ]
        positive = words.positive or 0
        label, other = quoted(words.labels[positive]), quoted(words.labels[1 - positive])
        totals = range(-LARGEST_TOTAL, LARGEST_TOTAL)
        least = totals.start + bisect_left(totals, True, key=self._answers_positive)
        key = "points.always" if least == totals.start else "points.cut"
        return [
            say(key, label=label, other=other, total=least),
            say("points.probability", label=label, doubling=doubling),
        ]

    def _outputs(self, totals: Floats) -> Floats:
        return outputs_of(self.sign * self.card.scale * totals[:, None], self.card.link)

    def _answers_positive(self, total: int) -> bool:
        decided = self.words.target_type.decide(self._outputs(np.array([total], np.float64)))
        return bool(decided[0] == self.words.positive)

    def _probabilities(self) -> list[PlainTable]:
        """For two classes: some totals, and the positive one's probability at each."""
        if self.card.link != "logistic":
            return []
        odds = SHOWN_PROBABILITIES / (1 - SHOWN_PROBABILITIES)
        totals = np.unique(np.round(np.log(odds) / self.card.scale))
        chances = self._outputs(totals)[:, self.words.positive].tolist()
        header = self.words.say("points.total"), self.words.subject(self.words.positive or 0)
        rows = zip(self.figures(totals, ""), map(percent, chances), strict=True)
        return [PlainTable(header, list(rows), ">")]
