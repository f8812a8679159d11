"""Notes on the data, in the reader's language."""

from typing import NamedTuple

from tercet import phrases
from tercet.report.words import Words, clipped

GRAVE = ("datasets.leak", "datasets.many_classes")
LONGEST_NOTE = 800


class WordedNote(NamedTuple):
    text: str
    lang: str
    is_grave: bool  # it puts the verdict in doubt


def worded(note: str, say: Words) -> WordedNote:
    text = clipped(phrases.worded(note, say.lang), LONGEST_NOTE)
    if not isinstance(note, phrases.Message):
        return WordedNote(text, "en", is_grave=False)
    return WordedNote(text, say("page.tag"), note.key in GRAVE)
