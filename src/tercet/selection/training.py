"""Training one learner: score it on held-out rows, then refit it on all of them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tercet.arrays import Array
from tercet.datasets import Dataset
from tercet.errors import DataError, ParameterError
from tercet.model import Model
from tercet.phrases import Phrases, message
from tercet.runtime.terminal import printable
from tercet.runtime.threads import thread_count
from tercet.selection.comparing import cross_validate
from tercet.selection.cross_validation import outer_splits
from tercet.selection.decisions import POWERS
from tercet.selection.evaluation import Evaluation
from tercet.selection.learner import Settings, describe_settings
from tercet.selection.metrics import Metric
from tercet.selection.notes import warnings_as_notes
from tercet.selection.preparation import ColumnName, PreparedTable, prepare
from tercet.selection.recipes import HeldOut, Member, Recipe, finished
from tercet.selection.reportable import Reportable
from tercet.selection.search import Search, effort_named, search_of
from tercet.selection.splitting import Split
from tercet.selection.tasks import BLEND, TASKS, learner_key
from tercet.selection.tuning import choose
from tercet.selection.tuning import tune as tune_learner
from tercet.tables import ReadOptions
from tercet.trainers.parameters import check_number

ENOUGH_HELD_OUT = 1000  # rows, to learn intervals or a decision rule from


@dataclass(frozen=True, eq=False, repr=False)
class Training(Reportable):
    dataset: Dataset
    model: Model
    evaluation: Evaluation | None  # None if no rows were held out
    settings: Settings  # those given or tuned; for a blend, its weights
    trained_rows: int
    notes: list[str]
    metric: Metric  # the one that tunes, and that a report measures importance by

    def to_dict(self) -> dict[str, Any]:
        unscored = TASKS[self.model.task].evaluation.unscored()
        return (self.evaluation.to_dict() if self.evaluation else unscored) | {
            "model": self.model.learner,
            "task": self.model.task,
            "settings": self.settings,
            "trained_rows": self.trained_rows,
            "notes": self.notes,
        }

    def to_text(self, lang: str = "en") -> str:
        say, model = Phrases(lang, "selection"), self.model
        facts = {"learner": model.learner, "rows": self.trained_rows}
        key = "training.with_settings" if self.settings else "training.done"
        parts = [
            printable(
                say("training.heading", target=model.target, task=model.target_type.wording())
            ),
            say("training.held_out", text=self.evaluation.to_text(lang)) if self.evaluation else "",
            printable(say(key, settings=describe_settings(self.settings), **facts)),
        ]
        return "\n\n".join(filter(None, parts))


def train(
    table: Any,
    model: str,
    target: Any = None,
    *,
    settings: Mapping[str, Any] | None = None,
    test_size: float = 0.2,
    refit: bool = True,
    tune: bool = False,
    validation: Any = None,
    prefer: Sequence[str] | str = (),
    task: str | None = None,
    metric: str | None = None,
    effort: str = "normal",
    positive: Any = None,
    cost: Any = None,
    threshold: float | None = None,
    test: Any = None,
    group: ColumnName | None = None,
    time: ColumnName | None = None,
    ignore: Sequence[ColumnName] | str = (),
    keep: Sequence[ColumnName] | str = (),
    sample_weight: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    **read: Any,
) -> Training:
    """Fit one learner, or a blend. `tune` searches the parameters that `settings` leaves open."""
    name, budget, n_threads = learner_key(model), effort_named(effort), thread_count(n_jobs)
    check_number(message("selection.test_size"), test_size, least=0, below=1)
    prepared = prepare(
        table,
        target,
        ignore,
        ReadOptions(**read),
        seed=seed,
        test=test,
        group=group,
        time=time,
        keep=keep,
        task=task,
        validation=validation,
    )
    search = search_of(prepared, metric, budget, (positive, cost, threshold), sample_weight)
    search = replace(search, fixed=dict(settings or {}) | ({"prefer": prefer} if prefer else {}))
    rows, split = prepared.own_rows, None
    if test is None and test_size > 0:
        (split,) = prepared.require_splits(prepared.splitter.hold_out(rows, test_size))
    recipe, held = _recipe(prepared, search, name, split.train if split else rows, tune, n_threads)

    notes, evaluation = list(prepared.notes), None
    with warnings_as_notes(notes):
        if split is not None:
            data, matrix = search.data.split(*split)
            if np.ptp(data.labels) == 0 and data.n_outputs > 1:
                raise DataError(message("selection.one_class_left"))
            scorer = recipe.fit(search, data, split.train, n_threads)
            outputs, predicted = scorer.answers_coded(matrix, n_threads)
            if held is None and outputs is not None and len(outputs) >= ENOUGH_HELD_OUT:
                held = HeldOut(split.test, outputs)
        held = held or _held_out_if_needed(search, recipe, rows, n_threads)
        if split is None or refit:
            kept = recipe.fit(search, search.data, rows, n_threads)
        else:
            kept, rows = scorer, split.train
        kept = finished(kept, search, rows, held, n_threads)
        if test is not None:
            split, scorer = prepared.test_split, kept
            outputs, predicted = kept.answers_coded(prepared.data.matrix[split.test], n_threads)
    if split is not None:
        target_type, scored = kept.target_type, prepared.labelled(split.test)
        predicted = predicted if outputs is None else target_type.decide(outputs)
        parts = [(replace(scorer, target_type=target_type), slice(None))]
        evaluation = search.task.evaluation(
            name, target_type, scored, predicted, outputs, parts, notes
        )
        notes += evaluation.remarks()
    used = recipe.settings(search)
    return Training(prepared.dataset, kept, evaluation, used, len(rows), notes, search.metric)


def _recipe(
    prepared: PreparedTable, search: Search, name: str, rows: Array, tune: bool, n_threads: int
) -> tuple[Recipe, HeldOut | None]:
    """From no row but `rows`. Choosing a blend gives held-out predictions along the way."""
    learner = None if name == BLEND else search.task.learner_named(name)
    if search.data.validation and not (learner and "validation_fraction" in learner.parameters):
        raise ParameterError(message("selection.no_validation", learner=name))
    if learner is None:
        if search.fixed:
            raise ParameterError(message("selection.blend_settings"))
        validation = cross_validate(prepared, search, rows, [BLEND], n_threads)
        return validation.outcomes[BLEND].recipe, validation.held_out(BLEND)
    learner.check_names(search.fixed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        choice = choose([tune_learner(search, learner, rows, n_threads)]) if tune else ()
    # Unlike a comparison, this takes every row, however long that needs.
    whole = replace(learner, most_rows=lambda data: len(data.labels))
    return Recipe(name, [Member(name, whole, choice)]), None


def _held_out_if_needed(
    search: Search, recipe: Recipe, rows: Array, n_threads: int
) -> HeldOut | None:
    """Intervals, and a decision rule that suits the metric, are learned from held-out rows."""
    if not (search.task.intervals or search.metric.name in POWERS):
        return None

    def predicted(split: Split) -> Array:
        data, matrix = search.data.split(*split)
        return recipe.fit(search, data, split.train, n_threads).outputs_coded(matrix, n_threads)

    splits = [s for s in outer_splits(search, rows) if np.ptp(search.data.labels[s.train])]
    if not splits:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        outputs = np.concatenate([predicted(split) for split in splits])
    return HeldOut(np.concatenate([split.test for split in splits]), outputs)
