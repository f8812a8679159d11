import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import log_loss

from tercet import BoostClassifier, BoostRegressor
from tercet.targets import Amount
from tercet.trainers.ensembles import BoostRegressionTrainer
from tercet.trainers.training_set import TrainingSet


@pytest.mark.parametrize(("n_rows", "n_columns"), [(3000, 40), (30_000, 3), (30_000, 21)])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_threads_that_share_one_tree_give_the_same_model(n_rows, n_columns, n_classes):
    shape = {"n_informative": 3, "n_redundant": 0, "n_classes": n_classes}
    X, y = make_classification(n_rows, n_columns, **shape, random_state=0)
    weights = np.random.default_rng(0).uniform(0.1, 2, n_rows)
    settings = {"max_iter": 6, "subsample": 0.7, "max_features": 0.6}
    one, two = (BoostClassifier(**settings, n_jobs=n).fit(X, y, weights) for n in (1, 2))
    np.testing.assert_array_equal(one.decision_function(X), two.decision_function(X))
    np.testing.assert_array_equal(one.model_.fitted.trees.weight, two.model_.fitted.trees.weight)


def test_whole_weights_are_repeated_rows():
    X, y = make_friedman1(150, 5, random_state=0)
    weights = np.random.default_rng(0).integers(1, 4, len(y))
    model = BoostRegressor(max_iter=10, max_depth=2, min_samples_leaf=1, l2_regularization=2.0)
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).predict(X)
    np.testing.assert_allclose(model.fit(X, y, weights).predict(X), repeated, atol=1e-3)


def test_on_noise_it_stops_early_and_claims_nothing():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 10)), rng.integers(2, size=3000)
    model = BoostClassifier().fit(X[:1500], y[:1500])
    assert model.n_iter_ < 100
    assert log_loss(y[1500:], model.predict_proba(X[1500:])) < np.log(2) + 0.01


def test_it_stops_by_the_users_own_rows():
    X, y = make_friedman1(600, 5, random_state=0)
    data = TrainingSet.learn(X, y, predicts=Amount)

    def rounds(labels):
        stopped = replace(data, validation=replace(data, labels=labels))
        return BoostRegressionTrainer(max_iter=60).fit_encoded(stopped).n_iter_

    assert rounds(y) == 60
    assert rounds(y[::-1]) < 10


def test_a_class_with_one_row_is_kept():
    X, y = make_classification(200, random_state=0)
    y[0] = 2
    probabilities = BoostClassifier().fit(X, y).predict_proba(X)
    assert probabilities.shape == (200, 3) and probabilities.min() > 0


def test_importances_name_the_columns_that_matter():
    importances = BoostRegressor().fit(*make_friedman1(800, 9, random_state=0)).feature_importances_
    assert importances[:5].min() > importances[5:].max()
    assert importances.sum() == pytest.approx(1)


def test_a_fit_needs_less_memory_than_its_table():
    X = np.random.default_rng(0).normal(size=(200_000, 30))
    y, model = X[:, 0] > X[:, 1], BoostClassifier(max_iter=3)
    model.fit(X[:100], y[:100])  # compiles
    tracemalloc.start()
    model.fit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.nbytes


def test_default_boosting_learns_hundreds_of_small_classes():
    rng = np.random.default_rng(0)
    centres, y = rng.normal(size=(300, 8)), np.arange(3000) % 300
    X = centres[y] + 0.3 * rng.normal(size=(3000, 8))
    probabilities = BoostClassifier().fit(X[:2400], y[:2400]).predict_proba(X[2400:])
    assert -np.log(probabilities[np.arange(600), y[2400:]]).mean() < 1.5  # chance has 5.7
