"""The sections of a report. Each is a function of a `Subject`, and gives None if it is empty."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup


class Section(NamedTuple):
    id: str  # its anchor, and the key of its heading among the phrases
    sentences: Sequence[str]  # what it shows, above the body; empty ones are passed over
    body: Markup
    caption: Sequence[str] = ()  # how to read it, below the body
