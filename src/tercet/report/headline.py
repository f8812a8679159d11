"""The figures that lead a report: one model's score, beside that of a guess."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tercet.report.words import Words, number, score, share
from tercet.selection.amount_evaluation import AmountEvaluation
from tercet.selection.class_evaluation import ClassEvaluation
from tercet.selection.evaluation import Evaluation
from tercet.selection.metrics import METRICS, Metric, is_clear


class Tile(NamedTuple):
    name: str
    figure: str
    remark: str


def figures(scored: Evaluation, metrics: list[Metric], say: Words) -> dict[str, str]:
    """By name, to set one model beside another. If mistakes were given costs, these come last."""
    named = {say.metric(metric): score(scored.score(metric.name), metric) for metric in metrics}
    return named | ({say("tile.cost"): _cost_per_row(scored)} if scored.target_type.costs else {})


def _cost_per_row(scored: Evaluation) -> str:
    return f"{scored.scores['cost_per_row']:,.3f}"


@dataclass(frozen=True)
class Headline[Scored: Evaluation](ABC):
    scored: Scored
    say: Words
    ranked_baseline: Scored | None  # a comparison has its own

    @cached_property
    def baseline(self) -> Scored:
        """The same rows, answered without reading any column."""
        if self.ranked_baseline is not None:
            return self.ranked_baseline
        outputs = np.tile(self._guess(), (len(self.scored.predicted), 1))
        return replace(
            self.scored, predicted=self.scored.target_type.decide(outputs), outputs=outputs
        )

    def beats_baseline(self, metric: Metric) -> bool:
        lead = self.scored.row_values(metric) - self.baseline.row_values(metric)
        return is_clear(metric.merits(lead), self.scored.scored.groups)

    def facts(self, metric: Metric) -> dict[str, str]:
        """For a sentence about one metric."""
        return {
            "learner": self.say.learner(self.scored.learner),
            "metric": self.say.metric(metric),
            "score": score(self.scored.score(metric.name), metric),
            "baseline": score(self.baseline.score(metric.name), metric),
        }

    def tile(self, metric: Metric) -> Tile:
        figure = score(self.scored.score(metric.name), metric)
        low, high = (score(bound, metric) for bound in self.scored.interval)
        remark = self.say(f"tile.{metric.name}", low=low, high=high)
        return Tile(self.say.metric(metric), figure, remark)

    def lead_metric(self, ranking: Metric) -> Metric:
        """The one that the finding quotes."""
        return ranking

    def details(self) -> list[str]:
        return []

    def cautions(self) -> list[str]:
        return []

    @abstractmethod
    def _guess(self) -> list[float]:
        """The best outputs for all rows alike."""

    @abstractmethod
    def finding(self, kind: str) -> str:
        """Of one model, after `train` or `evaluate`."""

    @abstractmethod
    def tiles(self) -> list[Tile]: ...


class ClassHeadline(Headline[ClassEvaluation]):
    def _guess(self) -> list[float]:
        counts = self.scored.confusion.sum(axis=1)[: self.scored.target_type.n_outputs]
        return list(counts / counts.sum())

    def lead_metric(self, ranking: Metric) -> Metric:
        """Few people can read a log loss. Accuracy will do, unless a rare class blunts it."""
        if ranking.name != "log_loss":
            return ranking
        accuracy, other = self.scored.headline
        is_blunt = not self.beats_baseline(accuracy) and self.beats_baseline(other)
        return other if is_blunt else accuracy

    def finding(self, kind: str) -> str:
        total, accuracy = len(self.scored.predicted), METRICS["accuracy"]
        right = total - len(self.scored.mistakes)
        return self.say(f"verdict.{kind}", right=right, count=total, **self.facts(accuracy))

    def details(self) -> list[str]:
        target_type, sentences = self.scored.target_type, []
        if rule := target_type.rule():
            sentences.append(self.say.note(rule))
        if target_type.costs:
            own, guessed = (_cost_per_row(one) for one in (self.scored, self.baseline))
            sentences.append(self.say("verdict.cost", cost=own, baseline=guessed))
        return sentences

    def cautions(self) -> list[str]:
        say, missed = self.say, self.scored.never_predicted
        learner, labels = say.learner(self.scored.learner), say.listed(map(say.quoted, missed))
        return [say("verdict.never_predicts", learner=learner, labels=labels)] if missed else []

    def tiles(self) -> list[Tile]:
        say, scored = self.say, self.scored
        # Among classes of about one size, each fold may have a different commonest.
        first, *others = scored.scored.classes[self.baseline.confusion.any(axis=0)]
        always = say("tile.always_commonest" if others else "tile.always", label=say.quoted(first))
        if scored.target_type.costs:
            last = Tile(say("tile.cost"), _cost_per_row(scored), say("tile.cost_remark"))
        else:
            wrong = say("tile.wrong", count=len(scored.mistakes))
            last = Tile(say("tile.rows"), f"{len(scored.predicted):,}", wrong)
        baseline = Tile(say("tile.baseline_accuracy"), share(self.baseline.accuracy), always)
        return [*map(self.tile, scored.headline), baseline, last]


class AmountHeadline(Headline[AmountEvaluation]):
    def _guess(self) -> list[float]:
        return [float(self.scored.scored.labels.mean())]

    def finding(self, kind: str) -> str:
        count = len(self.scored.predicted)
        return self.say(f"verdict.{kind}_amount", count=count, **self.facts(METRICS["mae"]))

    def tiles(self) -> list[Tile]:
        say, rmse = self.say, METRICS["rmse"]
        mean = say("tile.always_mean", mean=number(self.baseline.predicted.mean()))
        baseline = Tile(say("tile.baseline_rmse"), score(self.baseline.rmse, rmse), mean)
        return [*map(self.tile, self.scored.headline), baseline]
