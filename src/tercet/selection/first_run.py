"""Shortening the first comparison, in which all three families of learner must be compiled."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tercet import tree
from tercet.numerics.cache import cache_is_empty

_COMPILE_TREES = "compare iris --models id3,cart,c45 --jobs 1"


@contextmanager
def trees_compiling_meanwhile(wanted: bool) -> Iterator[None]:
    """Numba compiles on one thread, so let another process put the trees in the cache.

    They take as long as the network and the SVM together, and a comparison comes to them last.
    """
    # In a frozen application, `sys.executable` is the application itself.
    if not wanted or hasattr(sys, "frozen") or not cache_is_empty(Path(tree.__file__).parent):
        yield
        return
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "tercet", *_COMPILE_TREES.split()],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        cwd=Path(__file__).parent,  # where no file of the user's can be named "iris"
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as compiling:
        try:
            yield
        finally:
            compiling.kill()
