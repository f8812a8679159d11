"""Sequential minimal optimisation, with the second-order choice of Fan, Chen and Lin (2005).

One signed variable for each row, beta, serves both tasks. For targets y, the dual problem is

    maximise  y . beta - epsilon sum(|beta|) - beta . K beta / 2
    where     sum(beta) = 0  and  lower <= beta <= upper.

For classes, y is +1 or -1, epsilon is 0, and beta is y times the multiplier, so it lies in [0, C]
or [-C, 0]. For amounts, beta lies in [-C, C]. It stands for the textbook's alpha - alpha*, of which
at most one is ever above 0.

The *gradient* is y - K beta. A beta's *slope* is its gradient less epsilon on the positive side of
0, and plus epsilon on the negative side. A step raises one beta and lowers another by as much,
which pays while some beta that can rise has a larger slope than some beta that can fall. The
largest such difference is the *gap*, and the problem is solved when the gap is below the tolerance.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from tercet.arrays import Array, Floats, Longs
from tercet.numerics.aligned import aligned_empty
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel
from tercet.numerics.simd import (
    Vector,
    lanes,
    load,
    maximum,
    multiply_add,
    splat,
    store,
    where_above,
)
from tercet.svm.kernels import RBF, Kernel, apply_kernel, kernel_values
from tercet.svm.rows import STRIP_VECTORS, PackedRows, Panel, padded

LEAST_CURVATURE = 1e-12  # duplicate rows have none, and a sigmoid kernel can have less


class WorkingSet(NamedTuple):
    """The rows being optimised. `optimise` needs everything up to `lines` filled in."""

    chosen: Longs
    beta: Floats
    lower: Floats
    upper: Floats
    gradient: Array
    panel: Panel
    cache: Array  # kernel values among the members, a line for each member that has needed one
    lines: Longs  # each member's line in the cache, or -1
    diagonal: Array
    rise_cost: Array  # the slope upwards is gradient - rise_cost; infinite at the upper bound
    fall_cost: Array  # the slope downwards is gradient + fall_cost; infinite at the lower bound
    lane_numbers: Array
    epsilon: float

    @classmethod
    def empty(cls, panel: Panel, space: Array | None = None, epsilon: float = 0.0) -> WorkingSet:
        """Room for the panel's members. The cache is put in `space`, if that is given."""
        like = panel.norms
        size = padded(len(like), like)
        chosen, lines = np.empty((2, size), np.int64)
        beta, lower, upper = np.empty((3, size))
        gradient, diagonal, rise_cost, fall_cost = aligned_empty(4, size, dtype=like.dtype)
        space = (
            aligned_empty(size * size, dtype=like.dtype) if space is None else space[: size * size]
        )
        cache, lane_numbers = space.reshape(size, size), np.arange(lanes(like), dtype=like.dtype)
        state = (chosen, beta, lower, upper, gradient)
        return cls(
            *state, panel, cache, lines, diagonal, rise_cost, fall_cost, lane_numbers, epsilon
        )

    def set_state(self, beta: Floats, lower: Floats, upper: Floats, gradient: Floats) -> None:
        size = len(beta)
        self.beta[:size], self.gradient[:size] = beta, gradient
        self.lower[:size], self.upper[:size] = lower, upper


class SmoOutcome(NamedTuple):
    steps: int
    gap: float
    bias: float
    # The last step:
    raised: int
    lowered: int
    curvature: float


@intrinsic  # type: ignore[untyped-decorator]
def _largest(_: Any, vector: Any) -> Any:
    """The largest lane of a vector that holds no NaN."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = args[0].type
        name = f"llvm.vector.reduce.fmax.v{kind.count}{kind.element.intrinsic_name}"
        shape = ir.FunctionType(kind.element, [kind])
        reduce = cgutils.get_or_insert_function(builder.module, shape, name)
        return builder.call(reduce, args, fastmath=("nnan",))

    return vector.dtype(vector), emit


@inlined
def _first_best(lane_numbers: Array, best: Vector, found_at: Vector) -> int:
    """The first member to reach the best value, given each lane's best and where it was loaded."""
    members = found_at + load(lane_numbers, 0)
    return int(-_largest(where_above(_largest(best), best, -np.inf, 0.0 - members)))


@inlined
def _shift_gradient(work: WorkingSet, count: int, step: float, up: int, down: int) -> int:
    """Follow a step on cache lines `up` and `down`. Returns the steepest member that can rise."""
    gradient, cache = work.gradient, work.cache
    best = splat(gradient, -np.inf)
    here = found_at = splat(gradient, 0.0)
    for at in range(0, count, lanes(gradient)):
        change = load(cache, (down, at)) - load(cache, (up, at))
        slope = multiply_add(change, step, load(gradient, at))
        store(gradient, at, slope)
        slope -= load(work.rise_cost, at)
        found_at = where_above(slope, best, here, found_at)
        best = maximum(slope, best)
        here += lanes(gradient)
    return _first_best(work.lane_numbers, best, found_at)


