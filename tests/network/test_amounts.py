"""The network with a linear output, and early stopping by the user's own rows."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

import tercet
from tercet import BPNNClassifier, BPNNRegressor, DataError, DivergenceError
from tercet.targets import Amount
from tercet.trainers.training_set import TrainingSet

X, Y = make_friedman1(900, 6, noise=0.5, random_state=0)
ROUNDING = "float32, and batches and dropout that differ when rows are repeated"


@parametrize_with_checks(
    [BPNNRegressor(16)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": ROUNDING,
        "check_sample_weight_equivalence_on_sparse_data": ROUNDING,
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "y",
    [Y, Y + 1e9, Y * 1e-9, Y * 1e60, np.exp(Y / 4)],
    ids=["plain", "1e9", "tiny", "vast", "skew"],
)
def test_a_target_needs_no_preparation(y):
    assert BPNNRegressor().fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.85


def test_a_constant_target_is_predicted_exactly():
    assert set(BPNNRegressor().fit(X[:30], np.full(30, 0.1)).predict(X)) == {0.1}


def test_no_hidden_layer_is_ridge_regression():
    ours = BPNNRegressor((), solver="lbfgs", alpha=3, scale=False).fit(X, Y)
    assert ours.predict(X) == pytest.approx(Ridge(3).fit(X, Y).predict(X), abs=0.02)


def test_a_saved_network_gives_the_same_amounts(tmp_path):
    model = BPNNRegressor(8, max_iter=2).fit(X, Y + 1e9)
    model.model_.save(tmp_path / "m.tercet")
    assert tercet.load(tmp_path / "m.tercet").predict(X).tolist() == model.predict(X).tolist()


def test_rows_may_come_in_parts_of_which_the_first_is_constant():
    model = BPNNRegressor(32, learning_rate_init=0.01).partial_fit(X[:200], np.full(200, 14.0))
    for _ in range(60):
        model.partial_fit(X, Y)
    assert model.score(X, Y) > 0.8


def test_divergence_and_an_unscaled_vast_target_are_errors():
    with pytest.raises(DivergenceError):
        BPNNRegressor(solver="sgd", learning_rate_init=100).fit(X, Y)
    with pytest.raises(DataError, match="scale_target"):
        BPNNRegressor(scale_target=False).fit(X, Y * 1e60)


def test_early_stopping_sets_rows_aside():
    model = BPNNRegressor(learning_rate_init=0.01, early_stopping=True, max_iter=3000).fit(X, Y)
    assert len(model.validation_loss_curve_) == model.n_iter_ < 3000


def test_the_users_validation_rows_choose_the_epoch():
    data, own = (TrainingSet.learn(X[r], Y[r], predicts=Amount) for r in np.s_[:60, 600:])
    model = BPNNRegressor(learning_rate_init=0.03).fit_encoded(replace(data, validation=own))
    loss = np.mean(np.square(model.predict(X[600:]) - Y[600:])) / Y[:60].var() / 2
    assert min(model.validation_loss_curve_) == pytest.approx(loss, rel=1e-4)

    labels = Y > 14
    data, own = (TrainingSet.learn(X[r], labels[r]) for r in np.s_[:60, 600:])
    model = BPNNClassifier(learning_rate_init=0.03).fit_encoded(replace(data, validation=own))
    loss = log_loss(labels[600:], model.predict_proba(X[600:]))
    assert min(model.validation_loss_curve_) == pytest.approx(loss, rel=1e-4)
    assert model.n_iter_ < 200
