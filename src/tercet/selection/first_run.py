"""Shortening the first comparison, in which every learner must be compiled."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tercet import tree
from tercet.numerics.cache import cache_is_empty

# A comparison comes to these last, and the first group takes as long as all the other learners.
_GROUPS = {
    "classification": ["id3,cart,c45,forest", "boost"],
    "regression": ["cart,forest", "boost"],
}
_IRIS_TARGETS = {"classification": "species", "regression": "sepal width (cm)"}


@contextmanager
def compiling_meanwhile(task: str, spare_cores: int) -> Iterator[None]:
    """Numba compiles on one thread, so let other processes put some learners in the cache."""
    # In a frozen application, `sys.executable` is the application itself.
    is_useful = not hasattr(sys, "frozen") and cache_is_empty(Path(tree.__file__).parent)
    with ExitStack() as running:
        for models in _GROUPS[task][: spare_cores if is_useful else 0]:
            running.callback(running.enter_context(_comparing_iris(task, models)).kill)
        yield


def _comparing_iris(task: str, models: str) -> subprocess.Popen[bytes]:
    options = ["--target", _IRIS_TARGETS[task], "--task", task, "--models", models, "--jobs", "1"]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "tercet", "compare", "iris", *options],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        cwd=Path(__file__).parent,  # where no file of the user's can be named "iris"
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
