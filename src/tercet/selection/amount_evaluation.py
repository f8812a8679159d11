"""How a model of amounts did: its errors, and the rows that it missed by most."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tercet.arrays import Array, Floats
from tercet.phrases import Phrases
from tercet.runtime.terminal import text_table
from tercet.selection.evaluation import ROWS_LISTED, Evaluation
from tercet.selection.metrics import METRICS, Metric


@dataclass(frozen=True, eq=False, repr=False)
class AmountEvaluation(Evaluation):
    @property
    def rmse(self) -> float:
        return self.score("rmse")

    @property
    def mae(self) -> float:
        return self.score("mae")

    @property
    def r2(self) -> float:
        return self.score("r2")

    @property
    def scores(self) -> dict[str, float | None]:
        return {metric.name: self.score(metric.name) for metric in self.headline}

    @property
    def headline(self) -> list[Metric]:
        return [METRICS["rmse"], METRICS["mae"], METRICS["r2"]]

    @cached_property
    def residuals(self) -> Floats:
        """The actual amounts less the predicted ones."""
        return np.asarray(self.scored.labels - self.predicted)

    @cached_property
    def worst(self) -> Array:
        """The positions in `scored`, the largest error first."""
        return np.argsort(-np.abs(self.residuals), kind="stable")

    @classmethod
    def unscored(cls) -> dict[str, Any]:
        return dict.fromkeys(("rmse", "mae", "r2"))

    def _details(self) -> dict[str, Any]:
        return {"worst_rows": self.scored.rows[self.worst[:ROWS_LISTED]].tolist()}

    def to_text(self, lang: str = "en") -> str:
        say, written = Phrases(lang, "selection"), METRICS["rmse"].written
        low, high = map(written, self.interval)
        figures = {metric.name: metric.written(self.score(metric.name)) for metric in self.headline}
        rows = [
            (
                self.scored.rows[row],
                f"{self.scored.labels[row]:,.12g}",
                f"{self.predicted[row]:,.{self.decimals}f}",
                f"{self.residuals[row]:+,.{self.decimals}f}",
            )
            for row in self.worst[: ROWS_LISTED // 2]
        ]
        titles = [say(f"column.{name}") for name in ("row", "actual", "predicted", "residual")]
        return "\n".join(
            [
                say("evaluation.rows", learner=self.learner, count=len(self.predicted)),
                say("evaluation.errors", low=low, high=high, **figures),
                "",
                say("evaluation.worst"),
                text_table(titles, rows, ">"),
            ]
        )

    @cached_property
    def decimals(self) -> int:
        """Enough to show the usual error to three digits."""
        return int(np.clip(2 - np.floor(np.log10(self.rmse or 1)), 0, 15))
