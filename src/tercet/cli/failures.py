"""Turning what a user can put right into one plain message and exit status 2."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from tercet.cli.output import fail
from tercet.errors import TercetError
from tercet.phrases import message

_SYSTEM_CAUSES = {
    errno.ENOENT: "cli.system.no_file",
    errno.EACCES: "cli.system.no_permission",
    errno.EISDIR: "cli.system.is_folder",
    errno.ENOSPC: "cli.system.no_space",
    errno.EROFS: "cli.system.read_only",
}
# Typer states these mistakes only as English sentences.
_TYPER_SENTENCES = {
    "cli.usage.no_choice": r"Value error, (?P<value>.*) is not one of (?P<choices>.*)\.",
    "cli.usage.not_whole": r"Input should be a valid integer.*",
    "cli.usage.not_number": r"Input should be a valid number.*",
    "cli.usage.too_small": r"Input should be greater than or equal to (?P<least>.*)",
    "cli.usage.extra": r"Got unexpected extra argument\(s\) \((?P<words>.*)\)",
    "cli.usage.needs_value": r"Option (?P<name>.*) requires an argument\.",
    "cli.usage.takes_no_value": r"Option (?P<name>.*) does not take a value\.",
    "cli.usage.misspelt_command": r"No such command (?P<name>.*)\. Did you mean (?P<close>.*)\?",
    "cli.usage.no_command": r"No such command (?P<name>.*)\.",
}


@contextmanager
def failures_reported() -> Iterator[None]:
    no_memory = message("cli.no_memory")  # by then there may be none to read the phrases into
    try:
        yield
    except TercetError as error:
        fail(error)
    except typer.TyperException as error:
        fail(_usage_mistake(error))
    except OSError as error:
        fail(_system_failure(error))
    except MemoryError:
        fail(no_memory)


def _usage_mistake(error: typer.TyperException) -> str:
    match error:
        case typer.BadParameter(param=parameter, message=detail) if parameter:
            name = parameter.get_error_hint()
            key = "cli.usage.bad_value" if detail else "cli.usage.missing"
            return message(key, name=name, detail=_translatable(detail))
        case object(option_name=name, possibilities=close):
            key = "cli.usage.misspelt_option" if close else "cli.usage.no_option"
            return message(key, name=name, close=sorted(close or ()))
    return message("cli.usage.other", detail=_translatable(error.message))


def _translatable(sentence: str) -> str:
    for key, pattern in _TYPER_SENTENCES.items():
        if found := re.fullmatch(pattern, sentence):
            return message(key, **found.groupdict())
    return sentence


def _system_failure(error: OSError) -> str:
    known = _SYSTEM_CAUSES.get(error.errno or 0)
    cause = message(known) if known else error.strerror or str(error)
    if error.filename:
        return message("cli.system.with_file", file=error.filename, cause=cause)
    return message("cli.system.alone", cause=cause)
