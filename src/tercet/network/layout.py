"""How the compiled code keeps weights and values in memory.

Every row of units is padded to whole vectors, so no loop has a remainder. A padding unit has no
outgoing weights, so whatever it holds goes nowhere and its delta is zero.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats32, Inputs, Ints, read_only
from tercet.network.layers import ACTIVATIONS, OUTPUTS, Layers
from tercet.numerics.simd import VECTOR_BYTES

LANES = VECTOR_BYTES // 4
PAIR = 2 * LANES  # most loops take two vectors at a time
LINE = max(16, PAIR)  # float32 values in a cache line, or in a pair of vectors if that is more
CHUNK_ROWS = 144  # rows that pass through the layers together, their values staying in cache

RELU, TANH = ACTIVATIONS.index("relu"), ACTIVATIONS.index("tanh")
SOFTMAX, LINEAR = OUTPUTS.index("softmax"), OUTPUTS.index("linear")

LAYER = np.dtype(
    [
        ("inputs", np.int64),
        ("units", np.int64),
        ("width", np.int64),  # the units, with their padding
        ("pitch", np.int64),  # the distance from one input's weights to the next's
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
    # With few classes, a vector is better filled by one class of several rows.
    scores: Floats32  # (class, row): the last level's sums
    outputs: Floats32  # (class, row)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def pitch_for(units: int) -> int:
    """Room for a row of units. Rows a large power of two apart would evict each other."""
    pitch = round_up(units, LINE)
    return pitch + LINE if pitch % (4 * LINE) == 0 else pitch


def aligned_zeros(*shape: int) -> Floats32:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + LINE, np.float32)
    start = -spare.ctypes.data // spare.itemsize % LINE
    return spare[start : start + size].reshape(shape)


def rows_of(inputs: Inputs) -> InputRows:
    return InputRows(read_only(inputs.numbers), read_only(inputs.slots))


def stack_of(network: Layers) -> LayerStack:
    shapes = list(pairwise(network.sizes.tolist()))
    pitches = [pitch_for(units) for _, units in shapes]
    if len(shapes) > 1 and shapes[-1][1] <= LANES:
        pitches[-1] = LANES  # less padding to update; only a first layer is read in pairs
    lengths = [inputs * pitch for (inputs, _), pitch in zip(shapes, pitches, strict=True)] + pitches
    starts = np.cumsum([0, *(round_up(length, LINE) for length in lengths)])
    layers = [
        (inputs, units, round_up(units, LANES), pitches[n], starts[n], starts[len(shapes) + n])
        for n, (inputs, units) in enumerate(shapes)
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
    return [
        (
            flat[weights : weights + inputs * pitch].reshape(inputs, pitch)[:, :units],
            flat[biases : biases + units],
        )
        for inputs, units, _, pitch, weights, biases in stack.layers.tolist()
    ]


def forward_buffers(
    data: InputRows, units: list[int], rows: int, keep_sums: bool = False
) -> ForwardBuffers:
    sizes = [data.numbers.shape[1], *units]  # indicators are never spelled out
    rows = round_up(rows, LINE)
    values = aligned_zeros(len(sizes), rows, pitch_for(max(sizes)))
    sums = aligned_zeros(*values.shape) if keep_sums else values
    scores, outputs = aligned_zeros(2, sizes[-1], rows)
    slots = np.zeros((rows, data.slots.shape[1]), np.int32)
    return ForwardBuffers(np.zeros(rows, np.int32), slots, sums, values, scores, outputs)
