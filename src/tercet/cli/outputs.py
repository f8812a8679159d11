"""The files that a command is asked to write."""

from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path

from tercet.errors import ParameterError
from tercet.phrases import message
from tercet.runtime.file_kinds import require_replaceable
from tercet.runtime.files import is_open_on, redirected_to


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[str | Path | None], kinds: Iterable[str] = ()
) -> None:
    """Before the work starts, refuse an output that cannot be written or would replace an input.

    Writing refuses a file of another kind in any case. Give `kinds` where that would come late.
    """
    inputs = list(inputs)
    taken = {Path(name).resolve() for name in inputs if name and Path(name).is_file()}
    for output, kind in zip_longest(outputs, kinds):
        if output is None:
            continue
        is_piped_in = "-" in inputs and output.is_file() and is_open_on(0, output)
        if output.resolve() in taken or is_piped_in:
            raise ParameterError(message("files.in_use", path=output))
        if output.is_dir():
            raise ParameterError(message("files.is_folder", path=output))
        if not output.parent.is_dir():
            raise ParameterError(message("files.no_folder", folder=output.parent, name=output.name))
        if kind and redirected_to(output) is None:
            require_replaceable(output, kind)
        taken.add(output.resolve())
