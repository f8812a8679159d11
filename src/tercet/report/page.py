"""Working out the sections, and filling in the templates."""

import os
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tercet.explain.drawing.scene import CLASS_COLOURS, INK, RULE, SOFT_INK
from tercet.explain.fonts import CSS_FONTS
from tercet.explain.summary import worded_facts
from tercet.report import mistakes
from tercet.report.columns import importances
from tercet.report.curves import curves, loss_curve
from tercet.report.data import data
from tercet.report.leaderboard import leaderboard
from tercet.report.notes import worded
from tercet.report.regions import regions
from tercet.report.subject import Result, Subject, subject_of
from tercet.report.trees import tree_view
from tercet.report.verdict import verdict
from tercet.report.words import Words, clipped, share
from tercet.runtime.files import write_whole
from tercet.runtime.terminal import printable


def write_report(
    result: Result, path: str | os.PathLike[str], lang: str = "en", command: str = ""
) -> None:
    """Write one HTML file that needs no network. `command` is shown as the way to reproduce it."""
    subject, say = subject_of(result), Words(lang)
    sections = _summary(subject, say) | _details(subject, say)
    write_whole(path, _templates().get_template("page.html").render(sections, command=command))


def notebook_html(result: Result, lang: str = "en") -> str:
    """The verdict and one table, as a fragment whose styles reach nothing outside it."""
    summary = _summary(subject_of(result), Words(lang))
    return _templates().get_template("notebook.html").render(summary)


def _summary(subject: Subject, say: Words) -> dict[str, Any]:
    """What can be said without asking any model for more predictions."""
    return {
        "say": say,
        "subject": subject,
        "verdict": verdict(subject, say),
        "notes": [worded(note, say) for note in subject.notes],
        "board": subject.comparison and leaderboard(subject.comparison, say),
        "confusions": list(filter(None, map(mistakes.confusion, subject.evaluations))),
    }


def _details(subject: Subject, say: Words) -> dict[str, Any]:
    scored, model = subject.evaluation, next(iter(subject.models), None)
    found = importances(scored) if scored else None
    if found:
        ranked = [importance.column for importance in found.ranked]
    else:
        ranked = model.schema.names if model else []
    return {
        "facts": worded_facts(model, say.lang) if model and not subject.comparison else None,
        "data": data(subject, say),
        "by_class": scored and mistakes.by_class(scored, say),
        "curves": curves(subject, say),
        "importances": found,
        "tree": tree_view(subject, say),
        "regions": regions(subject, ranked, say),
        "loss": loss_curve(subject, say),
        "wrong": scored and mistakes.wrong_rows(scored, ranked),
    }


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("tercet.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "clipped": clipped,
        "share": share,
        "grouped": "{:,.0f}".format,
        "css_share": "{:.2%}".format,
    }
    templates.globals |= {
        "fonts": Markup(CSS_FONTS),
        "palette": {"accent": CLASS_COLOURS[0], "ink": INK, "soft": SOFT_INK, "rule": RULE},
    }
    return templates
