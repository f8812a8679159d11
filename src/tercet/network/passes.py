"""The forward and the backward pass over one chunk of rows. Every solver uses these two."""

from typing import NamedTuple

from tercet.arrays import Floats32
from tercet.network.layout import LANES, PAIR, RELU, TANH, ForwardBuffers, InputRows, LayerStack
from tercet.network.outputs import sigmoid
from tercet.network.products import add_looked_up, add_product, add_rows, add_scattered, transpose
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

    deltas: Floats32  # (level, row, unit): the loss's slope against each sum
    transposed: Floats32  # (layer, unit, input): the weights, for each layer but the first
    zeros: Floats32  # one row of them
    n_numbers: int  # the inputs that are not indicators


@subroutine
def forward(
    stack: LayerStack, data: InputRows, space: ForwardBuffers, count: int, dropout: Dropout
) -> None:
    """Take the first `count` of `space.rows` from the inputs to the scores."""
    compile_as_written()
    _gather(data, space, count)
    n_dense = data.numbers.shape[1]
    for level in range(len(stack.layers)):
        layer = stack.layers[level]
        weights = matrix(stack.parameters, layer.weights, layer.inputs, layer.width, layer.pitch)
        biases = matrix(stack.parameters, layer.biases, count, layer.width, 0)
        sums = space.sums[level + 1, :count, : layer.width]
        add_product(biases, space.values[level, :count, :n_dense], weights, sums)
        if n_dense < layer.inputs:
            add_looked_up(space.slots, weights, sums)
        if level + 1 < len(stack.layers):
            _activate(stack.activation, space, level + 1, count, layer.width, dropout)
        else:
            transpose(sums[:, : layer.units], space.scores[:, :count])
        n_dense = layer.units


@subroutine
def backward(
    stack: LayerStack,
    space: ForwardBuffers,
    back: BackwardBuffers,
    count: int,
    dropout: Dropout,
    gradient: Floats32,
    is_first_chunk: bool,
) -> None:
    """Take the loss's slopes from `space.scores` back through the layers, summing `gradient`."""
    compile_as_written()
    top = len(stack.layers)
    zeros = matrix(back.zeros, 0, count, len(back.zeros), 0)
    transpose(space.scores[:, :count], back.deltas[top, :count, :])
    for level in range(top - 1, -1, -1):
        layer = stack.layers[level]
        deltas = back.deltas[level + 1, :count, : layer.width]
        values = space.values[level, :count, : layer.inputs if level > 0 else back.n_numbers]
        by_weight = matrix(gradient, layer.weights, layer.inputs, layer.width, layer.pitch)
        by_bias = matrix(gradient, layer.biases, 1, layer.width, 0)
        add_product(zeros if is_first_chunk else by_weight, values.T, deltas, by_weight)
        add_rows(zeros if is_first_chunk else by_bias, deltas, by_bias)
        if level > 0:
            width = stack.layers[level - 1].width
            transposed = back.transposed[level, :, :width]
            add_product(zeros, deltas[:, : layer.units], transposed, back.deltas[level, :, :width])
            _apply_slopes(stack.activation, space, back.deltas, level, count, width, dropout)
        elif back.n_numbers < layer.inputs:
            if is_first_chunk:
                for index in range(back.n_numbers * layer.pitch, layer.inputs * layer.pitch, LANES):
                    simd.store(gradient, index, simd.splat(gradient, 0))
            add_scattered(space.slots, deltas, by_weight)


@subroutine
def transpose_weights(stack: LayerStack, back: BackwardBuffers) -> None:
    """Make `backward` ready for the present weights."""
    compile_as_written()
    for level in range(1, len(stack.layers)):
        layer = stack.layers[level]
        weights = matrix(stack.parameters, layer.weights, layer.inputs, layer.units, layer.pitch)
        transpose(weights, back.transposed[level, :, : layer.inputs])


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
    pair = simd.splat_pair(space.values, 0)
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
    pair = simd.splat_pair(space.values, 0)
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
