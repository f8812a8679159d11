"""Classes, probabilities and amounts from a fitted network."""

import threading

import numpy as np

from tercet.arrays import Floats, Inputs, Ints
from tercet.network.layers import Layers
from tercet.network.layout import (
    CHUNK_ROWS,
    LANES,
    LINEAR,
    ForwardBuffers,
    InputRows,
    LayerStack,
    forward_buffers,
    rows_of,
    stack_of,
)
from tercet.network.outputs import set_outputs
from tercet.network.passes import Dropout, forward
from tercet.numerics import simd
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import kernel, subroutine
from tercet.runtime.threads import run_blocks

BLOCK_PRODUCTS = 20_000_000  # multiplications that repay handing rows to another thread
LARGEST_SCORE = 1e38
WINNERS_EDGE = 1 + 1e-6  # beyond exp2's error, so that no rounding lets another class draw level


class NetworkEvaluator:
    """A network laid out for this processor, and a workspace for each thread that uses it."""

    def __init__(self, network: Layers) -> None:
        self.stack = stack_of(network)
        self.units = network.sizes[1:].tolist()
        self.block = CHUNK_ROWS * (1 + BLOCK_PRODUCTS // (CHUNK_ROWS * len(self.stack.parameters)))
        self.local = threading.local()

    def predict(self, inputs: Inputs, n_threads: int, with_outputs: bool) -> tuple[Ints, Floats]:
        data, count = rows_of(inputs), len(inputs)
        classes = np.empty(count, np.int32)
        outputs = np.empty((count if with_outputs else 0, self.units[-1]))

        def predict_block(start: int, stop: int) -> None:
            space = self._workspace(data)
            _predict_rows(self.stack, data, space, start, stop, classes, outputs)

        run_blocks(predict_block, count, self.block, n_threads)
        return classes, outputs

    def _workspace(self, data: InputRows) -> ForwardBuffers:
        spaces: dict[object, ForwardBuffers] = vars(self.local).setdefault("spaces", {})
        shape = data.numbers.shape[1], data.slots.shape[1]
        if shape not in spaces:
            spaces[shape] = forward_buffers(data, self.units, CHUNK_ROWS)
        return spaces[shape]


@kernel
def _predict_rows(
    stack: LayerStack,
    data: InputRows,
    space: ForwardBuffers,
    start: int,
    stop: int,
    classes: Ints,
    outputs: Floats,
) -> None:
    compile_as_written()
    no_dropout = Dropout(stack.parameters, 1.0, 0)
    for first in range(start, stop, CHUNK_ROWS):
        count = min(CHUNK_ROWS, stop - first)
        for row in range(count):
            space.rows[row] = first + row
        forward(stack, data, space, count, no_dropout)
        _choose_classes(space, count, classes[first:])
        if len(outputs) and stack.output == LINEAR:
            for row in range(count):
                outputs[first + row, 0] = space.scores[0, row]
        elif len(outputs):
            for row in range(0, count, LANES):
                set_outputs(stack.output, space.scores, space.outputs, row)
            _normalise(space, count, classes[first:], outputs[first:])


@subroutine
def _choose_classes(space: ForwardBuffers, count: int, classes: Ints) -> None:
    compile_as_written()
    scores, chosen = space.scores, space.outputs
    for row in range(0, count, LANES):
        top, best = simd.splat(scores, -LARGEST_SCORE), simd.splat(scores, 0)
        for c in range(len(scores)):
            # Inputs near float32's limit can overflow, and must still give probabilities.
            score = simd.maximum(simd.load(scores, (c, row)), -LARGEST_SCORE)
            score = simd.minimum(score, LARGEST_SCORE)
            simd.store(scores, (c, row), score)
            best = simd.where_above(score, top, c, best)
            top = simd.maximum(score, top)
        simd.store(chosen, (0, row), best)
    for row in range(count):
        classes[row] = chosen[0, row]


@subroutine
def _normalise(space: ForwardBuffers, count: int, classes: Ints, probabilities: Floats) -> None:
    """Outputs as shares of 1."""
    compile_as_written()
    outputs = space.outputs
    for row in range(count):
        outputs[classes[row], row] *= WINNERS_EDGE
    for row in range(count):
        total = 0.0
        for c in range(len(outputs)):
            total += outputs[c, row]
        inverse = 1 / total
        for c in range(len(outputs)):
            probabilities[row, c] = outputs[c, row] * inverse
