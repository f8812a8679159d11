from tercet.tables.formats.opening import open_table
from tercet.tables.options import ExpectedColumns


def read_batches(source, options, names=()):
    """A table's rows as prediction reads them: some at a time, with text as it was typed."""
    with open_table(source, options, ExpectedColumns(names[:-1], names[-1:])) as raw:
        yield from raw.batches()
