"""Running jobs on the workers of a Dask scheduler."""

import operator
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from tercet.errors import ParameterError, TercetError
from tercet.phrases import message

CONNECT_SECONDS = 3
WORKER_SECONDS = 30  # how long a cluster may be without workers, as while one is replaced


def run_on_cluster[Shared, Item, Result](
    address: str,
    work: Callable[[Shared, Item, int], Result],
    shared: Shared,
    items: Sequence[Item],
    report: Callable[[int], None],
) -> list[Result]:
    """`[work(shared, item, 1) for item in items]`. `report` hears how many have finished."""
    with _connect(address) as client, client.as_current(), warnings.catch_warnings():
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        # The table goes as a task's result and is not scattered, so that the scheduler can make
        # it again when every worker that held it is lost. `partial` keeps Dask from looking inside.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            table = client.submit(partial(_itself, shared), pure=False)
            jobs = [partial(_run, work, item) for item in items]
            futures = client.map(operator.call, jobs, [table] * len(jobs), pure=False)
            return _gather(client, futures, report)
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise TercetError(message("runtime.cluster_lost", address=address)) from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ParameterError(message("runtime.needs_dask")) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ParameterError(message("runtime.no_scheduler", address=address)) from error


def _gather(client: Any, futures: list[Any], report: Callable[[int], None]) -> list[Any]:
    from distributed import wait

    waiting, address = set(futures), client.scheduler.address
    while waiting:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise ParameterError(message("runtime.no_workers", address=address)) from None
        try:
            finished, waiting = wait(waiting, timeout=1, return_when="FIRST_COMPLETED")
        except TimeoutError:
            continue
        for future in finished:
            if future.status == "error":
                future.result()
        report(len(futures) - len(waiting))
    return list(client.gather(futures))


def _itself[Shared](shared: Shared) -> Shared:
    return shared


def _run(work: Callable[..., Any], item: Any, shared: Any) -> Any:
    return work(shared, item, 1)
