"""Rows made ready for a learner: checked, coded and weighted."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from tercet.arrays import UNSEEN, Array, Floats, Inputs, Ints, Sparse
from tercet.errors import DataError
from tercet.schema.columns import Schema
from tercet.schema.labels import class_weights, learn_classes
from tercet.schema.learning import learn_schema
from tercet.schema.scaling import Scaling
from tercet.schema.standardising import learn_scaling
from tercet.tables.notes import list_names

Work = TypeVar("Work")


@dataclass(frozen=True, eq=False)
class TrainingSet:
    schema: Schema
    matrix: Floats | Sparse  # coded; see `tercet.arrays`
    classes: Array
    labels: Ints  # positions in `classes`
    sample_weight: Floats | None = None
    class_weight: Any = None
    target: str | None = None
    _done: dict[Hashable, Any] = field(default_factory=dict, repr=False)  # see `once`

    @classmethod
    def learn(
        cls, table: Any, target: Any, sample_weight: Any = None, categorical: Any = None
    ) -> "TrainingSet":
        schema, matrix = learn_schema(table, categorical)
        classes, labels = learn_classes(target)
        name = getattr(target, "name", None)
        name = name if name and isinstance(name, str) else None
        return cls(schema, matrix, classes, labels, target=name).checked(sample_weight)

    def checked(self, sample_weight: Any) -> "TrainingSet":
        """With these weights, once it is clear that the rows, labels and weights are usable."""
        n_rows = self.matrix.shape[0]
        if len(self.labels) != n_rows:
            raise DataError(
                f"Found inconsistent numbers of samples: {n_rows:,} rows but "
                f"{len(self.labels):,} labels."
            )
        self._refuse_infinity()
        if sample_weight is None:
            return self
        weights = np.array(sample_weight, dtype=np.float64)
        weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
        if weights.shape != (n_rows,):
            raise DataError(f"sample_weight has shape {weights.shape}; expected ({n_rows},).")
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise DataError("sample_weight must hold finite weights, and none that is negative.")
        if not weights.any():
            raise DataError("Every sample weight is zero, so there is nothing to learn from.")
        return replace(self, sample_weight=weights, _done={})

    def _refuse_infinity(self) -> None:
        cells = self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.data
        if np.isinf(cells).any():
            column = (abs(self.matrix) == np.inf).nonzero()[1][0]
            raise DataError(
                f"Column {self.schema.names[column]!r} contains infinity. Replace it with a "
                "number or a blank."
            )

    def require_two_classes(self) -> None:
        present = np.flatnonzero(np.bincount(self.labels, self.weights))
        if len(present) < 2:
            found = f"only one class, {self.classes.tolist()[present[0]]!r}" if len(present) else ""
            raise DataError(
                f"The target has {found or 'no class'}"
                f"{'' if self.weights is None else ' with a weight above zero'}. "
                "A classifier needs at least two classes."
            )

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @cached_property
    def class_weights(self) -> Floats:
        if self.class_weight is None:
            return np.ones(self.n_classes)
        totals = np.bincount(self.labels, self.sample_weight, self.n_classes).astype(np.float64)
        return class_weights(self.class_weight, self.classes, totals)

    @cached_property
    def weights(self) -> Floats | None:
        """Each row's sample weight times its class's weight; None when neither was given."""
        if self.class_weight is None:
            return self.sample_weight
        by_class = self.class_weights[self.labels]
        return by_class if self.sample_weight is None else by_class * self.sample_weight

    def once(self, key: Hashable, work: Callable[[], Work]) -> Work:
        """`work()`, done only for the first of the fits to these rows that need it.

        This is how the candidates of a search share a scaling or a grown tree. They may differ in
        `class_weight`, so it belongs in the key of any work that reads `weights`.
        """
        if key not in self._done:
            self._done[key] = work()
        return cast(Work, self._done[key])

    def scaling(self, scale: bool | str) -> Scaling:
        given = (self.schema, self.matrix, self.sample_weight, scale)
        return self.once(scale, lambda: learn_scaling(*given))

    def scaled(self, scale: bool | str, dtype: type) -> tuple[Scaling, Inputs]:
        """The scaling learned from these rows, and the rows as a network's or an SVM's inputs."""
        scaling = self.scaling(scale)
        return scaling, self.once((scale, dtype), lambda: scaling.apply(self.matrix, dtype))

    def idle_columns_note(self) -> str | None:
        """Says which columns are blank or the same in every row, and so can teach nothing."""
        if not isinstance(self.matrix, np.ndarray):
            return None
        idle = np.arange(self.matrix.shape[1])
        for step in (len(self.matrix) // 16 + 1, len(self.matrix) // 512 + 1, 1):
            cells, first = self.matrix[::step, idle], self.matrix[0, idle]  # few stay suspect
            idle = idle[((cells == first) | (np.isnan(cells) & np.isnan(first))).all(axis=0)]
            if len(idle) == 0:
                return None
        names = [self.schema.names[column] for column in idle]
        return f"Left out, being blank or constant in every row: {list_names(names)}."

    def split(self, kept: Array, held_out: Array) -> tuple["TrainingSet", Floats]:
        """The `kept` rows as if no others had been read, and the `held_out` rows coded to match.

        A category that only held-out rows have is unseen. The classes stay as they are.
        """
        matrix, others = self.matrix[kept], self.matrix[held_out]
        columns = list(self.schema.columns)
        for position in np.flatnonzero(self.schema.n_categories):
            column = columns[position]
            codes = matrix[:, position]
            seen = np.flatnonzero(np.bincount(codes[codes >= 0].astype(np.intp)))
            if len(seen) < len(column.categories):
                recoded = np.full(len(column.categories), UNSEEN if len(seen) else np.nan)
                recoded[seen] = np.arange(len(seen))
                for cells in (codes, others[:, position]):
                    known = cells >= 0
                    cells[known] = recoded[cells[known].astype(np.intp)]
                categories = tuple(column.categories[code] for code in seen)
                columns[position] = replace(column, categories=categories)
        return replace(
            self,
            schema=replace(self.schema, columns=tuple(columns)),
            matrix=matrix,
            labels=self.labels[kept],
            sample_weight=None if self.sample_weight is None else self.sample_weight[kept],
            _done={},
        ), others
