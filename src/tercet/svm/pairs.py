"""The two-class problems of one fit, and a compiled loop that solves many small ones in a call."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, kernel
from tercet.svm.dual import DualProblem
from tercet.svm.kernels import Kernel
from tercet.svm.rows import PackedRows, pack
from tercet.svm.smo import WorkingSet, take_steps
from tercet.svm.voting import class_pairs


class ClassPairs(NamedTuple):
    """Every pair's problem and, once solved, its solution.

    A *place* is a position in `order`. Class `c` has the places from `starts[c]` to `starts[c+1]`.
    """

    order: Longs  # the rows that have weight, class by class
    starts: Longs
    bounds: Floats  # by place: C times the row's weight
    beta: Floats  # (classes - 1, places), laid out as `KernelMachine.dual_coef`
    first: Longs  # by pair, as the rest are: the class labelled +1
    second: Longs
    sizes: Longs  # 0 if a class has no rows
    bias: Floats
    gap: Floats
    steps: Longs

    @classmethod
    def unsolved(cls, labels: Ints, n_classes: int, bounds: Floats) -> ClassPairs:
        order = np.argsort(labels.astype(np.uint16), kind="stable")  # a radix sort, for 16 bits
        order = order[bounds[order] > 0]
        counts = np.bincount(labels[order], minlength=n_classes)
        first, second = class_pairs(n_classes)
        has_first, has_second = counts[first] > 0, counts[second] > 0
        return cls(
            order,
            np.concatenate([[0], counts.cumsum()]),
            bounds[order],
            np.zeros((n_classes - 1, len(order))),
            first,
            second,
            sizes=(counts[first] + counts[second]) * (has_first & has_second),
            bias=1.0 * has_first - has_second,  # a class with no rows loses
            gap=np.where(has_first & has_second, np.inf, 0.0),
            steps=np.zeros(len(first), np.int64),
        )

    def members(self, pair: int) -> tuple[Longs, Longs, Floats]:
        """The line of `beta`, the place and the label of each row of a pair."""
        first, second = self.first[pair], self.second[pair]
        places = [np.arange(*self.starts[group : group + 2]) for group in (first, second)]
        counts = [len(places[0]), len(places[1])]
        lines = np.repeat([second - 1, first], counts)
        return lines, np.concatenate(places), np.repeat([1.0, -1.0], counts)

    def dual(self, pair: int) -> DualProblem:
        _, places, labels = self.members(pair)
        ends = labels * self.bounds[places]
        return DualProblem(self.order[places], labels, np.minimum(ends, 0), np.maximum(ends, 0))

    def share_between_duplicates(self, matrix: Floats) -> None:
        """Give identical rows of a class the same part of their bounds: any split is optimal."""
        classes = np.repeat(np.arange(len(self.beta) + 1), np.diff(self.starts))
        cells = np.ascontiguousarray(np.column_stack([matrix[self.order], classes]))
        distinct, group = np.unique(cells.view(f"V{cells[0].nbytes}").ravel(), return_inverse=True)
        if len(distinct) < len(cells):
            room = np.bincount(group, self.bounds)
            for line in self.beta:
                line[:] = (np.bincount(group, line) / room)[group] * self.bounds


@inlined
def _member(pairs: ClassPairs, pair: int, member: int) -> tuple[int, int, float]:
    """One row's part of `ClassPairs.members`, counting from the end.

    Ties then go to the last row, as in LIBSVM, and the two solvers take the same steps.
    """
    first, second = pairs.first[pair], pairs.second[pair]
    place = pairs.starts[second + 1] - 1 - member
    if place >= pairs.starts[second]:
        return first, place, -1.0
    return second - 1, place - pairs.starts[second] + pairs.starts[first + 1], 1.0


@kernel
def solve_whole(
    function: Kernel,
    rows: PackedRows,
    pairs: ClassPairs,
    batch: Longs,
    work: WorkingSet,
    tol: float,
    max_steps: Longs,
) -> None:
    """Solve each pair of the batch, as far as its steps allow, as one working set."""
    compile_as_written()
    for pair in batch:
        size = pairs.sizes[pair]
        for member in range(size):
            _, place, label = _member(pairs, pair, member)
            work.chosen[member], work.beta[member] = pairs.order[place], 0
            work.lower[member] = min(label, 0.0) * pairs.bounds[place]
            work.upper[member] = max(label, 0.0) * pairs.bounds[place]
            work.gradient[member], work.lines[member] = label, -1
        pack(rows, work.chosen[:size], work.panel)

        steps, gap, bias, _, _, _ = take_steps(function, rows, work, size, tol, max_steps[pair])
        pairs.steps[pair], pairs.gap[pair], pairs.bias[pair] = steps, gap, bias
        for member in range(size):
            line, place, _ = _member(pairs, pair, member)
            pairs.beta[line, place] = work.beta[member]
