"""The main job: rank the learners by nested cross-validation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from tercet.arrays import Array, Floats
from tercet.errors import ParameterError
from tercet.model import Model
from tercet.phrases import message
from tercet.runtime.threads import thread_count
from tercet.selection.comparison import Comparison
from tercet.selection.cross_validation import CrossValidation, Outcome, outer_splits
from tercet.selection.first_run import compiling_meanwhile
from tercet.selection.labelled_rows import LabelledRows
from tercet.selection.learner import Breadth, Learner
from tercet.selection.notes import warnings_as_notes
from tercet.selection.preparation import ColumnName, PreparedTable, prepare
from tercet.selection.recipes import Recipe, finished
from tercet.selection.search import Search, effort_named, search_of
from tercet.selection.standings import Scheme, Standing, ranked
from tercet.selection.tasks import BASELINE, BLEND, learner_key
from tercet.selection.trials import Trial, baseline_trial
from tercet.tables import ReadOptions
from tercet.tree import RegressionTree, Tree


def compare(
    table: Any,
    target: Any = None,
    *,
    models: Sequence[str] | str | None = None,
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
    scheduler: str | None = None,
    **read: Any,
) -> Comparison:
    """Tune and score each learner, their blend and a baseline, and refit the best on all rows.

    `table` and `test` are files, frames or built-in names; `read` takes `read_table`'s options.
    `target` names a column of `table`, or is the labels themselves, as in `compare(X, y)`.
    Every reported score comes from rows that took no part in that model's tuning or fitting.
    """
    names, budget, n_threads = chosen_names(models), effort_named(effort), thread_count(n_jobs)
    options = ReadOptions(**read)
    prepared = prepare(
        table,
        target,
        ignore,
        options,
        seed=seed,
        test=test,
        group=group,
        time=time,
        keep=keep,
        task=task,
    )
    search = search_of(prepared, metric, budget, (positive, cost, threshold), sample_weight)
    return compare_prepared(prepared, search, names, n_threads, scheduler)


def chosen_names(models: Sequence[str] | str | None) -> list[str] | None:
    if models is None:
        return None
    given = models.split(",") if isinstance(models, str) else models
    if not (names := [learner_key(name) for name in given if name != BASELINE]):
        raise ParameterError(message("selection.no_models"))
    return names


def _affordable(search: Search) -> dict[str, Learner]:
    """The learners that are compared unless the user names others."""
    learners, n_classes = search.task.learners, search.data.n_outputs
    return {name: own for name, own in learners.items() if n_classes <= own.most_classes}


def cross_validate(
    prepared: PreparedTable,
    search: Search,
    rows: Array,
    names: list[str],
    n_threads: int,
    scheduler: str | None = None,
) -> CrossValidation:
    """The named learners on splits of `rows`. A blend of fewer than two of them takes them all."""
    task = search.task
    wanted = {task.learner_named(name).name for name in names if name != BLEND}
    learners = {name: learner for name, learner in task.learners.items() if name in wanted}
    usual = _affordable(search)
    takes_all = wanted >= usual.keys() or (BLEND in names and len(wanted) < 2)
    if takes_all:
        learners = usual | learners | (task.partners if BLEND in names else {})
    splits = prepared.require_splits(outer_splits(search, rows))
    validation = CrossValidation(search, splits, n_threads, scheduler)
    with compiling_meanwhile(task.name, n_threads - 1 if takes_all and not scheduler else 0):
        validation.run(learners, search.effort.breadth if takes_all else Breadth.FULL)
    if BLEND in names:
        validation.add_blend()
    return validation


def compare_prepared(
    prepared: PreparedTable,
    search: Search,
    names: list[str] | None,
    n_threads: int,
    scheduler: str | None = None,
) -> Comparison:
    notes, rows = list(prepared.notes), prepared.own_rows
    if names is None:
        names = [*_affordable(search), BLEND]
        notes += [
            message("selection.too_many_classes", name=name, classes=search.data.n_outputs)
            for name in search.task.learners
            if name not in names
        ]
    validation = cross_validate(prepared, search, rows, names, n_threads, scheduler)
    outcomes = {name: found for name, found in validation.outcomes.items() if name in names}
    failures = {name: why for name, why in validation.failures.items() if name in names}
    held = {name: validation.held_out(name) for name in outcomes}

    @cache
    def refit(name: str) -> Model:
        model = outcomes[name].recipe.fit(search, search.data, rows, n_threads)
        return finished(model, search, rows, held[name], n_threads)

    splits, kind = validation.splits, "folds" if len(validation.splits) > 1 else "hold-out"
    trials = {name: outcome.trials for name, outcome in outcomes.items()}
    if prepared.test is not None:  # the folds have tuned and blended; this file only scores
        splits, kind = [prepared.test_split], "test file"
        matrix = prepared.data.matrix[prepared.test_split.test]
        with warnings_as_notes([]):
            for name, (first, *_) in trials.items():
                outputs = refit(name).outputs_coded(matrix, n_threads)
                trials[name] = [replace(first, outputs=outputs, model=refit(name))]
    positions = np.concatenate([split.test for split in splits])
    scored = prepared.labelled(positions)
    weights = (
        None if prepared.test or search.data.weights is None else search.data.weights[positions]
    )
    baseline = Outcome(Recipe(BASELINE, []), [baseline_trial(search, split) for split in splits])
    standings = [
        _standing(search, outcome, trials.get(name, outcome.trials), scored, weights)
        for name, outcome in (outcomes | {BASELINE: baseline}).items()
    ]
    scheme = Scheme(kind, len(splits), len(positions), prepared.group, prepared.time)
    result = Comparison(prepared.dataset, scheme, ranked(standings), failures, refit, notes)
    with warnings_as_notes(notes):
        result.model(result.leader.name)
    notes += result.remarks()
    return result


def _standing(
    search: Search,
    outcome: Outcome,
    trials: list[Trial],
    scored: LabelledRows,
    weights: Floats | None,
) -> Standing:
    """`trials` are those that are scored: the outcome's own, or one on a test file."""
    recipe, task = outcome.recipe, search.task
    ends = np.cumsum([len(trial.outputs) for trial in trials]).tolist()
    parts = list(map(slice, [0, *ends], ends))
    fitted = [(t.model, part) for t, part in zip(trials, parts, strict=True) if t.model is not None]
    outputs = outcome.outputs if trials is outcome.trials else trials[0].outputs
    target_type = search.decided(outcome.outputs)
    fitted = [(replace(model, target_type=target_type), part) for model, part in fitted]
    evaluation = task.evaluation(
        recipe.name, target_type, scored, target_type.decide(outputs), outputs, fitted, [], weights
    )
    by_fold = [evaluation.row_values(search.metric, part).mean() for part in parts]
    shapes = [model.fitted for model, _ in fitted]
    leaves = [shape.n_leaves for shape in shapes if isinstance(shape, Tree | RegressionTree)]
    most = min((member.learner.most_rows(search.data) for member in recipe.members), default=np.inf)
    is_single = recipe.name in task.learners
    return Standing(
        evaluation,
        search.metric,
        spread=float(np.std(by_fold, ddof=1)) if len(by_fold) > 1 else None,
        fit_seconds=float(np.median([trial.fit_seconds for trial in trials])),
        settings=recipe.settings(search) if recipe.members else {},
        sample=int(most) if is_single and most < len(search.data.labels) else None,
        leaves=float(np.mean(leaves)) if leaves else None,
        is_readable=is_single and task.learners[recipe.name].is_readable,
        is_far_behind=outcome.is_far_behind,
    )
