"""The forward and the backward pass over one chunk of rows. Every solver uses these two."""

from typing import NamedTuple

from tercet.arrays import Floats32
from tercet.network.layout import LANES, PAIR, RELU, TANH, ForwardBuffers, InputRows, LayerStack
from tercet.network.outputs import sigmoid
from tercet.network.products import (
    add_looked_up,
    add_product,
    add_rows,
    add_scattered,
    set_dots,
    transpose,
)
from tercet.numerics import simd
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.numerics.simd import load_like
from tercet.numerics.views import matrix

MASK_STARTS = 16_381  # a prime


class Dropout(NamedTuple):
    """A row's mask is a stretch of one long random mask, so that no pass draws random numbers."""

    masks: Floats32  # 0 for a dropped unit, else 1 / kept; MASK_STARTS + the widest pitch of them
    kept: float  # the chance that a unit is kept; at 1 the masks are not read
    salt: int  # changes with each step


class BackwardBuffers(NamedTuple):
    """What the backward pass adds to a `ForwardBuffers`."""

    deltas: Floats32  # (level, row, unit): the loss's slope against each hidden unit's sum
    output_deltas: Floats32  # (output, row)
    transposed: Floats32  # (layer, unit, input): the weights between two hidden layers
    zeros: Floats32  # one row of them
    n_numbers: int  # the inputs that are not indicators


@subroutine
def forward(
    stack: LayerStack, data: InputRows, space: ForwardBuffers, count: int, dropout: Dropout
) -> None:
    """Take the first `count` of `space.rows` from the inputs to the scores."""
    compile_as_written()
    _gather(data, space, count)
    n_dense, top = data.numbers.shape[1], len(stack.layers) - 1
    for level in range(top):
        layer = stack.layers[level]
        weights = matrix(stack.parameters, layer.weights, layer.inputs, layer.width, layer.pitch)
        biases = matrix(stack.parameters, layer.biases, count, layer.width, 0)
        sums = space.sums[level + 1, :count, : layer.width]
        add_product(biases, space.values[level, :count, :n_dense], weights, sums)
        if n_dense < layer.inputs:
            add_looked_up(space.slots, weights, sums)
        _activate(stack.activation, space, level + 1, count, layer.width, dropout)
        n_dense = layer.units

    layer = stack.layers[top]
    weights = matrix(stack.parameters, layer.weights, layer.units, layer.width, layer.pitch)
    biases = matrix(stack.parameters, layer.biases, 1, layer.units, 0)
    _set_scores(biases, weights, space.values[top, :count, :n_dense], space)
    for row in range(count if n_dense < layer.inputs else 0):  # indicators, and no hidden layer
        for place in range(space.slots.shape[1]):
            slot = space.slots[row, place]
            for unit in range(layer.units if slot >= 0 else 0):
                space.scores[unit, row] += weights[unit, slot]


@inlined
def _set_scores(
    biases: Floats32, weights: Floats32, values: Floats32, space: ForwardBuffers
) -> None:
    compile_as_written()
    if not len(space.by_unit):
        set_dots(biases, weights, values, space.scores)
        return
    transpose(values, space.by_unit)
    width = len(values) + -len(values) % LANES
    scores = space.scores[:, :width]
    for unit in range(len(scores)):
        for row in range(0, width, LANES):
            simd.store(scores, (unit, row), simd.splat(scores, biases[0, unit]))
    add_product(scores, weights[:, : values.shape[1]], space.by_unit[:, :width], scores)


@subroutine
def backward(
    stack: LayerStack,
    space: ForwardBuffers,
    back: BackwardBuffers,
    count: int,
    dropout: Dropout,
    gradient: Floats32,
) -> None:
    """Take `back.output_deltas` back through the layers, adding to `gradient`."""
    compile_as_written()
    top = len(stack.layers) - 1
    _add_output_gradient(stack, space, back, count, gradient)
    layer = stack.layers[top]
    above = back.output_deltas[:, :count].T
    weights_above = matrix(stack.parameters, layer.weights, layer.units, layer.width, layer.pitch)
    zeros = matrix(back.zeros, 0, count, len(back.zeros), 0)
    for level in range(top - 1, -1, -1):
        layer = stack.layers[level]
        deltas = back.deltas[level + 1, :count, : layer.width]
        add_product(zeros, above, weights_above, deltas)
        _apply_slopes(stack.activation, space, back.deltas, level + 1, count, layer.width, dropout)
        values = space.values[level, :count, : layer.inputs if level > 0 else back.n_numbers]
        by_weight = matrix(gradient, layer.weights, layer.inputs, layer.width, layer.pitch)
        add_product(by_weight, values.T, deltas, by_weight)
        add_rows(deltas, matrix(gradient, layer.biases, 1, layer.width, 0))
        if values.shape[1] < layer.inputs:
            add_scattered(space.slots, deltas, by_weight)
        above = deltas[:, : layer.units]
        weights_above = back.transposed[level, :, : layer.inputs + -layer.inputs % LANES]


