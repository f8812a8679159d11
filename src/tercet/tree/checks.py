"""Checks on the ragged lists of a tree that was read from a file."""

import numpy as np

from tercet.arrays import Array, Ints, Longs, require, require_array


def checked_counts(offsets: Ints, n_nodes: int, first: int, last: int, what: str) -> Longs:
    """Each node's number of places, if the offsets rise from `first` to `last`."""
    require_array(offsets, np.int32, (n_nodes + 1,), what)
    counts: Longs = np.subtract(offsets[1:], offsets[:-1], dtype=np.int64)
    require(offsets[0] == first and offsets[-1] == last and (counts >= 0).all(), what)
    return counts


def checked_codes(offsets: Ints, codes: Ints, limits: Array, what: str) -> Longs:
    """A node lists ascending codes below its limit, and at least one unless that is 0."""
    require_array(codes, np.int32, (None,), what)
    counts = checked_counts(offsets, len(limits), 0, len(codes), what)
    owners = np.arange(len(limits)).repeat(counts)
    require(((counts > 0) == (limits > 0)).all() and all_within(codes, 0, limits[owners]), what)
    require(((np.diff(codes) > 0) | (np.diff(owners) > 0)).all(), what)
    return counts


def all_within(values: Array, low: Array | int, stop: Array | int) -> bool:
    return bool(((values >= low) & (values < stop)).all())
