"""`Model`: the features that it reads, the target that it predicts, and one `Predictor`."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tercet.arrays import Array, Floats, Sparse, require
from tercet.errors import ParameterError
from tercet.features import Scaling, Schema, encode
from tercet.features.profile import Profile
from tercet.features.sources import dense
from tercet.model.file import read_model_file, write_model_file
from tercet.model.intervals import Intervals
from tercet.model.predictor import LEARNER_NAMES, Predictor, Rescaled, Scaled, in_blocks
from tercet.model.privacy import warn_of_training_rows
from tercet.phrases import message
from tercet.runtime.threads import thread_count
from tercet.targets import Amount, Classes, TargetType

if TYPE_CHECKING:
    import polars as pl

    from tercet.explain import Importance, Rules

DRAWN_LEAVES = 16  # about what a page holds


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted model. It takes tables as they are, and is safe to share between threads."""

    learner: str  # its name on the command line, as a record
    schema: Schema
    target_type: TargetType
    predictor: Predictor
    settings: dict[str, Any] = field(default_factory=dict)  # a record of how it was trained
    target: str | None = None  # the name of the labels' column
    intervals: Intervals | None = None
    profile: Profile | None = None  # of the training rows, to notice drift

    def predict(self, table: Any, *, n_jobs: int | None = None) -> Array:
        """Each row's class or amount. Columns are matched by name; extra ones are passed over."""
        matrix = encode(self.pruned_schema, table, widen=False)
        return self.target_type.decode(self.predict_coded(matrix, n_jobs))

    def predict_proba(self, table: Any, *, n_jobs: int | None = None) -> Floats:
        """Each row's probability of each class, in the order of `classes`."""
        _ = self.classes  # an amount has none, and says so
        return self.outputs_coded(encode(self.pruned_schema, table, widen=False), n_jobs)

    def predict_interval(
        self, table: Any, level: float = 0.9, *, n_jobs: int | None = None
    ) -> Floats:
        """(rows, 2): for each row, a range that holds the true amount with this probability."""
        return self.interval_coded(dense(encode(self.pruned_schema, table)), level, n_jobs)

    def deciding(
        self, positive: Any = None, cost: Any = None, threshold: float | None = None
    ) -> Self:
        """The same model, with another rule for choosing a class from its probabilities."""
        model = replace(self, target_type=self.target_type.deciding(positive, cost, threshold))
        if not (self.predictor.has_probabilities or model.target_type.picks_likeliest):
            raise ParameterError(message("model.no_probabilities"))
        return model

    def pruned(self) -> Self:
        """The same model without the categories of unused columns, as it is saved or exported."""
        return replace(self, schema=self.pruned_schema)

    @cached_property
    def pruned_schema(self) -> Schema:
        used = self.predictor.used_columns
        if self.intervals is not None:
            used = used | self.intervals.log_size.used_columns
        return self.schema.pruned(used)

    @property
    def task(self) -> str:
        """Either "classification" or "regression"."""
        return self.target_type.task

    @property
    def classes(self) -> Array:
        return self.target_type.labels

    @property
    def has_probabilities(self) -> bool:
        """False for an amount, and for an SVM that was fitted without them."""
        return isinstance(self.target_type, Classes) and self.predictor.has_probabilities

    @property
    def fitted(self) -> Any:
        """The learner's own fitted data, such as a `Tree`, inside any scaling."""
        return self._unwrapped()[0]

    @property
    def scaling(self) -> Scaling | None:
        """How a network or an SVM gets its inputs from the columns."""
        return self._unwrapped()[1]

    def _unwrapped(self) -> tuple[Any, Scaling | None]:
        match self.predictor:
            case Scaled(scaling, inner) | Rescaled(Scaled(scaling, inner)):
                return inner, scaling
        return self.predictor, None

    # From a coded matrix, for Tercet's own packages.

    def predict_coded(self, matrix: Floats | Sparse, n_jobs: int | None = None) -> Array:
        """Positions in `classes`, or amounts."""
        if self.target_type.picks_likeliest:
            return self._answer(self.predictor.likeliest, matrix, n_jobs)
        return self.target_type.decide(self.outputs_coded(matrix, n_jobs))

    def outputs_coded(self, matrix: Floats | Sparse, n_jobs: int | None = None) -> Floats:
        """A column of probabilities for each class, or one column of amounts."""
        if not self.predictor.has_probabilities:
            raise ParameterError(message("model.no_probabilities"))
        return self._answer(self.predictor.outputs, matrix, n_jobs)

    def answers_coded(
        self, matrix: Floats | Sparse, n_jobs: int | None = None
    ) -> tuple[Floats | None, Array]:
        """`outputs_coded`, if the model has them, and `predict_coded`, for the work of one."""
        if not self.predictor.has_probabilities:
            return None, self.predict_coded(matrix, n_jobs)
        outputs = self.outputs_coded(matrix, n_jobs)
        return outputs, self.target_type.decide(outputs)

    def interval_coded(self, matrix: Floats, level: float, n_jobs: int | None = None) -> Floats:
        if self.intervals is None:
            raise ParameterError(message("model.no_intervals"))
        amounts = self.predict_coded(matrix, n_jobs)
        return self.intervals.around(amounts, matrix, level, thread_count(n_jobs))

    def inputs(self, matrix: Floats | Sparse) -> Any:
        """A coded matrix as `fitted` reads it."""
        match self.predictor:
            case (Scaled() as scaled) | Rescaled(Scaled() as scaled):
                return scaled.inputs(matrix)
        return _widened(matrix)

    def _answer(
        self, answer: Callable[[Any, int], Array], matrix: Floats | Sparse, n_jobs: int | None
    ) -> Array:
        is_ready = type(matrix) is np.ndarray and matrix.dtype == np.float64
        if is_ready or isinstance(self.predictor, Scaled):  # scaling converts as it goes
            return answer(matrix, thread_count(n_jobs))
        return in_blocks(answer, _widened, matrix, thread_count(n_jobs))

    def _check(self) -> None:
        require(self.learner in LEARNER_NAMES and isinstance(self.settings, dict), "the settings")
        require(isinstance(self.target, str | None), "the target's name")
        require(isinstance(self.target_type, Classes | Amount), "the target")
        self.schema.check()
        self.target_type.check()
        self.predictor.check(self.schema.n_categories, self.target_type.n_outputs)
        require(self.predictor.has_probabilities or self.target_type.picks_likeliest, "decision")
        if self.intervals is not None:
            self.intervals.check(self.schema.n_categories)
        if self.profile is not None:
            require(isinstance(self.profile, Profile), "the profile")
            self.profile.check(self.schema, self.target_type.n_outputs)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. An existing file is replaced only by a complete one."""
        write_model_file(self.pruned(), path)
        warn_of_training_rows(self.predictor)

    def export(
        self,
        to: str,
        path: str | os.PathLike[str] | None = None,
        *,
        dialect: str | None = None,
        table: str | None = None,
        check: Any = None,
        positive: Any = None,
        cost: Any = None,
        threshold: float | None = None,
    ) -> str | bytes:
        """The model as "sql", "onnx" or "python", checked against itself, and written to `path`."""
        from tercet.export import export_model

        model = self.deciding(positive, cost, threshold)
        return export_model(model, to, path, dialect=dialect, table=table, check=check)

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

    def rules(self, lang: str = "en") -> Rules:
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
        """Why each row gets its answer: a tree's path, or else the largest contributions."""
        return self.explain_coded(encode(self.schema, table), lang)

    def explain_coded(self, matrix: Floats | Sparse, lang: str = "en") -> list[str]:
        from tercet.explain import explain_rows

        return explain_rows(self, matrix, lang)

    def contributions(self, table: Any, seed: int = 0) -> pl.DataFrame:
        """`baseline` and each column's Shapley value, which add up to each row's answer.

        That is its amount, or the probability of the positive one of two classes, or of the
        predicted one of more. Boosting and a scorecard give log odds in place of a probability.
        """
        from tercet.explain import contribution_frame

        return contribution_frame(self, encode(self.schema, table), seed)

    def effects(self, table: Any, lang: str = "en", seed: int = 0) -> pl.DataFrame:
        """The average `prediction` when every row is given each `value` of each `column`."""
        from tercet.explain import effect_frame

        return effect_frame(self, encode(self.schema, table), lang, seed)

    def importances(
        self, table: Any, labels: Any, seed: int = 0, metric: str | None = None
    ) -> list[Importance]:
        """How much worse `metric` gets when each column is shuffled: by default, log loss or RMSE.

        Give rows held out from training.
        """
        column = labels if hasattr(labels, "dtype") else np.array(labels, dtype=object)
        codes = self.target_type.code(column)
        from tercet.explain import permutation_importance

        return permutation_importance(self, encode(self.schema, table), codes, seed, metric)

    def _repr_html_(self) -> str:
        from tercet.explain import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        n_outputs = self.target_type.n_outputs
        answer = f"{n_outputs} classes" if n_outputs > 1 else "an amount"
        return f"<tercet.Model {self.learner}: {len(self.schema.columns)} columns, {answer}>"


def _widened(matrix: Floats | Sparse) -> Floats:
    return dense(matrix).astype(np.float64, copy=False)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file. It holds only data: nothing in it is ever run."""

    def checked(fields: dict[str, Any]) -> Model:
        model = Model(**fields)
        model._check()
        return model

    return read_model_file(path, checked)
