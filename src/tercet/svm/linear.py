"""A head start for the linear kernel, where SMO is slow but the primal has few unknowns.

This is the proximal point method on the dual. Each stage solves for the plane (w, b) at which

    beta = clip(shrink(anchor + stiffness * (y - X w - b)), lower, upper)

satisfies w = X' beta and sum(beta) = 0, where `shrink` moves a value towards 0 by stiffness times
epsilon. Those equations are piecewise linear, so Newton's method ends exactly, and only the free
rows enter its matrix. The next stage is anchored at the result and is stiffer. SMO then checks the
answer, and finishes it if need be.
"""

from collections.abc import Iterator

import numpy as np

from tercet.arrays import Array, Floats, Longs, Sparse
from tercet.svm.dual import DualProblem

MAX_WIDTH = 1500
STAGES = 30
NEWTON_STEPS = 60
NARROWING = 4.0
NARROWEST = 1e-3
CHUNK_CELLS = 2**20


class ProximalNewton:
    def __init__(self, matrix: Array | Sparse, dual: DualProblem) -> None:
        self.matrix, self.lower, self.upper = matrix, dual.lower, dual.upper
        self.epsilon = dual.epsilon
        self.w = np.zeros(matrix.shape[1])
        self.residuals = dual.targets.copy()  # y - X w - b
        self.beta = np.zeros(len(dual.rows))
        self.pull = np.zeros(len(self.w) + 1)  # X' beta, then sum(beta)
        self.stiffness = dual.upper - dual.lower

    def steps(self, tol: float) -> Iterator[float]:
        """Work towards the solution, yielding a bound on the gap after each Newton step."""
        band, gap = 2.0, 2.0  # a residual as wide as the band takes beta from bound to bound
        for _ in range(STAGES):
            anchor, self.stiffness = self.beta.copy(), (self.upper - self.lower) / band
            for _ in range(NEWTON_STEPS):
                is_exact = self._newton_step(anchor)
                yield gap
                if is_exact:
                    break
            gap = 2 * float(np.abs((self.beta - anchor) / self.stiffness).max())
            if gap < tol / 2:
                return
            band = max(band / NARROWING, NARROWEST)

    def feasible_beta(self) -> Floats:
        """Beta, with its heavier sign scaled down if the steps ended before it summed to zero."""
        beta, excess = self.beta, self.beta.sum()
        if abs(excess) > 1e-9 * np.abs(beta).max():
            heavier = beta * excess > 0
            beta[heavier] *= 1 - excess / beta[heavier].sum()
        return beta

    def _newton_step(self, anchor: Floats) -> bool:
        """Move the plane. Returns whether it now solves the stage's equations."""
        wanted = anchor + self.stiffness * self.residuals
        reach = self.stiffness * self.epsilon if self.epsilon else None
        self._set_beta(_allowed(wanted, reach, self.lower, self.upper))
        is_free = (self.beta > self.lower) & (self.beta < self.upper) & (self.beta != 0)
        error = self.pull - np.append(self.w, 0)
        from scipy.linalg import lapack  # slow to load, and only the linear kernel needs it

        *_, direction, failed = lapack.dposv(self._jacobian(np.flatnonzero(is_free)), error)
        if failed:
            return True  # nothing more can be done at this precision
        shift = self.matrix @ direction[:-1] + direction[-1]

        moved = wanted - self.stiffness * shift
        after = _allowed(moved, reach, self.lower, self.upper)
        if reach is not None:
            moved -= np.copysign(reach, wanted)
        moving = np.flatnonzero(after != self.beta)
        is_exact = np.array_equal(after, np.where(is_free, moved, self.beta))
        length = 1.0
        if is_exact:
            self._set_beta(after)
        else:
            length = self._step_length(moving, wanted, shift, direction[:-1], error @ direction)
        self.w += length * direction[:-1]
        self.residuals -= length * shift
        return bool(is_exact and (is_free.any() or error[-1] == 0)) or length == 0

    def _step_length(
        self, moving: Longs, wanted: Floats, shift: Floats, turn: Floats, descent: float
    ) -> float:
        """Bisect for the length, up to 1, at which the stage's objective all but stops falling."""
        wanted, shift, beta = wanted[moving], shift[moving], self.beta[moving]
        fall, lower, upper = self.stiffness[moving] * shift, self.lower[moving], self.upper[moving]
        reach = self.stiffness[moving] * self.epsilon if self.epsilon else None
        short, long, length = 0.0, 1.0, 1.0
        for _ in range(50):
            change = _allowed(wanted - length * fall, reach, lower, upper) - beta
            left = descent + change @ shift - length * (turn @ turn)
            short, long = (length, long) if left > 0 else (short, length)
            if short == 1 or abs(left) < 0.1 * descent:
                return length
            length = (short + long) / 2
        return short

    def _jacobian(self, free: Longs) -> Floats:
        width = len(self.w)
        jacobian = np.eye(width + 1)
        jacobian[-1, -1] = 0 if len(free) else self.stiffness.mean()
        for some in self._chunks(free):
            rows = self.matrix[some]
            scaled = np.ones((len(some), width + 1))
            scaled[:, :-1] = rows if isinstance(rows, np.ndarray) else rows.toarray()
            scaled *= np.sqrt(self.stiffness[some, None])
            jacobian += scaled.T @ scaled
        jacobian[np.diag_indices(width)] *= 1 + 1e-13  # large columns would round the 1 away
        return jacobian

    def _set_beta(self, beta: Floats) -> None:
        change = beta - self.beta
        moved = np.flatnonzero(change)
        if len(moved) > len(beta) // 8 or len(beta) < 4096:
            self.pull[:-1] = self.matrix.T @ beta
        else:
            self.pull[:-1] += self.matrix[moved].T @ change[moved]
        self.beta, self.pull[-1] = beta, beta.sum()

    def _chunks(self, rows: Longs) -> Iterator[Longs]:
        size = CHUNK_CELLS // (len(self.w) + 1)
        return (rows[start : start + size] for start in range(0, len(rows), size))


def _allowed(wanted: Floats, reach: Floats | None, lower: Floats, upper: Floats) -> Floats:
    """`wanted`, moved towards 0 by `reach` and then held within the bounds."""
    if reach is not None:
        wanted = wanted - np.minimum(np.maximum(wanted, -reach), reach)
    return np.minimum(np.maximum(wanted, lower), upper)
