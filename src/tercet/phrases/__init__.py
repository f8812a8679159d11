"""Every sentence that a user reads, in each language.

`<lang>/<topic>.toml` holds a package's phrases. A phrase is a `str.format` template, or a pair of
them, `[singular, plural]`, chosen by the value `count`. A value may be another `Message`, an error
that holds one, or a list, which takes one of these formats:

    {rows:list}       1, 2, 3, 4, 5 and 7 more
    {columns:names}   'age', 'city'
    {learners:and}    id3, c45 and cart

A number after the format, as in `{columns:names20}`, says how many items to show.
"""

import tomllib
from functools import cache
from pathlib import Path
from string import digits
from typing import Any

from tercet.errors import ParameterError

LANGUAGES = ("en", "zh")
MOST_LISTED = 5


class Message(str):
    """An error or a note in English. It keeps its facts, so that `worded` can translate it."""

    key: str
    values: dict[str, Any]


def message(key: str, /, **values: Any) -> Message:
    """`message("tables.empty_rows", count=2)` fills in `empty_rows` of `tables.toml`."""
    english = Message(_fill(key, values, "en"))
    english.key, english.values = key, values
    return english


def worded(text: object, lang: str) -> str:
    """A message, or the error or warning that holds one, in `lang`. Other text stays as it is."""
    held = text.args[0] if isinstance(text, Exception) and text.args else text
    return _fill(held.key, held.values, lang) if isinstance(held, Message) else str(text)


class Phrases:
    """One topic in one language: `Phrases("zh", "explain")("rule.always", label="是")`."""

    def __init__(self, lang: str, topic: str) -> None:
        if lang not in LANGUAGES:
            raise ParameterError(message("common.no_language", lang=lang))
        self.lang, self.topic = lang, topic

    def __call__(self, key: str, /, **values: Any) -> str:
        return _fill(f"{self.topic}.{key}", values, self.lang)


@cache
def templates(topic: str, lang: str) -> dict[str, str | list[str]]:
    """A topic's phrases by key. A phrase in a section has the key `section.name`."""
    found: dict[str, str | list[str]] = {}
    file = Path(__file__).parent / lang / f"{topic}.toml"
    for name, entry in tomllib.loads(file.read_text("utf-8")).items():
        if isinstance(entry, dict):
            found |= {f"{name}.{key}": template for key, template in entry.items()}
        else:
            found[name] = entry
    return found


def _fill(key: str, values: dict[str, Any], lang: str) -> str:
    topic, _, name = key.partition(".")
    template = templates(topic, lang)[name]
    if isinstance(template, list):
        template = template[0 if values["count"] == 1 else 1]
    return template.format_map({name: _in_language(value, lang) for name, value in values.items()})


def _in_language(value: Any, lang: str) -> Any:
    if isinstance(value, Message | Exception):
        return worded(value, lang)
    return _Listing(value, lang) if isinstance(value, list) else value


class _Listing:
    def __init__(self, items: list[Any], lang: str) -> None:
        self.items, self.say = items, Phrases(lang, "common")

    def __repr__(self) -> str:
        return repr(self.items)

    def __format__(self, spec: str) -> str:
        if not spec:
            return repr(self)
        say, form = self.say, spec.rstrip(digits)
        shown = self.items[: int(spec.removeprefix(form) or MOST_LISTED)]
        words = [say("quoted", name=x) if form == "names" else worded(x, say.lang) for x in shown]
        if rest := len(self.items) - len(shown):
            return say("more", first=say("comma").join(words), count=rest)
        if form == "and" and len(words) > 1:
            return say("and", first=say("comma").join(words[:-1]), last=words[-1])
        return say("comma").join(words)
