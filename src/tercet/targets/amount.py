"""A target that is an amount. It is coded as itself, in float64."""

from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from tercet.arrays import Array, Floats, require
from tercet.errors import DataError, ParameterError
from tercet.features.columns import Column
from tercet.features.encoding import encode_column
from tercet.features.surprises import Surprises
from tercet.phrases import Message, message
from tercet.tables.series import column_cells

LARGEST_AMOUNT = 1e100  # sums of squares must stay finite


@dataclass(frozen=True)
class Amount:
    column: Column  # how the training table wrote it, so that later labels are read alike

    task: ClassVar[str] = "regression"
    n_outputs: ClassVar[int] = 1
    picks_likeliest: ClassVar[bool] = False
    costs: ClassVar[None] = None

    @classmethod
    def learn(cls, column: Any) -> tuple[Self, Floats]:
        amount, surprises = cls(Column("y", "numeric")), Surprises()
        values = amount.code(column, surprises)
        if surprises.examples:
            raise DataError(message("targets.not_amounts", cell=surprises.examples["y"]))
        amount.require_known(values)
        return amount, values

    def code(self, column: Any, surprises: Surprises | None = None) -> Floats:
        """Each row's amount, or NaN if it has none."""
        values = encode_column(self.column, column_cells(column), surprises or Surprises())
        return np.array(values, dtype=np.float64)

    def require_known(self, values: Array) -> None:
        largest = np.abs(values).max(initial=0)
        if not largest <= LARGEST_AMOUNT:
            cause = "blank" if np.isnan(largest) else "infinite" if np.isinf(largest) else None
            raise DataError(message(f"targets.{cause or 'too_large'}"))

    def decide(self, outputs: Floats) -> Floats:
        return outputs[:, 0]

    def decode(self, values: Array) -> Array:
        return values

    def require_learnable(self, values: Array, weights: Floats | None) -> None:
        """Any amounts will do, even a constant one."""

    @property
    def labels(self) -> NoReturn:
        raise ParameterError(message("targets.amount_has_no_classes"))

    def deciding(self, positive: Any = None, cost: Any = None, threshold: Any = None) -> Self:
        if positive is not None or cost or threshold is not None:
            raise ParameterError(message("targets.classes_only"))
        return self

    def wording(self) -> Message:
        return message("targets.task.regression")

    def rule(self) -> None:
        """An amount is answered as it is."""

    def check(self) -> None:
        require(isinstance(self.column, Column) and self.column.kind == "numeric", "the target")
        self.column.check()
