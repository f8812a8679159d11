"""Training one learner: score it on held-out rows, then refit it on all of them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tercet.datasets import Dataset
from tercet.errors import DataError
from tercet.model import Model
from tercet.runtime.threads import thread_count
from tercet.selection.comparison import describe_settings
from tercet.selection.evaluation import Evaluation
from tercet.selection.learners import learner_named
from tercet.selection.metrics import metric_named
from tercet.selection.notes import warnings_as_notes
from tercet.selection.preparation import ColumnName, prepare
from tercet.selection.reportable import Reportable
from tercet.selection.search import Choice, Problem, choose, effort_named, fit_choice
from tercet.selection.search import refit as refit_choice
from tercet.selection.search import tune as search
from tercet.tables import ReadOptions
from tercet.trainers.parameters import check_number


@dataclass(frozen=True, eq=False, repr=False)
class Training(Reportable):
    dataset: Dataset
    model: Model
    evaluation: Evaluation | None  # None if no rows were held out
    settings: dict[str, Any]  # those given or tuned
    trained_rows: int
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        unscored: dict[str, Any] = {
            "accuracy": None,
            "balanced_accuracy": None,
            "confusion": [],
            "misclassified": [],
        }
        return (self.evaluation.to_dict() if self.evaluation else unscored) | {
            "model": self.model.learner,
            "settings": self.settings,
            "trained_rows": self.trained_rows,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        how = f" with {describe_settings(self.settings)}" if self.settings else ""
        trained = f"Trained {self.model.learner} on {self.trained_rows:,} rows{how}."
        return f"On held-out rows, {self.evaluation}\n\n{trained}" if self.evaluation else trained


def train(
    table: Any,
    model: str,
    target: ColumnName | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    test_size: float = 0.2,
    refit: bool = True,
    tune: bool = False,
    metric: str = "accuracy",
    effort: str = "normal",
    test: Any = None,
    group: ColumnName | None = None,
    time: ColumnName | None = None,
    ignore: Sequence[ColumnName] | str = (),
    seed: int = 0,
    n_jobs: int | None = None,
    **read: Any,
) -> Training:
    """Fit one learner. `tune` searches the parameters that `settings` leaves open."""
    learner, n_threads, fixed = learner_named(model), thread_count(n_jobs), dict(settings or {})
    measure, budget = metric_named(metric), effort_named(effort)
    check_number("The test size", test_size, least=0, below=1)
    learner.build(fixed, seed, n_threads)  # a misspelt setting is refused before any reading
    prepared = prepare(
        table, target, ignore, ReadOptions(**read), seed=seed, test=test, group=group, time=time
    )
    problem = Problem(prepared.data, prepared.splitter, measure, budget, fixed)
    rows, notes = prepared.own_rows, list(prepared.notes)
    split = None
    if test is not None:
        split = prepared.test_split
    elif test_size > 0:
        (split,) = prepared.require_splits(prepared.splitter.hold_out(rows, test_size))

    choice: Choice = ()
    if tune:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            choice = choose([search(problem, learner, split.train if split else rows, n_threads)])

    evaluation = kept = None
    with warnings_as_notes(notes):
        if split is not None:
            keep = not refit or test is not None
            data, matrix = prepared.data.split(*split)
            if data.labels.min() == data.labels.max():
                raise DataError(
                    "With the test rows held out, only one class is left to train on. Lower "
                    "--test-size, or give 0 to skip scoring."
                )
            fitted = fit_choice(problem, learner, choice, data, n_threads, to_keep=keep)
            predicted = fitted.predict_coded(matrix, n_threads)
            scored = prepared.labelled(split.test)
            evaluation = Evaluation(learner.name, scored, predicted, [(fitted, slice(None))], notes)
            notes += evaluation.never_predicted_notes()
            if keep:
                kept, rows = fitted, split.train
        kept = kept or refit_choice(problem, learner, choice, prepared.own, rows, n_threads)
    used = problem.settings(learner, choice, prepared.own)
    return Training(prepared.dataset, kept, evaluation, used, len(rows), notes)
