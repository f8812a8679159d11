"""Fitting a machine: an amount as one problem, and classes as one problem for each pair."""

import math
import threading
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from tercet import limits
from tercet.arrays import Floats, Inputs, Ints, Longs
from tercet.phrases import message
from tercet.runtime.progress import ProgressBar, task
from tercet.runtime.threads import run_all, single_threaded_blas
from tercet.svm.blocks import BLOCK_LINES
from tercet.svm.calibration import fit_sigmoids, held_out_folds
from tercet.svm.decomposition import Decomposition
from tercet.svm.dual import DualProblem
from tercet.svm.gram import GramMatrix, SolverSettings
from tercet.svm.machine import KernelMachine, RegressionMachine
from tercet.svm.pairs import ClassPairs, solve_whole
from tercet.svm.rows import empty_panel
from tercet.svm.smo import WorkingSet
from tercet.svm.support import SupportVectorModel

TEXTBOOK_ROWS = 200  # in larger tables, a support vector for every duplicate would slow prediction
WHOLE_ROWS = 2400  # beyond this, a step costs less in a smaller working set
WHOLE_VALUES = 120_000  # beyond this the panel leaves the processor's cache
WHOLE_STEPS_A_ROW = 50  # a pair that needs more goes on by decomposition, which shrinks it
STEPS_BEFORE_NEWTON = 3
CACHE_SHARES = 2  # large pairs that can each have a full-sized share of the cache at once
BATCH_VISITS = 2**30  # steps times rows in one compiled call, at worst: Ctrl-C must wait for it


@dataclass(frozen=True)
class FittedMachine[Machine: SupportVectorModel]:
    machine: Machine
    support: Longs  # the row of each support vector
    steps: Longs  # by problem
    gap: float  # the largest of any problem: not below `tol` if the steps ran out


def fit_amounts(
    inputs: Inputs,
    amounts: Floats,
    weights: Floats | None,
    settings: SolverSettings,
    epsilon: float,
    n_threads: int = 1,
) -> FittedMachine[RegressionMachine]:
    """The solver's rules of thumb expect amounts in standard units, as labels of +1 and -1 are."""
    gram = GramMatrix(inputs, settings, n_threads)
    bounds = settings.C * (np.ones(len(amounts)) if weights is None else weights)
    rows = np.flatnonzero(bounds)
    dual = DualProblem(rows, amounts[rows], -bounds[rows], bounds[rows], epsilon)
    state = Decomposition(gram, dual, np.zeros(len(rows)), 0, settings.cache_bytes)
    with task(message("svm.fitting"), 1) as bar, single_threaded_blas():
        for gap in state.rounds():
            bar.update(_progress(gap, settings.tol), _gap_text(bar, gap))
    used = np.flatnonzero(state.beta)
    machine = RegressionMachine(
        **_kernel_and_vectors(gram, rows[used]),
        dual_coef=state.beta[used][None],
        intercept=np.array([state.bias()]),
    )
    _undo_centring(machine, gram)
    return FittedMachine(machine, rows[used], np.array([state.steps]), state.gap)


def fit_classes(
    inputs: Inputs,
    labels: Ints,
    n_classes: int,
    weights: Floats | None,
    settings: SolverSettings,
    *,
    probability: bool = False,
    n_threads: int = 1,
) -> FittedMachine[KernelMachine]:
    limits.SVM_CLASSES.check(n_classes, message("svm.target"))
    gram = GramMatrix(inputs, settings, n_threads)
    weights = np.ones(len(labels)) if weights is None else weights
    pairs = _solve(gram, ClassPairs.unsolved(labels, n_classes, settings.C * weights))
    if len(labels) <= TEXTBOOK_ROWS and isinstance(inputs.numbers, np.ndarray):
        pairs.share_between_duplicates(np.hstack([inputs.numbers, inputs.slots]))
    whole = _assemble(gram, pairs)
    if not probability:
        return whole

    folds, decisions = held_out_folds(labels, weights, n_classes), []
    for fold in folds:
        bounds = settings.C * weights
        bounds[fold] = 0
        pairs = _solve(gram, ClassPairs.unsolved(labels, n_classes, bounds))
        machine = _assemble(gram, pairs).machine
        decisions.append(machine.own_decisions(inputs.take(fold), labels[fold], n_threads))
    held = np.concatenate(folds)
    totals = np.bincount(labels, weights, n_classes).astype(np.float64)
    slopes, offsets = fit_sigmoids(np.concatenate(decisions), labels[held], weights[held], totals)
    return replace(whole, machine=replace(whole.machine, slopes=slopes, offsets=offsets))


def _assemble(gram: GramMatrix, pairs: ClassPairs) -> FittedMachine[KernelMachine]:
    """The machine that the solved pairs make."""
    places = np.flatnonzero(pairs.beta.any(axis=0))
    support = pairs.order[places]
    machine = KernelMachine(
        **_kernel_and_vectors(gram, support),
        n_support=np.diff(np.searchsorted(places, pairs.starts)),
        dual_coef=pairs.beta.take(places, axis=1),
        intercept=pairs.bias,
    )
    _undo_centring(machine, gram)
    return FittedMachine(machine, support, pairs.steps, float(pairs.gap.max()))


