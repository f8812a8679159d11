"""Ending promptly on Ctrl-C."""

import os
import signal
import socket
import sys
import threading
import time
from typing import NoReturn

INTERRUPTED = 130  # the status with which Typer answers Ctrl-C
GRACE_SECONDS = 0.7  # for the command to unwind and remove its unfinished files
_SHOW_CURSOR = "\x1b[?25h"  # a progress bar hides it


def stop_now() -> NoReturn:
    """An ordinary exit would wait for kernels on other threads."""
    if sys.stderr.isatty():
        sys.stderr.write(_SHOW_CURSOR)
    sys.stderr.flush()
    os._exit(INTERRUPTED)


def watch_for_interrupts() -> None:
    """Python hears Ctrl-C only between its own steps, and compiling has some long ones."""
    listening, signalled = socket.socketpair()
    signalled.setblocking(False)
    signal.set_wakeup_fd(signalled.detach())

    def watch() -> None:
        while listening.recv(1) != bytes([signal.SIGINT]):
            pass
        time.sleep(GRACE_SECONDS)
        stop_now()

    threading.Thread(target=watch, daemon=True).start()
