"""The files that a command is asked to write."""

from collections.abc import Iterable
from pathlib import Path

from tercet.errors import ParameterError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Before the work starts, refuse an output that cannot be written or would replace an input."""
    taken = {Path(name).resolve() for name in inputs if name and Path(name).is_file()}
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise ParameterError(f"{output} is already in use here. Choose another output name.")
        if output.is_dir():
            raise ParameterError(f"{output} is a folder. Name a file to write.")
        if not output.parent.is_dir():
            raise ParameterError(f"There is no folder {output.parent} to write {output.name} in.")
        taken.add(output.resolve())
