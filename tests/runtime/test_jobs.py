import threading

import pytest

from tercet.runtime import progress
from tercet.runtime.jobs import run_jobs
from tercet.runtime.threads import core_count


@pytest.mark.skipif(core_count() < 2, reason="needs two jobs at once")
def test_running_jobs_stop_when_their_caller_does():
    begun, stopped = threading.Event(), threading.Event()

    def work(shared, fails, n_threads):
        if fails:
            begun.wait(30)
            raise KeyError
        with progress.task("Endless", None) as task:
            begun.set()
            try:
                while not stopped.wait(0.01):
                    task.update(0)
            finally:
                stopped.set()

    with pytest.raises(KeyError):
        run_jobs("Jobs", work, None, [True, False])
    has_stopped = stopped.wait(30)
    stopped.set()
    assert has_stopped
