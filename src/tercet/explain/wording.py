"""The one place where values and conditions become words, in the table's own units."""

import math
import re
from collections.abc import Iterable
from functools import cache
from typing import Self

import numpy as np

from tercet.arrays import UNSEEN, Floats
from tercet.explain.conditions import Condition
from tercet.features import Schema
from tercet.features.values import clock_text
from tercet.model import Model
from tercet.phrases import Phrases
from tercet.runtime.terminal import printable
from tercet.targets import Amount, TargetType

MOST_DECIMALS = 8
LAST_DAY = 100_000_000  # about as far as a date can be counted
MILLISECONDS_A_DAY = 86_400_000

# Inside a sentence, a name or value that holds one of the sentence's own joints is quoted.
_JOINT = re.compile(r'[,"，、]| (and|or|then|in|is|after|[<>]|<?=|且|或)( |$)|^blank$')


def number(value: float) -> str:
    """The shortest text that reads back as exactly `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def amount(weight: float) -> str:
    """A count of rows, which weights or shared-out blanks can make fractional."""
    return f"{weight:.2g}" if weight < 1 else f"{weight:,.2f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    """Never rounded to none or to all unless it is so."""
    if 1e-9 < share < 0.001:
        return "<0.1%"
    return f"{share if share > 1 - 1e-9 else min(share, 0.999):.1%}".replace(".0%", "%")


def decimals_for(spread: float) -> int:
    """The decimal places that give `spread` three digits. Whole numbers keep all of theirs."""
    return max(2 - math.floor(math.log10(abs(spread) or 100)), 0)


def figure(value: float, decimals: int, sign: str = "") -> str:
    if decimals > MOST_DECIMALS or abs(value) >= 1e15:
        return f"{value:{sign}z.6g}"
    return f"{value:{sign}z,.{decimals}f}"


def positive_output(target_type: TargetType) -> int | None:
    """The output of interest in every row: an amount's only one, or the positive class if any."""
    return 0 if isinstance(target_type, Amount) else target_type.decision.positive


def shortened(text: str, most: int = 22) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _JOINT.search(text) else text


