"""An *entry* is one case in one sorted column: its value's rank and its number, in one int64.

Ranks stand for values: equal, smaller or larger as they are, with blanks last. Entries sort by
rank and then by case, so those that share a value come class by class.
"""

import numpy as np

from tercet.arrays import Longs
from tercet.numerics.jit import inlined

BLANK_RANK = 2**31 - 1
_CASE_BITS = 32
_CASE_MASK = (1 << _CASE_BITS) - 1


@inlined
def entry_of(rank: int, case: int) -> int:
    return rank << _CASE_BITS | case


@inlined
def rank_of(entry: int) -> int:
    return entry >> _CASE_BITS


@inlined
def case_of(entry: int) -> int:
    return entry & _CASE_MASK


@inlined
def count_below(entries: Longs, rank: int) -> int:
    """How many of the entries, of which there must be some, have a lower rank."""
    if rank_of(entries[len(entries) - 1]) < rank:
        return len(entries)
    place, count = 0, len(entries) if rank_of(entries[0]) < rank else 0
    while count > 1:
        half = count >> 1
        place += half * (rank_of(entries[np.uint32(place + half)]) < rank)
        count -= half
    return place + count
