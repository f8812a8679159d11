from pathlib import Path
from typing import Annotated, Literal, get_args

from typer import Option

from tercet.cli import options
from tercet.cli.output import emit
from tercet.cli.outputs import check_outputs
from tercet.errors import ParameterError
from tercet.phrases import message

Format = Literal["text", "rules", "dict", "dot", "svg", "png"]


def show(
    model: options.ModelFile,
    form: Annotated[
        Format | None, Option("--format", "-f", help="Default: as the output's name ends, or text.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write to this file.")] = None,
    max_leaves: Annotated[
        int | None, Option(min=0, help="Fold a drawing to this many leaves; 0 draws them all.")
    ] = None,
    lang: options.Lang = "en",
) -> None:
    """Show a model: a tree, a scorecard's points or a summary, as text or as a drawing.

    Example: tercet show iris.tercet -o iris.svg
    """
    check_outputs([output], [model])
    ending = output.suffix.lower().removeprefix(".") if output else ""
    if ending in ("pdf", "jpg", "jpeg", "gif", "eps"):
        raise ParameterError(message("explain.error.drawing_name", path=output))
    chosen = form or (ending if ending in get_args(Format) else "text")
    if chosen == "png" and output is None:
        raise ParameterError(message("explain.error.png_file"))
    from tercet.explain import render
    from tercet.model.model import DRAWN_LEAVES, load
    from tercet.runtime.files import write_whole

    leaves = DRAWN_LEAVES if max_leaves is None else max_leaves or None
    shown = render(load(model), chosen, lang, leaves)
    if output:
        write_whole(output, shown + "\n" if isinstance(shown, str) else shown)
    else:
        emit(str(shown))
