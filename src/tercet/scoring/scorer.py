"""From a file of new rows to a file of predictions, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from tercet.arrays import Floats
from tercet.errors import ParameterError
from tercet.model.model import Model
from tercet.phrases import message
from tercet.runtime import progress
from tercet.runtime.jobs import run_jobs
from tercet.scoring.batches import Tally, coded_batches
from tercet.scoring.folders import PART_SUFFIXES, is_folder, joined, naming, parts_in
from tercet.tables import ReadOptions, find_column
from tercet.tables.formats.opening import warn
from tercet.tables.formats.raw import batch_rows
from tercet.tables.writing import write_batches
from tercet.targets import Classes
from tercet.targets.names import probability_names

type Batches = Iterable[pl.DataFrame]


def predict(
    model: Model,
    table: Any,
    *,
    proba: bool = False,
    explain: bool = False,
    top: int | None = None,
    interval: float | None = None,
    positive: Any = None,
    cost: Any = None,
    threshold: float | None = None,
    ignore: Sequence[str | int] | str = (),
    lang: str = "en",
    n_jobs: int | None = None,
    **read: Any,
) -> pl.DataFrame:
    """What `tercet predict` writes, as a frame: the table's own columns, and then the answers.

    `table` is a file, a folder or a frame; `read` takes `read_table`'s options.
    """
    scorer = Scorer(
        model.deciding(positive, cost, threshold),
        ReadOptions(**read),
        proba,
        ignore=[ignore] if isinstance(ignore, str) else ignore,
        explain=explain,
        lang=lang,
        top=top,
        interval=interval,
    )
    batches: list[pl.DataFrame] = []
    warn(scorer.deliver(table, batches.extend, n_jobs).notes())
    return pl.concat(batches)


@dataclass(frozen=True)
class Scorer:
    """Gives the input's columns, then `prediction`, and then the other answers asked for."""

    model: Model
    options: ReadOptions = field(default_factory=ReadOptions)
    proba: bool = False
    raw: bool = False  # leave text that a spreadsheet would run as it is
    ignore: Sequence[str | int] = ()  # input columns to leave out of the output
    explain: bool = False
    lang: str = "en"
    top: int | None = None  # only this many rows: the likeliest positives, or the largest amounts
    interval: float | None = None

    def __post_init__(self) -> None:
        target = self.model.target_type
        if self.proba:
            _ = self.model.classes  # an amount has none, and says so
        if self.interval is not None and isinstance(target, Classes):
            raise ParameterError(message("scoring.interval_for_classes"))
        if self.top is not None:
            if not isinstance(self.top, Integral) or self.top < 1:
                raise ParameterError(message("scoring.bad_top", given=self.top))
            if isinstance(target, Classes) and target.decision.positive is None:
                raise ParameterError(message("targets.needs_positive"))

    def write(
        self,
        source: Any,
        output: Path | None = None,
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> list[str]:
        """Score a table, or a folder of its parts, and return the notes."""

        def write_all(batches: Batches) -> None:
            write_batches(batches, output, self.raw)

        if not is_folder(source):
            if scheduler:
                raise ParameterError(message("scoring.scheduler_needs_folder"))
            return self.deliver(source, write_all, n_jobs).notes()
        folder = Path(source)
        if output and output.resolve().is_relative_to(folder.resolve()):
            raise ParameterError(
                message("scoring.output_among_parts", output=output, folder=folder)
            )
        if not (output and takes_parts(output)):
            # Workers elsewhere may share the output's disk, but not this machine's temporary one.
            beside = (output or folder).parent if scheduler else None
            return self.deliver(folder, write_all, n_jobs, scheduler, beside).notes()
        if self.top is not None:
            raise ParameterError(message("scoring.top_needs_file"))
        tally = self._tally()
        parts = parts_in(folder, self.model.target, self.options, tally)
        outputs = [output / _as_table(part.relative_to(folder)) for part in parts]
        self._write_parts(parts, outputs, tally, n_jobs, scheduler)
        return tally.notes()

    def deliver(
        self,
        source: Any,
        take: Callable[[Batches], object],
        n_jobs: int | None = None,
        scheduler: str | None = None,
        drafts_in: Path | None = None,
    ) -> Tally:
        """Hand `take` the scored rows of a table, or of all the parts in a folder."""
        tally = self._tally()
        if not is_folder(source):
            take(self._scored(source, tally, n_jobs))
            return tally
        parts = parts_in(Path(source), self.model.target, self.options, tally)
        with TemporaryDirectory(dir=drafts_in) as drafts:
            outputs = [Path(drafts) / f"{number}.parquet" for number in range(len(parts))]
            self._write_parts(parts, outputs, tally, n_jobs, scheduler)
            batches = joined(outputs)
            take(batches if self.top is None else [self._best_of(batches, self._merit_name)])
        return tally

    def _tally(self) -> Tally:
        return Tally.of(self.model)

    def _write_parts(
        self,
        parts: list[Path],
        outputs: list[Path],
        tally: Tally,
        n_jobs: int | None,
        scheduler: str | None,
    ) -> None:
        # In full, since a cluster's workers have working folders of their own.
        jobs = [(a.resolve(), b.resolve()) for a, b in zip(parts, outputs, strict=True)]
        title = message("scoring.predicting")
        for one in run_jobs(title, Scorer._write_part, self, jobs, n_jobs, scheduler):
            tally.add(one)

    def _write_part(self, job: tuple[Path, Path], n_threads: int) -> Tally:
        part, output = job
        output.parent.mkdir(parents=True, exist_ok=True)
        with naming(part):
            return self.deliver(part, lambda rows: write_batches(rows, output, self.raw), n_threads)

    def _scored(self, source: Any, tally: Tally, n_jobs: int | None) -> Iterator[pl.DataFrame]:
        batches = self._slices(source, tally)
        for batch, matrix in batches if self.top is None else [self._top(batches, n_jobs)]:
            answers = self._answers(matrix, n_jobs)
            yield pl.DataFrame([*self._passed_through(batch, answers, tally), *answers])

    def _slices(self, source: Any, tally: Tally) -> Iterator[tuple[pl.DataFrame, Floats]]:
        size = batch_rows(self.model.target_type.n_outputs)  # thousands of classes make a row wide
        n_rows = 0
        with progress.task(message("scoring.predicting"), None) as task:
            for batch, matrix in coded_batches(source, self.model.target, self.options, tally):
                for start in range(0, max(1, len(batch)), size):
                    rows = matrix[start : start + size]
                    yield batch.slice(start, size), rows if rows.flags.forc else rows.copy("F")
                n_rows += len(batch)
                task.update(n_rows, message("datasets.rows", count=n_rows))

    def _top(
        self, batches: Iterable[tuple[pl.DataFrame, Floats]], n_jobs: int | None
    ) -> tuple[pl.DataFrame, Floats]:
        """The best rows, before the other answers are worked out for them alone."""

        def ranked(batch: pl.DataFrame, matrix: Floats) -> pl.DataFrame:
            merits = self.model.outputs_coded(matrix, n_jobs)[:, self._merit_position]
            best = np.argsort(-merits, kind="stable")[: self.top]
            cells = batch[best].to_struct()
            return pl.DataFrame({"cells": cells, "coded": matrix[best], "merit": merits[best]})

        best = self._best_of((ranked(*batch) for batch in batches), "merit")
        coded = best["coded"].to_numpy().reshape(len(best), len(self.model.schema.columns))
        return best["cells"].struct.unnest(), np.array(coded, np.float64, order="F")

    def _best_of(self, batches: Batches, merit: str) -> pl.DataFrame:
        """The `top` rows of the highest merit, in order. Of equal ones, the earlier comes first."""
        assert self.top is not None

        def best(frames: list[pl.DataFrame], count: int) -> pl.DataFrame:
            rows = pl.concat(frames, how="vertical_relaxed")
            return rows[np.argsort(-rows[merit].to_numpy(), kind="stable")[:count]]

        held: list[pl.DataFrame] = []
        for batch in batches:
            held.append(batch)
            if sum(map(len, held)) > 2 * self.top:
                held = [best(held, self.top)]
        return best(held, self.top)

    @property
    def _merit_position(self) -> int:
        target = self.model.target_type
        return (target.decision.positive or 0) if isinstance(target, Classes) else 0

    @property
    def _merit_name(self) -> str:
        if isinstance(self.model.target_type, Classes):
            return self._probability_names[self._merit_position]
        return "prediction"

    @cached_property
    def _probability_names(self) -> list[str]:
        return probability_names(self.model.classes.tolist())

    def _answers(self, matrix: Floats, n_jobs: int | None) -> list[pl.Series]:
        model = self.model
        if isinstance(model.target_type, Classes):
            answers = self._classes(model.target_type, matrix, n_jobs)
        else:
            answers = [pl.Series("prediction", model.predict_coded(matrix, n_jobs))]
        if self.interval is not None:
            ends = model.interval_coded(matrix, self.interval, n_jobs)
            answers += map(pl.Series, ("low", "high"), ends.T)
        if self.explain:
            reasons = model.explain_coded(matrix, self.lang)
            answers.append(pl.Series("explanation", reasons, pl.String))
        return answers

    def _classes(self, target: Classes, matrix: Floats, n_jobs: int | None) -> list[pl.Series]:
        classes = pl.Series("prediction", target.labels.tolist())
        if not self.proba and self.top is None:
            return [classes.gather(self.model.predict_coded(matrix, n_jobs))]
        probabilities = self.model.outputs_coded(matrix, n_jobs)
        shown = range(len(classes)) if self.proba else [self._merit_position]
        columns = [pl.Series(self._probability_names[n], probabilities[:, n]) for n in shown]
        return [classes.gather(target.decide(probabilities)), *columns]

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
                tally.remarks.append(message("scoring.renamed", old=column.name, new=name))
            yield column.rename(name)


def takes_parts(output: Path) -> bool:
    """Whether the output for a folder is a folder too."""
    return output.is_dir() or not (output.suffix or output.exists() or str(output) == "-")


def _as_table(part: Path) -> Path:
    """A part in a format that cannot be written, such as ARFF, is answered in CSV."""
    is_writable = part.name.lower().endswith(PART_SUFFIXES)
    return part if is_writable else part.with_name(f"{part.name}.csv")
