"""Fitting a machine: one-against-one, each pair of classes by the route that suits its size."""

import math
import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tercet.arrays import Floats, Inputs, Ints, Longs
from tercet.runtime.progress import task
from tercet.runtime.threads import run_all, single_threaded_blas
from tercet.svm.blocks import BLOCK_LINES
from tercet.svm.calibration import fit_sigmoids, held_out_folds
from tercet.svm.decomposition import Decomposition
from tercet.svm.machine import KernelMachine
from tercet.svm.pairs import Pairs, solve_whole
from tercet.svm.problem import Problem, Settings
from tercet.svm.rows import empty_panel
from tercet.svm.smo import WorkingSet

TEXTBOOK_ROWS = 200  # in larger tables, a support vector for every duplicate would slow prediction
WHOLE_ROWS = 2400  # beyond this, a step costs less in a smaller working set
WHOLE_VALUES = 120_000  # beyond this the panel leaves the processor's cache
WHOLE_STEPS_A_ROW = 50  # a pair that needs more goes on by decomposition, which shrinks it
STEPS_BEFORE_NEWTON = 3
CACHE_SHARES = 2  # large pairs that can each have a full-sized share of the cache at once
BATCH_VISITS = 2**30  # steps times rows in one compiled call, at worst: Ctrl-C must wait for it


@dataclass(frozen=True)
class Fit:
    machine: KernelMachine
    support: Longs  # the row of each support vector
    steps: Longs  # by pair
    gap: float  # the largest of any pair: not below `tol` if the steps ran out


def fit(
    inputs: Inputs,
    labels: Ints,
    n_classes: int,
    weights: Floats | None,
    settings: Settings,
    *,
    probability: bool = False,
    n_threads: int = 1,
) -> Fit:
    problem = Problem(inputs, settings, n_threads)
    weights = np.ones(len(labels)) if weights is None else weights
    pairs = _solve(problem, Pairs.unsolved(labels, n_classes, settings.C * weights))
    if len(labels) <= TEXTBOOK_ROWS and isinstance(inputs.numbers, np.ndarray):
        pairs.share_between_duplicates(np.hstack([inputs.numbers, inputs.slots]))
    whole = _assemble(problem, pairs)
    if not probability:
        return whole

    folds, decisions = held_out_folds(labels, weights, n_classes), []
    for fold in folds:
        bounds = settings.C * weights
        bounds[fold] = 0
        pairs = _solve(problem, Pairs.unsolved(labels, n_classes, bounds))
        machine = _assemble(problem, pairs).machine
        decisions.append(machine.own_decisions(inputs.take(fold), labels[fold], n_threads))
    held = np.concatenate(folds)
    totals = np.bincount(labels, weights, n_classes).astype(np.float64)
    slopes, offsets = fit_sigmoids(np.concatenate(decisions), labels[held], weights[held], totals)
    return replace(whole, machine=replace(whole.machine, slopes=slopes, offsets=offsets))


def _assemble(problem: Problem, pairs: Pairs) -> Fit:
    """The machine that the solved pairs make."""
    places = np.flatnonzero(pairs.beta.any(axis=0))
    support = pairs.order[places]
    vectors, settings = problem.inputs.take(support), problem.settings
    numbers = vectors.numbers
    sparse: dict[str, Any] = {}
    if not isinstance(numbers, np.ndarray):
        sparse = {
            "sparse_columns": numbers.indices.astype(np.int64),
            "sparse_starts": numbers.indptr.astype(np.int64),
            "sparse_width": int(numbers.shape[1]),
        }
        numbers = numbers.data
    machine = KernelMachine(
        kernel=settings.kernel,
        gamma=settings.gamma,
        coef0=settings.coef0,
        degree=settings.degree,
        width=int(vectors.width),
        n_support=np.diff(np.searchsorted(places, pairs.starts)),
        numbers=np.ascontiguousarray(numbers),
        slots=np.ascontiguousarray(vectors.slots),
        dual_coef=pairs.beta.take(places, axis=1),
        intercept=pairs.bias,
        **sparse,
    )
    if settings.kernel == "linear":  # the bias was found for centred rows
        centre = problem.layout.centre
        machine.intercept[:] -= machine.hyperplanes[:, : len(centre)] @ centre
    return Fit(machine, support, pairs.steps, float(pairs.gap.max()))


