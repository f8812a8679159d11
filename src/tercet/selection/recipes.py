"""A recipe says what to fit: one learner with its tuned choice, or several with their weights."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats
from tercet.features.profile import Profile, sample_of
from tercet.model import Blend, Model
from tercet.selection.learner import Choice, Learner, Settings
from tercet.selection.search import Search
from tercet.selection.tasks import BLEND
from tercet.trainers.training_set import TrainingSet

PROFILED_ROWS = 2000  # whose outputs stand for the usual ones, if none were held out


class Member(NamedTuple):
    name: str
    learner: Learner
    choice: Choice
    weight: float = 1.0


class HeldOut(NamedTuple):
    """What a recipe's models said of rows that they did not learn from."""

    rows: Array
    outputs: Floats


@dataclass(frozen=True)
class Recipe:
    name: str
    members: list[Member]

    def settings(self, search: Search) -> Settings:
        """A learner's tuned and given parameters, or a blend's weights."""
        if self.name == BLEND:
            return {member.name: member.weight for member in self.members}
        ((_, learner, choice, _),) = self.members
        return search.settings(learner, choice, search.data)

    def fit(self, search: Search, data: TrainingSet, rows: Array, n_threads: int) -> Model:
        """`data` holds `rows` of the search. A learner that cannot take them all gets a sample."""
        models = []
        for _, learner, choice, _ in self.members:
            sample = search.splitter.sample(rows, learner.most_rows(search.data))
            own = data if len(sample) == len(rows) else data.take(rows.searchsorted(sample))
            models.append(search.fit(learner, choice, own, n_threads))
        return self.combined(models)

    def combined(self, models: list[Model]) -> Model:
        """From a model for each member."""
        if self.name != BLEND:
            return models[0]
        weights = {member.name: member.weight for member in self.members}
        blend = Blend(
            tuple(model.predictor for model in models),
            np.array([*weights.values()]),
            tuple(model.learner for model in models),
        )
        return replace(models[0], learner=BLEND, predictor=blend, settings=weights)


def finished(
    model: Model, search: Search, rows: Array, held: HeldOut | None, n_threads: int
) -> Model:
    """A model that was fitted to `rows`, ready to keep: with its rule, profile and intervals."""
    whole = search.data
    matrix = whole.matrix if len(rows) == len(whole.labels) else whole.split(rows, rows)[1]
    if held:
        outputs: Floats | None = held.outputs
    else:
        outputs, _ = model.answers_coded(sample_of(matrix, PROFILED_ROWS), n_threads)
    profile = Profile.learn(model.schema, matrix, outputs)
    model = replace(model, target_type=search.decided(outputs), profile=profile)
    if held and (learn := search.task.intervals):
        data, _ = whole.split(rows, rows[:0], held.rows)  # coded as the model codes them
        model = replace(model, intervals=learn(model, data, held.outputs, n_threads))
    return model.pruned()
