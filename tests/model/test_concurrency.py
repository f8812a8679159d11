import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tercet

FAMILIES = ["CARTClassifier", "BPNNClassifier", "SVMClassifier"]

FORKING = """
import os, signal, sys, numpy as np, tercet
x = np.random.default_rng(0).normal(size=(30_000, 4))
def predictions():
    return getattr(tercet, sys.argv[1])().fit(x[:2000], x[:2000, 0] > 0).predict(x)
before = predictions()
if (child := os.fork()) == 0:
    signal.alarm(60)
    os._exit(0 if (predictions() == before).all() else 1)
sys.exit(os.waitpid(child, 0)[1] != 0)
"""

ONE_KERNEL = """
import logging, numpy as np
from tercet.trainers.training_set import TrainingSet
logging.basicConfig(level="INFO")
print(TrainingSet.learn([[1], [3]], np.array([0, 1])).scaled(True, float)[1].numbers.tolist())
"""


@pytest.mark.parametrize("family", FAMILIES)
def test_one_model_predicts_from_many_threads(family):
    x = np.random.default_rng(0).normal(size=(20_000, 4))
    model = getattr(tercet, family)().fit(x[:300], x[:300, 0] > x[:300, 1]).model_
    parts = [x[start :: start % 7 + 1] for start in range(32)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(model.predict, parts))
    for part, found in zip(parts, together, strict=True):
        np.testing.assert_array_equal(found, model.predict(part))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("family", FAMILIES)
def test_fitting_and_predicting_work_after_a_fork(family):
    assert subprocess.run([sys.executable, "-c", FORKING, family], timeout=300).returncode == 0


def start_one_kernel(cache, before=""):
    return subprocess.Popen(
        [sys.executable, "-c", before + ONE_KERNEL],
        env=os.environ | {"NUMBA_CACHE_DIR": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_two_first_runs_compile_at_once_and_a_third_finds_their_work(tmp_path):
    firsts = [run.communicate() for run in [start_one_kernel(tmp_path) for _ in range(2)]]
    third = start_one_kernel(tmp_path).communicate()
    assert {printed.strip() for printed, _ in [*firsts, third]} == {"[[-1.0], [1.0]]"}
    assert any("Compiling" in said for _, said in firsts)
    assert third[1] == ""


def test_kernels_run_where_nothing_is_writable(tmp_path):
    # Permissions do not bind root, so refuse the call by which Numba probes a folder.
    read_only = "import tempfile\ndef refuse(**_): raise PermissionError\n"
    run = start_one_kernel(tmp_path, read_only + "tempfile.TemporaryFile = refuse\n")
    assert run.communicate()[0].strip() == "[[-1.0], [1.0]]"
    assert not list(tmp_path.rglob("*.nbi"))
