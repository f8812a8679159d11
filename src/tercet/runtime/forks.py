"""Polars' threads do not survive a fork, and work that is handed to them then waits for ever."""

import os
import sys
import threading
from functools import cache

from tercet.errors import TercetError

PROBE_SECONDS = 2

_inherited_polars = False


def inherited_polars() -> bool:
    """Whether this process was forked from one that had loaded Polars."""
    return _inherited_polars


def require_polars_threads() -> None:
    """Call this before work that needs Polars' threads, so that it is refused and does not hang."""
    if _inherited_polars and not _polars_answers():
        from tercet.phrases import message

        raise TercetError(message("runtime.polars_after_fork"))


@cache
def _polars_answers() -> bool:
    """It does if the parent only imported it, since its threads start on first use."""
    import polars as pl

    probe = threading.Thread(target=pl.LazyFrame({"x": [1]}).collect, daemon=True)
    probe.start()
    probe.join(PROBE_SECONDS)
    return not probe.is_alive()


def _note_fork() -> None:
    global _inherited_polars
    _inherited_polars = "polars" in sys.modules
    _polars_answers.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
