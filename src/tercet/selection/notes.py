"""Warnings, kept as the notes of a result."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from tercet.phrases import Message


@contextmanager
def warnings_as_notes(notes: list[str]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    said = (next(iter(getattr(warning.message, "args", ())), "") for warning in caught)
    notes += dict.fromkeys(text if isinstance(text, Message) else str(text) for text in said)
