"""How each learner stands in a comparison, and the order of the leaderboard."""

from dataclasses import dataclass
from functools import cached_property

from tercet.arrays import Floats
from tercet.phrases import Message, message
from tercet.selection.evaluation import Evaluation
from tercet.selection.learner import Settings
from tercet.selection.metrics import Metric, Z, is_clear
from tercet.selection.tasks import BASELINE, BLEND, TASKS

BLEND_MARGIN = 1.0  # in standard errors, as in Breiman's rule for preferring the simpler model


@dataclass(frozen=True, eq=False)
class Standing:
    """How one learner did, on rows that took no part in its tuning or fitting."""

    evaluation: Evaluation
    metric: Metric  # the one that ranks
    spread: float | None  # the standard deviation of the folds' scores; None for a single split
    fit_seconds: float  # of one fit, without the tuning
    settings: Settings  # as tuned, for a fit on the whole table; for a blend, its weights
    sample: int | None  # the rows that it trains on, if it cannot take them all
    leaves: float | None  # a tree's mean over the folds
    is_readable: bool  # a tree or the scorecard
    is_far_behind: bool  # at a first look, so that its tuning was stopped

    @property
    def name(self) -> str:
        return self.evaluation.learner

    @cached_property
    def row_values(self) -> Floats:
        return self.evaluation.row_values(self.metric)

    @cached_property
    def score(self) -> float:
        """Without rounding noise, so that equal scores tie."""
        return float(f"{self.row_values.mean():.13g}")

    @property
    def merit(self) -> float:
        """The score, signed so that more is better."""
        return -self.score if self.metric.is_loss else self.score

    @property
    def interval(self) -> tuple[float, float]:
        """95%."""
        return self.metric.interval(self.row_values, self.evaluation.scored.groups)

    @property
    def reading_effort(self) -> tuple[float, int]:
        """Sorts the easier to read first."""
        order = [*TASKS[self.evaluation.target_type.task].learners, BLEND, BASELINE]
        return self.leaves or float("inf"), order.index(self.name)

    def clearly_beats(self, other: Standing, errors: float = Z) -> bool:
        """Whether the lead shows in the printed figures, and is more than chance would give."""
        if self.metric.written(self.score) == self.metric.written(other.score):
            return False
        lead = self.metric.merits(self.row_values - other.row_values)
        return is_clear(lead, self.evaluation.scored.groups, errors)


def ranked(standings: list[Standing]) -> list[Standing]:
    """Best first. A blend stands behind the best single model unless it leads by more than luck."""
    order = sorted(standings, key=lambda standing: (-standing.merit, standing.reading_effort))
    match [standing for standing in order if standing.name != BASELINE]:
        case [blend, single, *_] if blend.name == BLEND:
            if not blend.clearly_beats(single, BLEND_MARGIN):
                order.remove(blend)
                order.insert(order.index(single) + 1, blend)
    return order


@dataclass(frozen=True)
class Scheme:
    """How the rows were divided."""

    kind: str  # "folds", "hold-out" or "test file"
    splits: int
    scored_rows: int
    group: str | None = None
    time: str | None = None

    @property
    def wording(self) -> Message:
        key = self.kind.replace(" ", "_").replace("-", "_")
        how = message(f"selection.scheme.{key}", splits=self.splits, rows=self.scored_rows)
        if self.group:
            how = message("selection.scheme.group", how=how, column=self.group)
        return message("selection.scheme.time", how=how, column=self.time) if self.time else how

    def __str__(self) -> str:
        return str(self.wording)
