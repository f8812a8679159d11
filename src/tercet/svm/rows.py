"""Rows laid out for fast inner products.

Every kernel value comes from the inner product of one of the `PackedRows` with one member of a
`Panel`: a chosen few rows, transposed, so that one vector instruction serves several members.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Inputs, Ints, Longs, Sparse, read_only
from tercet.numerics.aligned import aligned_empty
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel
from tercet.numerics.simd import lanes

DENSE = 0  # rows hold every value
SPARSE = 1  # rows leave out their zeros; panels hold every value
WIDE = 2  # panels leave out their zeros too

STRIP_VECTORS = 6  # a panel is cut into strips of members, each this many vectors across
SAMPLE_ROWS = 64


class PackedRows(NamedTuple):
    """Row `r` is `values[starts[r]:starts[r + 1]]`, in `columns` unless the storage is dense."""

    values: Array
    columns: Ints
    starts: Longs
    norms: Array  # squared lengths
    width: int
    storage: int


class Panel(NamedTuple):
    """`values` runs strip by strip, then column by column, then member by member.

    In wide storage there are no strips: column `c` is `values[starts[c]:starts[c + 1]]`, and
    `members` says whose each value is.
    """

    values: Array
    members: Ints
    starts: Longs
    norms: Array


@dataclass(frozen=True)
class RowLayout:
    """How a table's inputs become `PackedRows`."""

    centre: Floats  # taken from the numbers
    storage: int

    @classmethod
    def choose(cls, inputs: Inputs, centred: bool) -> RowLayout:
        """Centre on a median, which turns a column's usual value into a zero that costs nothing."""
        numbers = inputs.numbers
        centre = np.zeros(numbers.shape[1])
        sample: Sparse = numbers[:: 1 + len(inputs) // SAMPLE_ROWS]
        if not len(inputs):
            return cls(centre, WIDE)
        if isinstance(numbers, np.ndarray):
            if centred:
                centre = _median(sample)
            stored = np.count_nonzero(sample != centre) / len(sample)
        else:
            if centred:
                full = np.flatnonzero(2 * np.bincount(sample.indices) > sample.shape[0])
                centre[full] = _median(sample[:, full].toarray())
            stored = numbers.nnz / len(inputs)
        share = (stored + inputs.slots.shape[1]) / max(inputs.width, 1)
        if share > 0.4:
            return cls(centre, DENSE)
        # A full panel is faster, but takes 1 / share times the memory.
        return cls(centre, SPARSE if share > (0.04 if inputs.width <= 512 else 0.15) else WIDE)

    def rows(self, inputs: Inputs, dtype: type) -> PackedRows:
        numbers, count = inputs.numbers, len(inputs)
        if not isinstance(numbers, np.ndarray):
            if self.storage != DENSE:
                return self._rows_from_sparse(inputs, dtype)
            numbers = numbers.toarray()
        dense = self.storage == DENSE
        room = count * (inputs.width if dense else numbers.shape[1] + inputs.slots.shape[1])
        rows = PackedRows(
            np.empty(room, dtype),
            np.empty(0 if dense else room, np.int32),
            np.empty(count + 1, np.int64),
            np.empty(count, dtype),
            inputs.width,
            self.storage,
        )
        numbers, slots = np.ascontiguousarray(numbers), np.ascontiguousarray(inputs.slots)
        _fill_rows(read_only(numbers), read_only(slots), self.centre, rows)
        return rows

    def _rows_from_sparse(self, inputs: Inputs, dtype: type) -> PackedRows:
        matrix = as_sparse(inputs, self.centre).astype(dtype, copy=False)
        norms = matrix.multiply(matrix).sum(axis=1, dtype=np.float64).astype(dtype)
        columns, starts = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int64)
        return PackedRows(matrix.data, columns, starts, norms, inputs.width, self.storage)


