"""ROC and precision-recall curves of the scored rows, and a network's loss curve."""

import math
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from tercet.arrays import Array, Bools, Floats
from tercet.explain import CLASS_COLOURS
from tercet.explain.drawing.scene import RULE, class_colour
from tercet.model import Model
from tercet.network import Network
from tercet.report import plots
from tercet.report.mistakes import weakest_classes
from tercet.report.plots import Key, Plot
from tercet.report.subject import Subject, sample
from tercet.report.words import Words, clipped
from tercet.runtime.threads import thread_count
from tercet.selection.evaluation import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from tercet.svm import KernelMachine

MOST_ROWS, MOST_SCORES = 10_000, 2_000_000  # a score for each row and class
MOST_CLASSES = 6
LEARNER_COLOURS = [CLASS_COLOURS[place] for place in (0, 7, 14, 16, 19)]  # by rank


class Curve(NamedTuple):
    x: Floats
    y: Floats
    area: float


class Ranking(NamedTuple):
    """How well scores put the members of a class ahead of other rows."""

    roc: Curve
    precision_recall: Curve  # its area is the average precision
    prevalence: float


type Lines = dict[Key, Ranking]


class Curves(NamedTuple):
    caption: list[str]
    plots: list[Plot]


def ranking(scores: Floats, members: Bools) -> Ranking:
    """A point for each distinct score. There must be both members and others."""
    _, ranks = np.unique(-scores, return_inverse=True)
    found = np.cumsum(np.bincount(ranks, members))
    flagged = np.cumsum(np.bincount(ranks))
    recall = np.append(0, found / found[-1])
    alarms = np.append(0, (flagged - found) / (flagged[-1] - found[-1]))
    precision = found / flagged
    return Ranking(
        Curve(alarms, recall, float(np.trapezoid(recall, alarms))),
        Curve(recall, np.append(precision[0], precision), float(np.diff(recall) @ precision)),
        float(precision[-1]),
    )


def curves(subject: Subject, say: Words) -> Curves | None:
    """None if the scored rows leave nothing to tell apart."""
    scored = [evaluation for evaluation in subject.evaluations if evaluation.parts]
    if not scored:
        return None
    classes = scored[0].parts[0][0].classes  # without labels that only the scored rows have
    caption, lines = (_by_learner if len(classes) == 2 else _by_class)(scored, classes, say)
    if not lines:
        return None
    sentences = [caption]
    if (most := _most_rows(scored[0])) < len(scored[0].predicted):
        sentences.append(say("curves.sample", rows=most))
    return Curves(sentences, [_plot(kind, lines, say) for kind in ("roc", "precision_recall")])


def _by_learner(scored: list[Evaluation], classes: Array, say: Words) -> tuple[str, Lines]:
    """Each learner's curve for the rarer of two classes."""
    rarer = 1 - int(scored[0].confusion.sum(axis=1)[:2].argmax())
    lines = {
        Key(colour, say.title(evaluation.learner)): found
        for evaluation, colour in zip(scored, LEARNER_COLOURS, strict=False)
        for found in _rankings(evaluation, [rarer]).values()
    }
    return say("curves.two_classes", label=say.quoted(classes[rarer])), lines


def _by_class(scored: list[Evaluation], classes: Array, say: Words) -> tuple[str, Lines]:
    """The leader's curve for each class, or for the hardest in the clearest colours."""
    leader, are_few = scored[0], len(classes) <= MOST_CLASSES
    hardest = [label for label in weakest_classes(leader).tolist() if label < len(classes)]
    rankings = _rankings(leader, sorted(hardest[:MOST_CLASSES]))
    lines = {
        Key(class_colour(label if are_few else place), clipped(classes[label])): found
        for place, (label, found) in enumerate(rankings.items())
    }
    key = "curves.each_class" if are_few else "curves.weakest"
    return say(key, learner=say.learner(leader.learner), count=len(lines)), lines


def _rankings(evaluation: Evaluation, labels: list[int]) -> dict[int, Ranking]:
    """From a sample of the rows, each scored by the model that did not see it."""
    share = _most_rows(evaluation) / len(evaluation.predicted)
    by_fold = []
    for model, matrix, truth in evaluation.held_out():
        rows = sample(len(truth), math.ceil(share * len(truth)))
        by_fold.append((_scores(model, matrix[rows])[:, labels], truth[rows]))
    scores, actual = map(np.concatenate, zip(*by_fold, strict=True))
    return {
        label: ranking(column, actual == label)
        for label, column in zip(labels, scores.T, strict=True)
        if 0 < np.count_nonzero(actual == label) < len(actual)
    }


def _most_rows(evaluation: Evaluation) -> int:
    return min(MOST_ROWS, MOST_SCORES // len(evaluation.scored.classes))


def _scores(model: Model, matrix: Floats) -> Floats:
    if model.has_probabilities:
        return model.outputs_coded(matrix)
    return cast("KernelMachine", model.fitted).scores(model.inputs(matrix), thread_count(None))


def _plot(kind: str, lines: Lines, say: Words) -> Plot:
    drawn: dict[Key, Curve] = {key: getattr(found, kind) for key, found in lines.items()}
    prevalences = {found.prevalence for found in lines.values()}

    def paint(axes: Axes) -> None:
        if kind == "roc" or len(prevalences) == 1:  # what guessing would give
            heights = [0, 1] if kind == "roc" else [*prevalences] * 2
            axes.plot([0, 1], heights, color=RULE, linewidth=1, linestyle=(0, (4, 3)))
        steps = "default" if kind == "roc" else "steps-pre"
        for key, (x, y, _) in reversed(drawn.items()):
            axes.plot(x, y, color=key.colour, linewidth=1.8, drawstyle=steps)
        axes.set(xlim=(-0.015, 1.015), ylim=(-0.015, 1.015))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(np.linspace(0, 1, 5), ["0%", "25%", "50%", "75%", "100%"])
        axes.grid()

    keys = [key._replace(remark=f"{curve.area:.3f}") for key, curve in drawn.items()]
    title, x_name, y_name = (say(f"curves.{kind}{part}") for part in ("", "_x", "_y"))
    return Plot(title, x_name, y_name, plots.svg(paint, 380, 300), keys)


def loss_curve(subject: Subject, say: Words) -> Curves | None:
    """A line for each fold's network in a comparison, and otherwise for the one model."""
    models = subject.models
    if subject.comparison:
        models = [model for evaluation in subject.evaluations for model, _ in evaluation.parts]
    losses = [model.fitted.loss_curve for model in models if isinstance(model.fitted, Network)]
    if not any(map(len, losses)):
        return None
    picture = plots.svg(partial(_paint_losses, losses), 380, 240)
    caption = say("loss.folds" if subject.comparison else "loss.one", count=len(losses))
    return Curves([caption], [Plot("", say("loss.x"), say("loss.y"), picture, [])])


def _paint_losses(losses: list[Floats], axes: Axes) -> None:
    for loss in losses:
        epochs = np.arange(1, len(loss) + 1)
        opacity, marker = 1 if len(losses) == 1 else 0.6, "o" if len(loss) == 1 else ""
        axes.plot(epochs, loss, color=LEARNER_COLOURS[0], alpha=opacity, marker=marker)
    axes.set_ylim(bottom=0)
    axes.locator_params(axis="x", integer=True, nbins=6)
    axes.locator_params(axis="y", nbins=5)
    axes.grid(axis="y")