@subroutine
def _add_output_gradient(
    stack: LayerStack, space: ForwardBuffers, back: BackwardBuffers, count: int, gradient: Floats32
) -> None:
    compile_as_written()
    top = len(stack.layers) - 1
    layer, deltas = stack.layers[top], back.output_deltas
    n_dense = layer.inputs if top > 0 else back.n_numbers
    width = n_dense + -n_dense % LANES
    by_weight = matrix(gradient, layer.weights, layer.units, layer.width, layer.pitch)
    add_product(by_weight, deltas[:, :count], space.values[top, :count, :width], by_weight)
    for unit in range(layer.units):
        total = simd.splat(deltas, 0)
        for row in range(0, count, LANES):
            total += simd.load(deltas, (unit, row))
        gradient[layer.biases + unit] += simd.total(total)
        for padding in range(layer.inputs, width):
            by_weight[unit, padding] = 0
    for row in range(count if n_dense < layer.inputs else 0):
        for place in range(space.slots.shape[1]):
            slot = space.slots[row, place]
            for unit in range(layer.units if slot >= 0 else 0):
                by_weight[unit, slot] += deltas[unit, row]


@subroutine
def transpose_weights(stack: LayerStack, back: BackwardBuffers) -> None:
    """Make `backward` ready for the present weights."""
    compile_as_written()
    for level in range(1, len(stack.layers) - 1):
        layer = stack.layers[level]
        weights = matrix(stack.parameters, layer.weights, layer.inputs, layer.units, layer.pitch)
        transpose(weights, back.transposed[level])


@subroutine
def _gather(data: InputRows, space: ForwardBuffers, count: int) -> None:
    compile_as_written()
    numbers, slots = data
    in_vectors = numbers.shape[1] // LANES * LANES
    for row in range(count):
        source = space.rows[row]
        for column in range(0, in_vectors, LANES):
            simd.store(space.values, (0, row, column), simd.load(numbers, (source, column)))
        for column in range(in_vectors, numbers.shape[1]):
            space.values[0, row, column] = numbers[source, column]
        for place in range(slots.shape[1]):
            space.slots[row, place] = slots[source, place]


@subroutine
def _activate(
    activation: int, space: ForwardBuffers, level: int, count: int, width: int, dropout: Dropout
) -> None:
    compile_as_written()
    pair = simd.wide_zero(space.values, 2)
    for row in range(count):
        mask = _mask_start(dropout.salt, space.rows[row], level) if dropout.kept < 1 else 0
        for unit in range(0, width, PAIR):
            z = load_like(pair, space.sums, (level, row, unit))
            if activation == RELU:
                value = simd.maximum(0, z)
            elif activation == TANH:
                value = simd.tanh(z)
            else:
                value = sigmoid(z)
            if dropout.kept < 1:
                value *= load_like(pair, dropout.masks, mask + unit)
            simd.store(space.values, (level, row, unit), value)


@subroutine
def _apply_slopes(
    activation: int,
    space: ForwardBuffers,
    deltas: Floats32,
    level: int,
    count: int,
    width: int,
    dropout: Dropout,
) -> None:
    """Multiply each delta by the activation's slope, which its value before dropout gives."""
    compile_as_written()
    pair = simd.wide_zero(space.values, 2)
    for row in range(count):
        mask = _mask_start(dropout.salt, space.rows[row], level) if dropout.kept < 1 else 0
        for unit in range(0, width, PAIR):
            value = load_like(pair, space.values, (level, row, unit))
            delta = load_like(pair, deltas, (level, row, unit))
            if dropout.kept < 1:
                value *= dropout.kept
                delta *= load_like(pair, dropout.masks, mask + unit)
            if activation == RELU:
                delta = simd.where_above(value, 0, delta, 0)
            elif activation == TANH:
                delta *= 1 - value * value
            else:
                delta *= value * (1 - value)
            simd.store(deltas, (level, row, unit), delta)


@inlined
def _mask_start(salt: int, row: int, level: int) -> int:
    return ((row + 1) * salt + level * 4099) % MASK_STARTS
