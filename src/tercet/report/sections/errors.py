"""How far predicted amounts are from the actual ones."""

from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np

from tercet.arrays import Floats
from tercet.report import plots
from tercet.report.sections import Section
from tercet.report.subject import Subject, sample
from tercet.report.words import ACCENT, WARM, Words, number
from tercet.selection.amount_evaluation import AmountEvaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DOTS = 800
SKEWED = 8  # the largest amount, as a multiple of the median, from which the scale is logarithmic
N_BARS, N_GROUPS = 40, 10


def amount_evaluation(subject: Subject) -> AmountEvaluation:
    return cast(AmountEvaluation, subject.evaluation)


def fit(subject: Subject, say: Words) -> Section | None:
    scored = amount_evaluation(subject)
    if not np.ptp(scored.predicted):
        return None
    rows = sample(len(scored.predicted), MOST_DOTS)
    pairs = np.array([scored.scored.labels[rows], scored.predicted[rows]])
    is_skewed = pairs.min() > 0 and pairs.max() > SKEWED * np.median(pairs)
    misses = np.quantile(np.abs(scored.residuals), [0.5, 0.9], method="inverted_cdf")
    half, most = (number(miss, 3) for miss in misses)
    figure = plots.plot("fit.plot", say, partial(_paint_fit, pairs, is_skewed))
    caption = [say("fit.caption", count=len(rows)), say("fit.logarithmic") if is_skewed else ""]
    sentence = say("fit.summary", half=half, most=most)
    return Section("fit", [sentence], say.html("plots", plots=[figure]), caption)


def _paint_fit(pairs: Floats, is_skewed: bool, axes: Axes) -> None:
    actual, predicted = pairs
    _dots(axes, predicted, actual)
    ends = [pairs.min(), pairs.max()]
    plots.guide(axes, ends, ends)
    if is_skewed:
        axes.set(xscale="log", yscale="log")
    plots.amount_axes(axes)


def residuals(subject: Subject, say: Words) -> Section | None:
    scored = amount_evaluation(subject)
    errors, predicted = scored.residuals, scored.predicted
    if not np.ptp(errors):
        return None
    ends = np.quantile(errors, [0.005, 0.995])  # a few wild rows would squeeze the rest
    ends = ends if np.ptp(ends) else np.array([errors.min(), errors.max()])
    figures = [
        plots.plot("residuals.trend", say, partial(_paint_trend, predicted, errors, ends)),
        plots.plot("residuals.spread", say, partial(_paint_spread, errors.clip(*ends))),
    ]
    bias = float(errors.mean())
    summary = say("residuals.low" if bias > 0 else "residuals.high", bias=number(abs(bias), 3))
    sentences = [say("residuals.meaning"), summary]
    return Section(
        "residuals", sentences, say.html("plots", plots=figures), [say("residuals.caption")]
    )


def _paint_trend(predicted: Floats, errors: Floats, ends: Floats, axes: Axes) -> None:
    rows = sample(len(errors), MOST_DOTS)
    _dots(axes, predicted[rows], errors[rows].clip(*ends))
    plots.guide(axes, [predicted[rows].min(), predicted[rows].max()], [0, 0])
    edges = np.quantile(predicted, np.arange(1, N_GROUPS) / N_GROUPS)
    group = np.unique(edges.searchsorted(predicted), return_inverse=True)[1]
    means = (np.bincount(group, values) / np.bincount(group) for values in (predicted, errors))
    axes.plot(*means, color=WARM)
    plots.amount_axes(axes)


def _paint_spread(errors: Floats, axes: Axes) -> None:
    # Shifted, since NumPy refuses bins that are narrow beside the size of their values.
    counts, edges = np.histogram(errors - errors.min(), min(N_BARS, len(errors) // 5 + 1))
    axes.stairs(counts, edges + errors.min(), fill=True, color=ACCENT, alpha=0.7)
    plots.guide(axes, [0, 0], [0, int(counts.max())])
    plots.amount_axes(axes)


def _dots(axes: Axes, x: Floats, y: Floats) -> None:
    opacity = 0.35 if len(x) > 200 else 0.7
    axes.plot(x, y, "o", color=ACCENT, alpha=opacity, markersize=4, markeredgewidth=0)
