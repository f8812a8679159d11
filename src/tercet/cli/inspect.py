from tercet.cli import options
from tercet.cli.output import emit


@options.reads_table
def inspect(data: options.Data, reading: options.Reading, as_json: options.Json = False) -> None:
    """Show how a table is read, and what is wrong with it.

    Example: tercet inspect churn.xlsx --target churn
    """
    from tercet.datasets import load_dataset
    from tercet.tables import ReadOptions

    dataset = load_dataset(
        data, reading.target, reading.ignored, ReadOptions(**reading.file_options)
    )
    emit(str(dataset), dataset.to_dict() if as_json else None, dataset.notes)
