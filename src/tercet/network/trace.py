"""The first updates of a fit, number by number, read out of the buffers of the real kernels."""

from dataclasses import dataclass

import numpy as np

from tercet.arrays import Array, Floats32, Ints
from tercet.errors import DivergenceError, ParameterError
from tercet.network.descent import Descent, TrainingJob
from tercet.network.layers import Layers
from tercet.network.layout import layers_of, stack_of
from tercet.network.settings import NetworkSettings
from tercet.network.steps import LabelledInputs
from tercet.network.training import hold_out
from tercet.phrases import message


@dataclass(frozen=True)
class LayerStep:
    """One layer's part in an update. Matrices are (rows, units) or (inputs, units)."""

    sums: Floats32  # previous values @ weights + biases
    values: Floats32  # after the activation and any dropout; in the last layer, the outputs
    deltas: Floats32  # the slope of each row's own loss against its sums
    weights: Floats32
    biases: Floats32
    weight_gradient: Floats32  # previous values.T @ (shares * deltas), plus the penalty's slope
    bias_gradient: Floats32
    new_weights: Floats32
    new_biases: Floats32


@dataclass(frozen=True)
class WeightUpdate:
    epoch: int  # from 1
    rows: Ints  # the batch, as positions in the table
    inputs: Floats32  # (rows, inputs): scaled, with the indicators spelled out
    targets: Floats32  # (rows, outputs)
    shares: Floats32  # each row's weight in the batch's mean: 1 / rows if none were given
    loss: float  # before the update, with the penalty
    learning_rate: float
    layers: list[LayerStep]


@dataclass(frozen=True)
class NetworkTrace:
    settings: NetworkSettings
    updates: list[WeightUpdate]


def trace(start: Layers, job: TrainingJob, n_updates: int) -> NetworkTrace:
    """The first `n_updates` that `train` makes from the same arguments."""
    settings = job.settings
    if settings.solver == "lbfgs":
        raise ParameterError(message("network.no_lbfgs_steps"))
    descent = Descent(stack_of(start), hold_out(job), traced=True)
    steps = descent.plan(min(settings.max_iter, -(-n_updates // descent.steps_per_epoch)))
    updates = [_take(descent, steps[n : n + 1], n) for n in range(min(n_updates, len(steps)))]
    if not all(np.isfinite(update.loss) for update in updates):
        raise DivergenceError(message("network.diverged_at_once"))
    return NetworkTrace(settings, updates)


def _take(descent: Descent, step: Array, position: int) -> WeightUpdate:
    stack, (space, back, targets, _) = descent.stack, descent.workers[0]
    before = layers_of(stack, stack.parameters)
    loss = float(descent.take(step)[0])
    gradient = layers_of(stack, descent.optimiser.gradients[0])
    after = layers_of(stack, stack.parameters)

    count = step["count"][0]
    rows, shares = space.rows[:count].copy(), targets.shares[:count].copy()
    is_amount = before.output == "linear"
    scores, outputs, deltas = (
        a[:, :count].T for a in (space.scores, space.outputs, back.output_deltas)
    )
    levels = [
        [buffer[level, :count, :units] for buffer in (space.sums, space.values, back.deltas)]
        for level, units in enumerate(before.sizes[1:-1], 1)
    ]
    levels.append([scores, scores if is_amount else outputs, deltas])
    layers = [
        LayerStep(sums.copy(), values.copy(), deltas / shares[:, None], *old, *slopes, *new)
        for (sums, values, deltas), old, slopes, new in zip(
            levels, before.layers, gradient.layers, after.layers, strict=True
        )
    ]
    labels = descent.examples.labels[rows, None]
    by_class = np.where(labels == np.arange(before.sizes[-1]), targets.right, targets.wrong)
    return WeightUpdate(
        epoch=position // descent.steps_per_epoch + 1,
        rows=rows,
        inputs=_spelled_out(descent.examples, rows, before.sizes[0]),
        targets=labels if is_amount else by_class.astype(np.float32),
        shares=shares,
        loss=loss,
        learning_rate=float(descent.rates(np.array([position + 1]))[0]),
        layers=layers,
    )


def _spelled_out(examples: LabelledInputs, rows: Ints, width: int) -> Floats32:
    numbers, slots = examples.data
    inputs = np.zeros((len(rows), width + 1), np.float32)  # an unused slot, -1, lands in the spare
    inputs[:, : numbers.shape[1]] = numbers[rows]
    np.put_along_axis(inputs, slots[rows], 1, axis=1)
    return inputs[:, :width]
