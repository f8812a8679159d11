"""Where a classifier goes wrong, class by class."""

from typing import NamedTuple, cast

import numpy as np

from tercet.arrays import Array
from tercet.report.sections import Section
from tercet.report.subject import Subject
from tercet.report.words import Words, clipped, share
from tercet.selection.class_evaluation import ClassEvaluation

MOST_IN_A_MATRIX, MOST_IN_A_TABLE = 30, 10  # classes


class ConfusionMatrix(NamedTuple):
    learner: str
    labels: list[str]
    # By actual class and then by predicted: the rows, and their share of the actual class.
    cells: list[list[tuple[int, float]]]


class MixUp(NamedTuple):
    actual: str
    predicted: str
    rows: int


def class_evaluation(subject: Subject) -> ClassEvaluation:
    return cast(ClassEvaluation, subject.evaluation)


def by_class(subject: Subject, say: Words) -> Section:
    scored = class_evaluation(subject)
    figures, weakest, mix_ups = scored.per_class, weakest_classes(scored), _mix_ups(scored)
    is_partial, hardest = len(weakest) > MOST_IN_A_TABLE, figures[weakest[0]]
    summary = say("mistakes.none")
    if mix_ups:
        summary = say(
            "mistakes.summary",
            label=say.quoted(hardest.label),
            recall=share(hardest.recall),
            actual=say.quoted(mix_ups[0].actual),
            predicted=say.quoted(mix_ups[0].predicted),
            count=mix_ups[0].rows,
        )
    has_matrices = len(scored.scored.classes) <= MOST_IN_A_MATRIX
    everyone = cast(list[ClassEvaluation], subject.evaluations)
    body = say.html(
        "sections/classes",
        matrices=list(map(_matrix, everyone)) if has_matrices else [],
        figures=[
            figures[c] for c in (weakest[:MOST_IN_A_TABLE] if is_partial else sorted(weakest))
        ],
        mix_ups=mix_ups if is_partial else [],
    )
    scored_by = say(f"scored_by.{subject.scored_on}", learner=say.learner(scored.learner))
    partial = say("mistakes.weakest", shown=MOST_IN_A_TABLE, count=len(weakest))
    caption = [partial if is_partial else "", say("mistakes.caption")]
    return Section("classes", [summary, scored_by], body, caption)


def _matrix(evaluation: ClassEvaluation) -> ConfusionMatrix:
    counts = evaluation.confusion
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    cells = [list(zip(*row, strict=True)) for row in zip(counts, shares, strict=True)]
    return ConfusionMatrix(evaluation.learner, list(map(clipped, evaluation.scored.classes)), cells)


def weakest_classes(evaluation: ClassEvaluation) -> Array:
    """The classes that have scored rows, the lowest recall first."""
    sizes = evaluation.confusion.sum(axis=1)
    present = np.flatnonzero(sizes)
    recalls = np.diag(evaluation.confusion)[present] / sizes[present]
    return present[np.argsort(recalls, kind="stable")]


def _mix_ups(evaluation: ClassEvaluation) -> list[MixUp]:
    wrong, classes = evaluation.mistakes, evaluation.scored.classes
    codes = evaluation.scored.labels[wrong].astype(np.int64) * len(classes)
    pairs, counts = np.unique(codes + evaluation.predicted[wrong], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_IN_A_TABLE]
    actual, predicted = np.divmod(pairs[commonest], len(classes))
    names = (map(clipped, classes[codes]) for codes in (actual, predicted))
    return list(map(MixUp, *names, counts[commonest].tolist()))
