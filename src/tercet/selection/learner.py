"""A learner as a search sees it: what to tune, and how many rows it can take."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Any

from tercet.errors import ParameterError
from tercet.phrases import message
from tercet.trainers.base import Trainer
from tercet.trainers.training_set import TrainingSet

# A value may be a function of the rows, so that a choice carries over from a sample to the whole.
type Settings = dict[str, Any]
type ParameterGrid = Sequence[Settings]  # the options to try, the plainest or cheapest first
type Choice = tuple[int, ...]  # an option from each grid; where it runs out, the defaults stand


class Breadth(Enum):
    """How much of a learner's grids a search tries."""

    GLANCE = auto()  # the first option of each, but every way to prune a tree
    SHORTLIST = auto()  # see `Learner.shortlist`
    FULL = auto()


@dataclass(frozen=True)
class Learner:
    trainer: type[Trainer]
    most_rows: Callable[[TrainingSet], int]  # that one fit takes in reasonable time
    grids: tuple[ParameterGrid, ...] = ()  # settled in turn; later ones stand at their first option
    shortlist: tuple[int, ...] = ()  # options of each grid, when all learners share the time
    tuning_rows: int = 100_000  # the most that a search of normal effort uses
    pruning_grids: int = 0  # how many of the first grids only prune one grown tree
    usual: Settings = field(default_factory=dict)  # in place of the estimator's own defaults
    hasty: Settings = field(default_factory=dict)  # good enough to rank options, and quicker
    most_classes: float = math.inf  # with more, it is compared only if it is asked for by name
    is_readable: bool = False
    holds_rows: bool = False  # its model stores training rows

    @property
    def name(self) -> str:
        return self.trainer.learner

    @property
    def parameters(self) -> list[str]:
        return sorted(field.name for field in fields(self.trainer))

    def grids_at(self, breadth: Breadth) -> list[ParameterGrid]:
        grids, pruning = list(self.grids), self.pruning_grids
        if breadth is Breadth.GLANCE:
            return grids[:pruning] + [grid[:1] for grid in grids[pruning:]]
        if breadth is Breadth.SHORTLIST and self.shortlist:
            return [grid[:count] for grid, count in zip(grids, self.shortlist, strict=True)]
        return grids

    def settings(self, choice: Choice, data: TrainingSet) -> Settings:
        options = zip(self.grids, choice, strict=False)
        return _resolved({k: v for grid, option in options for k, v in grid[option].items()}, data)

    def check_names(self, settings: Settings) -> None:
        if unknown := sorted(settings.keys() - set(self.parameters)):
            facts = {"learner": self.name, "name": unknown[0], "known": self.parameters}
            raise ParameterError(message("selection.no_setting", **facts))
        if settings.get("categorical_features") is not None:
            raise ParameterError(message("selection.kinds_are_read"))

    def build(self, settings: Settings, seed: int, n_threads: int) -> Trainer:
        self.check_names(settings)
        seeded = {"random_state": seed} if "random_state" in self.parameters else {}
        return self.trainer(**{"n_jobs": n_threads} | seeded | settings)

    def usual_settings(self, data: TrainingSet) -> Settings:
        return _resolved(self.usual, data)


def _resolved(settings: Settings, data: TrainingSet) -> Settings:
    return {name: value(data) if callable(value) else value for name, value in settings.items()}


def describe_settings(settings: Settings) -> str:
    """As `--set` takes them."""
    return " ".join(f"{name}={str(value).replace(', ', ',')}" for name, value in settings.items())
