"""Ending promptly and quietly on Ctrl-C, or when the system asks."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

# Windows has no SIGHUP, which comes when the terminal closes.
ENDING = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
GRACE_SECONDS = 0.7  # for the command to unwind and remove its unfinished files
_SHOW_CURSOR = "\x1b[?25h"  # a progress bar hides it


@contextmanager
def interruptible() -> Iterator[None]:
    """On a signal, unwind the block and exit with the shell's status for it: 130 for Ctrl-C."""
    heard: list[int] = []

    def unwind(number: int, _frame: object) -> None:
        heard.append(number)
        # Inside the compiler's callbacks the exception can only be printed, not raised.
        sys.unraisablehook = lambda _: None
        threading.excepthook = lambda _: None
        raise KeyboardInterrupt

    try:
        for number in ENDING:
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, unwind)
        _start_watchdog()
        yield
    finally:
        if heard:  # whatever error a library has turned the interruption into
            _stop_now(heard[0])


def _start_watchdog() -> None:
    """Python hears a signal only between its own steps, and compiling has some long ones."""
    listening, signalled = socket.socketpair()
    signalled.setblocking(False)
    signal.set_wakeup_fd(signalled.detach())

    def watch() -> None:
        while (number := listening.recv(1)[0]) not in ENDING:
            pass
        time.sleep(GRACE_SECONDS)
        _stop_now(number)

    threading.Thread(target=watch, daemon=True).start()


def _stop_now(signal_number: int) -> NoReturn:
    """An ordinary exit would wait for kernels on other threads."""
    with suppress(OSError):
        if sys.stderr.isatty():
            print(_SHOW_CURSOR, end="", file=sys.stderr, flush=True)
    os._exit(128 + signal_number)
