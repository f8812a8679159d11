"""Worked calculations. The numbers are the learners' own trace records, only set out here."""

from collections.abc import Mapping, Sequence
from functools import singledispatch
from typing import Any

import numpy as np

from tercet.errors import ParameterError
from tercet.explain.steps.boosting import boosting_steps
from tercet.explain.steps.document import Steps
from tercet.explain.steps.network import network_steps
from tercet.explain.steps.sheet import Sheet
from tercet.explain.steps.svm import svm_steps
from tercet.explain.steps.trees import tree_steps
from tercet.phrases import message
from tercet.runtime.threads import thread_count
from tercet.selection.notes import warnings_as_notes
from tercet.selection.preparation import ColumnName, prepare
from tercet.selection.tasks import TASKS
from tercet.tables import ReadOptions
from tercet.trainers.base import Trainer

__all__ = ["Steps", "steps"]

MOST_CELLS = 1_000_000  # a trace keeps every cut that was tried
FEWEST_ROWS = 200
MOST_ROWS = {"svm": 2_000}  # its trace holds the whole kernel matrix


def steps(
    table: Any,
    model: str,
    target: ColumnName | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    ignore: Sequence[ColumnName] | str = (),
    keep: Sequence[ColumnName] | str = (),
    task: str | None = None,
    validation: Any = None,
    prefer: Sequence[str] | str = (),
    most: int | None = None,
    lang: str = "en",
    seed: int = 0,
    n_jobs: int | None = None,
    **options: Any,
) -> Steps:
    """How a learner works through a table: its first `most` nodes, rounds, updates or pairs.

    `table`, `model` and the rest are as in `tercet.train`.
    """
    if most is not None and most < 1:
        raise ParameterError(message("steps.sheet.too_few"))
    prepared = prepare(
        table,
        target,
        ignore,
        ReadOptions(**options),
        seed=seed,
        keep=keep,
        task=task,
        validation=validation,
    )
    learner = TASKS[prepared.dataset.task].learner_named(model)
    settings = dict(settings or {}) | ({"prefer": prefer} if prefer else {})
    trainer = learner.build(settings, seed, thread_count(n_jobs))
    if validation is not None and "reduced_error" not in learner.parameters:
        raise ParameterError(message("steps.sheet.no_validation"))
    data, rows = prepared.own, prepared.dataset.rows
    n_rows, n_columns = len(rows), len(data.schema.columns)
    size = max(min(MOST_CELLS // n_columns, MOST_ROWS.get(trainer.learner, n_rows)), FEWEST_ROWS)
    if n_rows > size:
        kept = np.sort(np.random.default_rng(seed).choice(n_rows, size, replace=False))
        data, rows = data.split(kept, kept[:0])[0], rows[kept]

    sheet = Sheet(data, rows.tolist(), lang)
    task = data.target_type.task
    sheet.write(f"sheet.{task}", rows=n_rows, count=n_columns, classes=data.n_outputs)
    if n_rows > size:
        sheet.write("sheet.sample", rows=size)
    with warnings_as_notes(prepared.notes):
        _write(trainer, sheet, most)
    title = sheet.say("sheet.title", learner=sheet.words.say(f"learner.{trainer.learner}"))
    return Steps(title, sheet.blocks, lang, prepared.notes)


@singledispatch
def _write(trainer: Trainer, sheet: Sheet, most: int | None) -> None:
    raise ParameterError(message("steps.sheet.no_steps", learner=trainer.learner))


_write.register(tree_steps)
_write.register(boosting_steps)
_write.register(network_steps)
_write.register(svm_steps)
