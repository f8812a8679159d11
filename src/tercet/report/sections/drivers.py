"""What drives the answer: which columns, and in which direction."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats
from tercet.explain import Effect, column_effects
from tercet.explain.wording import decimals_for, figure
from tercet.features import Surprises, encode
from tercet.report.importance import clearly_important
from tercet.report.plots import round_ticks
from tercet.report.sections import Section
from tercet.report.subject import Subject, sample
from tercet.report.words import Words, clipped, number

MOST_BARS, MOST_CHARTS, MOST_CATEGORIES = 10, 6, 8
MOST_CELLS = 10_000_000  # of the rows that the observed figures come from
FEWEST_OBSERVED = 5  # rows; fewer would say more about luck than about the value
LABEL_ROOM = 42  # characters that fit side by side under a chart


def importances(subject: Subject, say: Words) -> Section | None:
    if not subject.importances:
        return None
    metric, learner = subject.metric, say.learner(subject.model.learner)
    shown = clearly_important(subject.importances)[:MOST_BARS]
    if not subject.leading_columns:
        return Section(
            "importances", [say("importances.none", learner=learner)], say.html("bars", bars=[])
        )
    in_points = metric.style.endswith("%")
    times = 100 if in_points else 1
    decimals = 1 if in_points else decimals_for(shown[0].mean)
    bars = [
        (clipped(column), mean / shown[0].mean, None, figure(mean * times, decimals))
        for column, mean, _ in shown
    ]
    leading = [say.quoted(column) for column in subject.leading_columns[:3]]
    rest = len(subject.model.schema.names) - len(shown)
    summary = say("importances.summary", learner=learner, columns=say.listed(leading))
    caption = [
        say("importances.points" if in_points else "importances.bars", metric=say.metric(metric)),
        say("importances.rest", count=rest) if rest else "",
        say("importances.caption"),
    ]
    return Section("importances", [summary], say.html("bars", bars=bars), caption)


class EffectPoint(NamedTuple):
    """One value of a column. Places are shares of the chart's scale."""

    label: str
    rows: int
    predicted: float
    observed: float | None


class EffectChart(NamedTuple):
    column: str
    sentence: str
    points: list[EffectPoint]
    n_ordered: int  # the first so many points are joined by a line; 0 for categories
    ticks: list[tuple[float, str]]
    labelled: set[int]  # the points whose labels there is room for


def effects(subject: Subject, say: Words) -> Section | None:
    model, result = subject.model, subject.comparison
    columns = subject.leading_columns
    if not columns or (result and result.leader in result.no_better_than_baseline):
        return None
    everything = subject.evaluation.scored
    scored = everything.take(sample(len(everything.rows), MOST_CELLS // everything.table.width))
    matrix = encode(model.schema, scored.table, Surprises())
    found = column_effects(model, matrix, scored.labels, columns[:MOST_CHARTS], say.lang)
    are_shares = model.target_type.n_outputs > 1
    charts = [_chart(effect, are_shares) for effect in found if effect.direction != "flat"]
    if not charts:
        return None
    body = say.html("sections/effects", charts=charts, task=model.task)
    return Section("effects", [], body, [say("effects.caption", rows=len(matrix))])


def _chart(effect: Effect, are_shares: bool) -> EffectChart:
    shown = np.arange(len(effect.values)) if effect.n_ordered else _shown_categories(effect)
    rows, predicted = effect.rows[shown], effect.predictions[shown]
    observed = np.where(rows >= FEWEST_OBSERVED, effect.observed[shown], np.nan)
    both = np.concatenate([predicted, observed])
    ticks = round_ticks(np.nanmin(both), np.nanmax(both), 3)

    def places(values: Floats) -> list[float]:
        return list((values - ticks[0]) / np.ptp(ticks))

    labels = [clipped(effect.values[value], 40) for value in shown]
    points = [
        EffectPoint(label, count, own, None if np.isnan(seen) else seen)
        for label, count, own, seen in zip(
            labels, rows, places(predicted), places(observed), strict=True
        )
    ]
    written = [f"{100 * tick + 0:.6g}%" if are_shares else number(tick, 9) for tick in ticks]
    scale = list(zip(places(ticks), written, strict=True))
    labelled = _labelled(labels, effect) if effect.n_ordered else set()
    return EffectChart(effect.column, effect.sentence, points, effect.n_ordered, scale, labelled)


def _labelled(labels: list[str], effect: Effect) -> set[int]:
    """As many on the line as do not overlap: first those that the sentence names, then the ends."""
    last, width = effect.n_ordered - 1, LABEL_ROOM / len(labels)
    named = [place for place in effect.named if place <= last]
    chosen: set[int] = set()
    for place in (*named, last, 0, last // 2, *range(last)):
        needs = {other: (len(labels[place]) + len(labels[other])) / 2 + 2 for other in chosen}
        if all(abs(place - other) * width >= room for other, room in needs.items()):
            chosen.add(place)
    return chosen


def _shown_categories(effect: Effect) -> list[int]:
    """The commonest, and the two that the sentence names; the highest answer first."""
    commonest = np.argsort(-effect.rows, kind="stable")[:MOST_CATEGORIES].tolist()
    return sorted({*commonest, *effect.named}, key=lambda place: -effect.predictions[place])
