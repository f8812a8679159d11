import numpy as np
import pytest
from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import r2_score

import tercet
from tercet import ForestClassifier, ForestRegressor


def test_the_out_of_bag_accuracy_is_scikit_learns_and_is_saved(tmp_path):
    X, y = load_digits(return_X_y=True)
    with pytest.warns(tercet.TercetWarning):  # some pixels are always dark
        ours = ForestClassifier(n_estimators=50, oob_score=True).fit(X, y)
    theirs = RandomForestClassifier(50, oob_score=True, random_state=0).fit(X, y)
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.012)
    assert ours.oob_score_ == np.mean(ours.oob_decision_function_.argmax(axis=1) == y)
    ours.model_.save(tmp_path / "forest.tercet")
    assert tercet.load(tmp_path / "forest.tercet").fitted.oob_score == ours.oob_score_


def test_the_out_of_bag_r2_is_scikit_learns():
    X, y = make_friedman1(600, 6, noise=1, random_state=0)
    ours = ForestRegressor(n_estimators=50, oob_score=True).fit(X, y)
    theirs = RandomForestRegressor(50, max_features=0.5, oob_score=True, random_state=0).fit(X, y)
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.02)
    assert ours.oob_score_ == pytest.approx(r2_score(y, ours.oob_prediction_))


@pytest.mark.parametrize("weights", [None, np.tile([0, 1, 2, 3], 250)])
def test_no_row_is_judged_by_a_tree_that_drew_it(weights):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1000, 4)), rng.integers(2, size=1000)
    forest = ForestClassifier(n_estimators=30, oob_score=True).fit(X, y, weights)
    assert forest.score(X, y, weights) > 0.9
    assert forest.oob_score_ == pytest.approx(0.5, abs=0.06)


def test_there_is_no_score_unless_it_was_asked_for():
    forest = ForestClassifier().fit([[0], [1]], [0, 1])
    assert not hasattr(forest, "oob_score_") and not hasattr(forest, "oob_decision_function_")


@pytest.mark.parametrize(("weights", "share"), [(None, 0.2), ([4] * 20 + [1] * 80, 0.5)])
def test_a_class_that_no_tree_votes_for_keeps_a_hundredth_of_its_share(weights, share):
    X, y = np.repeat([[0], [1]], [20, 80], axis=0), np.repeat(["rare", "usual"], [20, 80])
    forest = ForestClassifier().fit(X, y, weights)
    assert len(forest.model_.fitted.trees) == 100
    assert forest.predict_proba([[1]])[0, 0] == pytest.approx(share / 100)
