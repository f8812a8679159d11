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
    metric: options.Metric = "accuracy",
    effort: options.Effort = "normal",
    test: options.Test = None,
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
    check_outputs([output, report], [data, test])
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
            metric=metric,
            effort=effort,
            test=test,
            group=group,
            time=time,
            ignore=reading.ignored,
            seed=seed,
            n_jobs=jobs,
            **reading.file_options,
        )
    if output:
        result.model.save(output)
    if report:
        result.report(report, lang, command_line())
    emit(str(result), result.to_dict() if as_json else None, result.notes)
