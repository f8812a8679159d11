"""What a report holds for each task. A section that has nothing to show leaves itself out."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tercet.report.headline import AmountHeadline, ClassHeadline, Headline
from tercet.report.sections import Section
from tercet.report.sections.curves import curves
from tercet.report.sections.data import amounts_data, classes_data
from tercet.report.sections.decisions import calibration, gains, threshold
from tercet.report.sections.drivers import effects, importances
from tercet.report.sections.errors import fit, residuals
from tercet.report.sections.leaderboard import leaderboard
from tercet.report.sections.mistakes import by_class
from tercet.report.sections.models import kept_model, loss, scorecard, tree
from tercet.report.sections.regions import regions
from tercet.report.sections.rows import misclassified, worst
from tercet.report.subject import Subject
from tercet.report.words import Words

type SectionMaker = Callable[[Subject, Words], Section | None]


class TaskReport(NamedTuple):
    headline: type[Headline[Any]]
    opening: list[SectionMaker]  # what a manager needs
    folded: list[SectionMaker]  # the rest, each behind its heading
    unscored: list[SectionMaker]  # all that can be shown if no rows were held out
    in_notebook: SectionMaker | None  # beside the verdict of one model


TASK_REPORTS = {
    "classification": TaskReport(
        ClassHeadline,
        opening=[importances, effects, gains],
        folded=[
            *(leaderboard, scorecard, tree, threshold, calibration, by_class, curves),
            *(misclassified, regions, loss, classes_data, kept_model),
        ],
        unscored=[scorecard, tree, regions, loss, classes_data, kept_model],
        in_notebook=by_class,
    ),
    "regression": TaskReport(
        AmountHeadline,
        opening=[importances, effects, fit],
        folded=[leaderboard, scorecard, tree, residuals, worst, loss, amounts_data, kept_model],
        unscored=[scorecard, tree, loss, amounts_data, kept_model],
        in_notebook=None,
    ),
}
