"""ROC and precision-recall curves of the scored rows."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tercet.explain import CLASS_COLOURS
from tercet.explain.drawing.scene import class_colour
from tercet.report import plots
from tercet.report.plots import LegendKey
from tercet.report.ranking import Ranking, ranking_of
from tercet.report.sections import Section
from tercet.report.sections.mistakes import class_evaluation, weakest_classes
from tercet.report.subject import Subject
from tercet.report.words import Words, clipped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CLASSES = 6
LEARNER_COLOURS = CLASS_COLOURS[:4]  # by rank; more lines would hide each other

type Lines = dict[LegendKey, Ranking]


def curves(subject: Subject, say: Words) -> Section | None:
    has_two = subject.model.target_type.n_outputs == 2
    sentence, lines = (_by_learner if has_two else _by_class)(subject, say)
    if not lines:
        return None
    roc_keys = [key.with_figure(found.roc_auc) for key, found in lines.items()]
    precision_keys = [key.with_figure(found.average_precision) for key, found in lines.items()]
    figures = [
        plots.plot("curves.roc", say, partial(_paint_roc, lines), roc_keys),
        plots.plot("curves.precision", say, partial(_paint_precision, lines), precision_keys),
    ]
    caption = [say("curves.caption"), say("curves.pooled") if subject.scored_on == "folds" else ""]
    return Section("curves", [sentence], say.html("plots", plots=figures), caption)


def _by_learner(subject: Subject, say: Words) -> tuple[str, Lines]:
    """The leading learners' curves for the positive class."""
    target_type = class_evaluation(subject).target_type
    positive = target_type.decision.positive or 0
    lines = {
        LegendKey(colour, say.title(evaluation.learner)): found
        for evaluation, colour in zip(subject.evaluations, LEARNER_COLOURS, strict=False)
        if (found := ranking_of(evaluation, positive))
    }
    return say("curves.two_classes", label=say.quoted(target_type.labels[positive])), lines


def _by_class(subject: Subject, say: Words) -> tuple[str, Lines]:
    """The leader's curve for each class, or for the hardest in the clearest colours."""
    leader, classes = class_evaluation(subject), subject.model.classes
    are_few = len(classes) <= MOST_CLASSES
    hardest = [label for label in weakest_classes(leader).tolist() if label < len(classes)]
    lines = {
        LegendKey(class_colour(label if are_few else place), clipped(classes[label])): found
        for place, label in enumerate(sorted(hardest[:MOST_CLASSES]))
        if (found := ranking_of(leader, label))
    }
    key = "curves.each_class" if are_few else "curves.weakest"
    return say(key, learner=say.learner(leader.learner), count=len(lines)), lines


def _paint_roc(lines: Lines, axes: Axes) -> None:
    plots.guide(axes, [0, 1], [0, 1])
    for key, found in reversed(lines.items()):
        axes.plot(found.false_alarms, found.recall, color=key.colour)
    plots.share_axes(axes)


def _paint_precision(lines: Lines, axes: Axes) -> None:
    if len(prevalences := {found.prevalence for found in lines.values()}) == 1:
        plots.guide(axes, [0, 1], [*prevalences] * 2)
    for key, found in reversed(lines.items()):
        heights = np.append(found.precision[0], found.precision)
        axes.plot(found.recall, heights, color=key.colour, drawstyle="steps-pre")
    plots.share_axes(axes)
