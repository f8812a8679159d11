"""The output units and the loss. Arrays are (class, row): a vector is one class of several rows."""

import math
from typing import NamedTuple

from tercet.arrays import Floats32
from tercet.network.layout import LANES, LINEAR, SOFTMAX, ForwardBuffers
from tercet.numerics import simd
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.numerics.simd import Vector

LOG2_E = 1 / math.log(2)


class Targets(NamedTuple):
    """What a chunk of rows should give."""

    labels: Floats32  # class codes, or amounts
    shares: Floats32  # each row's weight in its batch's mean; 0 past the chunk's end
    squared_error: bool  # or cross-entropy
    right: float  # the target of a row's own class: 1, less any smoothing
    wrong: float  # the target of each other class


@inlined
def sigmoid(z: Vector) -> Vector:
    return 1 / (1 + simd.exp2(z * -LOG2_E))


@inlined
def flushed(x: Vector) -> Vector:
    """`x`, or 0 if it is below about 1e-18. Denormal numbers slow some processors a hundredfold."""
    return (x + 1e-10) - 1e-10


@subroutine
def set_outputs(output: int, scores: Floats32, outputs: Floats32, row: int) -> Vector:
    """Fill `outputs` for the vector of rows from `row`. For softmax, return log sum exp(scores)."""
    compile_as_written()
    top = simd.load(scores, (0, row))
    if output != SOFTMAX:
        for c in range(len(scores)):
            simd.store(outputs, (c, row), sigmoid(simd.load(scores, (c, row))))
        return top
    for c in range(len(scores)):
        top = simd.maximum(simd.load(scores, (c, row)), top)
    total = simd.splat(scores, 0)
    for c in range(len(scores)):
        power = simd.exp2((simd.load(scores, (c, row)) - top) * LOG2_E)
        simd.store(outputs, (c, row), power)
        total += power
    inverse = 1 / total
    for c in range(len(scores)):
        simd.store(outputs, (c, row), simd.load(outputs, (c, row)) * inverse)
    return top + simd.log(total)


@subroutine
def measure_loss(
    output: int, space: ForwardBuffers, targets: Targets, count: int, deltas: Floats32
) -> float:
    """The chunk's part of its batch's mean loss. `deltas` gets its slope against each score."""
    compile_as_written()
    scores, outputs = space.scores, space.outputs
    total = simd.splat(scores, 0)
    for row in range(0, count, LANES):
        label, share = simd.load(targets.labels, row), simd.load(targets.shares, row)
        if output == LINEAR:
            miss = simd.where_above(share, 0, simd.load(scores, (0, row)) - label, 0)
            simd.store(deltas, (0, row), flushed(share * miss))
            total += 0.5 * share * miss * miss
            continue
        log_sum = set_outputs(output, scores, outputs, row)
        loss = shared_slope = simd.splat(scores, 0)
        for c in range(len(scores)):
            z, y = simd.load(scores, (c, row)), simd.load(outputs, (c, row))
            target = simd.where_above((label - c) * (label - c), 0, targets.wrong, targets.right)
            slope = y - target
            if targets.squared_error:
                loss += 0.5 * slope * slope
                slope *= y if output == SOFTMAX else y * (1 - y)
                shared_slope += slope
            elif output == SOFTMAX:
                loss += target * (log_sum - z)
            else:  # -t log y - (1 - t) log(1 - y), in a form that survives y rounding to 0 or 1
                loss += simd.maximum(z, 0) - target * z - simd.log(simd.maximum(y, 1 - y))
            simd.store(deltas, (c, row), flushed(share * slope))
        if targets.squared_error and output == SOFTMAX:  # each score moves every output
            for c in range(len(scores)):
                through_others = share * shared_slope * simd.load(outputs, (c, row))
                simd.store(deltas, (c, row), flushed(simd.load(deltas, (c, row)) - through_others))
        total += simd.where_above(share, 0, share * loss, 0)
    return float(simd.total(total))
