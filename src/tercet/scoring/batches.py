"""A file of new rows, read by a model's schema a batch at a time."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import polars as pl

from tercet.arrays import UNSEEN, Floats, Longs
from tercet.errors import DataError
from tercet.features import Schema, Surprises, encode
from tercet.features.columns import Category
from tercet.features.matching import expected_columns
from tercet.features.profile import Profile, sample_of
from tercet.model import Model
from tercet.phrases import message
from tercet.scoring.shifts import column_shifts, shift_notes
from tercet.tables import ReadOptions
from tercet.tables.formats.opening import open_table
from tercet.targets import Classes

WATCHED_ROWS, WATCHED_SHARE = 2_000, 0.1  # of a batch, whichever is more, are binned for drift
FEW_CATEGORIES, MANY_ROWS = 5, 30  # so few are not all missing from so many by chance


@dataclass
class Tally:
    """What reading by a schema came across, over any number of batches and files."""

    schema: Schema
    profile: Profile | None = None  # if given, a marked shift from it is noted
    classes: Sequence[Category] = ()  # they show the labels in a table without a header
    remarks: list[str] = field(default_factory=list)
    surprises: Surprises = field(default_factory=Surprises)
    bins: Longs | None = None  # the rows in each of the profile's
    allows_blank_columns: bool = False  # where they are what is looked for

    @classmethod
    def of(cls, model: Model) -> Self:
        classes = model.classes.tolist() if isinstance(model.target_type, Classes) else ()
        return cls(model.pruned_schema, model.profile, classes)

    def watch(self, matrix: Floats) -> None:
        if self.profile is not None:
            sample = sample_of(matrix, max(WATCHED_ROWS, int(WATCHED_SHARE * len(matrix))))
            self._add_bins(self.profile.count(self.schema, sample))

    def add(self, other: Tally) -> None:
        self.remarks += other.remarks
        self.surprises.add(other.surprises)
        if other.bins is not None:
            self._add_bins(other.bins)

    def _add_bins(self, bins: Longs) -> None:
        self.bins = bins if self.bins is None else self.bins + bins

    def notes(self) -> list[str]:
        notes = [*dict.fromkeys(self.remarks), *self.surprises.notes()]
        if self.profile is not None and self.bins is not None:
            notes += shift_notes(column_shifts(self.profile, self.schema, self.bins))
        return notes


def coded_batches(
    source: Any,
    target: str | None,
    options: ReadOptions,
    tally: Tally,
    whole: bool = False,
) -> Generator[tuple[pl.DataFrame, Floats]]:
    """A table's rows as they were typed, some at a time, each batch with its coded matrix.

    With `whole` there is one batch, which is quicker, and its numbers may arrive parsed.
    """
    expected = expected_columns(tally.schema, target, tally.classes)
    with open_table(source, options, expected) as raw:
        schema, tally.surprises.usual_mark = tally.schema, raw.decimal
        tally.surprises.notation = {"numeric": options.decimal, "date": options.date_order}
        numeric = {column.name for column in schema.columns if column.kind == "numeric"}
        for batch in [raw.whole(set(raw.names) - numeric)] if whole else raw.batches():
            matrix = encode(schema, batch, tally.surprises)
            if tally.allows_blank_columns:
                tally.surprises.blank.clear()
            tally.surprises.notes()  # refuses a column of the wrong kind before anything is written
            if any(note.key == "tables.no_header" for note in raw.notes):
                _refuse_misplaced(schema, matrix)
            if tally.profile and tally.surprises.n_rows == len(matrix) >= MANY_ROWS:
                _refuse_renamed(schema, tally.profile, matrix, tally.surprises)
            tally.watch(matrix)
            yield batch, matrix
        tally.remarks += raw.notes


def _refuse_renamed(schema: Schema, profile: Profile, matrix: Floats, surprises: Surprises) -> None:
    """New categories may come, but M and F for male and female leave the model nothing."""
    for position, column in enumerate(schema.columns):
        are_renamed = (
            surprises.n_new_values[column.name] == len(column.categories) <= FEW_CATEGORIES
        )
        must_stay = len(column.categories) > 1 and not profile.clocks[position]  # as months do not
        if must_stay and are_renamed and not (matrix[:, position] >= 0).any():
            facts = {"known": list(column.categories), "cell": surprises.examples[column.name]}
            raise DataError(message("scoring.renamed_categories", name=column.name, **facts))


def _refuse_misplaced(schema: Schema, matrix: Floats) -> None:
    """With no header to go by, columns in another order show only by their values."""
    strange = (matrix == UNSEEN).all(axis=0) & (schema.n_categories > 0)
    if len(matrix) >= 5 and strange.sum() > 1:
        raise DataError(message("scoring.misplaced", names=schema.names))
