"""Finding a schema's columns in a table of new rows: by their names, or else by their values."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from tercet.errors import DataError
from tercet.features.columns import Category, Column, Schema, Vocabulary
from tercet.features.sources import GivenTable
from tercet.phrases import message
from tercet.tables.names import name_key
from tercet.tables.options import ExpectedColumns, Row
from tercet.tables.spelling import means_blank

COLUMNS_JUDGED = 30  # from each end of a table without a header


def match_columns(schema: Schema, source: GivenTable) -> list[int]:
    """Where each of the schema's columns is in the source: by name, if both have names."""
    in_order = list(range(len(schema.columns)))
    if source.names == schema.names:
        return in_order
    if source.names is not None:
        found = _positions_by_name(schema.names, source.names)
        missing = [name for name, position in found.items() if position is None]
        if not missing:
            return [position for position in found.values() if position is not None]
        if schema.named and not source.is_numbered:
            facts = {"count": len(missing), "missing": missing, "names": source.names}
            raise DataError(message("features.missing_columns", **facts))
        numbers = list(map(str, in_order))
        if not schema.named and sorted(source.names) == sorted(numbers):
            return np.argsort(list(map(int, source.names))).tolist()  # type: ignore[no-any-return]
    if source.n_columns != len(in_order):
        facts = {"given": source.n_columns, "expected": len(in_order), "names": schema.names}
        raise DataError(message("features.other_width", **facts))
    return in_order


def _positions_by_name(wanted: list[str], given: list[str]) -> dict[str, int | None]:
    exact = {name: position for position, name in enumerate(given)}
    found = {name: exact.get(name) for name in wanted}
    if None in found.values():
        # A missing "Age" may not borrow the model's own "age", nor choose between two likely names.
        spare = defaultdict(list)
        for name in exact.keys() - found.keys():
            spare[name_key(name)].append(exact[name])
        for name in wanted:
            if found[name] is None and len(spare[name_key(name)]) == 1:
                found[name] = spare[name_key(name)].pop()
    return found


def expected_columns(
    schema: Schema, target: str | None, classes: Sequence[Category] = ()
) -> ExpectedColumns:
    """What `open_table` should know of a model. `classes` help to spot a column of labels."""
    columns = {column.name: column for column in schema.columns}
    others = dict.fromkeys(n for n in (target, *schema.source_names) if n and n not in columns)

    labels = Vocabulary(tuple(classes))

    def holds(name: str, cell: str) -> bool | None:
        if name == target:
            return labels.find(cell) is not None
        column = columns.get(name) or next(
            (c for c in schema.columns if name_key(c.name) == name_key(name)), None
        )
        if column is None:
            return False
        return None if column.n_withheld else column.vocabulary.find(cell) is not None

    names_for = partial(_names_by_values, schema, target, labels)
    return ExpectedColumns(schema.names, list(others), names_for, holds)


def _names_by_values(
    schema: Schema, target: str | None, classes: Vocabulary, rows: list[Row]
) -> list[str] | None:
    """The training table's columns, with or without the target and those that were set aside."""
    target = target or f"column_{len(schema.columns) + 1}"
    source = list(schema.source_names or [*schema.names, target])
    kept = {*schema.names, target}
    orders = [
        source,
        [name for name in source if name != target],
        [name for name in source if name in kept],
        [*schema.names, target],
        schema.names,
    ]
    width = len(rows[0])
    fitting = list(dict.fromkeys(tuple(order) for order in orders if len(order) == width))
    if len(fitting) < 2:
        return list(fitting[0]) if fitting else None

    cells = [
        [cell for cell in column if not means_blank(cell)] for column in zip(*rows, strict=True)
    ]
    misfits = {order: _misfit(schema, target, classes, order, cells) for order in fitting}
    best, second, *_ = sorted(fitting, key=misfits.__getitem__)
    if misfits[second] - misfits[best] < 0.2:
        raise DataError(message("features.which_columns", one=list(best), other=list(second)))
    return list(best)


def _misfit(
    schema: Schema, target: str, classes: Vocabulary, order: Sequence[str], cells: list[list[str]]
) -> float:
    """Roughly how many columns hold what they did not hold in training, under these names."""
    columns = {column.name: column for column in schema.columns}
    named = list(zip(order, cells, strict=True))
    total = 0.0
    for name, texts in dict(named[:COLUMNS_JUDGED] + named[-COLUMNS_JUDGED:]).items():
        if texts and name in columns:
            total += _share_strange(columns[name], texts)
        elif texts and name == target and classes.known:
            # A column of nothing but classes speaks for itself, though less than a misfit does.
            total += sum(classes.find(text) is None for text in texts) / len(texts) - 0.25
    return total


def _share_strange(column: Column, texts: Collection[str]) -> float:
    if column.kind == "categorical":
        n_unseen = sum(column.vocabulary.find(text) is None for text in texts)
        return 0 if column.n_withheld else n_unseen / len(texts)
    import polars as pl

    from tercet.features.parsing import parse_as

    try:
        values = parse_as(column, pl.Series(list(texts)), column.notation).values
    except DataError:
        return 1
    values = values.dt.year() if column.kind == "date" else values
    n_usual = values.is_between(*column.span).sum() if column.span else values.count()
    return 1 - int(n_usual) / len(texts)
