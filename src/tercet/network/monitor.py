"""Watching the loss from epoch to epoch: when to stop, which weights to keep, and divergence."""

import math
from collections.abc import Callable

import numpy as np

from tercet.arrays import Floats32
from tercet.errors import DivergenceError
from tercet.network.settings import NetworkSettings
from tercet.phrases import message

# Multiples of an untrained network's loss.
HOPELESS = 1000  # at any time
WORSE_THAN_UNTRAINED = 1.5  # at the end


class LossMonitor:
    """`validation_loss` is given only for early stopping, and measures `parameters` as they are."""

    def __init__(
        self,
        settings: NetworkSettings,
        guessing_loss: float,
        parameters: Floats32,
        validation_loss: Callable[[], float] | None = None,
    ) -> None:
        self.settings, self.parameters, self.validation_loss = settings, parameters, validation_loss
        self.curve: list[float] = []
        self.validation_curve: list[float] = []
        self.untrained_loss = guessing_loss
        self.best_loss, self.best_parameters = math.inf, parameters.copy()
        self.stalled_epochs = 0

    def begin(self, first_loss: float) -> None:
        self.untrained_loss = max(self.untrained_loss, first_loss)

    @property
    def stalled(self) -> bool:
        return self.stalled_epochs > self.settings.n_iter_no_change

    def epochs_before_next_look(self) -> int:
        """How many epochs can run unwatched, since none of them could be the last."""
        left = 0 if self.stalled else self.settings.max_iter - len(self.curve)
        if self.validation_loss:
            return min(left, 1)
        if self.settings.tol:
            return min(left, self.settings.n_iter_no_change + 1 - self.stalled_epochs)
        return left

    def record(self, loss: float) -> None:
        """Take note of the epoch that has just ended."""
        self.curve.append(loss)
        epoch, every = len(self.curve), self.settings.verbose
        if every and (epoch == 1 or epoch % every == 0):
            print(message("network.epoch", epoch=epoch, loss=loss))
        if not (math.isfinite(loss) and loss <= HOPELESS * self.untrained_loss):
            raise self._divergence()
        if self.validation_loss:
            loss = self.validation_loss()
            self.validation_curve.append(loss)
            if loss < self.best_loss:
                self.best_parameters[:] = self.parameters
        elif not self.settings.tol:
            return
        improved = loss < self.best_loss - self.settings.tol
        self.stalled_epochs = 0 if improved else self.stalled_epochs + 1
        self.best_loss = min(self.best_loss, loss)

    def finish(self) -> None:
        """Restore the best weights if they were watched for, and refuse a ruined network."""
        kept_epoch = -1
        if self.validation_curve:
            self.parameters[:] = self.best_parameters
            kept_epoch = int(np.argmin(self.validation_curve))
        if self.curve[kept_epoch] > WORSE_THAN_UNTRAINED * self.untrained_loss:
            raise self._divergence()
        self.require_finite()

    def require_finite(self) -> None:
        if not np.isfinite(self.parameters).all():
            raise self._divergence()

    def _divergence(self) -> DivergenceError:
        losses = {"first": self.untrained_loss, "last": self.curve[-1]}
        rate = self.settings.learning_rate_init
        return DivergenceError(
            message("network.diverged", epoch=len(self.curve), rate=rate, **losses)
        )


def loss_of_guessing(settings: NetworkSettings, n_classes: int, labels: Floats32) -> float:
    """The loss when every score is 0."""
    if settings.output == "linear":
        return float(np.square(labels, dtype=np.float64).mean() / 2)
    if settings.loss == "squared_error":
        return n_classes / 8 if settings.output == "sigmoid" else (1 - 1 / n_classes) / 2
    return n_classes * math.log(2) if settings.output == "sigmoid" else math.log(n_classes)
