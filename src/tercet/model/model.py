"""`Model`: a schema, the classes, and one of the three fitted shapes."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from tercet.arrays import Array, Floats, Ints, Sparse
from tercet.errors import ParameterError
from tercet.model.file import read_model_file, write_model_file
from tercet.runtime.threads import run_all, thread_count
from tercet.schema import Scaling, Schema, encode
from tercet.schema.labels import match_labels
from tercet.schema.sources import dense

if TYPE_CHECKING:
    from tercet.explain import Importance, Rules
    from tercet.network import Network
    from tercet.svm import KernelMachine
    from tercet.tree import Tree

Fitted: TypeAlias = "Tree | Network | KernelMachine"

BLOCK_ROWS, BLOCK_CELLS = 2048, 2**18  # the least of each, in a block of a large prediction
DRAWN_LEAVES = 16  # about what a page holds


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted classifier. It takes tables as they are, and is safe to share between threads."""

    learner: str  # id3, c45, cart, bpnn or svm
    schema: Schema
    classes: Array
    fitted: Fitted
    scaling: Scaling | None = None  # None for a tree, which reads the coded matrix itself
    settings: dict[str, Any] = field(default_factory=dict)  # a record of how it was trained
    target: str | None = None

    def predict(self, table: Any, *, n_jobs: int | None = None) -> Array:
        """Each row's class. Columns are matched by name, and extra ones are passed over."""
        return self.classes[self.predict_coded(encode(self.schema, table, widen=False), n_jobs)]

    def predict_proba(self, table: Any, *, n_jobs: int | None = None) -> Floats:
        """Each row's probability of each class, in the order of `classes`."""
        return self.predict_proba_coded(encode(self.schema, table, widen=False), n_jobs)

    @property
    def has_probabilities(self) -> bool:
        """False only for an SVM that was fitted without them."""
        return getattr(self.fitted, "has_probabilities", True)

    def predict_coded(self, matrix: Floats | Sparse, n_jobs: int | None = None) -> Ints:
        """As `predict`, from a coded matrix to positions in `classes`."""
        return self._in_blocks(self.fitted.predict, matrix, thread_count(n_jobs))

    def predict_proba_coded(self, matrix: Floats | Sparse, n_jobs: int | None = None) -> Floats:
        if not self.has_probabilities:
            raise ParameterError(
                "This SVM was fitted without probabilities. Fit it with probability=True."
            )
        return self._in_blocks(self.fitted.predict_proba, matrix, thread_count(n_jobs))

    def _in_blocks(
        self, answer: Callable[..., Array], matrix: Floats | Sparse, threads: int
    ) -> Array:
        """Make and use the inputs a block of rows at a time, while they are still in the cache."""
        n_rows, n_columns = matrix.shape
        ready = self.scaling is None and type(matrix) is np.ndarray and matrix.dtype == np.float64
        if ready or n_rows < 2 * BLOCK_ROWS:
            return answer(self.inputs(matrix), threads)
        n_blocks = n_rows // max(BLOCK_ROWS, BLOCK_CELLS // n_columns) + 1
        bounds = np.linspace(0, n_rows, n_blocks + -n_blocks % threads + 1, dtype=int)
        blocks = list(map(slice, bounds, bounds[1:]))
        parts = run_all(lambda rows: answer(self.inputs(matrix[rows]), 1), blocks, threads)
        return np.concatenate(parts)

    def inputs(self, matrix: Floats | Sparse) -> Any:
        """A coded matrix as the fitted shape reads it."""
        if self.scaling is None:
            return dense(matrix).astype(np.float64, copy=False)
        if not (self.learner == "svm" and self.scaling.keeps_zeros):
            matrix = dense(matrix)
        return self.scaling.apply(matrix, getattr(self.fitted, "input_dtype", np.float64))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. An existing file is replaced only by a complete one."""
        write_model_file(self, path)

    def export(
        self,
        to: str,
        path: str | os.PathLike[str] | None = None,
        *,
        dialect: str | None = None,
        table: str | None = None,
        check: Any = None,
    ) -> str | bytes:
        """The model as "sql", "onnx" or "python", checked against itself, and written to `path`."""
        from tercet.export import export_model

        return export_model(self, to, path, dialect=dialect, table=table, check=check)

    # The model, for reading: imported on use, since `explain` builds on this class.
    # `lang` is "en" or "zh".

    def to_text(self, lang: str = "en") -> str:
        """A tree as indented text, or a summary of a network or an SVM."""
        from tercet.explain import to_text

        return to_text(self, lang)

    def to_dict(self) -> Any:
        """A tree as `{column: {branch: subtree or class}}`, or a summary of another model."""
        from tercet.explain import to_dict

        return to_dict(self)

    def rules(self, lang: str = "en") -> "Rules":
        """A tree as if-then rules, each with its coverage and precision."""
        from tercet.explain import rules

        return rules(self, lang)

    def to_svg(self, lang: str = "en", max_leaves: int | None = DRAWN_LEAVES) -> str:
        """A tree's picture, folded to `max_leaves` unless that is None."""
        from tercet.explain import to_svg

        return to_svg(self, lang, max_leaves)

    def to_png(self, lang: str = "en", max_leaves: int | None = DRAWN_LEAVES) -> bytes:
        from tercet.explain import to_png

        return to_png(self, lang, max_leaves)

    def to_dot(self, lang: str = "en", max_leaves: int | None = DRAWN_LEAVES) -> str:
        from tercet.explain import to_dot

        return to_dot(self, lang, max_leaves)

    def draw(
        self, path: str | os.PathLike[str], lang: str = "en", max_leaves: int | None = DRAWN_LEAVES
    ) -> None:
        """Write a tree's picture to a file whose name ends in .svg, .png or .dot."""
        from tercet.explain import draw

        draw(self, path, lang, max_leaves)

    def explain(self, table: Any, lang: str = "en") -> list[str]:
        """Why each row gets its class: a tree's path, or else the columns that count most."""
        from tercet.explain import explain_rows

        return explain_rows(self, encode(self.schema, table), lang)

    def importances(self, table: Any, labels: Any, seed: int = 0) -> "list[Importance]":
        """The accuracy lost when each column is shuffled. Give rows held out from training."""
        column = labels if hasattr(labels, "dtype") else np.array(labels, dtype=object)
        _, codes = match_labels(column, self.classes)
        from tercet.explain import permutation_importance

        return permutation_importance(self, encode(self.schema, table), codes, seed)

    def _repr_html_(self) -> str:
        from tercet.explain import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        columns, classes = len(self.schema.columns), len(self.classes)
        return f"<tercet.Model {self.learner}: {columns} columns, {classes} classes>"


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file. It holds only data: nothing in it is ever run."""
    return Model(**read_model_file(path))
