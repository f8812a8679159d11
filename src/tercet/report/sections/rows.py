"""The rows that a model gets most wrong. Only the columns that it leans on are shown."""

from collections.abc import Iterable, Mapping
from typing import Any

from markupsafe import Markup

from tercet.arrays import Array
from tercet.report.sections import Section
from tercet.report.sections.errors import amount_evaluation
from tercet.report.sections.mistakes import class_evaluation
from tercet.report.subject import Subject
from tercet.report.words import Words, clipped

MOST_MISCLASSIFIED, MOST_WORST, MOST_COLUMNS, LONGEST_CELL = 100, 30, 5, 32


def misclassified(subject: Subject, say: Words) -> Section | None:
    scored = class_evaluation(subject)
    first, total = scored.mistakes[:MOST_MISCLASSIFIED], len(scored.mistakes)
    if not total:
        return None
    classes = scored.scored.classes
    answers = {
        say("mistakes.actual"): map(clipped, classes[scored.scored.labels[first]]),
        say("mistakes.predicted"): map(clipped, classes[scored.predicted[first]]),
    }
    sentences = [
        say("rows.summary", learner=say.learner(scored.learner), count=total),
        say("rows.first", shown=len(first)) if total > len(first) else "",
    ]
    body = _table(subject, first, answers, say)
    return Section("misclassified", sentences, body, [say("rows.caption")])


def worst(subject: Subject, say: Words) -> Section | None:
    scored = amount_evaluation(subject)
    first = scored.worst[:MOST_WORST]
    if not scored.residuals.any():
        return None
    answers = {
        say("mistakes.actual"): map("{:,.12g}".format, scored.scored.labels[first]),
        say("mistakes.predicted"): (f"{x:,.{scored.decimals}f}" for x in scored.predicted[first]),
        say("rows.residual"): (f"{x:+,.{scored.decimals}f}" for x in scored.residuals[first]),
    }
    body = _table(subject, first, answers, say)
    return Section("worst", [say("rows.worst", count=len(first))], body, [say("rows.caption")])


def _table(
    subject: Subject, positions: Array, answers: Mapping[str, Iterable[str]], say: Words
) -> Markup:
    scored = subject.evaluation.scored.take(positions)
    names = [name for name in subject.leading_columns[:MOST_COLUMNS] if name in scored.table]
    cells = [map(_cell_text, scored.table[name]) for name in names]
    header = [say("rows.row"), *answers, *(clipped(n, LONGEST_CELL) for n in names)]
    rows = list(zip(scored.rows.tolist(), *answers.values(), *cells, strict=True))
    return say.html("sections/rows", header=header, rows=rows)


def _cell_text(value: Any) -> str:
    if value is None:
        return ""
    return f"{value:.12g}" if isinstance(value, float) else clipped(value, LONGEST_CELL)
