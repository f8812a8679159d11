"""The positive class's probability: whom to pick, where to cut, and how far to trust it."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats
from tercet.explain import CLASS_COLOURS
from tercet.explain.drawing.scene import INK
from tercet.report import plots
from tercet.report.plots import LegendKey
from tercet.report.ranking import Ranking, ranking_of
from tercet.report.sections import Section
from tercet.report.sections.mistakes import class_evaluation
from tercet.report.subject import Subject
from tercet.report.words import ACCENT, WARM, Words, share
from tercet.selection.metrics import Z

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TOP_SHARES = (0.05, 0.1, 0.2, 0.3, 0.5)
QUOTED_SHARE = 0.1
FEWEST_ROWS = 40  # for a tenth of them to mean anything
MOST_GROUPS, GROUP_ROWS = 10, 20
RECALL_COLOUR = CLASS_COLOURS[2]


class Cutoff(NamedTuple):
    """What follows from flagging the rows whose probability reaches a threshold."""

    threshold: float
    flagged: int
    precision: float | None
    recall: float
    cost: float  # a row


@dataclass(frozen=True)
class PositiveClass:
    """The positive class against the rest."""

    label: str
    ranking: Ranking
    miss_cost: float
    alarm_cost: float

    def cutoff(self, threshold: float, flagged: float, found: float) -> Cutoff:
        members, n_rows = self.ranking.found[-1], self.ranking.flagged[-1]
        cost = (members - found) * self.miss_cost + (flagged - found) * self.alarm_cost
        precision = found / flagged if flagged else None
        return Cutoff(threshold, int(flagged), precision, found / members, cost / n_rows)

    def at(self, threshold: float) -> Cutoff:
        ranking = self.ranking
        last = np.searchsorted(-ranking.thresholds, -threshold, side="right") - 1
        flagged, found = (ranking.flagged[last], ranking.found[last]) if last >= 0 else (0, 0)
        return self.cutoff(threshold, flagged, found)


def _positive_class(subject: Subject, say: Words) -> PositiveClass | None:
    scored = class_evaluation(subject)
    positive, costs = scored.target_type.decision.positive, scored.target_type.costs
    if positive is None or not (ranking := ranking_of(scored, positive)):
        return None
    miss, alarm = (costs[positive], costs[1 - positive]) if costs and len(costs) == 2 else (1, 1)
    return PositiveClass(say.quoted(scored.scored.classes[positive]), ranking, miss, alarm)


def gains(subject: Subject, say: Words) -> Section | None:
    positives = _positive_class(subject, say)
    if positives is None or positives.ranking.flagged[-1] < FEWEST_ROWS:
        return None
    ranking, label = positives.ranking, positives.label
    gain = ranking.gain(QUOTED_SHARE)
    sentence = say(
        "gains.summary", label=label, top=QUOTED_SHARE, gain=gain, lift=gain / QUOTED_SHARE
    )
    figure = plots.plot("gains.plot", say, partial(_paint_gains, ranking), label=label)
    rows = [
        (top, ranking.gain(top), ranking.gain(top) * ranking.prevalence / top) for top in TOP_SHARES
    ]
    body = say.html("sections/gains", plot=figure, rows=rows, label=label)
    caption = say("gains.caption", label=label, rate=share(ranking.prevalence))
    return Section("gains", [sentence], body, [caption])


def _paint_gains(ranking: Ranking, axes: Axes) -> None:
    plots.guide(axes, [0, 1], [0, 1])
    axes.plot(ranking.share_flagged, ranking.recall, color=ACCENT)
    axes.plot(QUOTED_SHARE, ranking.gain(QUOTED_SHARE), "o", color=ACCENT)
    plots.share_axes(axes)


def threshold(subject: Subject, say: Words) -> Section | None:
    scored, positives = class_evaluation(subject), _positive_class(subject, say)
    if positives is None or scored.outputs is None or len(scored.scored.classes) != 2:
        return None
    decision = scored.target_type.decision
    others, found = scored.confusion[:, decision.positive][:: 1 if decision.positive else -1]
    chosen = positives.cutoff(decision.cut, others + found, found)
    ticks = plots.round_ticks(0, max(positives.ranking.thresholds[0], decision.cut), 10)
    ticks = ticks[ticks <= 1]
    curve = list(map(positives.at, np.linspace(0, ticks[-1], 201)))
    listed = [
        positives.at(tick) for tick in ticks[1:-1].round(9) if abs(tick - decision.cut) > 5e-4
    ]
    cheapest = min(curve, key=lambda cutoff: cutoff.cost)

    label, cost_name = (
        positives.label,
        say("threshold.cost" if decision.costs else "threshold.wrong"),
    )
    written = "{:,.3f}".format if decision.costs else share
    sentences = [
        say(
            "threshold.summary" if chosen.flagged else "threshold.none_flagged",
            label=label,
            threshold=share(chosen.threshold),
            count=chosen.flagged,
            precision=share(chosen.precision or 0),
            recall=share(chosen.recall),
        ),
        say("threshold.lower"),
    ]
    keys = [
        LegendKey(ACCENT, say("mistakes.precision")),
        LegendKey(RECALL_COLOUR, say("mistakes.recall")),
    ]
    paint_cost = partial(_paint_cost, curve, chosen, bool(decision.costs))
    figures = [
        plots.plot("threshold.rates", say, partial(_paint_rates, curve, chosen), keys),
        plots.plot("threshold.costs", say, paint_cost, cost=cost_name),
    ]
    rows = sorted([chosen, *listed], key=lambda cutoff: cutoff.threshold)
    body = say.html(
        "sections/threshold",
        plots=figures,
        rows=[(cutoff, written(cutoff.cost), cutoff is chosen) for cutoff in rows],
        cost_name=cost_name,
    )
    costs = {"label": label, "miss": positives.miss_cost, "alarm": positives.alarm_cost}
    caption = [
        say("threshold.caption"),
        say("threshold.given_costs" if decision.costs else "threshold.equal_costs", **costs),
        say("threshold.cheapest", threshold=share(cheapest.threshold), cost=written(cheapest.cost)),
    ]
    return Section("threshold", sentences, body, caption)


def _paint_rates(curve: list[Cutoff], chosen: Cutoff, axes: Axes) -> None:
    thresholds, _, precision, recall, _ = np.array(curve, dtype=float).T
    axes.plot(thresholds, recall, color=RECALL_COLOUR)
    axes.plot(thresholds, precision, color=ACCENT)
    plots.share_axes(axes, x_end=thresholds[-1])
    axes.axvline(chosen.threshold, color=INK, linewidth=1)


def _paint_cost(curve: list[Cutoff], chosen: Cutoff, has_costs: bool, axes: Axes) -> None:
    thresholds, *_, costs = np.array(curve, dtype=float).T
    axes.plot(thresholds, costs, color=WARM)
    # Flagging every row can cost so much that the part worth reading would look flat.
    top = min(costs.max(), 2 * max(min(costs[0], costs[-1]), chosen.cost))
    plots.share_axes(axes, x_end=thresholds[-1], y_end=1.05 * top or 1)
    if has_costs:
        axes.yaxis.set_major_formatter("{x:,.6g}")
    axes.axvline(chosen.threshold, color=INK, linewidth=1)


class Reliability(NamedTuple):
    """Rows in groups of about one size, by their probability."""

    predicted: Floats
    observed: Floats
    rows: Array


def reliability(ranking: Ranking) -> Reliability:
    """Rows with the same probability stay in one group."""
    rows, members = np.diff(ranking.flagged, prepend=0), np.diff(ranking.found, prepend=0)
    n_groups = np.clip(rows.sum() // GROUP_ROWS, 1, MOST_GROUPS)
    places = (ranking.flagged - rows / 2) * n_groups // rows.sum()
    group = np.unique(places, return_inverse=True)[1]
    sizes = np.bincount(group, rows)
    predicted = np.bincount(group, rows * ranking.thresholds) / sizes
    return Reliability(predicted, np.bincount(group, members) / sizes, sizes)


def calibration(subject: Subject, say: Words) -> Section | None:
    positives = _positive_class(subject, say)
    if positives is None or subject.evaluation.outputs is None:
        return None
    groups = reliability(positives.ranking)
    if len(groups.rows) < 2:
        return None
    sentence = say(
        "calibration.summary",
        label=positives.label,
        predicted=share(np.average(groups.predicted, weights=groups.rows)),
        observed=share(positives.ranking.prevalence),
        gap=100 * np.average(np.abs(groups.predicted - groups.observed), weights=groups.rows),
    )
    paint = partial(_paint_reliability, groups)
    figure = plots.plot("calibration.plot", say, paint, label=positives.label)
    caption = say("calibration.caption", count=len(groups.rows))
    return Section("calibration", [sentence], say.html("plots", plots=[figure]), [caption])


def _paint_reliability(groups: Reliability, axes: Axes) -> None:
    predicted, observed, rows = groups
    luck = Z * np.sqrt(predicted * (1 - predicted) / rows)
    end = min(1, 1.15 * max(predicted.max(), observed.max()))
    axes.vlines(predicted, predicted - luck, predicted + luck, color=plots.GRID, linewidth=7)
    plots.guide(axes, [0, end], [0, end])
    axes.plot(predicted, observed, "o-", color=ACCENT, markersize=5, linewidth=1.2, clip_on=False)
    plots.share_axes(axes, end, end)
