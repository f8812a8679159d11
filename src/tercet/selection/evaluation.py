"""How a model did on labelled rows, whatever it predicts."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tercet.arrays import Array, Floats
from tercet.features import Surprises, encode
from tercet.model import Model
from tercet.selection.labelled_rows import LabelledRows
from tercet.selection.metrics import METRICS, Metric
from tercet.selection.reportable import Reportable
from tercet.targets import TargetType

ROWS_LISTED = 20  # the most mistakes that the text shows


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Reportable, ABC):
    """Predictions beside the truth, on rows that the predicting models did not learn from."""

    learner: str
    target_type: TargetType  # with the decision rule of the model to keep
    scored: LabelledRows
    predicted: Array  # positions among the classes, or amounts
    outputs: Floats | None  # None for an SVM without probabilities
    parts: list[tuple[Model, slice]]  # which model predicted which rows: one a fold
    notes: list[str] = field(default_factory=list)
    weights: Floats | None = None  # of the rows, in the metrics

    def row_values(self, metric: Metric, rows: slice = slice(None)) -> Floats:
        answers = self.outputs if metric.needs_probabilities else self.predicted
        assert answers is not None
        weights = None if self.weights is None else self.weights[rows]
        return metric.row_values(self.scored.labels[rows], answers[rows], weights)

    def score(self, metric: str) -> float:
        """By the name that `--metric` takes."""
        return float(self.row_values(METRICS[metric]).mean())

    @property
    @abstractmethod
    def scores(self) -> dict[str, float | None]:
        """Every figure of the task, by name."""

    @property
    @abstractmethod
    def headline(self) -> list[Metric]:
        """The metrics that people understand best."""

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the accuracy, or of the RMSE."""
        metric = self.headline[0]
        return metric.interval(self.row_values(metric), self.scored.groups)

    def remarks(self) -> list[str]:
        """What the figures alone would hide."""
        return []

    def held_out(self) -> Iterator[tuple[Model, Floats, Array]]:
        """Each fold's model, with the rows that it was scored on (coded) and their labels."""
        for model, part in self.parts:
            matrix = encode(model.schema, self.scored.table[part], Surprises())
            yield model, matrix, self.scored.labels[part]

    def to_dict(self) -> dict[str, Any]:
        facts = {"model": self.learner, "task": self.target_type.task, "rows": len(self.predicted)}
        interval = {f"{self.headline[0].name}_interval": self.interval}
        return facts | self.scores | interval | self._details() | {"notes": self.notes}

    @classmethod
    @abstractmethod
    def unscored(cls) -> dict[str, Any]:
        """Stands for `to_dict` where no rows were scored."""

    @abstractmethod
    def _details(self) -> dict[str, Any]: ...
