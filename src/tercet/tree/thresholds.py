"""Where a cut between two neighbouring values is written down."""

import math

import numpy as np

from tercet.arrays import Floats
from tercet.numerics.jit import kernel, subroutine

_POWERS_OF_TEN = 10.0 ** np.arange(23)  # those that float64 holds exactly


@subroutine
def midpoint(below: float, above: float) -> float:
    """Infinity if the value above is blank."""
    if math.isnan(above):
        return math.inf
    middle = below / 2 + above / 2
    # To 14 digits, halfway from 0.1 to 0.2 is 0.15, as a reader expects, not 0.15000000000000002.
    places = 13 - math.floor(math.log10(max(abs(below), abs(above), 1e-30)))
    scale = _POWERS_OF_TEN[min(max(places, 0), 22)]
    short = np.rint(middle * scale) / scale
    if abs(short - middle) < (above / 2 - below / 2) / 1000:
        middle = short
    # Between neighbouring floats the midpoint may round to the upper one.
    return (middle if below <= middle < above else below) + 0.0


@kernel
def _fill_midpoints(ordered: Floats, out: Floats) -> None:
    for place in range(len(out)):
        out[place] = midpoint(ordered[place], ordered[place + 1])


def midpoints(ordered: Floats) -> Floats:
    """The threshold after each of these sorted values but the last."""
    out = np.empty(len(ordered) - 1)
    _fill_midpoints(ordered, out)
    return out
