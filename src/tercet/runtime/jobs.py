"""Many independent jobs: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event

from tercet.phrases import message
from tercet.runtime import progress
from tercet.runtime.cluster import run_on_cluster
from tercet.runtime.threads import thread_count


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
    cores = thread_count(n_jobs)
    if not items:
        return []
    with progress.task(title, len(items)) as task:

        def report(n_done: int) -> None:
            task.update(n_done, message("runtime.jobs_done", done=n_done, total=len(items)))

        report(0)
        if scheduler:
            return run_on_cluster(scheduler, work, shared, items, report)
        return _run_on_threads(work, shared, items, report, cores)


def _run_on_threads[Shared, Item, Result](
    work: Callable[[Shared, Item, int], Result],
    shared: Shared,
    items: Sequence[Item],
    report: Callable[[int], None],
    cores: int,
) -> list[Result]:
    """Threads suffice, since kernels release the GIL: no process to start, no table to copy."""
    n_threads = max(1, cores // len(items))
    abandoned = Event()  # only the calling thread hears Ctrl-C
    pool = ThreadPoolExecutor(cores, thread_name_prefix="tercet-job")
    try:
        jobs = [
            pool.submit(progress.until, abandoned, work, shared, item, n_threads) for item in items
        ]
        for n_done, job in enumerate(as_completed(jobs), 1):
            job.result()
            report(n_done)
        return [job.result() for job in jobs]
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)
