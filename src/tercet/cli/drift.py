from tercet.cli import options
from tercet.cli.output import emit


@options.reads_table
def drift(
    model: options.ModelFile,
    data: options.Data,
    reading: options.Reading,
    jobs: options.Jobs = None,
    lang: options.Lang = "en",
    as_json: options.Json = False,
) -> None:
    """Check whether new rows are still like those that a model learned from.

    Example: tercet drift churn.tercet this-month.csv
    """
    import tercet

    result = tercet.drift(tercet.load(model), data, n_jobs=jobs, **reading.file_options)
    emit(result.to_text(lang), result.to_dict() if as_json else None, result.notes)
