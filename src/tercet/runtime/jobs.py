"""Many independent jobs through joblib: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from threading import Event
from typing import Any, TypeVar

from tercet.errors import ParameterError
from tercet.runtime import progress
from tercet.runtime.threads import thread_count

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 3
WORKER_SECONDS = 10


def run_jobs[Shared, Item, Result](
    title: str,
    work: Callable[[Shared, Item, int], Result],
    shared: Shared,
    items: Sequence[Item],
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Result]:
    """`[work(shared, item, n_threads) for item in items]`; a cluster gets `shared` once a worker.

    `n_threads` is what a job may use without the jobs together exceeding the cores.
    """
    import joblib

    cores = thread_count(n_jobs)
    n_threads = 1 if scheduler else max(1, cores // len(items))
    # Threads, since the kernels release the GIL: no process to start, and no table to copy.
    backend = _cluster(scheduler, shared) if scheduler else joblib.parallel_config("threading")
    results, abandoned = [], Event()  # only the calling thread hears Ctrl-C
    job = joblib.delayed(work if scheduler else partial(progress.until, abandoned, work))
    with backend, progress.task(title, len(items)) as task:
        task.update(0)
        workers = -1 if scheduler else min(cores, len(items))
        parallel = joblib.Parallel(workers, return_as="generator", batch_size=1, pre_dispatch="all")
        try:
            for result in parallel(job(shared, item, n_threads) for item in items):
                results.append(result)
                task.update(len(results), f"{len(results)} of {len(items)}")
        finally:
            abandoned.set()
    return results


@contextmanager
def _cluster(address: str, shared: Any) -> Iterator[None]:
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise ParameterError('A scheduler needs Dask: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ParameterError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise ParameterError(
                f"The scheduler at {address} has no workers. Start one: dask worker {address}"
            ) from None
        with joblib.parallel_config("dask", client=client, scatter=[shared]):
            yield
