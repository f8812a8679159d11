"""Turning new rows into a coded matrix by a saved schema, without inferring anything."""

import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.arrays import UNSEEN, Array, Floats, Sparse
from tercet.errors import DataError, TercetWarning
from tercet.features.columns import Column, Schema
from tercet.features.sources import Cells, Distinct, Source, distinct
from tercet.features.values import day_of, days, is_blank, is_date, is_number, plain
from tercet.phrases import message
from tercet.tables.names import name_key
from tercet.tables.spelling import means_blank

if TYPE_CHECKING:
    import polars as pl


@dataclass
class Surprises:
    """Cells that the schema did not expect, counted over any number of batches for one note."""

    unseen: Counter[str] = field(default_factory=Counter)  # by column
    unreadable: Counter[str] = field(default_factory=Counter)
    readable: Counter[str] = field(default_factory=Counter)
    examples: dict[str, object] = field(default_factory=dict)
    # By kind, the decimal mark or date order that the user gave, or that the table has shown.
    notation: dict[str, str | None] = field(default_factory=dict)
    read_by: dict[str, str] = field(default_factory=dict)  # by column, the notation so far

    def add(self, other: Surprises) -> None:
        self.unseen += other.unseen
        self.unreadable += other.unreadable
        self.readable += other.readable
        self.examples = other.examples | self.examples

    def notes(self) -> list[str]:
        for name, count in self.unreadable.items():
            if count > self.readable[name]:
                raise DataError(
                    f"Column {name!r} held numbers or dates in training, but most of it is now "
                    f"text such as {self.examples[name]!r}. Check that it is the same column."
                )
        return [
            message(
                f"features.{kind}",
                count=counts.total(),
                columns=[
                    message("features.cells", name=name, count=n, cell=self.examples[name])
                    for name, n in counts.most_common()
                ],
            )
            for kind, counts in (("unseen", self.unseen), ("strays", self.unreadable))
            if counts
        ]


def encode(
    schema: Schema, table: Any, surprises: Surprises | None = None, widen: bool = True
) -> Floats | Sparse:
    """`table` as a coded matrix. Surprises become warnings, unless the caller collects them.

    Without `widen`, float32 stays as it is, for a `Model` to convert a block at a time.
    """
    if (  # already coded; for one row, looking any further would cost more than the prediction
        type(table) is np.ndarray
        and schema.all_numeric
        and (table.dtype == np.float64 or (table.dtype == np.float32 and not widen))
        and table.shape[1:] == (len(schema.columns),)
        and table.flags.forc
    ):
        return table
    source = Source(table)
    positions = match_columns(schema, source)
    if schema.all_numeric and positions == list(range(source.n_columns)):
        numbers = source.numbers()
        if numbers is not None:
            return numbers
    found = Surprises() if surprises is None else surprises
    matrix = np.empty((source.n_rows, len(schema.columns)), order="F")
    columns = list(zip(schema.columns, map(source.column, positions), strict=True))
    _note_notation(columns, found)
    for index, (column, cells) in enumerate(columns):
        matrix[:, index] = encode_column(column, cells, found)
    if surprises is None:
        for sentence in found.notes():
            warnings.warn(sentence, TercetWarning, stacklevel=4)
    return matrix


def match_columns(schema: Schema, source: Source) -> list[int]:
    """Where each of the schema's columns is in the source: by name, if both have names."""
    expected = len(schema.columns)
    if source.names == schema.names:
        return list(range(expected))
    if source.names is not None:
        found = _positions_by_name(schema.names, source.names)
        missing = [name for name, position in found.items() if position is None]
        if not missing:
            return [position for position in found.values() if position is not None]
        if schema.named:
            facts = {"count": len(missing), "missing": missing, "names": source.names}
            raise DataError(message("features.missing_columns", **facts))
    if source.n_columns != expected:
        facts = {"given": source.n_columns, "expected": expected, "names": schema.names}
        raise DataError(message("features.other_width", **facts))
    return list(range(expected))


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


