import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Option

from tercet.cli import options
from tercet.cli.output import command_line, emit
from tercet.cli.outputs import check_outputs


@options.reads_table
def train(
    data: options.Data,
    reading: options.Reading,
    model: options.Learner,
    settings: options.Set = None,
    output: options.SaveAs = None,
    report: options.Report = None,
    test_size: Annotated[float, Option(help="The share to score on; 0 skips scoring.")] = 0.2,
    refit: Annotated[bool, Option(help="Fit again on all rows after scoring.")] = True,
    tune: Annotated[bool, Option("--tune", help="Search the settings not given.")] = False,
    task: options.Task = None,
    metric: options.Metric = None,
    effort: options.Effort = "normal",
    positive: options.Positive = None,
    cost: options.Cost = None,
    threshold: options.Threshold = None,
    test: options.Test = None,
    validation: options.Validation = None,
    prefer: options.Prefer = None,
    group: options.Group = None,
    time: options.Time = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    lang: options.Lang = "en",
    as_json: options.Json = False,
) -> None:
    """Score one learner on held-out rows, then fit it on all rows.

    Example: tercet train iris --model cart --set max_depth=3 -o iris.tercet
    """
    check_outputs([output, report], [data, test, validation], ["model", "page"])
    import tercet

    with redirect_stdout(sys.stderr):  # what `verbose` prints is progress, not a result
        result = tercet.train(
            data,
            model,
            reading.target,
            settings=options.parse_settings(settings),
            test_size=test_size,
            refit=refit,
            tune=tune,
            task=task,
            metric=metric,
            positive=positive,
            cost=cost,
            threshold=threshold,
            effort=effort,
            test=test,
            validation=validation,
            prefer=options.column_list(prefer),
            group=group,
            time=time,
            ignore=reading.ignored,
            keep=reading.kept,
            seed=seed,
            n_jobs=jobs,
            **reading.file_options,
        )
    if output:
        result.model.save(output)
    if report:
        result.report(report, lang, command_line())
    emit(result.to_text(lang), result.to_dict() if as_json else None, result.notes)
