"""From a file of new rows to a file of predictions, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from tercet.arrays import UNSEEN, Floats
from tercet.errors import DataError, ParameterError
from tercet.features import Schema, Surprises, encode
from tercet.features.columns import Column
from tercet.model.model import Model
from tercet.phrases import message
from tercet.runtime import progress
from tercet.runtime.jobs import run_jobs
from tercet.tables import ReadOptions, find_column, open_table, write_batches
from tercet.tables.formats.raw import batch_rows
from tercet.tables.numbers import EITHER_MARK

PART_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".pq", ".xlsx")


@dataclass
class Tally:
    """What reading by a schema came across, over any number of batches and files."""

    remarks: list[str] = field(default_factory=list)
    surprises: Surprises = field(default_factory=Surprises)

    def add(self, other: Tally) -> None:
        self.remarks += other.remarks
        self.surprises.add(other.surprises)

    def notes(self) -> list[str]:
        return [*dict.fromkeys(self.remarks), *self.surprises.notes()]


def coded_batches(
    source: Any,
    schema: Schema,
    target: str | None,
    options: ReadOptions,
    tally: Tally,
    whole: bool = False,
) -> Iterator[tuple[pl.DataFrame, Floats]]:
    """A table's rows as they were typed, some at a time, each batch with its coded matrix.

    With `whole` there is one batch, which is quicker, and its numbers may arrive parsed.
    """
    expected = [*schema.names, target or ""]
    with open_table(source, options, expected) as raw:
        schema = _with_decimal_mark(schema, raw.decimal)
        tally.surprises.notation = {"numeric": options.decimal, "date": options.date_order}
        numeric = {column.name for column in schema.columns if column.kind == "numeric"}
        for batch in [raw.whole(set(raw.names) - numeric)] if whole else raw.batches():
            matrix = encode(schema, batch, tally.surprises)
            tally.surprises.notes()  # refuses a column of the wrong kind before anything is written
            if any(note.key == "tables.no_header" for note in raw.notes):
                _refuse_misplaced(schema, matrix)
            yield batch, matrix
        tally.remarks += raw.notes


def _refuse_misplaced(schema: Schema, matrix: Floats) -> None:
    """With no header to go by, columns in another order show only by their values."""
    strange = (matrix == UNSEEN).all(axis=0) & (schema.n_categories > 0)
    if len(matrix) >= 5 and strange.sum() > 1:
        raise DataError(message("scoring.misplaced", names=schema.names))


def _with_decimal_mark(schema: Schema, usual: str | None) -> Schema:
    """The mark that is usual in this file's format outranks that of the training file."""

    def revised(column: Column) -> Column:
        agrees = usual is None or (usual, column.notation) == (EITHER_MARK, ",")
        return column if agrees or column.kind != "numeric" else replace(column, notation=usual)

    return replace(schema, columns=tuple(map(revised, schema.columns)))


