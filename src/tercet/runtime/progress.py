"""Progress of long work. The library reports it; only inside `shown()` is anything drawn.

Each report is also a chance to stop work that nobody is waiting for.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from threading import Event
from time import monotonic
from typing import TYPE_CHECKING, Any

from tercet.runtime.terminal import spoken

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

QUIET_SECONDS = 0.5  # work that ends sooner draws nothing

# Pool threads start without it, so the many fits of a comparison draw no bars of their own.
_display: ContextVar[Progress | None] = ContextVar("display", default=None)
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


@dataclass
class ProgressBar:
    """One bar. `update` may be called from any thread."""

    display: Progress | None = None
    bar: TaskID | None = None
    show_after: float = 0.0
    abandoned: Event | None = field(default_factory=_abandoned.get)

    def update(self, done: float, detail: str = "") -> None:
        if self.abandoned is not None and self.abandoned.is_set():
            raise KeyboardInterrupt
        if self.display is not None and self.bar is not None and monotonic() > self.show_after:
            self.display.update(self.bar, completed=done, detail=spoken(detail), visible=True)
            self.display.start()


@contextmanager
def task(title: str, total: float | None) -> Iterator[ProgressBar]:
    """A bar while the block runs. Its title and details are messages."""
    display = _display.get()
    if display is None:
        yield ProgressBar()
        return
    bar = display.add_task(spoken(title), total=total, detail="", visible=False)
    try:
        yield ProgressBar(display, bar, monotonic() + QUIET_SECONDS)
    finally:
        display.remove_task(bar)
        if not display.tasks:
            display.stop()


def until[Result](abandoned: Event, work: Callable[..., Result], *arguments: Any) -> Result:
    """`work(*arguments)`, which is interrupted at its first report after `abandoned` is set."""
    context = copy_context()
    context.run(_abandoned.set, abandoned)
    return context.run(work, *arguments)


@contextmanager
def shown(wanted: bool = True) -> Iterator[None]:
    """Draw the tasks that start inside this block, if standard error is a terminal or notebook."""
    if not wanted or _display.get() is not None:
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    token = _display.set(display if console.is_terminal or console.is_jupyter else None)
    try:
        yield
    finally:
        _display.reset(token)
