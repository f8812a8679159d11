"""Notes on the data, in the reader's language.

A note is written in English. Another language words it afresh from its facts, if its phrases have
the note's kind under `[note]`.
"""

from typing import Any, NamedTuple

from tercet.report.words import Words, clipped
from tercet.tables.notes import Note

GRAVE_KINDS = ("leak", "many_classes")
LONGEST_NOTE = 800


class WordedNote(NamedTuple):
    text: str
    lang: str
    is_grave: bool  # it puts the verdict in doubt


def worded(note: str, say: Words) -> WordedNote:
    is_grave = isinstance(note, Note) and note.kind in GRAVE_KINDS
    if not isinstance(note, Note) or f"note.{note.kind}" not in say.templates:
        return WordedNote(clipped(note, LONGEST_NOTE), "en", is_grave)
    values = {name: _value(value, note.kind, say) for name, value in note.values.items()}
    return WordedNote(say(f"note.{note.kind}", **values), say("page.tag"), is_grave)


def _value(value: Any, kind: str, say: Words) -> Any:
    """Text is quoted, a list is listed, and a tuple fills the kind's phrase under `[item]`."""
    if isinstance(value, Note):
        return worded(value, say).text
    if isinstance(value, list):
        return say.listed(str(_value(item, kind, say)) for item in value)
    if isinstance(value, tuple):
        parts = [_value(part, kind, say) for part in value]
        if kind == "set_aside":
            parts[1] = say(f"reason.{value[1]}")
        return say(f"item.{kind}", part=parts)
    return say.quoted(value) if isinstance(value, str) else value
