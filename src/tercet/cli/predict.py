from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from tercet.cli import options
from tercet.cli.output import note
from tercet.cli.outputs import check_outputs


@options.reads_table
def predict(
    model: options.ModelFile,
    data: options.Data,
    reading: options.Reading,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .csv, .xlsx or .parquet file. Default: standard output."),
    ] = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    explain: Annotated[bool, Option("--explain", help="Add the reason for each row.")] = False,
    lang: options.Lang = "en",
    raw: Annotated[bool, Option("--raw", help="Do not guard CSV text such as =A1.")] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Add a saved model's prediction to each row of a table.

    DATA may be a folder of parts, and the output then a folder too.

    Example: tercet predict churn.tercet new-customers.csv --proba -o scored.xlsx
    """
    folder_to_folder = Path(data).is_dir() and output and (output.is_dir() or not output.suffix)
    if not folder_to_folder:
        check_outputs([output], [model, data])
    from tercet.model import load
    from tercet.scoring.scorer import Scorer
    from tercet.tables import ReadOptions

    scorer = Scorer(load(model), ReadOptions(**reading.file_options), proba, raw, reading.ignored)
    if explain:
        from tercet.explain import explain_rows

        scorer = replace(scorer, explain=partial(explain_rows, lang=lang))
    for line in scorer.write(data, output, jobs, scheduler):
        note(line)
