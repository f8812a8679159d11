"""`--lang`, which every command takes. Only one that words its own result need declare it."""

import functools
import inspect
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from typer.core import TyperGroup

from tercet.cli import options
from tercet.phrases import LANGUAGES
from tercet.runtime.terminal import speak


class MultilingualGroup(TyperGroup):
    """Sets the language before the other arguments are parsed, so that their errors are in it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = [*args, *(f"{name}={value}" for name, value in pairwise(args))]
        speak(next((lang for lang in LANGUAGES if f"--lang={lang}" in given), "en"))
        return super().parse_args(ctx, args)


def with_language(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, accepting `--lang` whether or not it has a use for the value."""
    parameters = dict(inspect.signature(command).parameters)
    if "lang" in parameters:
        return command

    @functools.wraps(command)
    def accepting(lang: str, **given: Any) -> None:
        command(**given)

    parameters["lang"] = inspect.Parameter(
        "lang", inspect.Parameter.KEYWORD_ONLY, default="en", annotation=options.Lang
    )
    accepting.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    accepting.__annotations__ = {name: given.annotation for name, given in parameters.items()}
    return accepting
