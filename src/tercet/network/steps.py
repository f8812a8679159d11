"""Steps of gradient descent, many in one compiled call.

A step has two phases: the batch's gradient, then the update. Each phase is cut into parts by the
size of the problem alone, and the parts' gradients are added in order, so the weights do not
depend on which threads took which parts, or on how many threads there were.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Floats32, Ints, Longs
from tercet.network.layout import CACHE_LINE, LANES, LINE, ForwardBuffers, InputRows, LayerStack
from tercet.network.outputs import Targets, flushed, measure_loss
from tercet.network.passes import BackwardBuffers, Dropout, backward, forward, transpose_weights
from tercet.network.products import clear
from tercet.numerics import atomics, simd
from tercet.numerics.hints import compile_as_written, prefetch
from tercet.numerics.jit import kernel, subroutine
from tercet.numerics.simd import multiply_add

# A batch is `order[(first + n * stride) % len(order)]` for n in `range(count)`. A new stride
# through one shuffled order gives new batches each epoch, without the cost of shuffling again.
STEP = np.dtype(
    [
        ("first", np.int64),
        ("stride", np.int64),
        ("count", np.int64),
        ("salt", np.int64),  # for dropout
        ("share", np.float64),  # of a row of weight 1 in the batch's mean
        ("rate", np.float64),
        ("decay", np.float64),  # the loss includes decay / 2 * (the sum of the squared weights)
        ("lasso", np.float64),  # and lasso * (the sum of the lengths of each input's weights)
        ("shrink", np.float64),  # multiplies the weights, apart from any gradient
    ]
)
type Step = Any  # one record of STEP

COUNTER_GAP = 16  # keeps each counter in a cache line of its own
PATIENCE = 500_000  # looks at a counter, a fraction of a millisecond, before a thread stops waiting
ADAM_EPSILON = 1e-8
LASSO_ROUNDING = 0.03  # rounds off a length's corner at 0, where it would have no slope


class LabelledInputs(NamedTuple):
    data: InputRows
    labels: Floats32  # class codes, or amounts
    weights: Floats  # empty if they are all 1
    order: Ints  # the rows to learn from


class Optimiser(NamedTuple):
    gradients: Floats32  # (part, parameter)
    velocity: Floats32  # the running sum of the gradients: the last one, if momentum is 0
    squares: Floats32  # Adam's running sum of their squares; empty for plain descent
    momentum: float
    memory: float  # Adam's beta 2


class ThreadBuffers(NamedTuple):
    """One thread's buffers."""

    space: ForwardBuffers
    back: BackwardBuffers
    targets: Targets
    dropout: Dropout


class SharedSteps(NamedTuple):
    """The steps of one call, and what their threads share."""

    steps: Array  # of STEP
    losses: Floats  # (part, step): a step's loss is the sum over its parts
    counters: Longs  # parts finished; then, for each part, the phases of it that were claimed


