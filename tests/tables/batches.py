from tercet.tables import open_table


def read_batches(source, options, expected=()):
    """A table's rows as prediction reads them: some at a time, with text as it was typed."""
    with open_table(source, options, expected) as raw:
        yield from raw.batches()
