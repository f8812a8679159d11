"""Working out the sections, and putting them on a page."""

import os

from tercet.report.sections import Section
from tercet.report.sections.leaderboard import leaderboard
from tercet.report.subject import Result, Subject, subject_of
from tercet.report.tasks import TASK_REPORTS, SectionMaker
from tercet.report.verdict import is_grave, verdict
from tercet.report.words import Words
from tercet.runtime.files import write_whole


def write_report(
    result: Result, path: str | os.PathLike[str], lang: str = "en", command: str = ""
) -> None:
    """Write one HTML file that needs no network. `command` is shown as the way to reproduce it."""
    say, subject = Words(lang), subject_of(result)
    task = TASK_REPORTS[subject.model.task]
    opening, folded = (task.opening, task.folded) if subject.evaluations else (task.unscored, [])
    page = say.html(
        "page",
        subject=subject,
        verdict=verdict(subject, task.headline, say),
        opening=_sections(opening, subject, say),
        folded=_sections(folded, subject, say),
        command=command,
    )
    write_whole(path, str(page))


def notebook_html(result: Result, lang: str = "en") -> str:
    """The verdict and one table, as a fragment whose styles reach nothing outside it."""
    say, subject = Words(lang), subject_of(result)
    task = TASK_REPORTS[subject.model.task]
    shown = leaderboard if subject.comparison else task.in_notebook
    fragment = say.html(
        "notebook",
        verdict=verdict(subject, task.headline, say),
        sections=_sections([shown] if shown and subject.evaluations else [], subject, say),
        notes=[say.note(note) for note in subject.notes if not is_grave(note)],
    )
    return str(fragment)


def _sections(makers: list[SectionMaker], subject: Subject, say: Words) -> list[Section]:
    return [section for make in makers if (section := make(subject, say))]