def _solve(problem: Problem, pairs: Pairs) -> Pairs:
    settings = problem.settings
    most_rows = min(
        WHOLE_ROWS, WHOLE_VALUES // problem.values_a_row, (settings.cache_bytes / 8) ** 0.5
    )
    is_small = (pairs.sizes > 0) & (pairs.sizes <= most_rows)
    _solve_small(problem, pairs, np.flatnonzero(is_small), problem.precision)
    if problem.precision is np.float32:
        is_rough = (pairs.gap < settings.tol) & (_rounding(problem, pairs) > settings.tol / 2)
        _solve_small(problem, pairs, np.flatnonzero(is_small & is_rough), np.float64)
    unsolved = np.flatnonzero(~(pairs.gap < settings.tol))
    if len(unsolved):
        _solve_large(problem, pairs, unsolved)
    return pairs


def _rounding(problem: Problem, pairs: Pairs) -> Floats:
    """For each pair, about how far float32 has put its gradient out."""
    squares = np.zeros((len(pairs.beta), len(pairs.order) + 1))
    np.square(pairs.beta * problem.rounding[pairs.order], out=squares[:, :-1])
    by_class: Floats = np.add.reduceat(squares, pairs.starts[:-1], axis=1)
    by_pair: Floats = by_class[pairs.second - 1, pairs.first] + by_class[pairs.first, pairs.second]
    return np.sqrt(by_pair)


def _solve_small(problem: Problem, pairs: Pairs, which: Longs, precision: type) -> None:
    if not len(which):
        return
    rows, settings = problem.rows(precision), problem.settings
    steps_a_row = np.where(
        pairs.sizes >= problem.newton_rows, STEPS_BEFORE_NEWTON, WHOLE_STEPS_A_ROW
    )
    max_steps = np.minimum(5000 + steps_a_row * pairs.sizes, settings.step_limit(0))
    size = int(pairs.sizes[which].max())
    n_values = min(size * rows.width, int(rows.starts[-1]))
    batch = max(1, BATCH_VISITS // (int(max_steps.max() + 1) * (size + 200)))

    def solve_batch(start: int) -> None:
        work = WorkingSet.empty(empty_panel(rows, size, n_values))
        some = which[start : start + batch]
        solve_whole(problem.function, rows, pairs, some, work, settings.tol, max_steps)

    caches = settings.cache_bytes // (8 * size * size)
    run_all(solve_batch, range(0, len(which), batch), min(problem.n_threads, caches))


def _solve_large(problem: Problem, pairs: Pairs, which: Longs) -> None:
    cache_bytes = problem.settings.cache_bytes
    # A pair's share of the cache shapes its solution, so it must not depend on the threads.
    block_bytes = 8 * (int(pairs.sizes[which].max()) + 2 * BLOCK_LINES) ** 2
    share = min(block_bytes, cache_bytes // min(len(which), CACHE_SHARES))
    done = dict.fromkeys(which.tolist(), 0.0)
    abandoned = threading.Event()

    def solve_pair(pair: int) -> None:
        state = Decomposition(problem, pairs, pair, share)
        for gap in state.rounds():
            if abandoned.is_set():
                return
            done[pair] = max(done[pair], _progress(gap, problem.settings.tol))
            bar.update(sum(done.values()) if bar.display else 0, f"gap {gap:.3g}")
        pairs.beta[state.lines, state.places] = state.beta
        pairs.bias[pair], pairs.gap[pair], pairs.steps[pair] = state.bias(), state.gap, state.steps

    with task("Fitting the SVM", len(which)) as bar, single_threaded_blas():
        try:
            run_all(solve_pair, list(done), min(problem.n_threads, cache_bytes // max(share, 1)))
        finally:
            abandoned.set()  # after Ctrl-C, the other threads stop too


def _progress(gap: float, tol: float) -> float:
    """How far the gap has come, from 0 to 1, on a logarithmic scale. It starts at 2."""
    if gap < tol:
        return 1.0
    return math.log(2 / gap) / math.log(2 / tol) if gap < 2 else 0.0
