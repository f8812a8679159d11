"""Amounts in standard units, which is how a network and an SVM learn them."""

from typing import NamedTuple, Self

import numpy as np

from tercet.arrays import Floats
from tercet.model import Predictor
from tercet.model.predictor import Rescaled
from tercet.trainers.training_set import TrainingSet


class StandardUnits(NamedTuple):
    center: float = 0.0
    spread: float = 1.0  # 0 for a constant amount, which is then predicted exactly

    @classmethod
    def learn(cls, data: TrainingSet) -> Self:
        """The weighted mean and standard deviation."""
        amounts, weights = data.labels, data.weights
        origin = amounts[0 if weights is None else weights.argmax()]
        center = origin + np.average(amounts - origin, weights=weights)
        variance = np.average(np.square(amounts - center), weights=weights)
        return cls(float(center), float(np.sqrt(variance)))

    @property
    def unit(self) -> float:
        return self.spread or 1.0

    def apply(self, amounts: Floats) -> Floats:
        return (amounts - self.center) / self.unit

    def undone(self, predictor: Predictor) -> Rescaled:
        return Rescaled(predictor, self.center, self.spread)