def _median(sample: Floats) -> Floats:
    return np.array(np.sort(sample, axis=0)[len(sample) // 2])


def as_sparse(inputs: Inputs, centre: Floats) -> Sparse:
    """The inputs as a new CSR array of their whole width, less `centre`."""
    from scipy.sparse import csr_array, hstack

    count, n_numbers = inputs.numbers.shape
    numbers = csr_array(inputs.numbers) - csr_array(np.ones((count, 1))) @ csr_array(centre[None])
    row, place = np.nonzero(inputs.slots >= 0)
    ones = (np.ones(len(row)), (row, inputs.slots[row, place] - n_numbers))
    return hstack([numbers, csr_array(ones, (count, inputs.width - n_numbers))], format="csr")


@kernel
def _fill_rows(numbers: Floats, slots: Ints, centre: Floats, rows: PackedRows) -> None:
    compile_as_written()
    values, columns, dense = rows.values, rows.columns, rows.storage == DENSE
    end = 0
    for row in range(len(slots)):
        rows.starts[row] = start = end
        if dense:
            end += rows.width
            for column in range(len(centre)):
                values[start + column] = numbers[row, column] - centre[column]
            for column in range(len(centre), rows.width):
                values[start + column] = 0
        else:
            for column in range(len(centre)):
                values[end], columns[end] = numbers[row, column] - centre[column], column
                end += values[end] != 0
        for place in range(slots.shape[1]):
            column = slots[row, place]
            if column >= 0 and dense:
                values[start + column] = 1
            elif column >= 0:
                values[end], columns[end] = 1, column
                end += 1
        norm = 0.0
        for entry in range(start, end):
            norm += np.float64(values[entry]) * values[entry]
        rows.norms[row] = norm
    rows.starts[len(slots)] = end


def padded(count: int, like: Array) -> int:
    """`count`, rounded up to whole strips."""
    return count + -count % (STRIP_VECTORS * lanes(like))


def empty_panel(rows: PackedRows, capacity: int, n_values: int) -> Panel:
    """Room for `capacity` members that store `n_values` values between them."""
    capacity, wide = padded(capacity, rows.values), rows.storage == WIDE
    return Panel(
        aligned_empty(n_values if wide else capacity * rows.width, dtype=rows.values.dtype),
        np.empty(n_values if wide else 0, np.int32),
        np.empty(rows.width + 1 if wide else 0, np.int64),
        aligned_empty(capacity, dtype=rows.values.dtype),
    )


def panel_of(rows: PackedRows, chosen: Longs) -> Panel:
    n_values = (rows.starts[chosen + 1] - rows.starts[chosen]).sum()
    panel = empty_panel(rows, len(chosen), n_values)
    pack(rows, chosen, panel)
    return panel


@inlined
def column_of(rows: PackedRows, start: int, entry: int) -> int:
    """The column of `rows.values[entry]`, in the row that begins at `start`."""
    return entry - start if rows.storage == DENSE else rows.columns[entry]


@kernel
def pack(rows: PackedRows, chosen: Longs, panel: Panel) -> None:
    """Make the `chosen` rows the panel's members. Zeros fill the last strip."""
    compile_as_written()
    strip, count = STRIP_VECTORS * lanes(rows.values), len(chosen)
    filled = count + -count % strip
    for member in range(filled):
        panel.norms[member] = rows.norms[chosen[member]] if member < count else 0
    if rows.storage == WIDE:
        _pack_by_column(rows, chosen, panel)
        return
    for cell in range(filled * rows.width):
        panel.values[np.uint64(cell)] = 0
    for member in range(count):
        first_cell = member // strip * strip * rows.width + member % strip
        start = rows.starts[chosen[member]]
        for entry in range(start, rows.starts[chosen[member] + 1]):
            cell = first_cell + column_of(rows, start, entry) * strip
            panel.values[np.uint64(cell)] = rows.values[np.uint64(entry)]


@inlined
def _pack_by_column(rows: PackedRows, chosen: Longs, panel: Panel) -> None:
    """A counting sort: find where each column ends, then fill it backwards."""
    starts = panel.starts
    for column in range(len(starts)):
        starts[column] = 0
    for row in chosen:
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            starts[rows.columns[entry]] += 1
    for column in range(rows.width):
        starts[column + 1] += starts[column]
    for member in range(len(chosen) - 1, -1, -1):
        for entry in range(rows.starts[chosen[member]], rows.starts[chosen[member] + 1]):
            cell = starts[rows.columns[entry]] - 1
            starts[rows.columns[entry]] = cell
            panel.values[cell], panel.members[cell] = rows.values[entry], member


def as_matrix(rows: PackedRows) -> Array | Sparse:
    """A view of the rows that NumPy or SciPy can multiply."""
    shape = (len(rows.norms), rows.width)
    if rows.storage == DENSE:
        return rows.values.reshape(shape)
    from scipy.sparse import csr_array

    end = rows.starts[-1]
    return csr_array((rows.values[:end], rows.columns[:end], rows.starts), shape)
