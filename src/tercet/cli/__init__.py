"""The command line: one short file a command, and no logic that the library lacks.

A command imports the library inside its function, so that `tercet --help` loads nothing heavy.
"""

import gc

import typer

from tercet.cli import compare, evaluate, export, inspect, predict, show, steps, train
from tercet.cli.interrupts import INTERRUPTED, stop_now, watch_for_interrupts
from tercet.cli.output import connect_streams, fail
from tercet.errors import TercetError
from tercet.runtime import progress

app = typer.Typer(
    help="From a table to a classifier you can read, trust and deploy.\n\n"
    "Try it: tercet compare iris",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    compare.compare,
    train.train,
    predict.predict,
    evaluate.evaluate,
    inspect.inspect,
    show.show,
    steps.steps,
    export.export,
):
    app.command()(command)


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
    watch_for_interrupts()
    connect_streams()
    try:
        app(prog_name="tercet")
    except TercetError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        fail("There is not enough memory. Use fewer rows or columns, or fewer --jobs.")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            stop_now()
        raise
    finally:
        gc.freeze()  # nor is there any point in a last collection
