"""Every learner on every split: who is worth tuning, what each predicts, and their blend."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tercet.arrays import Array, Floats
from tercet.errors import DataError
from tercet.phrases import message
from tercet.runtime.jobs import run_jobs
from tercet.selection.blending import Candidates
from tercet.selection.learner import Breadth, Learner
from tercet.selection.metrics import is_clear
from tercet.selection.recipes import HeldOut, Member, Recipe
from tercet.selection.search import Search
from tercet.selection.splitting import Split
from tercet.selection.tasks import BLEND
from tercet.selection.trials import Failure, Trial, TrialPlan, baseline_trial, run_trial
from tercet.selection.tuning import choose

# More rows need fewer folds for the same certainty.
MOST_ROWS_FOR_ALL_FOLDS = 10_000
MOST_ROWS_FOR_ANY_FOLDS = 100_000
USUAL_CLASSES = 50  # past this, a row costs so much more that it counts as several
HOLD_OUT_SHARE = 0.2
MOST_OUTPUTS_HELD = 20_000_000  # by each learner
FEWEST_CELLS_FOR_THREADS = 1000  # with fewer, the work is mostly Python's, and threads only contend
FAR_BEHIND = 0.85  # of the leader's gain over the baseline


def outer_splits(search: Search, rows: Array) -> list[Split]:
    """Folds or, for a large table, one hold-out."""
    n_outputs, folds = search.data.n_outputs, search.effort.folds
    size = len(rows) * max(1, n_outputs / USUAL_CLASSES)
    if size > MOST_ROWS_FOR_ANY_FOLDS:
        share = min(HOLD_OUT_SHARE, MOST_OUTPUTS_HELD / n_outputs / len(rows))
        return search.splitter.hold_out(rows, share)
    return search.splitter.folds(rows, folds if size <= MOST_ROWS_FOR_ALL_FOLDS else -(-folds // 2))


@dataclass(frozen=True)
class Outcome:
    recipe: Recipe  # for a fit to all the rows
    trials: list[Trial]  # one a split
    is_far_behind: bool = False  # and so was hardly tuned

    @cached_property
    def outputs(self) -> Floats:
        return np.concatenate([trial.outputs for trial in self.trials])


@dataclass
class CrossValidation:
    search: Search
    splits: list[Split]
    n_threads: int
    scheduler: str | None = None
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # why, by learner

    @cached_property
    def scored_rows(self) -> Array:
        return np.concatenate([split.test for split in self.splits])

    def held_out(self, name: str) -> HeldOut:
        return HeldOut(self.scored_rows, self.outcomes[name].outputs)

    def run(self, learners: dict[str, Learner], breadth: Breadth) -> None:
        """A first look at each learner on one split decides which are tuned further."""
        # The slow ones first, so that the quick ones fill the gaps at the end.
        names, last = list(reversed(learners)), len(self.splits) - 1
        done: dict[tuple[str, int, Breadth], Trial | Failure] = {}

        def run_missing(title: str, keys: list[tuple[str, int, Breadth]]) -> None:
            if missing := [key for key in keys if key not in done]:
                plans = [TrialPlan(learners[n], self.splits[s], wide) for n, s, wide in missing]
                done.update(zip(missing, self._run(title, plans), strict=True))

        behind: set[str] = set()
        if len(names) > 1:
            run_missing("looking", [(name, last, Breadth.GLANCE) for name in names])
            behind = self._far_behind({name: done[name, last, Breadth.GLANCE] for name in names})
        tuned = {name for name in names if learners[name].grids} - behind
        keys = {
            name: [(name, s, breadth if name in tuned else Breadth.GLANCE) for s in range(last + 1)]
            for name in names
        }
        run_missing("comparing", [key for own in keys.values() for key in own])
        for name, learner in learners.items():
            trials = [trial for key in keys[name] if isinstance(trial := done[key], Trial)]
            if failed := [
                failure for key in keys[name] if isinstance(failure := done[key], Failure)
            ]:
                self.failures[name] = failed[0].reason
                continue
            member = Member(name, learner, choose([trial.races for trial in trials]))
            is_far_behind = name in behind and bool(learner.grids)
            self.outcomes[name] = Outcome(Recipe(name, [member]), trials, is_far_behind)
        if not self.outcomes:
            reasons = [message("selection.failed", name=n, why=w) for n, w in self.failures.items()]
            raise DataError(message("selection.all_failed", reasons=reasons))

    def _run(self, title: str, plans: list[TrialPlan]) -> list[Trial | Failure]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # only the kept model's are noted
            title = message(f"selection.{title}")
            is_tiny = np.prod(self.search.data.matrix.shape) < FEWEST_CELLS_FOR_THREADS
            n_threads = 1 if is_tiny else self.n_threads
            return run_jobs(title, run_trial, self.search, plans, n_threads, self.scheduler)

    def _far_behind(self, looks: dict[str, Trial | Failure]) -> set[str]:
        search, split = self.search, self.splits[-1]
        trials = {name: trial for name, trial in looks.items() if isinstance(trial, Trial)}
        outputs = [trial.outputs for trial in (baseline_trial(search, split), *trials.values())]
        candidates = self._candidates(split.test, outputs, [False] * len(outputs))
        baseline, *losses = candidates.loss(candidates.evidence) * candidates.row_weights
        leader = min([baseline, *losses], key=np.mean)
        allowance = (1 - FAR_BEHIND) * (baseline - leader).mean()
        return {
            name
            for name, own in zip(trials, losses, strict=True)
            if (own - leader).mean() > allowance and is_clear(own - leader)
        }

    def _candidates(self, rows: Array, outputs: list[Floats], holds_rows: list[bool]) -> Candidates:
        search, task = self.search, self.search.task
        labels = search.data.labels[rows]
        evidence = np.array([task.evidence(labels, search.as_weighed(own)) for own in outputs])
        return Candidates(evidence, search.weights(rows), task.loss, np.array(holds_rows))

    def add_blend(self) -> None:
        """Of the learners so far. The weights that score a row come from the other folds."""
        outcomes = list(self.outcomes.values())
        members = [outcome.recipe.members[0] for outcome in outcomes]
        outputs = [outcome.outputs for outcome in outcomes]
        holds_rows = [member.learner.holds_rows for member in members]
        candidates = self._candidates(self.scored_rows, outputs, holds_rows)
        part_of, blended = self._parts(), np.zeros(outputs[0].shape)
        for part in np.unique(part_of):
            rows = part_of == part
            weights = candidates.on(np.flatnonzero(~rows)).weights()
            for member in np.flatnonzero(weights):
                blended[rows] += weights[member] * outputs[member][rows]

        weights = candidates.on(np.arange(len(part_of))).weights()
        chosen = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        recipe = Recipe(BLEND, [members[n]._replace(weight=float(weights[n])) for n in chosen])
        ends = np.cumsum([len(split.test) for split in self.splits])
        trials = []
        for number, split_outputs in enumerate(np.split(blended, ends[:-1])):
            own = [outcomes[n].trials[number] for n in chosen]
            models = [trial.model for trial in own if trial.model]
            seconds = sum(trial.fit_seconds for trial in own)
            model = recipe.combined(models) if models else None
            trials.append(Trial(split_outputs, model, fit_seconds=seconds))
        self.outcomes[BLEND] = Outcome(recipe, trials)

    def _parts(self) -> Array:
        """Each scored row's fold. A single hold-out is cut in two, between groups."""
        if len(self.splits) > 1:
            return np.repeat(range(len(self.splits)), [len(split.test) for split in self.splits])
        groups, rows = self.search.splitter.groups, self.scored_rows
        units = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
        return np.asarray(units % 2)
