"""Whether new rows are still like those that a model learned from."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tercet.arrays import Floats
from tercet.errors import ParameterError
from tercet.features.profile import Profile, sample_of
from tercet.model import Model
from tercet.phrases import Message, Phrases, message, worded
from tercet.runtime.terminal import printable, text_table
from tercet.scoring.batches import WATCHED_ROWS, Tally
from tercet.scoring.folders import batches_of_all_parts
from tercet.scoring.shifts import FEWEST_ROWS, ColumnShift, beyond_chance, column_shifts
from tercet.tables import ReadOptions
from tercet.targets import Classes

MARKED_SCORE_SHIFT = 0.5  # in standard deviations of the training scores
LEAST_PROBABILITY_SHIFT = 0.02


@dataclass(frozen=True)
class ScoreShift:
    """The mean prediction; for classes, the mean probability of one of them."""

    label: Any  # None for an amount
    shifted: bool
    training: float
    now: float

    @property
    def change(self) -> Message:
        key = "drift.mean_amount" if self.label is None else "drift.mean_probability"
        return message(key, label=self.label, then=self.training, now=self.now)


@dataclass(frozen=True, repr=False)
class Drift:
    rows: int
    columns: list[ColumnShift]
    scores: ScoreShift | None
    notes: list[str]

    @property
    def shifted(self) -> list[str]:
        """The names of the columns that have shifted."""
        return [column.name for column in self.columns if column.shifted]

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "columns": list(map(asdict, self.columns)),
            "scores": self.scores and asdict(self.scores),
            "notes": self.notes,
        }

    def to_text(self, lang: str = "en") -> str:
        say, shifted = Phrases(lang, "drift"), self.shifted
        if self.rows < FEWEST_ROWS:
            return say("too_few", count=self.rows, least=FEWEST_ROWS)
        heading = say("some" if shifted else "none", rows=self.rows, count=len(shifted))
        lines = [
            (c.name, "" if c.psi is None else f"{c.psi:.2f}", worded(c.change or "", lang))
            for c in sorted(self.columns, key=ColumnShift.rank)
        ]
        table = text_table([say("header.column"), "PSI", say("header.shift")], lines, "<><")
        if self.scores is None:
            return f"{heading}\n\n{table}"
        key = "scores_shifted" if self.scores.shifted else "scores_steady"
        return f"{heading}\n\n{table}\n\n{printable(say(key, change=self.scores.change))}"

    def __repr__(self) -> str:
        return self.to_text()


def drift(model: Model, table: Any, *, n_jobs: int | None = None, **read: Any) -> Drift:
    """Compare a file, folder or frame with the model's training rows. It needs no labels.

    `read` takes `read_table`'s options.
    """
    profile = model.profile
    if profile is None:
        raise ParameterError(message("drift.no_profile"))
    tally = Tally(model.schema, allows_blank_columns=True)
    counts, n_rows = np.zeros_like(profile.counts), 0
    total, n_scored = np.zeros(model.target_type.n_outputs), 0
    for matrix in batches_of_all_parts(table, model.target, ReadOptions(**read), tally):
        counts += profile.count(model.schema, matrix)
        n_rows += len(matrix)
        if len(matrix) and profile.score_means is not None and model.predictor.has_probabilities:
            sample = sample_of(matrix, WATCHED_ROWS)
            total += model.outputs_coded(sample, n_jobs).mean(axis=0) * len(matrix)
            n_scored += len(sample)
    scores = _score_shift(model, profile, total / n_rows, n_scored) if n_scored else None
    return Drift(n_rows, column_shifts(profile, model.schema, counts), scores, tally.notes())


def _score_shift(model: Model, profile: Profile, means: Floats, n_rows: int) -> ScoreShift:
    assert profile.score_means is not None and profile.score_spreads is not None
    target, moves = model.target_type, np.abs(means - profile.score_means)
    error = np.sqrt(1 / n_rows + 1 / profile.counts[0].sum())
    least = max(MARKED_SCORE_SHIFT, beyond_chance(len(means)) * error) * profile.score_spreads
    shifted = (moves > least) & (least > 0) & (n_rows >= FEWEST_ROWS)
    label, shown = None, 0
    if isinstance(target, Classes):
        shifted &= moves > LEAST_PROBABILITY_SHIFT
        shown = (
            (target.decision.positive or 0) if len(means) == 2 else int(np.argmax(moves + shifted))
        )
        label = target.labels.tolist()[shown]
    then, now = float(profile.score_means[shown]), float(means[shown])
    return ScoreShift(label, bool(shifted[shown]), then, now)
