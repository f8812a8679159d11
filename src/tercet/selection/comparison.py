"""The result of a comparison: each learner's standing, the verdict, and the models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from tercet.datasets import Dataset
from tercet.errors import ParameterError
from tercet.model import Model
from tercet.phrases import Message, Phrases, message, worded
from tercet.runtime.terminal import printable, text_table
from tercet.selection.learner import describe_settings
from tercet.selection.metrics import Metric
from tercet.selection.reportable import Reportable
from tercet.selection.standings import Scheme, Standing
from tercet.selection.tasks import BASELINE, BLEND


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Reportable):
    dataset: Dataset
    scheme: Scheme
    standings: list[Standing]  # best first, with the baseline among them
    failures: dict[str, str]  # why, by learner
    refit: Callable[[str], Model]
    notes: list[str]

    @property
    def best(self) -> Model:
        """The leading learner, refitted on all rows."""
        return self.model(self.leader.name)

    def model(self, name: str) -> Model:
        """Any of the compared learners, fitted on all rows with its tuned settings."""
        if name not in (names := [standing.name for standing in self.learners]):
            raise ParameterError(message("selection.not_compared", name=name, names=names))
        return self.refit(name)

    @property
    def metric(self) -> Metric:
        return self.leader.metric

    @property
    def task(self) -> str:
        return self.leader.evaluation.target_type.task

    @property
    def learners(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.name != BASELINE]

    @property
    def leader(self) -> Standing:
        return self.learners[0]

    @property
    def baseline(self) -> Standing:
        return next(standing for standing in self.standings if standing.name == BASELINE)

    @property
    def tied(self) -> list[Standing]:
        """The leader, and the learners that cannot be told apart from it."""
        # A blend that has only one member is that member over again.
        others = [s for s in self.learners[1:] if s.name != BLEND or len(s.settings) > 1]
        return [self.leader, *(other for other in others if not self.leader.clearly_beats(other))]

    @property
    def most_readable(self) -> Standing:
        """Of those tied and above the baseline: the smallest tree, if there is one."""
        useful = [standing for standing in self.tied if standing.merit > self.baseline.merit]
        return min(useful or self.tied, key=lambda standing: standing.reading_effort)

    @property
    def best_readable(self) -> Standing | None:
        """The best of the trees and the scorecard, however far it is behind the leader."""
        return next((standing for standing in self.learners if standing.is_readable), None)

    @property
    def no_better_than_baseline(self) -> list[Standing]:
        return [other for other in self.learners if not other.clearly_beats(self.baseline)]

    @property
    def shown_metrics(self) -> list[Metric]:
        """Those that people understand best, and then the one that ranks."""
        headline = self.leader.evaluation.headline
        return [*headline, *[self.metric] * (self.metric not in headline)]

    def verdict(self) -> list[Message]:
        """The best model, and what choosing the best readable one would cost."""
        leader, readable = self.leader, self.best_readable
        best = message("selection.verdict.best", name=leader.name)
        if leader.name == BLEND:
            parts = [
                message("selection.verdict.member", name=name, weight=weight)
                for name, weight in leader.settings.items()
            ]
            best = message("selection.verdict.best_blend", members=parts)
        lines = [best]
        if readable is leader:
            lines.append(message("selection.verdict.is_readable", name=leader.name))
        elif readable is not None:
            costs = [
                message(
                    "selection.verdict.against",
                    metric=message(f"selection.metric.{metric.name}"),
                    own=metric.written(readable.evaluation.score(metric.name)),
                    best=metric.written(leader.evaluation.score(metric.name)),
                )
                for metric in self.shown_metrics
            ]
            lines.append(message("selection.verdict.readable", name=readable.name, costs=costs))
        rule = leader.evaluation.target_type.rule()
        return [*lines, rule] if rule else lines

    def remarks(self) -> list[str]:
        """What the leaderboard alone does not show."""
        notes: list[str] = [
            message("selection.failed", name=name, why=why) for name, why in self.failures.items()
        ]
        for standing in self.learners:
            if standing.sample:
                notes.append(message("selection.sample", name=standing.name, rows=standing.sample))
            if standing in (self.leader, self.best_readable):
                notes += standing.evaluation.remarks()
        if any(s.name == BLEND and s.merit > self.leader.merit for s in self.learners):
            notes.append(message("selection.blend_is_lucky", name=self.leader.name))
        if weak := [standing.name for standing in self.no_better_than_baseline]:
            notes.append(message(f"selection.weak.{self.task}", count=len(weak), names=weak))
        if len(tied := [standing.name for standing in self.tied]) > 1:
            notes.append(message("selection.tied", names=tied, readable=self.most_readable.name))
        return notes

    def _rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [
            {
                "model": standing.name,
                self.metric.name: standing.score,
                "low": standing.interval[0],
                "high": standing.interval[1],
                "spread": standing.spread,
                **{k: v for k, v in standing.evaluation.scores.items() if k != self.metric.name},
                "fit_seconds": standing.fit_seconds,
                "sample": standing.sample,
                "tuning_stopped": standing.is_far_behind,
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
        board = pl.DataFrame(rows, schema_overrides=types)
        first = ["model", *(metric.name for metric in self.shown_metrics)]
        return board.select(*first, pl.exclude(first))

    def to_dict(self) -> dict[str, Any]:
        readable = self.best_readable
        return {
            "best": self.leader.name,
            "task": self.task,
            "metric": self.metric.name,
            "target": self.dataset.labels.name,
            "rows": len(self.dataset.rows),
            "scored_by": str(self.scheme),
            "models": self._rows(),
            "tied": [standing.name for standing in self.tied],
            "most_readable": self.most_readable.name,
            "best_readable": readable and readable.name,
            "readable_costs": readable and self.leader.merit - readable.merit,
            "notes": self.notes,
        }

    def to_text(self, lang: str = "en") -> str:
        say, target_type = Phrases(lang, "selection"), self.leader.evaluation.target_type
        target, scheme = self.dataset.labels.name, self.scheme.wording
        heading = say("heading", target=target, scheme=scheme, task=target_type.wording())
        verdict = [printable(worded(line, lang)) for line in self.verdict()]
        return "\n".join([printable(heading), "", self._board(say), "", *verdict])

    def _board(self, say: Phrases) -> str:
        written, has_costs = self.metric.written, self.leader.evaluation.target_type.costs
        figures = [metric for metric in self.shown_metrics if metric is not self.metric]
        titles = [
            say("column.model"),
            *(say(f"metric.{metric.name}") for metric in figures),
            *[say("column.cost_per_row")] * bool(has_costs),
            say("column.ranking", metric=say(f"metric.{self.metric.name}")),
            *(say(f"column.{name}") for name in ("interval", "spread", "fit_time", "settings")),
        ]
        rows = []
        for standing in self.standings:
            evaluation, (low, high) = standing.evaluation, standing.interval
            settings = describe_settings(standing.settings)
            rows.append(
                [
                    standing.name,
                    *(metric.written(evaluation.score(metric.name)) for metric in figures),
                    *([f"{evaluation.scores['cost_per_row']:.3f}"] if has_costs else []),
                    written(standing.score),
                    say("range", low=written(low), high=written(high)),
                    "" if standing.spread is None else written(standing.spread),
                    "" if standing is self.baseline else f"{standing.fit_seconds:.3f} s",
                    say("stopped", settings=settings).strip()
                    if standing.is_far_behind
                    else settings,
                ]
            )
        rows += [[name, say("column.failed"), *[""] * (len(titles) - 2)] for name in self.failures]
        return text_table(titles, rows, "<" + ">" * (len(titles) - 2) + "<")

    def __repr__(self) -> str:
        return "\n".join([self.to_text(), *(f"Note: {printable(note)}" for note in self.notes)])
