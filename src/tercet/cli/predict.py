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
    top: Annotated[
        int | None,
        Option(metavar="N", help="Only the N likeliest positives, or largest amounts, in order."),
    ] = None,
    interval: Annotated[
        float | None,
        Option(metavar="P", help="Add a range that holds the amount with this probability."),
    ] = None,
    positive: options.Positive = None,
    cost: options.Cost = None,
    threshold: options.Threshold = None,
    lang: options.Lang = "en",
    raw: Annotated[bool, Option("--raw", help="Do not guard CSV text such as =A1.")] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Add a saved model's prediction to each row of a table.

    DATA may be a folder of parts, and the output then a folder too.

    Example: tercet predict churn.tercet new-customers.csv --proba -o scored.xlsx
    """
    from tercet.model import load
    from tercet.scoring.folders import is_folder
    from tercet.scoring.scorer import Scorer, takes_parts
    from tercet.tables import ReadOptions

    if not (is_folder(data) and output and takes_parts(output)):
        check_outputs([output], [model, data])
    scorer = Scorer(
        load(model).deciding(positive, cost, threshold),
        ReadOptions(**reading.file_options),
        proba=proba,
        raw=raw,
        ignore=reading.ignored,
        explain=explain,
        lang=lang,
        top=top,
        interval=interval,
    )
    for line in scorer.write(data, output, jobs, scheduler):
        note(line)
