"""The parameters of boosting, the forest and the scorecard, and how each becomes a model."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.ensemble.binning import BinnedRows, Examples, bin_examples
from tercet.ensemble.bins import MOST_BINS
from tercet.ensemble.booster import TreeRules
from tercet.ensemble.boosting import NO_ROWS, Stage, Team, boost, mean_of
from tercet.ensemble.forest import ForestRules, grow_forest, out_of_bag, tree_seeds
from tercet.ensemble.lesson import Lesson
from tercet.ensemble.losses import loss_for
from tercet.ensemble.plans import affordable_rounds, boosting_teams, folds_of, scorecard_team
from tercet.ensemble.points import scorecard_of
from tercet.errors import ParameterError
from tercet.features.sources import dense
from tercet.model import Model
from tercet.phrases import message
from tercet.runtime.progress import shown
from tercet.trainers.base import ClassifierTrainer, RegressorTrainer, Trainer
from tercet.trainers.parameters import check_choice, check_number, random_generator
from tercet.trainers.training_set import TrainingSet

AUTO = "auto"
PLAIN_ROUNDS = 100
STOPPING_ROWS = 10_000  # with more, `early_stopping="auto"` applies even to a given `max_iter`
TREE_RULES = (
    "learning_rate",
    "max_leaf_nodes",
    "max_depth",
    "min_samples_leaf",
    "l2_regularization",
    "max_features",
    "subsample",
    "splitter",
)


def _examples(data: TrainingSet) -> Examples:
    """Without the rows that weigh nothing."""
    matrix, labels, weights = dense(data.matrix), data.labels, data.weights
    if weights is not None and not weights.all():
        matrix, labels, weights = matrix[weights > 0], labels[weights > 0], weights[weights > 0]
    return Examples(matrix, labels, weights, data.n_outputs)


@dataclass(kw_only=True, eq=False, repr=False)
class EnsembleTrainer(Trainer):
    """What the three learners share."""

    max_bins: int = MOST_BINS
    random_state: Any = 0
    verbose: bool = False

    def _check_parameters(self) -> None:
        check_number("max_bins", self.max_bins, least=2, most=MOST_BINS, whole=True)

    def _binned(self, data: TrainingSet, examples: Examples, n_threads: int) -> BinnedRows:
        given = (examples, data.schema.n_categories, int(self.max_bins), n_threads)
        return data.once(("bins", self.max_bins, data.weights_key), lambda: bin_examples(*given))


@dataclass(kw_only=True, eq=False, repr=False)
class GradientTrainer(EnsembleTrainer):
    """What boosting and the scorecard share."""

    monotonic_cst: Any = None

    def _lesson(self, data: TrainingSet, examples: Examples, n_threads: int) -> Lesson:
        directions = self._directions(data)
        loss = loss_for(examples.labels, examples.weights, examples.n_outputs)
        table = self._binned(data, examples, n_threads)
        lesson = Lesson(
            table, loss, examples.labels, examples.weights, len(examples.labels), directions
        )
        if data.validation is None:
            return lesson
        return lesson.with_validation(
            _examples(replace(data.validation, class_weight=data.class_weight))
        )

    def _directions(self, data: TrainingSet) -> Ints:
        names, given = data.schema.names, self.monotonic_cst
        if given is None:
            return np.zeros(len(names), np.int32)
        if isinstance(given, Mapping):
            if unknown := [name for name in given if name not in names]:
                raise ParameterError(message("ensemble.no_such_column", name=repr(unknown[0])))
            given = [given.get(name, 0) for name in names]
        listed = np.array(given, dtype=object)
        if listed.shape != (len(names),) or any(one not in (-1, 0, 1) for one in listed):
            raise ParameterError(message("ensemble.directions", count=len(names)))
        directions = listed.astype(np.int32)
        if directions.any() and data.n_outputs > 2:
            raise ParameterError(message("ensemble.directions_of_many"))
        for column in np.flatnonzero(directions * data.schema.n_categories):
            raise ParameterError(message("ensemble.direction_of_categories", name=names[column]))
        return directions


@dataclass(kw_only=True, eq=False, repr=False)
class BoostingTrainer(GradientTrainer):
    """With every "auto" left as it is, the mean of several sequences. Otherwise one sequence."""

    learner = "boost"

    max_iter: int | str = AUTO
    learning_rate: float | str = AUTO
    max_leaf_nodes: int | str | None = AUTO
    max_depth: int | str | None = AUTO
    min_samples_leaf: int | str = AUTO
    l2_regularization: float | str = AUTO
    max_features: float | str = AUTO
    subsample: float | str = AUTO
    splitter: str = AUTO
    early_stopping: bool | str = AUTO
    validation_fraction: float = 0.1
    n_iter_no_change: int = 10
    n_members: int | str = AUTO

    def _check_parameters(self) -> None:
        super()._check_parameters()
        auto, optional = (AUTO,), (AUTO, None)
        check_number("max_iter", self.max_iter, least=1, whole=True, also=auto)
        check_number("learning_rate", self.learning_rate, above=0, most=2, also=auto)
        check_number("max_leaf_nodes", self.max_leaf_nodes, least=2, whole=True, also=optional)
        check_number("max_depth", self.max_depth, least=1, whole=True, also=optional)
        check_number("min_samples_leaf", self.min_samples_leaf, least=1, whole=True, also=auto)
        check_number("l2_regularization", self.l2_regularization, least=0, also=auto)
        check_number("max_features", self.max_features, above=0, most=1, also=auto)
        check_number("subsample", self.subsample, above=0, most=1, also=auto)
        check_choice("splitter", self.splitter, AUTO, "best", "random")
        check_choice("early_stopping", self.early_stopping, AUTO, True, False)
        check_number("validation_fraction", self.validation_fraction, above=0, most=0.5)
        check_number("n_iter_no_change", self.n_iter_no_change, least=1, whole=True)
        check_number("n_members", self.n_members, least=1, most=100, whole=True, also=auto)

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        rng, examples = random_generator(self.random_state), _examples(data)
        lesson = self._lesson(data, examples, n_threads)
        given = {name: getattr(self, name) for name in TREE_RULES if getattr(self, name) != AUTO}
        if given or self.max_iter != AUTO or self.early_stopping != AUTO:
            teams = [self._plain_team(TreeRules(**given), lesson, rng)]
        else:
            n_members = None if isinstance(self.n_members, str) else self.n_members
            teams = boosting_teams(lesson, n_members, rng)
        with shown(bool(self.verbose)):
            trees = mean_of(boost(lesson, teams, int(rng.integers(2**31)), n_threads), lesson)
        self.n_iter_ = trees.n_rounds
        return self._model(data, trees)

    def _plain_team(self, rules: TreeRules, lesson: Lesson, rng: np.random.Generator) -> Team:
        """Sequences with the given rules, and scikit-learn's where none is given."""
        n_members = 1 if isinstance(self.n_members, str) else self.n_members
        is_open, stops = self.max_iter == AUTO, self.early_stopping
        if stops == AUTO:
            stops = is_open or len(lesson.validation) > 0 or lesson.n_training > STOPPING_ROWS
        n_folds = round(1 / self.validation_fraction)
        folds = folds_of(lesson, n_folds, n_members, rng) if stops else [NO_ROWS] * n_members
        if not any(map(len, folds)):
            return Team([Stage(rules, PLAIN_ROUNDS if is_open else int(self.max_iter))], folds)
        rounds = max(PLAIN_ROUNDS, affordable_rounds(lesson)) if is_open else int(self.max_iter)
        return Team([Stage(rules, rounds, self.n_iter_no_change)], folds)


