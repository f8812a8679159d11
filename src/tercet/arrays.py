"""The arrays that pass between the schema and the learners.

A *coded matrix* is float64, one row a case and one column a table column, in C or Fortran order
and perhaps read-only. A number is itself, a date is days since 1970-01-01, a category is its
position in the column's vocabulary (or `UNSEEN`), and a blank is NaN. Trees read it as it is;
the network and the SVM read `Inputs`, which the schema's scaling makes from it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet.errors import ModelFileError
from tercet.phrases import message

type Floats = NDArray[np.float64]
type Floats32 = NDArray[np.float32]
type Ints = NDArray[np.int32]
type Longs = NDArray[np.int64]
type Bools = NDArray[np.bool_]
type Array = NDArray[Any]
type Sparse = Any  # a SciPy CSR matrix; SciPy ships no type information

UNSEEN = -1


@dataclass(frozen=True)
class Inputs:
    """Rows of `width` inputs with no blanks: scaled numbers first, then one-hot indicators.

    The indicators are not spelled out. `slots[row]` lists the inputs that are 1 in that row,
    ascending, as positions in the whole width; -1 marks an unused place.
    """

    numbers: Array | Sparse  # (rows, numeric columns), C order; sparse only for the SVM
    slots: Ints  # (rows, columns that set an indicator), C order
    width: int

    def __len__(self) -> int:
        return len(self.slots)

    def take(self, rows: Array | slice) -> Inputs:
        return Inputs(self.numbers[rows], self.slots[rows], self.width)


def read_only(array: Array) -> Array:
    """A read-only view. Numba compiles again for an array that differs only in being writable."""
    view = array.view()
    view.flags.writeable = False
    return view


def flat_view(matrix: Array) -> tuple[Array, int, int]:
    """`(cells, row_step, column_step)`: `matrix[r, c]` is `cells[r*row_step + c*column_step]`.

    One compiled signature then serves C and Fortran order alike, with no copy.
    """
    rows, columns = matrix.shape
    if matrix.flags.f_contiguous:
        return read_only(matrix.ravel(order="F")), 1, rows
    return read_only(matrix.ravel()), columns, 1


def require(condition: object, what: str) -> None:
    """Refuse a loaded model unless `condition` holds: compiled loops check no index."""
    if not condition:
        raise ModelFileError(message("model.invalid", what=what))


def require_array(array: object, dtype: type, shape: tuple[int | None, ...], what: str) -> None:
    """Refuse a loaded array of another type or shape. `None` stands for any length."""
    require(
        isinstance(array, np.ndarray)
        and array.dtype == dtype
        and array.flags.c_contiguous
        and array.ndim == len(shape)
        and all(want in (None, have) for want, have in zip(shape, array.shape, strict=True)),
        what,
    )
