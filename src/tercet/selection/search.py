"""What the fits of one comparison share: the rows, how they are divided, and the aim."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats
from tercet.errors import ParameterError
from tercet.model import Model
from tercet.phrases import message
from tercet.selection.decisions import decided_for, tilted
from tercet.selection.learner import Breadth, Choice, Learner, Settings
from tercet.selection.metrics import Metric
from tercet.selection.preparation import PreparedTable
from tercet.selection.splitting import Splitter
from tercet.selection.tasks import TASKS, Task
from tercet.targets import TargetType
from tercet.trainers.training_set import TrainingSet


class Effort(NamedTuple):
    folds: int  # for the reported scores of a small table
    inner_splits: int  # the most, for tuning; each holds out a quarter
    row_factor: float  # on each learner's `tuning_rows`
    breadth: Breadth  # when every learner is compared; fewer learners are tuned in full


EFFORTS = {
    "quick": Effort(3, 1, 0.4, Breadth.SHORTLIST),
    "normal": Effort(5, 3, 1, Breadth.SHORTLIST),
    "thorough": Effort(10, 4, 5, Breadth.FULL),
}


def effort_named(name: str) -> Effort:
    if name not in EFFORTS:
        raise ParameterError(message("selection.no_effort", name=name, known=[*EFFORTS]))
    return EFFORTS[name]


@dataclass(frozen=True)
class Search:
    data: TrainingSet
    splitter: Splitter
    metric: Metric
    effort: Effort
    fixed: Settings = field(default_factory=dict)  # given by the user, and so not searched

    @property
    def task(self) -> Task:
        return TASKS[self.data.target_type.task]

    def settings(self, learner: Learner, choice: Choice, data: TrainingSet) -> Settings:
        """The parameters that were tuned or given, for a fit to `data`."""
        return learner.settings(choice, data) | self.fixed

    def fit(self, learner: Learner, choice: Choice, data: TrainingSet, n_threads: int) -> Model:
        settings = learner.usual_settings(data) | self.settings(learner, choice, data)
        return learner.build(settings, self.splitter.seed, n_threads).fit_encoded(data).model_

    def decided(self, outputs: Floats | None) -> TargetType:
        """The target, with the decision rule for a model that gave these held-out outputs."""
        if outputs is None:
            return self.data.target_type
        data = self.data
        return decided_for(self.metric, data.target_type, data.labels, self._weights, outputs)

    def weights(self, rows: Array) -> Floats:
        """How much each row counts in tuning: its own weight, its class's, and its cost."""
        weights = np.ones(len(rows)) if self._weights is None else self._weights[rows]
        costs = self.data.target_type.costs
        return weights if costs is None else weights * np.array(costs)[self.data.labels[rows]]

    def as_weighed(self, outputs: Floats) -> Floats:
        """Outputs as they should be for rows that count as `weights` says."""
        costs = self.data.target_type.costs
        return outputs if costs is None else tilted(outputs, costs)

    @cached_property
    def _weights(self) -> Floats | None:
        return replace(self.data, class_weight=self.fixed.get("class_weight")).weights


def search_of(
    prepared: PreparedTable,
    metric: str | None,
    effort: Effort,
    decision: tuple[Any, Any, float | None],
    sample_weight: Any,
) -> Search:
    """`decision` is the user's positive class, costs and threshold."""
    data = replace(prepared.own, target_type=prepared.own.target_type.deciding(*decision))
    if sample_weight is not None:
        weights, dataset = np.asarray(sample_weight, np.float64), prepared.dataset
        # They are given for every row, but a row without a label has been left out.
        is_whole = weights.shape == (len(dataset.rows) + dataset.n_unlabelled,)
        data = data.checked(weights[dataset.rows - 1] if is_whole else weights)
    return Search(
        data, prepared.splitter, TASKS[prepared.dataset.task].metric_named(metric), effort
    )
