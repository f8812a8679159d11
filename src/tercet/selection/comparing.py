"""The main job: rank the learners by nested cross-validation."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tercet.errors import DataError, ParameterError
from tercet.model import Model
from tercet.runtime.jobs import run_jobs
from tercet.runtime.threads import thread_count
from tercet.selection.comparison import BASELINE, Comparison, Scheme, Standing, readability
from tercet.selection.evaluation import Evaluation
from tercet.selection.first_run import trees_compiling_meanwhile
from tercet.selection.labelled_rows import LabelledRows
from tercet.selection.learners import LEARNERS, Learner, learner_named
from tercet.selection.metrics import metric_named
from tercet.selection.notes import warnings_as_notes
from tercet.selection.preparation import ColumnName, PreparedTable, prepare
from tercet.selection.search import Choice, Problem, choose, effort_named
from tercet.selection.search import refit as refit_choice
from tercet.selection.splitting import Split
from tercet.selection.trials import Failure, Trial, majority_trial, run_trial
from tercet.tables import ReadOptions
from tercet.tree import Tree

# More rows need fewer folds for the same certainty.
MOST_ROWS_FOR_ALL_FOLDS = 10_000
MOST_ROWS_FOR_ANY_FOLDS = 100_000
HOLD_OUT_SHARE = 0.2


def compare(
    table: Any,
    target: ColumnName | None = None,
    *,
    models: Sequence[str] | str | None = None,
    metric: str = "accuracy",
    effort: str = "normal",
    test: Any = None,
    group: ColumnName | None = None,
    time: ColumnName | None = None,
    ignore: Sequence[ColumnName] | str = (),
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    **read: Any,
) -> Comparison:
    """Tune and score each learner and a majority baseline, and refit the best on all rows.

    `table` and `test` are files, frames or built-in names; `read` takes `read_table`'s options.
    Every reported score comes from rows that took no part in that model's tuning or fitting.
    """
    learners = _chosen_learners(models)
    measure, budget, n_threads = metric_named(metric), effort_named(effort), thread_count(n_jobs)
    prepared = prepare(
        table, target, ignore, ReadOptions(**read), seed=seed, test=test, group=group, time=time
    )
    problem = Problem(prepared.data, prepared.splitter, measure, budget)
    kind, splits = _outer_splits(prepared, problem)
    trials, failures = _run_trials(problem, learners, splits, n_threads, scheduler)

    positions = np.concatenate([split.test for split in splits])
    scored = prepared.labelled(positions)
    choices = {name: choose([trial.findings for trial in found]) for name, found in trials.items()}
    trials[BASELINE] = [majority_trial(problem, split) for split in splits]
    standings = [
        _standing(name, found, choices.get(name), prepared, problem, scored)
        for name, found in trials.items()
    ]
    sign = 1 if measure.is_loss else -1
    standings.sort(key=lambda standing: (round(sign * standing.score, 12), readability(standing)))

    scheme = Scheme(kind, len(splits), len(positions), prepared.group, prepared.time)
    refit = partial(_refit, prepared, problem, choices, n_threads)
    notes = list(prepared.notes)
    result = Comparison(prepared.dataset, measure, scheme, standings, failures, refit, notes)
    with warnings_as_notes(notes):
        result.model(result.leader.name)
    notes += result.verdict_notes()
    return result


def _chosen_learners(models: Sequence[str] | str | None) -> list[Learner]:
    names = models.split(",") if isinstance(models, str) else LEARNERS if models is None else models
    chosen = {learner_named(name).name for name in names if name != BASELINE}
    if not chosen:
        raise ParameterError(f"Name at least one model of {', '.join(LEARNERS)}.")
    # The slow ones first, so that the quick ones fill the gaps at the end.
    return [learner for name, learner in reversed(LEARNERS.items()) if name in chosen]


def _outer_splits(prepared: PreparedTable, problem: Problem) -> tuple[str, list[Split]]:
    if prepared.test is not None:
        return "test file", [prepared.test_split]
    rows, folds = prepared.own_rows, problem.effort.folds
    if len(rows) > MOST_ROWS_FOR_ANY_FOLDS:
        kind, splits = "hold-out", prepared.splitter.hold_out(rows, HOLD_OUT_SHARE)
    else:
        count = folds if len(rows) <= MOST_ROWS_FOR_ALL_FOLDS else (folds + 1) // 2
        kind, splits = "folds", prepared.splitter.folds(rows, count)
    return kind, prepared.require_splits(splits)


def _run_trials(
    problem: Problem,
    learners: list[Learner],
    splits: list[Split],
    n_threads: int,
    scheduler: str | None,
) -> tuple[dict[str, list[Trial]], dict[str, str]]:
    """Each learner's trials, a split each; or, if any of them failed, why."""
    jobs = [(learner, split) for learner in learners for split in splits]
    has_spare_core = n_threads > 1 and not scheduler
    with (
        trees_compiling_meanwhile(has_spare_core and len(learners) == len(LEARNERS)),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", UserWarning)  # of candidates; the kept model's are noted
        outcomes = run_jobs("Comparing", run_trial, problem, jobs, n_threads, scheduler)
    trials: dict[str, list[Trial]] = {}
    failures: dict[str, str] = {}
    for (learner, _), outcome in zip(jobs, outcomes, strict=True):
        if isinstance(outcome, Failure):
            failures.setdefault(learner.name, outcome.reason)
        else:
            trials.setdefault(learner.name, []).append(outcome)
    if len(failures) == len(learners):
        raise DataError(" ".join(f"{name} failed: {why}" for name, why in failures.items()))
    return {name: found for name, found in trials.items() if name not in failures}, failures


def _standing(
    name: str,
    trials: list[Trial],
    choice: Choice | None,
    prepared: PreparedTable,
    problem: Problem,
    scored: LabelledRows,
) -> Standing:
    ends = np.cumsum([len(trial.predicted) for trial in trials]).tolist()
    parts = list(map(slice, [0, *ends], ends))
    fitted = [(t.model, part) for t, part in zip(trials, parts, strict=True) if t.model is not None]
    evaluation = Evaluation(name, scored, np.concatenate([t.predicted for t in trials]), fitted)
    answers = np.concatenate([trial.answers for trial in trials])
    values = problem.metric.row_values(scored.labels, answers)
    by_fold = [problem.metric.row_values(scored.labels[p], answers[p]).mean() for p in parts]
    leaves = [model.fitted.n_leaves for model, _ in fitted if isinstance(model.fitted, Tree)]
    settings, sample = {}, None
    if choice is not None:
        settings = problem.settings(LEARNERS[name], choice, prepared.own)
        most = LEARNERS[name].most_rows(problem.data)
        sample = most if most < len(prepared.own_rows) else None
    return Standing(
        evaluation,
        values,
        problem.metric.interval(values, scored.groups),
        spread=float(np.std(by_fold, ddof=1)) if len(by_fold) > 1 else None,
        fit_seconds=float(np.median([trial.fit_seconds for trial in trials])),
        settings=settings,
        sample=sample,
        leaves=float(np.mean(leaves)) if leaves else None,
    )


def _refit(
    prepared: PreparedTable, problem: Problem, choices: dict[str, Choice], n_threads: int, name: str
) -> Model:
    learner = LEARNERS[name]
    rows = prepared.splitter.sample(prepared.own_rows, learner.most_rows(problem.data))
    return refit_choice(problem, learner, choices[name], prepared.own, rows, n_threads)
