"""Random numbers that follow from a seed and a position, whichever thread asks and whenever."""

from typing import Any

import numpy as np

from tercet.numerics.jit import inlined

CHANCES = 2**32


@inlined
def chance(seed: int, position: int) -> Any:
    """A whole number below `CHANCES`, by MurmurHash3's mixing. It also serves as a further seed."""
    mixed = np.uint32(seed + position * 0x9E3779B9)
    mixed = np.uint32((mixed ^ (mixed >> 16)) * 0x85EBCA6B)
    mixed = np.uint32((mixed ^ (mixed >> 13)) * 0xC2B2AE35)
    return np.int64(mixed ^ (mixed >> 16))


@inlined
def chance_below(seed: int, position: int, stop: int) -> Any:
    return (chance(seed, position) * stop) >> 32