@dataclass(kw_only=True, eq=False, repr=False)
class PointsTrainer(GradientTrainer):
    learner = "scorecard"

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        rng, examples = random_generator(self.random_state), _examples(data)
        lesson = self._lesson(data, examples, n_threads)
        team = scorecard_team(lesson, rng)
        with shown(bool(self.verbose)):
            members = boost(lesson, [team], int(rng.integers(2**31)), n_threads)
        return self._model(data, scorecard_of(members, lesson, examples.matrix, data.n_outputs))


@dataclass(kw_only=True, eq=False, repr=False)
class BaggingTrainer(EnsembleTrainer):
    learner = "forest"
    fewest_trees_for_prior: ClassVar[float] = math.inf

    n_estimators: int = 100
    max_features: float | str | None = "sqrt"
    min_samples_leaf: int = 1
    max_depth: int | None = None
    splitter: str = "best"
    bootstrap: bool = True
    oob_score: bool = False

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_estimators", self.n_estimators, least=1, whole=True)
        is_count = isinstance(self.max_features, Integral)
        words = ("sqrt", "log2", None)
        check_number(
            "max_features", self.max_features, above=0, most=None if is_count else 1, also=words
        )
        check_number("min_samples_leaf", self.min_samples_leaf, least=1, whole=True)
        check_number("max_depth", self.max_depth, least=1, whole=True, also=(None,))
        check_choice("splitter", self.splitter, "best", "random")
        check_choice("bootstrap", self.bootstrap, True, False)
        check_choice("oob_score", self.oob_score, True, False)
        if self.oob_score and not self.bootstrap:
            raise ParameterError(message("ensemble.no_bag"))

    def _learn(self, data: TrainingSet, n_threads: int) -> Model:
        examples = _examples(data)
        table = self._binned(data, examples, n_threads)
        adds_prior = self.n_estimators >= self.fewest_trees_for_prior
        rules = ForestRules(
            n_trees=self.n_estimators - adds_prior,
            n_tried=self._features_tried(len(table.n_bins)),
            n_draws=len(examples.labels) if self.bootstrap else 0,
            min_samples_leaf=self.min_samples_leaf,
            max_depth=self.max_depth,
            random_cuts=self.splitter == "random",
            adds_prior=bool(adds_prior),
        )
        seeds = tree_seeds(int(random_generator(self.random_state).integers(2**31)), rules.n_trees)
        with shown(bool(self.verbose)):
            forest = grow_forest(examples, table, rules, seeds, n_threads)
        if self.oob_score:
            outputs = np.full((len(data.labels), data.n_outputs), np.nan)
            counted = slice(None) if data.weights is None else data.weights > 0
            outputs[counted] = out_of_bag(forest, examples, seeds, n_threads)
            judged = ~np.isnan(outputs[:, 0])
            if not judged.any():
                raise ParameterError(message("ensemble.none_out_of_bag"))
            self.oob_score_ = self._judge(outputs[judged], data.labels[judged])
            self._out_of_bag, forest = outputs, replace(forest, oob_score=self.oob_score_)
        return self._model(data, forest)

    @abstractmethod
    def _judge(self, outputs: Floats, labels: Array) -> float:
        """The out-of-bag score."""

    def _features_tried(self, n_features: int) -> int:
        match self.max_features:
            case None:
                return n_features
            case "sqrt":
                return math.isqrt(n_features)
            case "log2":
                return max(1, int(math.log2(n_features)))
            case Integral():
                return min(int(self.max_features), n_features)
        return max(1, int(float(self.max_features) * n_features))


