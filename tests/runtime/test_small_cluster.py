"""A real scheduler on loopback, with one single-threaded worker or none."""

import os
import threading
import time

import pytest
from distributed import LocalCluster, get_worker

from tercet import TercetError
from tercet.runtime.jobs import run_jobs


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as started:
        yield started


def test_a_lone_worker_does_the_work_even_if_it_is_replaced(cluster, tmp_path):
    def work(folder, item, n_threads):
        if item == 2 and not (folder / "died").exists():
            (folder / "died").touch()
            os._exit(1)
        return item, os.getpid(), get_worker().state.nthreads

    done = run_jobs("Jobs", work, tmp_path, range(5), scheduler=cluster.scheduler_address)
    items, processes, threads = zip(*done, strict=True)
    assert items == (0, 1, 2, 3, 4) and set(threads) == {1}
    assert os.getpid() not in processes and (tmp_path / "died").exists()


@pytest.mark.parametrize("lost", ["workers", "all"])
def test_losing_the_cluster_is_a_clear_error(lost, cluster, monkeypatch):
    monkeypatch.setattr("tercet.runtime.cluster.WORKER_SECONDS", 0.5)
    ending = threading.Timer(1, cluster.close if lost == "all" else lambda: cluster.scale(0))
    ending.start()
    with pytest.raises(TercetError, match=r"not finish|no workers"):
        run_jobs(
            "Jobs", lambda *_: time.sleep(0.2), None, range(500), None, cluster.scheduler_address
        )
    ending.join()
