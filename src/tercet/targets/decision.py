"""The rule that picks a class from the probabilities, and never changes them."""

from dataclasses import dataclass

import numpy as np

from tercet.arrays import Floats, Ints, require


@dataclass(frozen=True)
class Decision:
    """The answer is the first class with the highest `probability * weight`.

    With a `threshold`, it is the positive class if its probability is at least that, and
    otherwise the first of the other classes with the highest `probability * weight`.
    """

    positive: int | None = None  # the class of interest; always set if there are two
    weights: tuple[float, ...] | None = None  # None stands for 1 each
    threshold: float | None = None
    costs: tuple[float, ...] | None = None  # of missing a row of each class, as the user gave them

    @property
    def picks_likeliest(self) -> bool:
        return self.weights is None and self.threshold is None

    def apply(self, probabilities: Floats) -> Ints:
        merits = probabilities * (1.0 if self.weights is None else np.array(self.weights))
        if self.threshold is not None:
            reached = probabilities[:, self.positive] >= self.threshold
            merits[:, self.positive] = np.where(reached, np.inf, -1)
        return np.asarray(merits.argmax(axis=1), np.int32)

    @property
    def cut(self) -> float:
        """For two classes: the positive one's probability at which the answer changes."""
        if self.threshold is not None:
            return self.threshold
        weights = self.weights or (1, 1)
        return 1 - weights[self.positive or 0] / sum(weights)

    def check(self, n_classes: int) -> None:
        if self.positive is not None or self.threshold is not None or n_classes == 2:
            require(type(self.positive) is int and 0 <= self.positive < n_classes, "positive")
        require(self.threshold is None or 0 <= self.threshold <= 1, "threshold")
        for values in (self.weights, self.costs):
            require(values is None or type(values) is tuple, "costs")
            require(values is None or len(values) == n_classes, "costs")
            require(all(0 < value < np.inf for value in values or ()), "costs")
