"""How well a model's scores put the members of a class ahead of the other rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tercet.arrays import Array, Bools, Floats
from tercet.selection.evaluation import Evaluation
from tercet.svm import KernelMachine


@dataclass(frozen=True)
class Ranking:
    """What is flagged, and what is found, as a threshold comes down through the distinct scores."""

    thresholds: Floats  # descending
    flagged: Array  # rows with at least that score
    found: Array  # members among them

    @classmethod
    def of(cls, scores: Floats, members: Bools) -> Self | None:
        """None unless there are both members and others."""
        if members.all() or not members.any():
            return None
        negated, ranks = np.unique(-scores, return_inverse=True)
        return cls(-negated, np.bincount(ranks).cumsum(), np.bincount(ranks, members).cumsum())

    @property
    def precision(self) -> Floats:
        return np.asarray(self.found / self.flagged)

    @property
    def prevalence(self) -> float:
        return float(self.found[-1] / self.flagged[-1])

    # These three start from nothing flagged, and so have one more point than `thresholds`.

    @property
    def recall(self) -> Floats:
        return _shares(self.found)

    @property
    def false_alarms(self) -> Floats:
        return _shares(self.flagged - self.found)

    @property
    def share_flagged(self) -> Floats:
        return _shares(self.flagged)

    @property
    def roc_auc(self) -> float:
        return float(np.trapezoid(self.recall, self.false_alarms))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall) @ self.precision)

    def gain(self, share_flagged: float) -> float:
        """The members' share in the top rows. Among tied rows, it is what chance would pick."""
        return float(np.interp(share_flagged, self.share_flagged, self.recall))


def _shares(running_total: Array) -> Floats:
    return np.append(0, running_total / running_total[-1])


def ranking_of(evaluation: Evaluation, label: int) -> Ranking | None:
    """None if there is nothing to tell apart, or if every row has the same score."""
    if evaluation.outputs is not None:
        scores = evaluation.outputs[:, label]
    else:
        ((model, matrix, _),) = evaluation.held_out()
        machine: KernelMachine = model.fitted  # the only model without probabilities
        scores = machine.scores(model.inputs(matrix), 1)[:, label]
    return Ranking.of(scores, evaluation.scored.labels == label) if np.ptp(scores) else None
