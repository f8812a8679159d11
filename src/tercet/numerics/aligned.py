"""Arrays that start on a cache line, so that no vector straddles two."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from tercet.arrays import Array

LINE_BYTES = 64


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float32) -> Array:
    return _aligned(np.zeros, shape, dtype)


def aligned_empty(*shape: int, dtype: DTypeLike) -> Array:
    return _aligned(np.empty, shape, dtype)


def _aligned(allocate: Callable[..., Array], shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = allocate(size + LINE_BYTES, np.uint8)
    start = -spare.ctypes.data % LINE_BYTES
    return spare[start : start + size].view(dtype).reshape(shape)