def _note_notation(columns: list[tuple[Column, Cells]], surprises: Surprises) -> None:
    """A table may be saved again in another locale, and only some of its columns show it."""
    for kind in ("numeric", "date"):
        own = [(column, cells) for column, cells in columns if column.kind == kind]
        texts = [_texts(cells) for _, cells in own if not isinstance(cells, np.ndarray)]
        trained_on_several = len({column.notation for column, _ in own} - {None}) > 1
        settled = trained_on_several or surprises.notation.get(kind)
        if not settled and sum(len(text) > 0 for text in texts) > 1:
            import polars as pl

            from tercet.tables.kinds import notation_of

            shown = notation_of([pl.Series(text, dtype=pl.String) for text in texts])
            surprises.notation[kind] = shown.decimal if kind == "numeric" else shown.date_order


def _texts(cells: pl.Series | Distinct) -> pl.Series | list[str]:
    if isinstance(cells, Distinct):
        return [value for value in cells.values if isinstance(value, str)]
    return cells


def encode_column(column: Column, cells: Cells, surprises: Surprises) -> Floats:
    if column.kind == "categorical":
        return _encode_categories(column, distinct(cells), surprises)
    if isinstance(cells, np.ndarray):
        return _encode_array(column, cells)
    if isinstance(cells, Distinct):
        return _encode_objects(column, cells, surprises)
    return _encode_text(column, cells, surprises)


def _encode_categories(column: Column, cells: Distinct, surprises: Surprises) -> Floats:
    def code_of(value: Any) -> float:
        if is_blank(value):
            return np.nan
        value = plain(value)
        if (code := column.vocabulary.find(value)) is not None:
            return code
        # A column that was all blank in training has no say in any prediction.
        return np.nan if not column.categories or means_blank(str(value)) else UNSEEN

    codes = [code_of(value) for value in cells.values]
    coded = cells.spread(codes)
    if UNSEEN in codes:
        surprises.unseen[column.name] += int(np.count_nonzero(coded == UNSEEN))
        surprises.examples.setdefault(column.name, plain(cells.values[codes.index(UNSEEN)]))
    return coded


def _encode_array(column: Column, cells: Array) -> Floats:
    holds_dates = cells.dtype.kind == "M"
    coded = days(cells) if holds_dates else cells.astype(np.float64, copy=False)
    if holds_dates != (column.kind == "date") and not np.isnan(coded).all():
        then, now = ("numbers", "dates") if holds_dates else ("dates", "numbers")
        raise DataError(f"Column {column.name!r} held {then} in training but holds {now} now.")
    return coded


def _encode_objects(column: Column, cells: Distinct, surprises: Surprises) -> Floats:
    coded = np.full(len(cells.values), np.nan)
    texts: dict[int, str] = {}
    for position, value in enumerate(cells.values):
        if is_blank(value):
            continue
        if column.kind == "date" and is_date(value):
            coded[position] = day_of(value)
        elif column.kind == "numeric" and (is_number(value) or isinstance(value, bool)):
            coded[position] = value
        else:
            texts[position] = str(value)
    by_row = cells.spread(coded)
    if texts:
        import polars as pl

        surprises.readable[column.name] += int(np.count_nonzero(~np.isnan(by_row)))
        text = pl.Series(column.name, [*map(texts.get, range(len(coded))), None], dtype=pl.String)
        parsed = _encode_text(column, text.gather(cells.positions), surprises)
        by_row = np.where(np.isnan(by_row), parsed, by_row)
    return by_row


def _encode_text(column: Column, cells: pl.Series, surprises: Surprises) -> Floats:
    from tercet.tables.dates import parse_dates
    from tercet.tables.numbers import EITHER_MARK, parse_numbers

    parse = parse_dates if column.kind == "date" else parse_numbers
    earlier = surprises.read_by.get(column.name)
    notation = earlier or surprises.notation.get(column.kind) or column.notation
    parsed = parse(cells.alias(column.name), notation)
    if earlier and parsed.notation != earlier:
        option = "--date-order" if column.kind == "date" else "--decimal"
        raise DataError(
            f"Column {column.name!r} shows only part-way down how it is written, so its first rows "
            f"were misread. Give {option} {parsed.notation}"
        )
    if parsed.notation and parsed.notation != EITHER_MARK and not parsed.values.dtype.is_integer():
        surprises.read_by[column.name] = parsed.notation
    surprises.readable[column.name] += parsed.values.count()
    if parsed.strays.count:
        surprises.unreadable[column.name] += parsed.strays.count
        surprises.examples.setdefault(column.name, parsed.strays.examples[0])
    return _encode_array(column, parsed.values.to_numpy())