@dataclass(kw_only=True, eq=False, repr=False)
class BoostTrainer(BoostingTrainer, ClassifierTrainer):
    pass


@dataclass(kw_only=True, eq=False, repr=False)
class BoostRegressionTrainer(BoostingTrainer, RegressorTrainer):
    pass


@dataclass(kw_only=True, eq=False, repr=False)
class ScorecardTrainer(PointsTrainer, ClassifierTrainer):
    pass


@dataclass(kw_only=True, eq=False, repr=False)
class ScorecardRegressionTrainer(PointsTrainer, RegressorTrainer):
    pass


@dataclass(kw_only=True, eq=False, repr=False)
class ForestTrainer(BaggingTrainer, ClassifierTrainer):
    # A class that no tree votes for is unlikely, but not impossible.
    fewest_trees_for_prior = 100

    def _judge(self, outputs: Floats, labels: Array) -> float:
        return float(np.mean(outputs.argmax(axis=1) == labels))


@dataclass(kw_only=True, eq=False, repr=False)
class ForestRegressionTrainer(BaggingTrainer, RegressorTrainer):
    max_features: float | str | None = 0.5

    def _judge(self, outputs: Floats, labels: Array) -> float:
        return float(1 - np.mean((outputs[:, 0] - labels) ** 2) / (labels.var() or 1))
