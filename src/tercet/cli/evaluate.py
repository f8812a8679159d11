from tercet.cli import options
from tercet.cli.output import command_line, emit
from tercet.cli.outputs import check_outputs


@options.reads_table
def evaluate(
    model: options.ModelFile,
    data: options.Data,
    reading: options.Reading,
    positive: options.Positive = None,
    cost: options.Cost = None,
    threshold: options.Threshold = None,
    report: options.Report = None,
    lang: options.Lang = "en",
    as_json: options.Json = False,
) -> None:
    """Score a saved model on labelled rows.

    Example: tercet evaluate churn.tercet last-month.csv
    """
    check_outputs([report], [model, data])
    import tercet

    result = tercet.evaluate(
        tercet.load(model),
        data,
        reading.target,
        positive=positive,
        cost=cost,
        threshold=threshold,
        **reading.file_options,
    )
    if report:
        result.report(report, lang, command_line())
    emit(result.to_text(lang), result.to_dict() if as_json else None, result.notes)