def _kernel_and_vectors(gram: GramMatrix, support: Longs) -> dict[str, Any]:
    """Those fields of a `SupportVectorModel`."""
    vectors, settings = gram.inputs.take(support), gram.settings
    fields = {name: getattr(settings, name) for name in ("kernel", "gamma", "coef0", "degree")}
    fields |= {"width": int(vectors.width), "slots": np.ascontiguousarray(vectors.slots)}
    numbers = vectors.numbers
    if isinstance(numbers, np.ndarray):
        return fields | {"numbers": np.ascontiguousarray(numbers)}
    return fields | {
        "numbers": numbers.data,
        "sparse_columns": numbers.indices.astype(np.int64),
        "sparse_starts": numbers.indptr.astype(np.int64),
        "sparse_width": int(numbers.shape[1]),
    }


def _undo_centring(machine: SupportVectorModel, gram: GramMatrix) -> None:
    """The bias was found for centred rows, which matters to a linear kernel alone."""
    if machine.kernel == "linear":
        centre = gram.layout.centre
        machine.intercept[:] -= machine.hyperplanes[:, : len(centre)] @ centre


def _solve(gram: GramMatrix, pairs: ClassPairs) -> ClassPairs:
    settings = gram.settings
    most_rows = min(
        WHOLE_ROWS, WHOLE_VALUES // gram.values_a_row, (settings.cache_bytes / 8) ** 0.5
    )
    is_small = (pairs.sizes > 0) & (pairs.sizes <= most_rows)
    _solve_small(gram, pairs, np.flatnonzero(is_small), gram.precision)
    if gram.precision is np.float32:
        is_rough = (pairs.gap < settings.tol) & (_rounding(gram, pairs) > settings.tol / 2)
        _solve_small(gram, pairs, np.flatnonzero(is_small & is_rough), np.float64)
    unsolved = np.flatnonzero(~(pairs.gap < settings.tol))
    if len(unsolved):
        _solve_large(gram, pairs, unsolved)
    return pairs


def _rounding(gram: GramMatrix, pairs: ClassPairs) -> Floats:
    """For each pair, about how far float32 has put its gradient out."""
    rounding = gram.rounding[pairs.order]
    errors = (pairs.beta[:, a:b] * rounding[a:b] for a, b in pairwise(pairs.starts))
    by_class = np.column_stack([np.square(part).sum(axis=1) for part in errors])
    by_pair: Floats = by_class[pairs.second - 1, pairs.first] + by_class[pairs.first, pairs.second]
    return np.sqrt(by_pair)


def _solve_small(gram: GramMatrix, pairs: ClassPairs, which: Longs, precision: type) -> None:
    if not len(which):
        return
    rows, settings = gram.rows(precision), gram.settings
    steps_a_row = np.where(pairs.sizes >= gram.newton_rows, STEPS_BEFORE_NEWTON, WHOLE_STEPS_A_ROW)
    max_steps = np.minimum(5000 + steps_a_row * pairs.sizes, settings.step_limit(0))
    size = int(pairs.sizes[which].max())
    n_values = min(size * rows.width, int(rows.starts[-1]))
    batch = max(1, BATCH_VISITS // (int(max_steps.max() + 1) * (size + 200)))

    def solve_batch(start: int) -> None:
        work = WorkingSet.empty(empty_panel(rows, size, n_values))
        some = which[start : start + batch]
        solve_whole(gram.function, rows, pairs, some, work, settings.tol, max_steps)

    caches = settings.cache_bytes // (8 * size * size)
    run_all(solve_batch, range(0, len(which), batch), min(gram.n_threads, caches))


def _solve_large(gram: GramMatrix, pairs: ClassPairs, which: Longs) -> None:
    cache_bytes = gram.settings.cache_bytes
    # A pair's share of the cache shapes its solution, so it must not depend on the threads.
    block_bytes = 8 * (int(pairs.sizes[which].max()) + 2 * BLOCK_LINES) ** 2
    share = min(block_bytes, cache_bytes // min(len(which), CACHE_SHARES))
    done = dict.fromkeys(which.tolist(), 0.0)
    abandoned = threading.Event()

    def solve_pair(pair: int) -> None:
        cells, steps = pairs.members(pair)[:2], int(pairs.steps[pair])
        state = Decomposition(gram, pairs.dual(pair), pairs.beta[cells], steps, share)
        for gap in state.rounds():
            if abandoned.is_set():
                return
            done[pair] = max(done[pair], _progress(gap, gram.settings.tol))
            bar.update(sum(done.values()) if bar.display else 0, _gap_text(bar, gap))
        pairs.beta[cells] = state.beta
        pairs.bias[pair], pairs.gap[pair], pairs.steps[pair] = state.bias(), state.gap, state.steps

    with task(message("svm.fitting"), len(which)) as bar, single_threaded_blas():
        try:
            run_all(solve_pair, list(done), min(gram.n_threads, cache_bytes // max(share, 1)))
        finally:
            abandoned.set()  # after Ctrl-C, the other threads stop too


def _gap_text(bar: ProgressBar, gap: float) -> str:
    return message("svm.gap", gap=gap) if bar.display else ""


def _progress(gap: float, tol: float) -> float:
    """How far the gap has come, from 0 to 1, on a logarithmic scale. It starts at 2."""
    if gap < tol:
        return 1.0
    return math.log(2 / gap) / math.log(2 / tol) if gap < 2 else 0.0
