"""The models themselves: a tree, a scorecard, a network's training, and the model that is kept."""

import re
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from tercet import explain
from tercet.arrays import Floats
from tercet.ensemble import Scorecard
from tercet.explain.drawing.scene import class_colour
from tercet.explain.summary import worded_facts
from tercet.model import Model
from tercet.network import Network
from tercet.report import plots
from tercet.report.sections import Section
from tercet.report.subject import Subject
from tercet.report.words import ACCENT, Words, share
from tercet.tree.structure import TreeStructure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PAGE_WIDTH, PHONE_WIDTH = 940, 400  # pixels; a little over the room, since a drawing can shrink
LEAVES_TO_TRY = (16, 12, 9, 6, 4, 3)
MOST_CARD_ENTRIES = 2_000  # points and categories
MOST_RULES, MOST_RULES_OPEN, MOST_CHARACTERS_OPEN = 50, 10, 1000


def tree(subject: Subject, say: Words) -> Section | None:
    model, source = _best_of_kind(TreeStructure, subject, say)
    if model is None:
        return None
    rules = [rule for rule in explain.rules(model, say.lang, MOST_RULES) if not rule.is_fallback]
    lengths = accumulate(len(rule.when) for rule in rules[:MOST_RULES_OPEN])
    labels = model.classes.tolist() if model.target_type.n_outputs > 1 else []
    body = say.html(
        "sections/tree",
        drawing=_drawing(model, PAGE_WIDTH, say.lang),
        narrow_drawing=_drawing(model, PHONE_WIDTH, say.lang),
        branches=Markup(explain.to_html(model, say.lang)),
        rules=rules,
        colours={label: class_colour(code) for code, label in enumerate(labels)},
        n_open=max(sum(length <= MOST_CHARACTERS_OPEN for length in lengths), 1),
        n_rules=model.fitted.n_leaves,
    )
    coverage = share(sum(rule.coverage for rule in rules))
    some = say("tree.some_rules", shown=len(rules), coverage=coverage)
    caption = [say(f"tree.rules_{model.task}"), some if model.fitted.n_leaves > len(rules) else ""]
    return Section("tree", source, body, caption)


def _drawing(model: Model, width: int, lang: str) -> Markup:
    """With as many leaves as fit."""
    for leaves in LEAVES_TO_TRY:
        picture = explain.to_svg(model, lang, leaves)
        if int(re.findall(r'width="(\d+)', picture)[0]) <= width:
            break
    return Markup(picture)


def scorecard(subject: Subject, say: Words) -> Section | None:
    model, source = _best_of_kind(Scorecard, subject, say)
    if model is None or not model.fitted.tables:
        return None
    tables = model.fitted.tables
    if sum(table.points.size + len(table.category_lines) for table in tables) > MOST_CARD_ENTRIES:
        return Section("scorecard", [*source, say("source.too_long")], Markup())
    body = say.html("sections/view", view=Markup(explain.to_html(model, say.lang)))
    return Section("scorecard", source, body)


def _best_of_kind(kind: type, subject: Subject, say: Words) -> tuple[Model | None, list[str]]:
    """The best model whose fitted data is of this kind, and sentences on where it comes from."""
    result = subject.comparison
    if result is None:
        model = subject.model if isinstance(subject.model.fitted, kind) else None
        return model, [say(f"source.{subject.kind}", rows=subject.trained_rows or 0)]
    for standing in result.learners:
        if any(isinstance(model.fitted, kind) for model, _ in standing.evaluation.parts):
            rows = standing.sample or len(result.dataset.rows)
            key = "source.sample" if standing.sample else "source.all_rows"
            source = [say(key, learner=say.learner(standing.name), rows=rows)]
            if standing is not result.leader:
                key = "source.tied" if standing in result.tied else "source.behind"
                source.append(say(key, leader=say.learner(result.leader.name)))
            return result.model(standing.name), source
    return None, []


def kept_model(subject: Subject, say: Words) -> Section:
    model = subject.model
    body = say.html("sections/facts", facts=worded_facts(model, say.lang))
    if not isinstance(model.fitted, TreeStructure | Scorecard):  # these are shown in full above
        body += say.html("sections/view", view=Markup(explain.to_html(model, say.lang)))
    return Section("model", [], body)


def loss(subject: Subject, say: Words) -> Section | None:
    """A line for each fold's network in a comparison, and otherwise for the one model."""
    models = [subject.model]
    if subject.comparison:
        models = [model for evaluation in subject.evaluations for model, _ in evaluation.parts]
    losses = [model.fitted.loss_curve for model in models if isinstance(model.fitted, Network)]
    if not any(map(len, losses)):
        return None
    figure = plots.plot("loss.plot", say, partial(_paint_losses, losses))
    sentence = say("loss.folds" if subject.comparison else "loss.one", count=len(losses))
    return Section("loss", [sentence], say.html("plots", plots=[figure]))


def _paint_losses(losses: list[Floats], axes: Axes) -> None:
    for curve in losses:
        opacity, marker = 1 if len(losses) == 1 else 0.6, "o" if len(curve) == 1 else ""
        axes.plot(np.arange(1, len(curve) + 1), curve, color=ACCENT, alpha=opacity, marker=marker)
    axes.set_ylim(bottom=0)
    axes.locator_params(axis="x", integer=True, nbins=6)
    axes.locator_params(axis="y", nbins=5)
    axes.grid(axis="y")
