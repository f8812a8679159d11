"""The decisions of pairs of classes at new rows, and the winner from as few of them as will do."""

from typing import NamedTuple

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel, subroutine
from tercet.numerics.simd import Vector, lanes, load, multiply_add, splat, total
from tercet.svm.kernels import Kernel, kernel_values
from tercet.svm.rows import PackedRows, Panel

IN_DOUBT = -1  # in place of a winner


class PairMachines(NamedTuple):
    """A `KernelMachine` as the kernels see it."""

    panel: Panel  # the support vectors
    bounds: Longs  # class `c` has the members from `bounds[c]` to `bounds[c + 1]`: whole vectors
    dual_coef: Array
    intercept: Floats  # by pair, as the next two are
    first: Longs
    second: Longs
    pair_numbers: Longs  # for each class, the pairs that it is in, by ascending rival


class Standings(NamedTuple):
    """How far each class has come through its rivals, in their order."""

    decided: Longs
    lost: Longs


@inlined
def _class_sum(machines: PairMachines, values: Array, own: int, place: int) -> Vector:
    """The kernel values of class `own`, weighted against the rival at `place`."""
    compile_as_written()
    even = odd = splat(values, 0.0)  # two sums, so that neither waits
    for at in range(machines.bounds[own], machines.bounds[own + 1], lanes(values)):
        weight = load(machines.dual_coef, (place, at))
        even, odd = odd, multiply_add(load(values, at), weight, even)
    return even + odd


@inlined
def _decision(machines: PairMachines, values: Array, first: int, second: int, pair: int) -> float:
    sums = _class_sum(machines, values, first, second - 1)
    sums += _class_sum(machines, values, second, first)
    return float(machines.intercept[pair] + total(sums))


@kernel
def find_decisions(
    function: Kernel,
    rows: PackedRows,
    chosen: Longs,
    machines: PairMachines,
    scratch: Array,
    wanted: Longs,
    decisions: Floats,
) -> None:
    """`decisions[row, n]` is that of pair `wanted[row, n]`. A lone line serves every row."""
    compile_as_written()
    for start in range(0, len(chosen), len(scratch)):
        some = chosen[start : start + len(scratch)]
        kernel_values(function, rows, some, machines.panel, scratch.shape[1], scratch)
        for n in range(wanted.shape[1]):  # outermost, so that a pair's weights are fetched once
            for line in range(len(some)):
                pair = wanted[min(start + line, len(wanted) - 1), n]
                first, second = machines.first[pair], machines.second[pair]
                decisions[start + line, n] = _decision(machines, scratch[line], first, second, pair)


@kernel
def find_winners(
    function: Kernel,
    rows: PackedRows,
    chosen: Longs,
    machines: PairMachines,
    scratch: Array,
    doubt: Floats,
    standings: Standings,
    winners: Ints,
) -> None:
    """`doubt`, unless it is empty, is how far from 0 each pair's decision must be to count."""
    compile_as_written()
    for start in range(0, len(chosen), len(scratch)):
        some = chosen[start : start + len(scratch)]
        kernel_values(function, rows, some, machines.panel, scratch.shape[1], scratch)
        for line in range(len(some)):
            winners[start + line] = _winner(machines, doubt, scratch[line], standings)


@subroutine
def _winner(machines: PairMachines, doubt: Floats, values: Array, standings: Standings) -> int:
    """The first class with the fewest losses, which is the first with the most votes.

    A class's pairs are decided only while it has lost no more votes than is allowed, and most soon
    have. The allowance rises until one class comes through all its pairs.
    """
    compile_as_written()
    n_classes = len(standings.lost)
    for own in range(n_classes):
        standings.decided[own] = standings.lost[own] = 0
    for allowed in range(n_classes):
        for own in range(n_classes):
            while standings.lost[own] <= allowed:
                place = standings.decided[own]
                if place == n_classes - 1:
                    return own
                pair = machines.pair_numbers[own, place]
                first, second = (own, place + 1) if place >= own else (place, own)
                decision = _decision(machines, values, first, second, pair)
                if len(doubt) and not abs(decision) > doubt[pair]:
                    return IN_DOUBT
                standings.lost[own] += (decision > 0) != (own == first)
                standings.decided[own] += 1
    return IN_DOUBT
