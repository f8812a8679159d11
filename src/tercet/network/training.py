"""Training from start to end: by epochs of descent, or by L-BFGS."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats
from tercet.errors import DataError
from tercet.network.descent import Descent, TrainingJob
from tercet.network.fitted import Network
from tercet.network.layers import Layers
from tercet.network.layout import LayerStack, fill, layers_of, stack_of
from tercet.network.monitor import LossMonitor, loss_of_guessing
from tercet.network.steps import LabelledInputs
from tercet.phrases import message
from tercet.runtime import progress
from tercet.runtime.threads import single_threaded_blas

FEWEST_VALIDATION_ROWS = 5
ABSENT_SCORE = -1e6


class OptimiserState(NamedTuple):
    """What an optimiser carries from one batch of rows to the next."""

    steps_taken: int
    running_sums: list[Layers]  # shaped as the network is


def train(start: Layers, job: TrainingJob) -> tuple[Network, LossMonitor]:
    stack, settings, validation_loss = stack_of(start), job.settings, None
    job = hold_out(job)
    if job.validation is not None:
        held_out = job._replace(examples=job.validation)
        validation_loss = _Objective(stack, held_out, alpha=0, label_smoothing=0).loss
    monitor = LossMonitor(
        settings, _loss_of_guessing(start, job), stack.parameters, validation_loss
    )
    with progress.task(message("network.training"), settings.max_iter) as task:
        if settings.solver == "lbfgs":
            _minimise(_Objective(stack, job), monitor, task)
        else:
            _descend(Descent(stack, job), monitor, task)
    monitor.finish()
    network = _fitted(stack, np.array(monitor.curve))
    if settings.output != "linear":
        _rule_out_absent_classes(network, job.examples)
    return network, monitor


def train_further(
    start: Network, state: OptimiserState | None, job: TrainingJob
) -> tuple[Network, OptimiserState]:
    """One more epoch, at a constant rate, since nobody knows how many will follow."""
    stack = stack_of(start)
    settings = replace(job.settings, max_iter=1, learning_rate="constant", verbose=0)
    descent = Descent(stack, job._replace(settings=settings))
    buffers = [
        flat for flat in (descent.optimiser.velocity, descent.optimiser.squares) if len(flat)
    ]
    if state is not None and len(state.running_sums) == len(buffers):
        descent.steps_planned = state.steps_taken
        for flat, sums in zip(buffers, state.running_sums, strict=True):
            fill(stack, flat, sums)
    monitor = LossMonitor(settings, _loss_of_guessing(start, job), stack.parameters)
    _descend(descent, monitor, progress.ProgressBar())
    monitor.require_finite()  # a high loss may only mean that these rows are of a new kind
    curve = np.append(start.loss_curve, monitor.curve)
    return (
        _fitted(stack, curve),
        OptimiserState(descent.steps_planned, [layers_of(stack, flat) for flat in buffers]),
    )


def hold_out(job: TrainingJob) -> TrainingJob:
    """If early stopping was given no validation rows, set an equal share of each class aside."""
    settings, examples, random, _, validation = job
    if validation is not None or not settings.early_stopping:
        return job
    strata = (examples.labels * (settings.output != "linear")).astype(int)  # one, for an amount
    rows = random.permutation(examples.order)
    rows = rows[np.argsort(strata[rows], kind="stable")]
    strata = strata[rows]
    rank = np.arange(len(rows)) - np.searchsorted(strata, strata)
    held = rank < (np.bincount(strata) * settings.validation_fraction).astype(int)[strata]
    if held.sum() < FEWEST_VALIDATION_ROWS:
        return job
    kept, judging = (examples._replace(order=np.sort(rows[mask])) for mask in (~held, held))
    return job._replace(examples=kept, validation=judging)


def _fitted(stack: LayerStack, loss_curve: Floats) -> Network:
    return Network(**vars(layers_of(stack, stack.parameters)), loss_curve=loss_curve)


def _loss_of_guessing(start: Layers, job: TrainingJob) -> float:
    return loss_of_guessing(job.settings, int(start.sizes[-1]), job.examples.labels)


def _rule_out_absent_classes(network: Network, examples: LabelledInputs) -> None:
    """Training makes a class without rows unlikely near the rows it saw, but not everywhere."""
    weights, biases = network.layers[-1]
    absent = np.bincount(examples.labels[examples.order].astype(int), minlength=len(biases)) == 0
    weights[:, absent], biases[absent] = 0, ABSENT_SCORE


def _descend(descent: Descent, monitor: LossMonitor, task: progress.ProgressBar) -> None:
    per_epoch, per_call = descent.steps_per_epoch, descent.steps_per_call
    detail = ""
    while n_epochs := min(monitor.epochs_before_next_look(), max(1, per_call // per_epoch)):
        steps = descent.plan(n_epochs)
        losses = np.empty(len(steps))
        for first in range(0, len(steps), per_call):
            task.update(len(monitor.curve) + first / per_epoch, detail)
            losses[first : first + per_call] = descent.take(steps[first : first + per_call])
        if not monitor.curve:
            monitor.begin(losses[0])
        totals = (losses * steps["count"]).reshape(n_epochs, per_epoch).sum(axis=1)
        for loss in (totals / descent.n_rows).tolist():
            monitor.record(loss)
        detail = message("network.loss", loss=monitor.curve[-1])
    if not np.isfinite(descent.optimiser.squares).all():  # those weights have stood still
        raise DataError(message("network.too_large"))


class _Objective:
    """The loss and its gradient over all the rows: one full-batch step, of length zero."""

    def __init__(self, stack: LayerStack, job: TrainingJob, **changes: Any) -> None:
        settings = replace(
            job.settings,
            solver="gd",
            batch_size=len(job.examples.order),
            learning_rate_init=0,
            dropout=0,
            **changes,
        )
        self.descent = Descent(stack, job._replace(settings=settings))
        self.step = self.descent.plan(1)

    def loss(self) -> float:
        return float(self.descent.take(self.step)[0])

    def loss_and_gradient(self, parameters: Array) -> tuple[float, Floats]:
        self.descent.stack.parameters[:] = parameters
        return self.loss(), self.descent.optimiser.velocity.astype(np.float64)


def _minimise(objective: _Objective, monitor: LossMonitor, task: progress.ProgressBar) -> None:
    from scipy.optimize import minimize

    def after_iteration(intermediate_result: Any) -> None:
        monitor.parameters[:] = intermediate_result.x
        monitor.record(float(intermediate_result.fun))
        task.update(len(monitor.curve), message("network.loss", loss=monitor.curve[-1]))
        if monitor.stalled:
            raise StopIteration

    monitor.begin(objective.loss())
    n_iterations = monitor.settings.max_iter
    with single_threaded_blas():
        found = minimize(
            objective.loss_and_gradient,
            monitor.parameters.astype(np.float64),
            method="L-BFGS-B",
            jac=True,
            callback=after_iteration,
            options={"maxiter": n_iterations, "maxfun": 25 * n_iterations},
        )
    monitor.parameters[:] = found.x
    if not monitor.curve:  # the start could not be bettered
        monitor.record(float(found.fun))
