"""Phrases in the reader's language.

A package that speaks keeps one file a language, `phrases/<lang>.toml`. A phrase is a
`str.format` template, or a pair of them, `[singular, plural]`, chosen by the value `count`.
"""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from tercet.errors import ParameterError

LANGUAGES = ("en", "zh")


class Phrases:
    """`Phrases("zh")("rule.always", label="是")` fills in `always` of the section `[rule]`."""

    def __init__(self, lang: str = "en", package: str = "tercet.explain") -> None:
        if lang not in LANGUAGES:
            raise ParameterError(f"There is no language {lang!r}. Use {' or '.join(LANGUAGES)}.")
        self.lang = lang
        self.templates = _read_templates(package, lang)

    def __call__(self, key: str, /, **values: Any) -> str:
        template = self.templates[key]
        if isinstance(template, list):
            template = template[0 if values["count"] == 1 else 1]
        return template.format_map(values)


@cache
def _read_templates(package: str, lang: str) -> dict[str, str | list[str]]:
    sections = tomllib.loads((files(package) / "phrases" / f"{lang}.toml").read_text("utf-8"))
    return {
        f"{name}.{key}": template
        for name, section in sections.items()
        for key, template in section.items()
    }
