"""One dual problem: that of a pair of classes, or of an amount. `smo` states it."""

from typing import NamedTuple

from tercet.arrays import Floats, Longs


class DualProblem(NamedTuple):
    """Each array has a value for each row that takes part."""

    rows: Longs  # their positions in the table
    targets: Floats
    lower: Floats
    upper: Floats
    epsilon: float = 0.0
