"""Rows made ready for a learner: checked, coded and weighted."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from tercet.arrays import UNSEEN, Array, Floats, Inputs, Sparse
from tercet.errors import DataError
from tercet.features.columns import Schema
from tercet.features.learning import learn_schema
from tercet.features.scaling import Scaling
from tercet.features.standardising import learn_scaling
from tercet.phrases import message
from tercet.targets import Classes, TargetType


@dataclass(frozen=True, eq=False)
class TrainingSet:
    schema: Schema
    matrix: Floats | Sparse  # coded; see `tercet.arrays`
    target_type: TargetType
    labels: Array  # positions among the classes, or amounts
    sample_weight: Floats | None = None
    class_weight: Any = None
    target: str | None = None
    validation: TrainingSet | None = None  # the user's own rows for pruning or early stopping
    _done: dict[Hashable, Any] = field(default_factory=dict, repr=False)  # see `once`

    @classmethod
    def learn(
        cls,
        table: Any,
        target: Any,
        sample_weight: Any = None,
        categorical: Any = None,
        predicts: type[TargetType] = Classes,
    ) -> TrainingSet:
        schema, matrix = learn_schema(table, categorical)
        target_type, labels = predicts.learn(target)
        name = getattr(target, "name", None)
        name = name if name and isinstance(name, str) else None
        return cls(schema, matrix, target_type, labels, target=name).checked(sample_weight)

    def checked(self, sample_weight: Any) -> TrainingSet:
        """With these weights, once it is clear that the rows, labels and weights are usable."""
        n_rows = self.matrix.shape[0]
        if len(self.labels) != n_rows:
            raise DataError(message("training.lengths", rows=n_rows, labels=len(self.labels)))
        self._refuse_infinity()
        if sample_weight is None:
            return self
        weights = np.array(sample_weight, dtype=np.float64)
        weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
        if weights.shape != (n_rows,):
            raise DataError(message("training.weights_shape", shape=weights.shape, rows=n_rows))
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise DataError(message("training.weights_values"))
        if not weights.any():
            raise DataError(message("training.weights_zero"))
        return replace(self, sample_weight=weights, _done={})

    def _refuse_infinity(self) -> None:
        cells = self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.data
        if np.isinf(cells).any():
            column = (abs(self.matrix) == np.inf).nonzero()[1][0]
            raise DataError(message("training.infinity", name=self.schema.names[column]))

    def require_learnable(self) -> None:
        self.target_type.require_learnable(self.labels, self.weights)

    @property
    def n_outputs(self) -> int:
        """The number of classes, or 1 for an amount."""
        return self.target_type.n_outputs

    @property
    def classes(self) -> Array:
        return self.target_type.labels

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @cached_property
    def class_weights(self) -> Floats:
        if self.class_weight is None:
            return np.ones(self.n_classes)
        classes = cast(Classes, self.target_type)
        return classes.class_weights(self.class_weight, self.labels, self.sample_weight)

    @cached_property
    def weights(self) -> Floats | None:
        """Each row's sample weight times its class's weight; None when neither was given."""
        if self.class_weight is None:
            return self.sample_weight
        by_class: Floats = self.class_weights[self.labels]
        return by_class if self.sample_weight is None else by_class * self.sample_weight

    @cached_property
    def weights_key(self) -> bytes | None:
        """Stands for `weights` in a key of `once`."""
        return None if self.weights is None else hashlib.sha256(self.weights.tobytes()).digest()

    def once[Work](self, key: Hashable, work: Callable[[], Work]) -> Work:
        """`work()`, done only for the first of the fits to these rows that need it.

        This is how the candidates of a search share a scaling or a grown tree. They may differ in
        their weights, so `weights_key` belongs in the key of any work that reads those.
        """
        if key not in self._done:
            self._done[key] = work()
        return cast(Work, self._done[key])

    def scaling(self, scale: bool | str) -> Scaling:
        by_sample = replace(self, class_weight=None)
        given = (self.schema, self.matrix, self.sample_weight, scale)
        return self.once((scale, by_sample.weights_key), lambda: learn_scaling(*given))

    def scaled(self, scale: bool | str, dtype: type) -> tuple[Scaling, Inputs]:
        """The scaling learned from these rows, and the rows as a network's or an SVM's inputs."""
        scaling = self.scaling(scale)
        return scaling, self.once((scaling, dtype), lambda: scaling.apply(self.matrix, dtype))

    def idle_columns_note(self) -> str | None:
        """Says which columns are blank or the same in every row, and so can teach nothing."""
        if not isinstance(self.matrix, np.ndarray):
            return None
        # A column of unique text has no categories, and a note of its own.
        idle = np.flatnonzero(
            [c.kind != "categorical" or c.categories != () for c in self.schema.columns]
        )
        for step in (len(self.matrix) // 16 + 1, len(self.matrix) // 512 + 1, 1):
            cells, first = self.matrix[::step, idle], self.matrix[0, idle]  # few stay suspect
            idle = idle[((cells == first) | (np.isnan(cells) & np.isnan(first))).all(axis=0)]
            if len(idle) == 0:
                return None
        names = [self.schema.names[column] for column in idle]
        return message("training.idle", columns=names)

    def take(self, rows: Array) -> TrainingSet:
        """Some of the rows, coded as they are now."""
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        matrix, labels = self.matrix[rows], self.labels[rows]
        return replace(self, matrix=matrix, labels=labels, sample_weight=weights, _done={})

    def split(
        self, kept: Array, held_out: Array, sample: Array | None = None
    ) -> tuple[TrainingSet, Floats]:
        """The `kept` rows as if no others had been read, and the `held_out` rows coded to match.

        A category that only held-out rows have is unseen. The classes stay as they are. With
        `sample`, those rows are given in place of the kept ones, which still name the categories.
        """
        own, others = self.take(kept if sample is None else sample), self.matrix[held_out]
        validation = self.validation and self.validation.take(
            np.arange(len(self.validation.labels))
        )
        matrices = [own.matrix, others, *([validation.matrix] if validation else [])]
        columns = list(self.schema.columns)
        for position in np.flatnonzero(self.schema.n_categories):
            column, codes = columns[position], self.matrix[kept, position]
            seen = np.flatnonzero(np.bincount(codes[codes >= 0].astype(np.intp)))
            if len(seen) < len(column.categories):
                recoded = np.full(len(column.categories), UNSEEN if len(seen) else np.nan)
                recoded[seen] = np.arange(len(seen))
                for cells in (matrix[:, position] for matrix in matrices):
                    known = cells >= 0
                    cells[known] = recoded[cells[known].astype(np.intp)]
                categories = tuple(column.categories[code] for code in seen)
                columns[position] = replace(column, categories=categories)
        schema = replace(self.schema, columns=tuple(columns))
        validation = validation and replace(validation, schema=schema)
        return replace(own, schema=schema, validation=validation), others