@inlined
def _best_partner(work: WorkingSet, count: int, i: int) -> tuple[int, float]:
    """The member whose fall, as `i` rises, gains most; and the gap."""
    gradient, line = work.gradient, work.lines[i]
    top, own = gradient[i] - work.rise_cost[i], work.diagonal[i]
    best = gap = here = found_at = splat(gradient, 0.0)
    for at in range(0, count, lanes(gradient)):
        # Summed as `top` was, so that rounding cannot make `i` look like its own best partner.
        slope = maximum(top - (load(gradient, at) + load(work.fall_cost, at)), 0.0)
        curvature = multiply_add(load(work.cache, (line, at)), -2.0, load(work.diagonal, at) + own)
        gain = slope * slope / maximum(curvature, LEAST_CURVATURE)
        gap = maximum(slope, gap)
        found_at = where_above(gain, best, here, found_at)
        best = maximum(gain, best)
        here += lanes(gradient)
    return _first_best(work.lane_numbers, best, found_at), _largest(gap)


@inlined
def _set_beta(work: WorkingSet, member: int, beta: float) -> None:
    work.beta[member] = beta
    rise_cost = work.epsilon if beta >= 0 else -work.epsilon
    fall_cost = work.epsilon if beta <= 0 else -work.epsilon
    work.rise_cost[member] = rise_cost if beta < work.upper[member] else np.inf
    work.fall_cost[member] = fall_cost if beta > work.lower[member] else np.inf


@inlined
def _step(work: WorkingSet, i: int, j: int) -> tuple[float, float]:
    """Raise beta `i` and lower beta `j` by the best amount. Returns it, and the curvature."""
    curvature = work.diagonal[i] + work.diagonal[j] - 2.0 * work.cache[work.lines[i], j]
    gain = (work.gradient[i] - work.rise_cost[i]) - (work.gradient[j] + work.fall_cost[j])
    step = gain / max(curvature, LEAST_CURVATURE)
    # A slope changes at 0, so a step ends there.
    ceiling = 0.0 if work.beta[i] < 0 else work.upper[i]
    floor = 0.0 if work.beta[j] > 0 else work.lower[j]
    room_above, room_below = ceiling - work.beta[i], work.beta[j] - floor
    step = min(step, min(room_above, room_below))
    _set_beta(work, i, ceiling if step == room_above else work.beta[i] + step)
    _set_beta(work, j, floor if step == room_below else work.beta[j] - step)
    return step, curvature


@inlined
def _cache_line(
    function: Kernel, rows: PackedRows, work: WorkingSet, i: int, count: int, used: int
) -> int:
    """See that member `i` has a line in the cache. Returns the number of lines now used."""
    if work.lines[i] >= 0:
        return used
    work.lines[i] = used
    kernel_values(function, rows, work.chosen[i : i + 1], work.panel, count, work.cache[used:])
    return used + 1


@inlined
def _bias(work: WorkingSet, size: int) -> float:
    """The mean slope of the free members or, with none, the middle of the range allowed."""
    free, free_sum, top, bottom = 0, 0.0, -np.inf, np.inf
    for member in range(size):
        gradient = np.float64(work.gradient[member])
        rising, falling = gradient - work.rise_cost[member], gradient + work.fall_cost[member]
        top, bottom = max(top, rising), min(bottom, falling)
        if rising == falling:
            free += 1
            free_sum += rising
    return free_sum / free if free else (top + bottom) / 2


def optimise(
    function: Kernel, rows: PackedRows, work: WorkingSet, size: int, tol: float, max_steps: int
) -> SmoOutcome:
    return SmoOutcome(*take_steps(function, rows, work, size, tol, max_steps))


@kernel
def take_steps(
    function: Kernel, rows: PackedRows, work: WorkingSet, size: int, tol: float, max_steps: int
) -> tuple[int, float, float, int, int, float]:
    """Step the first `size` members until their gap is below `tol`. Gives `SmoOutcome`'s fields."""
    compile_as_written()
    count = size + -size % (STRIP_VECTORS * lanes(work.gradient))
    used = zero = size * 0  # a literal 0 would compile its callees a second time
    for member in range(count):
        if member >= size:  # padding, which can neither rise nor fall
            work.beta[member] = work.lower[member] = work.upper[member] = 0
            work.gradient[member], work.lines[member] = 0, -1
        _set_beta(work, member, work.beta[member])
        work.diagonal[member] = 1 if function.kind == RBF else work.panel.norms[member]
        used += work.lines[member] >= 0
    if function.kind != RBF:
        apply_kernel(function, work.diagonal, work.diagonal[0], work.diagonal, count)

    used = _cache_line(function, rows, work, zero, count, used)
    steps = raised = lowered = 0
    step = curvature = 0.0
    while True:
        i = _shift_gradient(work, count, step, work.lines[raised], work.lines[lowered])
        used = _cache_line(function, rows, work, i, count, used)
        j, gap = _best_partner(work, count, i)
        if gap < tol or steps >= max_steps:
            return steps, np.float64(gap), _bias(work, size), raised, lowered, curvature
        used = _cache_line(function, rows, work, j, count, used)
        step, curvature = _step(work, i, j)
        steps, raised, lowered = steps + 1, i, j
