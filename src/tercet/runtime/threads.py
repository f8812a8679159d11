"""Running `nogil` kernels on Python threads.

Numba's own `parallel=True` is not used: depending on its threading layer it is unsafe under
concurrent callers or after a fork.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from numbers import Integral
from typing import Any

from tercet.errors import ParameterError
from tercet.phrases import message


@cache
def core_count() -> int:
    """The cores that this process may use."""
    import joblib

    # Python obeys PYTHON_CPU_COUNT; joblib obeys a container's quota; both obey the affinity.
    cores = min(os.process_cpu_count() or 1, int(joblib.cpu_count()))
    # joblib sets this in its workers, as under `cross_val_score(n_jobs=-1)`, to share the cores.
    share = os.environ.get("NUMBA_NUM_THREADS", "")
    return min(cores, int(share) or 1) if share.isdecimal() else cores


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs` as a number of threads: None or -1 is every core, -2 all but one, and so on."""
    if n_jobs is None:
        return core_count()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ParameterError(message("runtime.bad_jobs", given=repr(n_jobs)))
    return min(n_jobs, core_count()) if n_jobs > 0 else max(1, core_count() + 1 + n_jobs)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(1, core_count() - 1), thread_name_prefix="tercet")


def run_all[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], n_threads: int
) -> list[Result]:
    """`[work(item) for item in items]`, on the calling thread and up to `n_threads - 1` others.

    The caller takes items too and never waits for a helper that has not begun, so calls may nest
    and a busy pool only costs speed. After an error or Ctrl-C no further item is begun.
    """
    if n_threads < 2 or len(items) < 2:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    positions = iter(range(len(items)))
    errors: list[BaseException] = []

    def take_items() -> None:
        try:
            for position in positions:
                results[position] = work(items[position])
        finally:
            for _ in positions:
                pass

    def assist(busy: threading.Lock) -> None:
        with busy:
            try:
                take_items()
            except BaseException as error:
                errors.append(error)

    helpers = [threading.Lock() for _ in range(min(n_threads, len(items)) - 1)]
    with suppress(RuntimeError):  # no thread can start: a limit on them, or Python is ending
        for busy in helpers:
            _pool().submit(assist, busy)
    take_items()
    for busy in helpers:
        with busy:  # a helper that begins after this finds no item left
            pass
    if errors:
        raise errors[0]
    return results


def run_blocks(work: Callable[[int, int], object], count: int, block: int, n_threads: int) -> None:
    """`work(start, stop)` over `range(count)`. The blocks do not depend on the thread count."""
    if count <= block:
        work(0, count)
    else:
        starts = range(0, count, block)
        run_all(lambda start: work(start, min(start + block, count)), starts, n_threads)


class _BlasLimit:
    """BLAS's thread count belongs to the process, so overlapping users share one limit."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.limiter: Any = None


_blas_limit = _BlasLimit()


@cache
def _blas_libraries() -> Any:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries already loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS's threads from multiplying with ours, and its sums in one order."""
    limit = _blas_limit
    with limit.lock:
        if limit.users == 0:
            limit.limiter = _blas_libraries().limit(limits=1)
        limit.users += 1
    try:
        yield
    finally:
        with limit.lock:
            limit.users -= 1
            if limit.users == 0:
                limit.limiter.restore_original_limits()


def _forget_threads() -> None:
    """A forked child has none of its parent's threads, and their locks may be held."""
    global _blas_limit
    _pool.cache_clear()
    _blas_limit = _BlasLimit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
