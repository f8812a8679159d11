from typing import Annotated

from typer import Option

from tercet.cli import options
from tercet.cli.output import command_line, emit
from tercet.cli.outputs import check_outputs


@options.reads_table
def compare(
    data: options.Data,
    reading: options.Reading,
    output: options.SaveAs = None,
    report: options.Report = None,
    models: Annotated[str | None, Option(metavar="A,B", help="Compare only these.")] = None,
    task: options.Task = None,
    metric: options.Metric = None,
    effort: options.Effort = "normal",
    positive: options.Positive = None,
    cost: options.Cost = None,
    threshold: options.Threshold = None,
    test: options.Test = None,
    group: options.Group = None,
    time: options.Time = None,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    lang: options.Lang = "en",
    as_json: options.Json = False,
) -> None:
    """Tune and rank the learners and their blend, and save the best.

    Example: tercet compare churn.csv --target churn --report churn.html -o churn.tercet
    """
    check_outputs([output, report], [data, test], ["model", "page"])
    import tercet

    result = tercet.compare(
        data,
        reading.target,
        models=models,
        task=task,
        metric=metric,
        positive=positive,
        cost=cost,
        threshold=threshold,
        effort=effort,
        test=test,
        group=group,
        time=time,
        ignore=reading.ignored,
        keep=reading.kept,
        seed=seed,
        n_jobs=jobs,
        scheduler=scheduler,
        **reading.file_options,
    )
    if output:
        result.best.save(output)
    if report:
        result.report(report, lang, command_line())
    emit(result.to_text(lang), result.to_dict() if as_json else None, result.notes)
