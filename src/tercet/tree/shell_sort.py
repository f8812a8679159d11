"""A sort for the few values that a kernel has to order. Numba's own is slow to compile."""

from tercet.arrays import Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import subroutine


@subroutine
def shell_sort(values: Longs) -> None:
    compile_as_written()
    gap = len(values)
    while gap > 1:
        gap = max(gap * 4 // 9, 1) | 1
        for start in range(gap, len(values)):
            place, value = start, values[start]
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
