from tercet.cli import options
from tercet.cli.output import emit


@options.reads_table
def inspect(
    data: options.Data,
    reading: options.Reading,
    task: options.Task = None,
    group: options.Group = None,
    time: options.Time = None,
    lang: options.Lang = "en",
    as_json: options.Json = False,
) -> None:
    """Show how a table is read, and what is wrong with it.

    Example: tercet inspect churn.xlsx --target churn
    """
    from tercet.datasets import load_dataset
    from tercet.tables import ReadOptions

    dataset = load_dataset(
        data,
        reading.target,
        reading.ignored,
        ReadOptions(**reading.file_options),
        keep=reading.kept,
        task=task,
        group=group,
        time=time,
    )
    emit(dataset.to_text(lang), dataset.to_dict() if as_json else None, dataset.notes)
