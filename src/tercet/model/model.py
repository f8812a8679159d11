"""`Model`: a schema, the classes, and one of the three fitted shapes."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from tercet.arrays import Array, Floats, Ints, Sparse
from tercet.errors import ParameterError
from tercet.model.file import read_model_file, write_model_file
from tercet.runtime.threads import thread_count
from tercet.schema import Scaling, Schema, encode
from tercet.schema.sources import dense

if TYPE_CHECKING:
    from tercet.network import Network
    from tercet.svm import KernelMachine
    from tercet.tree import Tree

Fitted: TypeAlias = "Tree | Network | KernelMachine"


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
        return self.classes[self.predict_coded(encode(self.schema, table), n_jobs)]

    def predict_proba(self, table: Any, *, n_jobs: int | None = None) -> Floats:
        """Each row's probability of each class, in the order of `classes`."""
        return self.predict_proba_coded(encode(self.schema, table), n_jobs)

    @property
    def has_probabilities(self) -> bool:
        """False only for an SVM that was fitted without them."""
        return getattr(self.fitted, "has_probabilities", True)

    def predict_coded(self, matrix: Floats | Sparse, n_jobs: int | None = None) -> Ints:
        """As `predict`, from a coded matrix to positions in `classes`."""
        return self.fitted.predict(self.inputs(matrix), thread_count(n_jobs))

    def predict_proba_coded(self, matrix: Floats | Sparse, n_jobs: int | None = None) -> Floats:
        if not self.has_probabilities:
            raise ParameterError(
                "This SVM was fitted without probabilities. Fit it with probability=True."
            )
        return self.fitted.predict_proba(self.inputs(matrix), thread_count(n_jobs))

    def inputs(self, matrix: Floats | Sparse) -> Any:
        """A coded matrix as the fitted shape reads it."""
        if self.scaling is None:
            return dense(matrix)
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

    # The model, for reading. `lang` is "en" or "zh".

    def to_text(self, lang: str = "en") -> str:
        """A tree as indented text, or a summary of a network or an SVM."""
        from tercet import explain

        return explain.to_text(self, lang)

    def to_dict(self) -> Any:
        """A tree as `{column: {branch: subtree or class}}`, or a summary of another model."""
        from tercet import explain

        return explain.to_dict(self)

    def __repr__(self) -> str:
        columns, classes = len(self.schema.columns), len(self.classes)
        return f"<tercet.Model {self.learner}: {columns} columns, {classes} classes>"


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file. It holds only data: nothing in it is ever run."""
    return Model(**read_model_file(path))
