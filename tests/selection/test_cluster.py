"""Against a real scheduler and two workers, all on loopback."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from distributed import Client

import tercet


@pytest.fixture
def cluster(tmp_path):
    def start(*words):
        command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", address_file]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    address_file = tmp_path / "scheduler.json"
    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(scheduler_file=address_file, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield json.loads(address_file.read_text())["address"], client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def leaderboard(**options):
    x = np.random.default_rng(0).normal(size=(400, 5))
    table = pl.DataFrame(x).with_columns(y=x[:, 0] * x[:, 1] > 0)
    return tercet.compare(table, **options).leaderboard.drop("fit_seconds")


def test_a_cluster_gives_the_local_leaderboard_even_if_a_worker_is_killed(cluster):
    address, client, workers = cluster
    local = leaderboard()
    assert leaderboard(scheduler=address).equals(local)
    done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(done.values()) > 0

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(leaderboard, scheduler=address)
        while not (all(map(len, client.processing().values())) or running.done()):
            time.sleep(0.002)
        assert not running.done()
        workers[0].kill()
        assert running.result(timeout=120).equals(local)


def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(tercet.ParameterError, match=f"No Dask scheduler answers at {address}"):
            tercet.compare("iris", scheduler=address)
