import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from tercet import ParameterError
from tercet.runtime.threads import (
    core_count,
    run_all,
    run_blocks,
    single_threaded_blas,
    thread_count,
)


def test_results_keep_their_order_and_calls_may_nest():
    table = run_all(lambda a: run_all(lambda b: a * b, range(20), 4), range(20), 4)
    assert table == np.outer(range(20), range(20)).tolist()


def test_an_error_stops_further_items():
    begun = []

    def work(item):
        begun.append(item)
        if item == 0:
            raise KeyError(item)
        threading.Event().wait(0.01)

    with pytest.raises(KeyError):
        run_all(work, range(1000), 2)
    assert len(begun) < 500


@pytest.mark.parametrize("n_threads", [1, 3])
def test_blocks_cover_the_range_alike_on_any_number_of_threads(n_threads):
    blocks = []
    run_blocks(lambda *block: blocks.append(block), 10, 4, n_threads)
    assert sorted(blocks) == [(0, 4), (4, 8), (8, 10)]


def test_n_jobs_counts_as_in_joblib():
    assert thread_count(None) == thread_count(-1) == thread_count(10**6) == core_count()
    assert thread_count(1) == thread_count(-(10**6)) == 1
    with pytest.raises(ParameterError):
        thread_count(0)


def test_blas_gets_its_threads_back_after_the_last_user():
    def counts():
        return [lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"]

    with single_threaded_blas():
        pass
    before = counts()
    with single_threaded_blas():
        with single_threaded_blas():
            pass
        assert set(counts()) == {1}
    assert counts() == before


def printed_by(program, **environment):
    command = [sys.executable, "-c", f"from tercet.runtime.threads import *\n{program}"]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


def test_pythons_own_count_of_cores_is_obeyed():
    assert printed_by("print(thread_count(8))", PYTHON_CPU_COUNT="1") == "1"


def test_a_workers_share_of_the_cores_is_obeyed():
    assert printed_by("print(thread_count(None))", NUMBA_NUM_THREADS="1") == "1"


def test_a_containers_quota_is_obeyed(monkeypatch, tmp_path):
    quota, real_open, exists = tmp_path / "cpu.max", open, os.path.exists
    quota.write_text("100000 100000")

    def moved(path):
        return quota if path == "/sys/fs/cgroup/cpu.max" else path

    monkeypatch.setattr("builtins.open", lambda path, *a, **k: real_open(moved(path), *a, **k))
    monkeypatch.setattr("os.path.exists", lambda path: exists(moved(path)))
    assert core_count.__wrapped__() == 1


def test_work_goes_on_where_no_thread_can_start():
    program = "import atexit; atexit.register(lambda: print(run_all(abs, [-1, -2], 2)))"
    assert printed_by(program) == "[1, 2]"
