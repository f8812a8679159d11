"""Boosting, the forest and the scorecard as scikit-learn estimators."""

from typing import Any

from tercet.arrays import Floats
from tercet.estimators.base import TercetClassifier, TercetEstimator, TercetRegressor
from tercet.runtime.threads import thread_count
from tercet.trainers.ensembles import (
    BoostRegressionTrainer,
    BoostTrainer,
    ForestRegressionTrainer,
    ForestTrainer,
    ScorecardRegressionTrainer,
    ScorecardTrainer,
)


class _ManyTrees(TercetEstimator):
    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of all that the splits took off the training loss."""
        fitted: Any = self._fitted_model().fitted
        shares: Floats = fitted.gains / (fitted.gains.sum() or 1)
        return shares


class _ScoringClassifier(TercetClassifier):
    def decision_function(self, X: Any) -> Floats:
        """For two classes, the log odds of the second. For more, a score for each."""
        model: Any = self._fitted_model()
        inputs = model.inputs(self._coded(X))
        scores: Floats = model.fitted.scores(inputs, thread_count(self.n_jobs))
        return scores[:, 0] if scores.shape[1] == 1 else scores


class BoostClassifier(_ManyTrees, _ScoringClassifier, BoostTrainer):
    """Gradient-boosted trees, for text and blanks as well as numbers.

    By default it is the mean of a few unlike sequences of trees, each stopped early. Once one of
    the "auto" parameters is set it is one sequence, and the parameters mean what they do in
    scikit-learn's HistGradientBoostingClassifier. docs/ensembles.md describes them.
    """


class BoostRegressor(_ManyTrees, TercetRegressor, BoostRegressionTrainer):
    """Gradient-boosted trees for an amount, by squared error. See `BoostClassifier`."""


class ForestClassifier(_ManyTrees, TercetClassifier, ForestTrainer):
    """A random forest. Parameters mean what they do in scikit-learn's RandomForestClassifier."""

    @property
    def oob_decision_function_(self) -> Floats:
        """Each training row's probabilities by the trees that did not draw it; NaN if all did."""
        return self._out_of_bag


class ForestRegressor(_ManyTrees, TercetRegressor, ForestRegressionTrainer):
    """A random forest. Parameters mean what they do in scikit-learn's RandomForestRegressor."""

    @property
    def oob_prediction_(self) -> Floats:
        """Each training row's amount by the trees that did not draw it; NaN if all did."""
        return self._out_of_bag[:, 0]


class ScorecardClassifier(_ScoringClassifier, ScorecardTrainer):
    """A table of points for each column. The points add up, and every 20 double the odds."""


class ScorecardRegressor(TercetRegressor, ScorecardRegressionTrainer):
    """A table of points for each column. The points add up to the amount."""