@kernel
def take_steps(
    stack: LayerStack,
    examples: LabelledInputs,
    optimiser: Optimiser,
    run: SharedSteps,
    worker: ThreadBuffers,
    seat: int,
) -> bool:
    """Take every step of `run`, together with any threads that are in this call on other seats.

    A thread takes its own part, then any that nobody has begun, so it never waits for one that
    is absent. If the holder of a part has lost its core, the others return False rather than
    spin; the holder carries on, and they may call again to rejoin it.
    """
    compile_as_written()
    n_parts = len(optimiser.gradients)
    for phase in range(atomics.read(run.counters, 0) // n_parts, 2 * len(run.steps)):
        step = run.steps[phase // 2]
        for turn in range(n_parts):
            part = (seat + turn) % n_parts
            if atomics.raise_to(run.counters, (part + 1) * COUNTER_GAP, phase + 1) <= phase:
                if phase % 2 == 0:
                    gradient = optimiser.gradients[part]
                    loss = _find_gradient(stack, examples, step, part, n_parts, worker, gradient)
                else:
                    loss = _update(stack, optimiser, step, part, n_parts)
                run.losses[part, phase // 2] += loss
                atomics.add(run.counters, 0, 1)
        looks = 0
        while atomics.read(run.counters, 0) < (phase + 1) * n_parts:
            looks += 1
            if looks > PATIENCE:
                return False
    return True


@subroutine
def _find_gradient(
    stack: LayerStack,
    examples: LabelledInputs,
    step: Step,
    part: int,
    n_parts: int,
    worker: ThreadBuffers,
    gradient: Floats32,
) -> float:
    """Set `gradient` for one part of the batch's rows, and return their part of the loss."""
    compile_as_written()
    space, back, targets = worker.space, worker.back, worker.targets
    dropout = Dropout(worker.dropout.masks, worker.dropout.kept, step.salt)
    clear(gradient, 0, len(gradient))
    transpose_weights(stack, back)
    loss = _add_group_lasso(stack, step.lasso, part, n_parts, gradient) if step.lasso else 0.0
    start, stop = step.count * part // n_parts, step.count * (part + 1) // n_parts
    for first in range(start, stop, len(space.rows)):
        count = min(len(space.rows), stop - first)
        _draw_rows(examples, step, first, count, space.rows, targets)
        forward(stack, examples.data, space, count, dropout)
        loss += measure_loss(stack.output, space, targets, count, back.output_deltas)
        backward(stack, space, back, count, dropout, gradient)
    return loss


@subroutine
def _add_group_lasso(
    stack: LayerStack, strength: float, part: int, n_parts: int, gradient: Floats32
) -> float:
    """For one part of the inputs, add the penalty's slope to `gradient`, and return the penalty."""
    compile_as_written()
    layer, parameters, penalty = stack.layers[0], stack.parameters, 0.0
    for row in range(layer.inputs * part // n_parts, layer.inputs * (part + 1) // n_parts):
        start = layer.weights + row * layer.pitch
        squares = simd.splat(parameters, 0)
        for index in range(start, start + layer.width, LANES):
            weights = simd.load(parameters, index)
            squares = multiply_add(weights, weights, squares)
        length = math.sqrt(simd.total(squares) + LASSO_ROUNDING**2)
        penalty += strength * (length - LASSO_ROUNDING)
        for index in range(start, start + layer.width, LANES):
            slope = strength / length * simd.load(parameters, index)
            simd.store(gradient, index, simd.load(gradient, index) + slope)
    return penalty


@subroutine
def _draw_rows(
    examples: LabelledInputs, step: Step, first: int, count: int, rows: Ints, targets: Targets
) -> None:
    compile_as_written()
    order, (numbers, slots) = examples.order, examples.data
    position = (step.first + first * step.stride) % len(order)
    for row in range(count):  # a loop of its own, so that many of its cache misses overlap
        rows[row] = order[position]
        position += step.stride - (len(order) if position + step.stride >= len(order) else 0)
    simd.store(targets.shares, max(count - 1, 0) // LANES * LANES, simd.splat(targets.shares, 0))
    for row in range(count):
        source = rows[row]
        for column in range(0, numbers.shape[1], CACHE_LINE):
            prefetch(numbers, source, column)
        prefetch(numbers, source, numbers.shape[1] - 1)
        prefetch(slots, source, 0)
        targets.labels[row] = examples.labels[source]
        weight = examples.weights[source] if len(examples.weights) else 1.0
        targets.shares[row] = weight * step.share


@subroutine
def _update(stack: LayerStack, optimiser: Optimiser, step: Step, part: int, n_parts: int) -> float:
    """Move one part of the parameters, and return their part of the penalty before the move."""
    compile_as_written()
    parameters, gradients = stack.parameters, optimiser.gradients
    n_lines, first_bias = len(parameters) // LINE, stack.layers[0].biases
    start, stop = n_lines * part // n_parts * LINE, n_lines * (part + 1) // n_parts * LINE
    epsilon = ADAM_EPSILON / math.sqrt(1 - optimiser.memory)  # `squares` is a sum, not a mean
    decay, shrink, rate = step.decay, step.shrink, step.rate  # read once, not in every turn
    squared_weights = simd.splat(parameters, 0)
    for index in range(start, stop, LANES):
        parameter, slope = simd.load(parameters, index), simd.load(gradients, (0, index))
        for other in range(1, n_parts):
            slope += simd.load(gradients, (other, index))
        if index < first_bias:
            slope = multiply_add(decay, parameter, slope)
            squared_weights = multiply_add(parameter, parameter, squared_weights)
            parameter *= shrink
        slope = flushed(slope)
        if n_parts == 1:  # where a trace reads it
            simd.store(gradients, (0, index), slope)

        velocity = simd.load(optimiser.velocity, index)
        velocity = flushed(multiply_add(optimiser.momentum, velocity, slope))
        simd.store(optimiser.velocity, index, velocity)
        if len(optimiser.squares):
            square = multiply_add(slope, slope, 1e-30)  # never a denormal
            squares = multiply_add(optimiser.memory, simd.load(optimiser.squares, index), square)
            simd.store(optimiser.squares, index, squares)
            velocity /= simd.sqrt(squares) + epsilon
        simd.store(parameters, index, flushed(multiply_add(-rate, velocity, parameter)))
    return float(decay / 2 * simd.total(squared_weights))
