"""How the compiled code keeps weights and values in memory.

Every row of units is padded to whole vectors, so no loop has a remainder. A padding unit has no
outgoing weights, so whatever it holds goes nowhere and its delta is zero.

A hidden layer's weights have a row for each input. The output layer has a row for each output
instead, since one or two outputs would leave most of a vector empty.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats32, Inputs, Ints, read_only
from tercet.network.layers import ACTIVATIONS, OUTPUTS, Layers
from tercet.numerics.aligned import LINE_BYTES, aligned_zeros
from tercet.numerics.simd import VECTOR_BYTES

LANES = VECTOR_BYTES // 4
PAIR = 2 * LANES  # most loops take two vectors at a time
CACHE_LINE = LINE_BYTES // 4  # float32 values
LINE = max(CACHE_LINE, PAIR)  # what every row starts on a multiple of
CHUNK_ROWS = 144  # rows that pass through the layers together, their values staying in cache
MANY_OUTPUTS = 5  # they repay transposing the values that they are made from

RELU, TANH = ACTIVATIONS.index("relu"), ACTIVATIONS.index("tanh")
SOFTMAX, LINEAR = OUTPUTS.index("softmax"), OUTPUTS.index("linear")

LAYER = np.dtype(
    [
        ("inputs", np.int64),
        ("units", np.int64),
        ("width", np.int64),  # the length of a row of weights, with its padding
        ("pitch", np.int64),  # the distance from one row of weights to the next
        ("weights", np.int64),  # where they start among the parameters
        ("biases", np.int64),
    ]
)


class LayerStack(NamedTuple):
    """A network as the kernels see it."""

    layers: Array  # of LAYER
    parameters: Floats32  # all the weights, then all the biases
    activation: int
    output: int


class InputRows(NamedTuple):
    """`Inputs` as the kernels see them."""

    numbers: Floats32
    slots: Ints


class ForwardBuffers(NamedTuple):
    """One thread's chunk of rows on its way forward. Level 0 is the inputs, level 1 a layer on."""

    rows: Ints  # which rows the chunk holds
    slots: Ints  # theirs
    sums: Floats32  # (level, row, unit), before the activation; one with `values` unless traced
    values: Floats32  # (level, row, unit)
    # With few outputs, a vector is better filled by one output of several rows.
    scores: Floats32  # (output, row): the output layer's sums
    outputs: Floats32  # (output, row)
    by_unit: Floats32  # (unit, row): the output layer's inputs, transposed; empty for few outputs


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def pitch_for(units: int) -> int:
    """Room for a row of units. Rows a large power of two apart would evict each other."""
    pitch = round_up(units, LINE)
    return pitch + LINE if pitch % (4 * LINE) == 0 else pitch


def rows_of(inputs: Inputs) -> InputRows:
    return InputRows(read_only(inputs.numbers), read_only(inputs.slots))


def stack_of(network: Layers) -> LayerStack:
    shapes = list(pairwise(network.sizes.tolist()))
    blocks = [*shapes[:-1], shapes[-1][::-1]]  # the rows and columns of each layer's weights
    for n in range(1, len(blocks) - 1):  # these are transposed, a whole square at a time
        blocks[n] = round_up(blocks[n][0], LANES), blocks[n][1]
    lengths = [rows * pitch_for(columns) for rows, columns in blocks]
    starts = np.cumsum([0, *lengths, *(round_up(units, LINE) for _, units in shapes)])
    layers = [
        (*shape, round_up(columns, LANES), pitch_for(columns), starts[n], starts[len(shapes) + n])
        for n, (shape, (_, columns)) in enumerate(zip(shapes, blocks, strict=True))
    ]
    stack = LayerStack(
        np.array(layers, LAYER),
        aligned_zeros(starts[-1]),
        ACTIVATIONS.index(network.activation),
        OUTPUTS.index(network.output),
    )
    fill(stack, stack.parameters, network)
    return stack


def fill(stack: LayerStack, flat: Floats32, network: Layers) -> None:
    """Put `network`'s weights and biases into `flat`, which is laid out as the parameters are."""
    for (weights, biases), given in zip(_unpadded(stack, flat), network.layers, strict=True):
        weights[:], biases[:] = given


def layers_of(stack: LayerStack, flat: Floats32) -> Layers:
    """A copy of the parameters, or of what is laid out as they are: a gradient, say."""
    weights, biases = zip(*_unpadded(stack, flat), strict=True)
    return Layers(
        np.array([stack.layers["inputs"][0], *stack.layers["units"]], np.int32),
        np.concatenate(weights, axis=None),
        np.concatenate(biases),
        ACTIVATIONS[stack.activation],
        OUTPUTS[stack.output],
    )


def _unpadded(stack: LayerStack, flat: Floats32) -> list[tuple[Floats32, Floats32]]:
    views = []
    for n, (inputs, units, _, pitch, weights, biases) in enumerate(stack.layers.tolist(), 1):
        is_output = n == len(stack.layers)
        rows, columns = (units, inputs) if is_output else (inputs, units)
        block = flat[weights : weights + rows * pitch].reshape(rows, pitch)[:, :columns]
        views.append((block.T if is_output else block, flat[biases : biases + units]))
    return views


def forward_buffers(
    data: InputRows, units: list[int], rows: int, keep_sums: bool = False
) -> ForwardBuffers:
    sizes = [data.numbers.shape[1], *units[:-1]]  # indicators are never spelled out
    rows = round_up(rows, LINE)
    values = aligned_zeros(len(sizes), rows, pitch_for(max(sizes)))
    sums = aligned_zeros(*values.shape) if keep_sums else values
    scores, outputs = aligned_zeros(2, units[-1], rows)
    slots = np.zeros((rows, data.slots.shape[1]), np.int32)
    n_transposed = round_up(sizes[-1], LANES) if units[-1] >= MANY_OUTPUTS else 0
    by_unit = aligned_zeros(n_transposed, pitch_for(rows))
    return ForwardBuffers(np.zeros(rows, np.int32), slots, sums, values, scores, outputs, by_unit)