class Wording:
    """Words for one table's columns, values and classes. None holds a control character."""

    def __init__(
        self, schema: Schema, target_type: TargetType, lang: str, target: str | None = None
    ) -> None:
        self.say = Phrases(lang, "explain")
        self.columns = schema.columns
        self.target_type, self.positive = target_type, positive_output(target_type)
        self.target = printable(target or self.say("value.amount"))
        is_amount = isinstance(target_type, Amount)
        self.labels = [] if is_amount else list(map(printable, target_type.labels.tolist()))
        self.timed = {place for place, column in enumerate(schema.columns) if column.timed}
        self.name = cache(self._name)
        self.rows = cache(self._rows)
        self._bound = cache(self.value)  # both branches of a test have it
        self._known_clause = cache(self._clause)  # paths share most of their conditions

    @classmethod
    def of(cls, model: Model, lang: str) -> Self:
        return cls(model.schema, model.target_type, lang, model.target)

    @classmethod
    def for_rows(cls, model: Model, matrix: Floats, lang: str) -> Self:
        """For the cells of new rows, whose dates may have times though training's had none."""
        words = cls.of(model, lang)
        dates = [place for place, column in enumerate(words.columns) if column.kind == "date"]
        words.timed.update(place for place in dates if (matrix[:, place] % 1 > 0).any())
        return words

    def subject(self, output: int) -> str:
        """`the probability of yes`, `the predicted price`."""
        if self.labels:
            return self.say("subject.class", label=self.labels[output])
        return self.say("subject.amount", target=self.target)

    def decision(self) -> str:
        """How a class is chosen, unless it is simply the likeliest."""
        if isinstance(self.target_type, Amount) or self.target_type.picks_likeliest:
            return ""
        decision, labels = self.target_type.decision, list(map(quoted, self.labels))
        sentences = []
        if decision.threshold is not None or len(labels) == 2:
            label, cut = labels[decision.positive or 0], f"{100 * decision.cut:.4g}%"
            sentences.append(self.say("decision.threshold", label=label, cut=cut))
        if len(labels) > 2:
            pairs = zip(labels, decision.weights or [1] * len(labels), strict=True)
            listed = [f"{label} × {weight:.4g}" for label, weight in pairs if weight != 1]
            key = "decision.weighted" if listed else "decision.likeliest"
            then = self.say(key, listed=self.say("condition.comma").join(listed))
            sentences.append(self.say("decision.else" if sentences else "decision.only", then=then))
        return " ".join(sentences)

    def outcome(self, value: float, spread: float) -> str:
        """A probability, or an amount with the digits that show differences of `spread`."""
        return percent(value) if self.labels else figure(value, decimals_for(spread or value))

    def _rows(self, weight: float) -> str:
        return self.say("tree.rows", count=round(weight, 2), rows=amount(weight))

    def _name(self, column: int) -> str:
        return printable(self.columns[column].name)

    def value(self, column: int, coded: float) -> str:
        """A cell of a coded matrix, or a threshold."""
        kind, categories = self.columns[column].kind, self.columns[column].categories
        if math.isnan(coded):
            return self.say("value.blank")
        if kind == "categorical":
            unseen = coded == UNSEEN
            return self.say("value.unseen") if unseen else printable(str(categories[int(coded)]))
        if kind == "time":
            return clock_text(coded)
        if kind == "numeric" or abs(coded) > LAST_DAY:
            return number(coded)
        if column not in self.timed:
            return str(np.datetime64(math.floor(coded), "D"))
        moment = np.datetime64(round(coded * MILLISECONDS_A_DAY), "ms")
        return str(moment).replace("T", " ").removesuffix(".000")

    def cell(self, column: int, coded: float) -> str:
        """`age = 31`, `age is blank`."""
        if math.isnan(coded):
            return self.say("condition.blank", column=quoted(self.name(column)))
        if self.columns[column].kind == "numeric":
            coded = float(f"{coded:.12g}")
        value = quoted(self.value(column, coded))
        return self.say("condition.equals", column=quoted(self.name(column)), value=value)

    def test(self, condition: Condition) -> str:
        """A branch standing alone: `age <= 30`."""
        return self._words(condition, self.name(condition.column), in_sentence=False)

    def answer(self, condition: Condition) -> str:
        """A branch under its column's name: `<= 30`, `red`."""
        return self._words(condition, "", in_sentence=False).strip().removeprefix("= ")

    def span(self, condition: Condition) -> str:
        """A range under its column's name: `<= 30`, `> 30, <= 45`."""
        if math.isinf(condition.low) or math.isinf(condition.high):
            return self.answer(condition)
        ends = condition._replace(high=math.inf), condition._replace(low=-math.inf)
        return self.say("condition.comma").join(map(self.answer, ends))

    def clauses(self, conditions: Iterable[Condition]) -> tuple[str, ...]:
        """Conditions worded to stand beside each other in a sentence."""
        return tuple(map(self._known_clause, conditions))

    def conjunction(self, conditions: Iterable[Condition]) -> str:
        """`20 < age <= 30 and colour in red, blue`."""
        return self.say("condition.and").join(self.clauses(conditions)) or self.say("tree.all_rows")

    def _clause(self, condition: Condition) -> str:
        return self._words(condition, quoted(self.name(condition.column)), in_sentence=True)

    def _words(self, condition: Condition, name: str, in_sentence: bool) -> str:
        if not condition.takes_values:
            return self.say("condition.blank", column=name)
        if condition.categories is None:
            words = self._interval(condition, name)
        else:
            values = [self.value(condition.column, code) for code in sorted(condition.categories)]
            if len(values) == 1:
                value = quoted(values[0]) if in_sentence else values[0]
                words = self.say("condition.equals", column=name, value=value)
            else:
                listed = self.say("condition.comma").join(map(quoted, values))
                words = self.say("condition.among", column=name, values=listed)
        if condition.takes_blanks and condition.mentions_blanks:
            return self.say("condition.or_blank", condition=words.strip())
        return words

    def _interval(self, condition: Condition, name: str) -> str:
        column, low, high = condition[:3]
        kind = "date" if self.columns[column].kind == "date" else "numeric"
        phrase, lower, upper = f"condition.{kind}", "", ""
        if math.isfinite(low):
            phrase, lower = f"{phrase}_low", self._bound(column, low)
        if math.isfinite(high):
            phrase, upper = f"{phrase}_high", self._bound(column, high)
        if not (lower or upper):
            return self.say("condition.not_blank", column=name)
        return self.say(phrase, column=name, low=lower, high=upper)
