"""The solver's steps, one at a time, in a textbook's terms.

Labels y are +1 and -1, the multipliers alpha lie in [0, C], f(x) = sum(alpha y K) + b, and a row's
error is E = f(x) - y. As in scikit-learn's two-class results, the later class of a pair is +1.
"""

from dataclasses import dataclass

import numpy as np

from tercet.arrays import Floats, Inputs, Ints
from tercet.limits import Limit
from tercet.svm.gram import GramMatrix, SolverSettings
from tercet.svm.kernels import LINEAR
from tercet.svm.pairs import ClassPairs
from tercet.svm.rows import as_matrix, panel_of
from tercet.svm.smo import LEAST_CURVATURE, WorkingSet, optimise

PAIR_ROWS = Limit(5_000, "limits.pair_rows")


@dataclass(frozen=True)
class SmoStep:
    """alpha_j moves by y_j (E_i - E_j) / curvature, is held within [low, high]; alpha_i follows."""

    rows: tuple[int, int]  # i and j, counting the table's rows from 0
    labels: tuple[int, int]
    errors: tuple[float, float]  # before the step
    curvature: float  # K_ii + K_jj - 2 K_ij
    unclipped: float  # alpha_j before it is held
    low: float  # L
    high: float  # H
    old: tuple[float, float]
    new: tuple[float, float]
    gap: float  # the largest violation of the KKT conditions, before the step


@dataclass(frozen=True)
class PairTrace:
    negative: int  # class codes
    positive: int
    steps: list[SmoStep]  # the first few
    n_steps: int
    gap: float  # at the end
    support: list[int]  # rows
    labels: list[int]
    multipliers: list[float]
    bias: float
    weights: list[float] | None  # w, by input, if the kernel is linear


def trace(
    inputs: Inputs,
    labels: Ints,
    n_classes: int,
    weights: Floats | None,
    settings: SolverSettings,
    max_steps: int,
) -> list[PairTrace]:
    """Solve each pair of classes as one working set, keeping its first `max_steps` steps."""
    gram = GramMatrix(inputs, settings, n_threads=1)
    weights = np.ones(len(labels)) if weights is None else weights
    pairs = ClassPairs.unsolved(labels, n_classes, settings.C * weights)
    PAIR_ROWS.check(int(pairs.sizes.max()), "The largest pair of classes")
    return [
        _trace_pair(gram, pairs, pair, max_steps) for pair in np.flatnonzero(pairs.sizes).tolist()
    ]


def _trace_pair(gram: GramMatrix, pairs: ClassPairs, pair: int, max_steps: int) -> PairTrace:
    dual = pairs.dual(pair)
    rows, chosen, size = gram.rows(np.float64), dual.rows, len(dual.rows)
    signs, lower, upper = -dual.targets, 0 - dual.upper, 0 - dual.lower  # the later class is +1
    work = WorkingSet.empty(panel_of(rows, chosen))
    work.chosen[:size], work.lines[:size] = chosen, -1
    work.set_state(np.zeros(size), lower, upper, gradient=signs)
    solver = (gram.function, rows, work, size, float(gram.settings.tol))

    steps: list[SmoStep] = []
    limit = gram.settings.step_limit(size)
    before = optimise(*solver, 0)
    while len(steps) < min(max_steps, limit) and before.gap >= gram.settings.tol:
        beta, gradient = work.beta.copy(), work.gradient.copy()
        after = optimise(*solver, 1)
        i, j = both = [after.raised, after.lowered]
        unclipped = beta[j] - (gradient[i] - gradient[j]) / max(after.curvature, LEAST_CURVATURE)
        kept = beta[i] + beta[j]
        ends = max(work.lower[j], kept - work.upper[i]), min(work.upper[j], kept - work.lower[i])
        steps.append(
            SmoStep(
                rows=tuple(chosen[both].tolist()),
                labels=(int(signs[i]), int(signs[j])),
                errors=tuple((before.bias - gradient[both]).tolist()),
                curvature=after.curvature,
                unclipped=float(signs[j] * unclipped),
                low=float(np.abs(ends).min()),
                high=float(np.abs(ends).max()),
                old=tuple(np.abs(beta[both]).tolist()),
                new=tuple(np.abs(work.beta[both]).tolist()),
                gap=before.gap,
            )
        )
        before = after
    end = optimise(*solver, limit - len(steps))

    bias, weights = end.bias, None
    if gram.function.kind == LINEAR:  # the solver's rows are centred, which moves the bias
        plane, centre = work.beta[:size] @ as_matrix(rows)[chosen], gram.layout.centre
        bias, weights = bias - float(plane[: len(centre)] @ centre), plane.tolist()
    support = np.flatnonzero(work.beta[:size])
    support = support[np.argsort(chosen[support])]
    return PairTrace(
        negative=int(pairs.first[pair]),
        positive=int(pairs.second[pair]),
        steps=steps,
        n_steps=len(steps) + end.steps,
        gap=end.gap,
        support=chosen[support].tolist(),
        labels=signs[support].astype(int).tolist(),
        multipliers=np.abs(work.beta[support]).tolist(),
        bias=bias,
        weights=weights,
    )