@dataclass(frozen=True)
class Scorer:
    """Writes the input's columns, then `prediction` and, with `proba`, `probability_<class>`."""

    model: Model
    options: ReadOptions = field(default_factory=ReadOptions)
    proba: bool = False
    raw: bool = False  # leave text that a spreadsheet would run as it is
    ignore: Sequence[str | int] = ()  # input columns to leave out of the output
    explain: Callable[[Model, Floats], list[str]] | None = None  # for a column `explanation`

    def write(
        self,
        source: Any,
        output: Path | None = None,
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> list[str]:
        """Score a table, or a folder of its parts, and return the notes."""
        if isinstance(source, str | Path) and source != "-" and Path(source).is_dir():
            return self._write_folder(Path(source), output, n_jobs, scheduler).notes()
        if scheduler:
            raise ParameterError("--scheduler shares out a folder's parts. Give a folder as DATA.")
        return self._write_table(source, output, n_jobs).notes()

    def _write_table(self, source: Any, output: Path | None, n_jobs: int | None) -> Tally:
        tally = Tally()
        write_batches(self._scored(source, tally, n_jobs), output, self.raw)
        return tally

    def _scored(self, source: Any, tally: Tally, n_jobs: int | None) -> Iterator[pl.DataFrame]:
        schema, target, n_rows = self.model.schema, self.model.target, 0
        size = batch_rows(len(self.model.classes))  # thousands of classes make a row wide
        with progress.task("Predicting", None) as task:
            for batch, matrix in coded_batches(source, schema, target, self.options, tally):
                for start in range(0, max(1, len(batch)), size):
                    answers = self._answers(matrix[start : start + size], n_jobs)
                    given = self._passed_through(batch.slice(start, size), answers, tally)
                    yield pl.DataFrame([*given, *answers])
                n_rows += len(batch)
                task.update(n_rows, f"{n_rows:,} rows")

    def _answers(self, matrix: Floats, n_jobs: int | None) -> list[pl.Series]:
        model = self.model
        if not matrix.flags.forc:
            matrix = matrix.copy(order="F")  # as the kernels take it
        classes = pl.Series("prediction", model.classes.tolist())
        if self.proba:
            probabilities = model.outputs_coded(matrix, n_jobs)
            names = [f"probability_{label}" for label in classes]
            labels = classes.gather(model.target_type.decide(probabilities))
            answers = [labels, *map(pl.Series, names, probabilities.T)]
        else:
            answers = [classes.gather(model.predict_coded(matrix, n_jobs))]
        if self.explain:
            answers.append(pl.Series("explanation", self.explain(model, matrix), pl.String))
        return answers

    def _passed_through(
        self, batch: pl.DataFrame, answers: list[pl.Series], tally: Tally
    ) -> Iterator[pl.Series]:
        ignored = {find_column(batch.columns, wanted) for wanted in self.ignore}
        new_names = {answer.name for answer in answers}
        for column in batch:
            if column.name in ignored:
                continue
            name = column.name
            if name in new_names:
                while name in new_names or name in batch.columns:
                    name += "_input"
                tally.remarks.append(f"The table's own {column.name!r} is written as {name!r}.")
            yield column.rename(name)

    def _write_folder(
        self, folder: Path, output: Path | None, n_jobs: int | None, scheduler: str | None
    ) -> Tally:
        parts = _parts_in(folder)
        if output and output.resolve().is_relative_to(folder.resolve()):
            raise ParameterError(f"{output} would join the parts in {folder}. Write it elsewhere.")

        def score_into(outputs: list[Path]) -> Tally:
            # In full, since a cluster's workers have working folders of their own.
            jobs = [(a.resolve(), b.resolve()) for a, b in zip(parts, outputs, strict=True)]
            tally = Tally()
            for one in run_jobs("Predicting", Scorer._write_part, self, jobs, n_jobs, scheduler):
                tally.add(one)
            return tally

        if output and (output.is_dir() or not output.suffix):
            return score_into([output / part.relative_to(folder) for part in parts])
        # Workers elsewhere may share the output's disk, but not this machine's temporary folder.
        with TemporaryDirectory(dir=(output or folder).parent if scheduler else None) as drafts:
            outputs = [Path(drafts) / f"{number}.parquet" for number in range(len(parts))]
            tally = score_into(outputs)
            write_batches(_joined(outputs), output, self.raw)
        return tally

    def _write_part(self, job: tuple[Path, Path], n_threads: int) -> Tally:
        part, output = job
        output.parent.mkdir(parents=True, exist_ok=True)
        try:
            return self._write_table(part, output, n_threads)
        except DataError as error:
            raise DataError(f"In {part.name}: {error}") from None


def _parts_in(folder: Path) -> list[Path]:
    """The tables in and under `folder`, by name, without the hidden files that writers leave."""
    parts = [
        path
        for path in sorted(folder.rglob("*"))
        if path.name.lower().endswith(PART_SUFFIXES)
        and path.is_file()
        and not any(name.startswith((".", "_", "~$")) for name in path.relative_to(folder).parts)
    ]
    if not parts:
        raise DataError(f"The folder {folder} has no file ending in {', '.join(PART_SUFFIXES)}.")
    return parts


def _joined(parts: list[Path]) -> Iterator[pl.DataFrame]:
    """The parts' rows in order, under all their columns, in types that suit every part."""
    shapes = [pl.read_parquet(part, n_rows=0, glob=False) for part in parts]
    common = pl.concat(shapes, how="diagonal_relaxed")
    for part in parts:
        with open_table(part, ReadOptions()) as raw:
            for batch in raw.batches():
                yield pl.concat([common, batch], how="diagonal_relaxed")
