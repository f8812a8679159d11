from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from tercet.cli import options
from tercet.cli.output import emit
from tercet.cli.outputs import check_outputs
from tercet.phrases import message, worded
from tercet.runtime.files import write_whole
from tercet.runtime.terminal import printable


@options.reads_table
def export(
    model: options.ModelFile,
    reading: options.Reading,
    to: Annotated[Literal["sql", "onnx", "python"], Option(help="What to write.")],
    output: Annotated[Path, Option("--output", "-o", help="The file to write.")],
    dialect: Annotated[
        str | None, Option(metavar="NAME", help="For SQL: sqlite (default), duckdb or postgres.")
    ] = None,
    table: Annotated[
        str | None, Option(metavar="NAME", help="For SQL: the table to score. Default: data.")
    ] = None,
    check: Annotated[
        str | None, Option(metavar="DATA", help="Check the export on this table's rows too.")
    ] = None,
    positive: options.Positive = None,
    cost: options.Cost = None,
    threshold: options.Threshold = None,
    lang: options.Lang = "en",
) -> None:
    """Write a model as SQL, ONNX or plain Python, once it has been run and found equal.

    Example: tercet export churn.tercet --to sql --table customers --check new.csv -o churn.sql
    """
    check_outputs([output], [model, check])
    from tercet.export import checked_export
    from tercet.model import load
    from tercet.tables import ReadOptions

    read_as = ReadOptions(**reading.file_options)
    deciding = load(model).deciding(positive, cost, threshold)
    result = checked_export(
        deciding, to, dialect=dialect, table=table, check=check, read_as=read_as
    )
    write_whole(output, result.content)
    emit(worded(message("export.wrote", path=printable(output), account=result.account), lang))
