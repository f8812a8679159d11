"""Deciding only some of the pairs, since their number grows with the square of the classes.

The expansion has a run for each class, and its weights are `KernelMachine.dual_coef`.
"""

from typing import NamedTuple

from tercet.arrays import Array, Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel, subroutine
from tercet.svm.kernels import ROWS_AT_ONCE, Expansion, Kernel, kernel_values, run_sum
from tercet.svm.rows import PackedRows

IN_DOUBT = -1  # in place of a winner


class Standings(NamedTuple):
    """How far each class has come through its rivals, in their order."""

    decided: Longs
    lost: Longs


@inlined
def _decision(
    expansion: Expansion, intercept: Floats, values: Array, own: int, place: int
) -> float:
    """Of class `own` and the rival at `place`, summed in the order that `add_sums` uses."""
    first, second = (own, place + 1) if place >= own else (place, own)
    decision: float = intercept[expansion.targets[own, place]]
    decision += run_sum(expansion, values, first, second - 1)
    return decision + run_sum(expansion, values, second, first)


@subroutine
def _winner(
    expansion: Expansion, intercept: Floats, doubt: Floats, values: Array, standings: Standings
) -> int:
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
                decision = _decision(expansion, intercept, values, own, place)
                if len(doubt) and not abs(decision) > doubt[expansion.targets[own, place]]:
                    return IN_DOUBT
                standings.lost[own] += (decision > 0) != (place >= own)
                standings.decided[own] += 1
    return IN_DOUBT


@kernel
def find_winners(
    function: Kernel,
    rows: PackedRows,
    chosen: Longs,
    expansion: Expansion,
    intercept: Floats,
    scratch: Array,
    doubt: Floats,
    standings: Standings,
    winners: Ints,
) -> None:
    """`doubt`, unless it is empty, is how far from 0 each pair's decision must be to count."""
    compile_as_written()
    for first in range(0, len(chosen), ROWS_AT_ONCE):
        some = chosen[first : first + ROWS_AT_ONCE]
        kernel_values(function, rows, some, expansion.panel, scratch.shape[1], scratch)
        for line in range(len(some)):
            winners[first + line] = _winner(expansion, intercept, doubt, scratch[line], standings)


@kernel
def find_own_decisions(
    function: Kernel,
    rows: PackedRows,
    chosen: Longs,
    expansion: Expansion,
    intercept: Floats,
    scratch: Array,
    labels: Longs,
    decisions: Floats,
) -> None:
    """For each row, the decisions of the pairs that its label is in."""
    compile_as_written()
    for first in range(0, len(chosen), ROWS_AT_ONCE):
        some = chosen[first : first + ROWS_AT_ONCE]
        kernel_values(function, rows, some, expansion.panel, scratch.shape[1], scratch)
        for line in range(len(some)):
            own, values = labels[first + line], scratch[line]
            for place in range(decisions.shape[1]):
                decisions[first + line, place] = _decision(expansion, intercept, values, own, place)
