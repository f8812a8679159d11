"""The command line: one short file a command, and no logic that the library lacks.

A command imports the library inside its function, so that `tercet --help` loads nothing heavy.
"""

import gc
import os
import sys

import typer

from tercet.cli import compare, drift, evaluate, export, inspect, predict, show, steps, train
from tercet.cli.failures import failures_reported
from tercet.cli.interrupts import interruptible
from tercet.cli.language import MultilingualGroup, with_language
from tercet.cli.output import connect_streams
from tercet.runtime import progress

app = typer.Typer(
    help="From a table to a model you can read, trust and deploy.\n\nTry it: tercet compare iris",
    add_completion=False,
    cls=MultilingualGroup,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    compare.compare,
    train.train,
    predict.predict,
    evaluate.evaluate,
    drift.drift,
    inspect.inspect,
    show.show,
    steps.steps,
    export.export,
):
    app.command()(with_language(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from tercet import __version__

        print(f"tercet {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    context.with_resource(progress.shown())


def main() -> None:
    # Importing and compiling make many objects and little garbage: collecting often would take a
    # fifth of a short run.
    gc.set_threshold(200_000)
    _configure_libraries()
    connect_streams()
    with interruptible(), failures_reported():
        status = app(None if sys.argv[1:] else ["--help"], "tercet", standalone_mode=False)
    gc.freeze()  # nor is there any point in a last collection
    sys.exit(status)


def _configure_libraries() -> None:
    """They read these as they load."""
    os.environ["MPLBACKEND"] = "agg"  # a notebook passes on its own, which may not be installed
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Tercet shares out the work itself
    if (cores := os.process_cpu_count()) and "PYTHON_CPU_COUNT" in os.environ:
        os.environ.setdefault("POLARS_MAX_THREADS", str(cores))
