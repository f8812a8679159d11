"""The result of a comparison: each learner's standing, the verdict, and the models."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from tercet.arrays import Floats
from tercet.datasets import Dataset
from tercet.errors import ParameterError
from tercet.model import Model
from tercet.runtime.terminal import printable, text_table
from tercet.selection.evaluation import Evaluation
from tercet.selection.learners import LEARNERS, Settings
from tercet.selection.metrics import Metric, Z, standard_error
from tercet.selection.reportable import Reportable

BASELINE = "baseline"


@dataclass(frozen=True, eq=False)
class Standing:
    """How one learner did, on rows that took no part in its tuning or fitting."""

    evaluation: Evaluation
    row_values: Floats  # of the comparison's metric
    interval: tuple[float, float]  # 95%
    spread: float | None  # the standard deviation of the folds' scores; None for a single split
    fit_seconds: float  # of one fit, without the tuning
    settings: Settings  # as tuned, for a fit on the whole table
    sample: int | None  # the rows that it trains on, if it cannot take them all
    leaves: float | None  # a tree's mean over the folds

    @property
    def name(self) -> str:
        return self.evaluation.learner

    @property
    def score(self) -> float:
        return float(self.row_values.mean())


@dataclass(frozen=True)
class Scheme:
    """How the rows were divided."""

    kind: str  # "folds", "hold-out" or "test file"
    splits: int
    scored_rows: int
    group: str | None = None
    time: str | None = None

    def __str__(self) -> str:
        how = {
            "folds": f"{self.splits}-fold cross-validation of {self.scored_rows:,} rows",
            "hold-out": f"a hold-out of {self.scored_rows:,} rows",
            "test file": f"the {self.scored_rows:,} test rows",
        }[self.kind]
        how += f", keeping each {self.group!r} together" if self.group else ""
        return how + (
            f", always later by {self.time!r} than the training rows" if self.time else ""
        )


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Reportable):
    dataset: Dataset
    metric: Metric
    scheme: Scheme
    standings: list[Standing]  # best first, with the baseline among them
    failures: dict[str, str]  # why, by learner
    refit: Callable[[str], Model]
    notes: list[str]
    _models: dict[str, Model] = field(default_factory=dict)

    @property
    def best(self) -> Model:
        """The leading learner, refitted on all rows."""
        return self.model(self.leader.name)

    def model(self, name: str) -> Model:
        """Any of the compared learners, fitted on all rows with its tuned settings."""
        if name not in (names := [standing.name for standing in self.learners]):
            raise ParameterError(f"{name!r} is not among the compared models: {', '.join(names)}.")
        if name not in self._models:
            self._models[name] = self.refit(name)
        return self._models[name]

    @property
    def learners(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.name != BASELINE]

    @property
    def leader(self) -> Standing:
        return self.learners[0]

    @property
    def baseline(self) -> Standing:
        return next(standing for standing in self.standings if standing.name == BASELINE)

    def clearly_beats(self, first: Standing, second: Standing) -> bool:
        """Whether the lead, row by row, is more than chance would give one time in twenty."""
        lead = (first.row_values - second.row_values) * (-1 if self.metric.is_loss else 1)
        groups = first.evaluation.scored.groups
        # Less one row's worth, so that a handful of rows cannot settle it: McNemar's correction.
        return bool(lead.mean() - 1 / len(lead) > Z * standard_error(lead, groups))

    @property
    def tied(self) -> list[Standing]:
        """The leader, and the learners that cannot be told apart from it."""
        return [other for other in self.learners if not self.clearly_beats(self.leader, other)]

    @property
    def most_readable(self) -> Standing:
        """Of those tied and above the baseline: the smallest tree, if there is one."""
        above = self.standings[: self.standings.index(self.baseline)]
        useful = [s for s in self.tied if s in above and s.score != self.baseline.score]
        return min(useful or self.tied, key=readability)

    @property
    def no_better_than_baseline(self) -> list[Standing]:
        return [other for other in self.learners if not self.clearly_beats(other, self.baseline)]

    def verdict_notes(self) -> list[str]:
        notes = [f"{name} failed: {reason}" for name, reason in self.failures.items()]
        for standing in self.learners:
            if standing.sample:
                notes.append(
                    f"{standing.name} trains on a sample of about {standing.sample:,} rows, "
                    "since all of them would take too long."
                )
            notes += standing.evaluation.never_predicted_notes()
        if weak := self.no_better_than_baseline:
            verb = "does" if len(weak) == 1 else "do"
            notes.append(
                f"{_listed(weak)} {verb} not beat the baseline, which always answers with the "
                "commonest class, by more than chance."
            )
        if len(self.tied) > 1:
            notes.append(
                f"{_listed(self.tied)} cannot be told apart on these rows. The most readable of "
                f"them is {self.most_readable.name}."
            )
        return notes

    def _rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [
            {
                "model": standing.name,
                self.metric.name: standing.score,
                "low": standing.interval[0],
                "high": standing.interval[1],
                "spread": standing.spread,
                "accuracy": standing.evaluation.accuracy,
                "balanced_accuracy": standing.evaluation.balanced_accuracy,
                "fit_seconds": standing.fit_seconds,
                "sample": standing.sample,
                "settings": standing.settings,
                "error": None,
            }
            for standing in self.standings
        ]
        failed: dict[str, Any] = dict.fromkeys(rows[0]) | {"settings": {}}
        return rows + [failed | {"model": n, "error": why} for n, why in self.failures.items()]

    @property
    def leaderboard(self) -> pl.DataFrame:
        """A row a learner, best first. `low` and `high` bound the metric's 95% interval."""
        rows = [row | {"settings": describe_settings(row["settings"])} for row in self._rows()]
        types = {"spread": pl.Float64, "sample": pl.Int64, "error": pl.String}
        return pl.DataFrame(rows, schema_overrides=types)

    def to_dict(self) -> dict[str, Any]:
        return {
            "best": self.leader.name,
            "metric": self.metric.name,
            "target": self.dataset.labels.name,
            "rows": len(self.dataset.rows),
            "scored_by": str(self.scheme),
            "models": self._rows(),
            "tied": [standing.name for standing in self.tied],
            "most_readable": self.most_readable.name,
            "notes": self.notes,
        }

    def to_text(self) -> str:
        figure = "{:.3f}" if self.metric.needs_probabilities else "{:.1%}"
        others = [name for name in ("accuracy", "balanced_accuracy") if name != self.metric.name]
        header = [self.metric.name, "95% interval", "spread", *others, "fit time"]
        rows = [
            (
                standing.name,
                figure.format(standing.score),
                " to ".join(map(figure.format, standing.interval)),
                "" if standing.spread is None else figure.format(standing.spread),
                *(f"{standing.evaluation.score(name):.1%}" for name in others),
                "" if standing is self.baseline else f"{standing.fit_seconds:.3f} s",
                describe_settings(standing.settings),
            )
            for standing in self.standings
        ]
        rows += [(name, "failed", *[""] * len(header)) for name in self.failures]
        titles = ["model", *(title.replace("_", " ") for title in header), "settings"]
        board = text_table(titles, rows, "<" + ">" * len(header) + "<")
        heading = f"Predicting {self.dataset.labels.name!r}, scored on {self.scheme}"
        return f"{heading}\n\n{board}\n\nBest: {self.leader.name}"

    def __repr__(self) -> str:
        return "\n".join([self.to_text(), *(f"Note: {printable(note)}" for note in self.notes)])


def readability(standing: Standing) -> tuple[float, int]:
    """Sorts the easier to read first."""
    order = [*LEARNERS, BASELINE].index(standing.name)
    return standing.leaves or float("inf"), order


def describe_settings(settings: Settings) -> str:
    """As `--set` takes them."""
    return " ".join(f"{name}={str(value).replace(', ', ',')}" for name, value in settings.items())


def _listed(standings: list[Standing]) -> str:
    *first, last = (standing.name for standing in standings)
    return f"{', '.join(first)} and {last}" if first else last
