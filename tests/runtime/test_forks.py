import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

IN_A_CHILD = """
import os, signal, sys, numpy as np, polars as pl, tercet
{before}
if (child := os.fork()) == 0:
    signal.alarm(60)
    try:
        print({work}, flush=True)
    except tercet.TercetError as error:
        print(error, flush=True)
    os._exit(0)
sys.exit(os.waitpid(child, 0)[1] != 0)
"""

FITTED = """
random = np.random.default_rng(0)
x, y = random.normal(size=(2, 3000))
city = [None if n % 9 == 0 else "abc"[n % 3] for n in range(3000)]
mixed = pl.DataFrame({"x": x, "y": y, "city": city})
mixed = mixed.with_columns(kind=pl.col("city").cast(pl.Categorical))
frames = [mixed, mixed.select("x", "y")]
models = [tercet.CARTClassifier().fit(frame, x > y).model_ for frame in frames]
answers = lambda: [model.predict(frame).tolist() for model, frame in zip(models, frames)]
expected = answers()
"""


def in_a_child(before, work):
    program = IN_A_CHILD.format(before=before, work=work)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_polars_frame_is_predicted_after_a_fork():
    assert in_a_child(FITTED, "answers() == expected") == "True"


def test_a_table_is_read_after_a_fork_or_refused_if_polars_lost_its_threads():
    work = "len(tercet.read_table('iris'))"
    assert in_a_child("", work) == "150"
    assert '"spawn"' in in_a_child(work, work)
