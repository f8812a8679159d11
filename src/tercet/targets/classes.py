"""A target of classes, each coded as its position among them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from tercet import limits
from tercet.arrays import Array, Floats, Ints, require
from tercet.errors import DataError, ParameterError
from tercet.features.columns import Vocabulary
from tercet.features.values import is_blank, is_number, plain
from tercet.phrases import Message, message
from tercet.tables.series import column_cells, distinct
from tercet.tables.spelling import BLANK_MARKS, spelling_key
from tercet.targets.decision import Decision


@dataclass(frozen=True, eq=False)
class Classes:
    labels: Array  # sorted, in the type that they were given in
    decision: Decision

    task: ClassVar[str] = "classification"

    @classmethod
    def learn(cls, column: Any) -> tuple[Self, Ints]:
        """The classes of a column, and each row's. Of two, the rarer is the positive one."""
        cells = distinct(column_cells(column))
        if any(map(is_blank, cells.values)) or (cells.positions < 0).any():
            raise DataError(message("targets.blank"))
        if all(map(is_number, cells.values)):
            _refuse_measurements(np.array(cells.values, dtype=np.float64), len(cells.positions))
        limits.CLASSES.check(len(cells.values), limits.TARGET)
        try:
            order = sorted(range(len(cells.values)), key=cells.values.__getitem__)
        except TypeError:
            raise DataError(message("targets.mixed")) from None
        labels = np.array([cells.values[position] for position in order])
        if isinstance(column.dtype, np.dtype) and column.dtype != object:
            labels = labels.astype(column.dtype)
        elif labels.dtype.kind == "U":
            labels = labels.astype(object)
        codes = np.argsort(order).astype(np.int32)[cells.positions]
        positive = int(2 * np.count_nonzero(codes) <= len(codes)) if len(labels) == 2 else None
        return cls(labels, Decision(positive)), codes

    @property
    def n_outputs(self) -> int:
        return len(self.labels)

    @property
    def picks_likeliest(self) -> bool:
        return self.decision.picks_likeliest

    @property
    def costs(self) -> tuple[float, ...] | None:
        return self.decision.costs

    def wording(self) -> Message:
        return message("targets.task.classification", count=len(self.labels))

    def rule(self) -> Message | None:
        """How a class is chosen, unless it is simply the likeliest."""
        decision = self.decision
        if decision.picks_likeliest:
            return None
        if decision.threshold is None and len(self.labels) > 2:
            return message("targets.rule.weighted")
        label = self.labels.tolist()[decision.positive or 0]
        return message("targets.rule.threshold", label=label, cut=decision.cut)

    def code(self, column: Any) -> Ints:
        """Each row's position among the classes: -1 if blank, and past them if it is none."""
        return self.match(column)[1]

    def match(self, column: Any) -> tuple[Array, Ints]:
        """The classes followed by the column's other labels, and each row's position among them."""
        cells = distinct(column_cells(column))
        others: list[Any] = []
        codes = []
        for value in cells.values:
            code = -1 if is_blank(value) else self._vocabulary.find(plain(value))
            if code is None and spelling_key(str(value)) in BLANK_MARKS:
                code = -1
            if code is None:
                code = len(self.labels) + len(others)
                others.append(value)
            codes.append(code)
        labels = np.array([*self.labels.tolist(), *others], dtype=object) if others else self.labels
        return labels, np.array([*codes, -1], dtype=np.int32)[cells.positions]

    def require_known(self, codes: Ints) -> None:
        if ((codes < 0) | (codes >= len(self.labels))).any():
            raise DataError(message("training.other_labels", known=self.labels.tolist()))

    def decide(self, probabilities: Floats) -> Ints:
        return self.decision.apply(probabilities)

    def decode(self, codes: Array) -> Array:
        return np.asarray(self.labels[codes])

    def require_learnable(self, codes: Array, weights: Floats | None) -> None:
        present = np.flatnonzero(np.bincount(codes, weights))
        if len(present) == 0:
            raise DataError(message("targets.no_class"))
        if len(present) == 1:
            key = "targets.one_class" if weights is None else "targets.one_weighted_class"
            raise DataError(message(key, label=self.labels.tolist()[present[0]]))

    def class_weights(self, class_weight: Any, codes: Array, weights: Floats | None) -> Floats:
        """The weight of each class, from "balanced" or a mapping."""
        if isinstance(class_weight, str) and class_weight == "balanced":
            totals = np.bincount(codes, weights, self.n_outputs)
            present = totals > 0
            return np.asarray(totals.sum() / present.sum() / np.where(present, totals, np.inf))
        if not isinstance(class_weight, Mapping):
            raise ParameterError(message("targets.class_weight_type"))
        known = self.labels.tolist()
        # As in scikit-learn, a stray key is allowed once every class has a weight: a fold may
        # lack its class.
        if set(class_weight) - set(known) and set(known) - set(class_weight):
            raise ParameterError(message("targets.class_weight_labels", known=known))
        given = [class_weight.get(label, 1.0) for label in known]
        if not all(is_number(weight) and 0 <= weight < np.inf for weight in given):
            raise ParameterError(message("targets.class_weight_values"))
        return np.array(given, dtype=np.float64)

    def deciding(self, positive: Any = None, cost: Any = None, threshold: Any = None) -> Self:
        """With another decision rule. A new cost or threshold replaces the old rule."""
        decision = self.decision
        if positive is not None:
            position = self._position(positive, "--positive")
            if position != decision.positive:  # a threshold belongs to the class it was set for
                decision = replace(decision, positive=position, threshold=None)
        if cost:
            costs = self._costs(cost)
            decision = Decision(decision.positive, weights=costs, costs=costs)
        if threshold is not None:
            if not (is_number(threshold) and 0 <= threshold <= 1):
                raise ParameterError(message("targets.bad_threshold", given=threshold))
            if decision.positive is None:
                raise ParameterError(message("targets.needs_positive"))
            decision = replace(decision, threshold=float(threshold))
        return replace(self, decision=decision)

    def check(self) -> None:
        labels = self.labels.tolist()
        require(self.labels.ndim == 1 and len(set(labels)) == len(labels) >= 2, "labels")
        require(all(isinstance(x, str | int | float) and x == x for x in labels), "labels")
        require(len({isinstance(label, str) for label in labels}) == 1, "labels")
        limits.CLASSES.check(len(labels), limits.MODEL)
        require(isinstance(self.decision, Decision), "decision")
        self.decision.check(len(labels))

    def _costs(self, cost: Any) -> tuple[float, ...]:
        """From `{label: cost}`, or from "label=cost" as the command line has it."""
        if not isinstance(cost, Mapping):
            texts = cost if isinstance(cost, list | tuple) else [cost]
            cost = {label: number for label, _, number in (str(x).rpartition("=") for x in texts)}
        costs = [1.0] * len(self.labels)
        for label, number in cost.items():
            try:
                value = float(number)
            except TypeError, ValueError:
                value = np.nan
            if label == "" or not 0 < value < np.inf:
                raise ParameterError(message("targets.bad_cost", given=number))
            costs[self._position(label, "--cost")] = value
        return tuple(costs)

    def _position(self, label: Any, option: str) -> int:
        position = self._vocabulary.find(plain(label))
        if position is None:
            facts = {"option": option, "label": label, "known": self.labels.tolist()}
            raise ParameterError(message("targets.no_such_class", **facts))
        return position

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(tuple(map(plain, self.labels)))


def _refuse_measurements(values: Floats, n_rows: int) -> None:
    if np.isinf(values).any():
        raise DataError(message("targets.infinite"))
    if (values % 1).any() and len(values) > n_rows / 2:
        raise DataError(message("targets.continuous", count=len(values), rows=n_rows))
