"""Types and habits of the tree's kernels.

Numba compiles a function again for an int32 or a constant argument, so those are passed through
`as_int64`. It also tests every signed index for being negative, so a hot loop casts its indices to
`np.uint32` or `np.uint64`. A branch on whether an argument is None is settled while compiling, and
the other side is never compiled: that keeps amounts out of the kernels for classes.

Many servers forbid a read to overtake a write whose address is not yet known. A hot loop whose
addresses depend on its data therefore reads four entries before it writes any.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

type Record = Any  # one element of a structured array; writing to it changes the array

as_int64 = cast(Callable[[Any], int], np.int64)
