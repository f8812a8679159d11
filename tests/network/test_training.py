import _thread
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from tercet import (
    BPNNClassifier,
    DataError,
    DivergenceError,
    LimitError,
    ParameterError,
    TercetWarning,
)
from tercet.network import descent
from tercet.runtime import threads
from tercet.trainers.training_set import TrainingSet

X, Y = load_iris(return_X_y=True)
CLASSIC = {
    "hidden_layer_sizes": (10,),
    "activation": "tanh",
    "output": "sigmoid",
    "loss": "cross_entropy",
    "solver": "gd",
    "learning_rate_init": 0.4,
    "max_iter": 5000,
    "alpha": 0,
    "init": 0.01,
}
ROUNDING = "sums are float32, and dropout masks follow a row's position: equal in expectation only"


def assert_same_weights(one, other, atol=0):
    for a, b in zip(one.coefs_ + one.intercepts_, other.coefs_ + other.intercepts_, strict=True):
        np.testing.assert_allclose(a, b, rtol=0, atol=atol)


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
@parametrize_with_checks(
    [BPNNClassifier()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": ROUNDING,
        "check_sample_weight_equivalence_on_sparse_data": ROUNDING,
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_a_search_and_a_pickle():
    pipeline = make_pipeline(StandardScaler(), BPNNClassifier())
    search = GridSearchCV(pipeline, {"bpnnclassifier__alpha": [0.01, 1000]}, cv=3).fit(X, Y)
    assert search.best_params_ == {"bpnnclassifier__alpha": 0.01}
    copy = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(copy.predict_proba(X), search.predict_proba(X))


def test_the_classic_recipe_reaches_its_known_accuracy():
    scores = []
    for seed in range(20):
        a, b, y_a, y_b = train_test_split(X, Y, test_size=0.2, stratify=Y, random_state=seed)
        scores.append(BPNNClassifier(**CLASSIC, random_state=seed).fit(a, y_a).score(b, y_b))
    assert np.mean(scores) == pytest.approx(0.965, abs=0.01)


def test_the_classic_recipe_prints_its_cost_every_500_steps(capsys):
    model = BPNNClassifier(**CLASSIC, verbose=500).fit(X, Y)
    assert capsys.readouterr().out.splitlines() == [
        f"Epoch {n}: cost {model.loss_curve_[n - 1]:.6f}" for n in [1, *range(500, 5001, 500)]
    ]
    assert model.loss_curve_[0] == pytest.approx(3 * np.log(2), abs=1e-3)
    assert [weights.shape for weights in model.coefs_] == [(4, 10), (10, 3)]


def test_lbfgs_without_hidden_layers_finds_the_logistic_regression():
    scaled = StandardScaler().fit_transform(X)
    ours = BPNNClassifier((), solver="lbfgs", alpha=2).fit(X, Y)
    theirs = LogisticRegression(C=1 / 2, tol=1e-10).fit(scaled, Y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(scaled), atol=2e-3)


@pytest.mark.parametrize("solver", ["adam", "sgd", "gd", "lbfgs"])
@pytest.mark.parametrize("values", [(20240100, 20240101), (2e-8, 6e-8)])
def test_close_values_are_separated(solver, values):
    column = np.array(values)[:, None]
    assert BPNNClassifier(solver=solver).fit(column, [0, 1]).predict(column).tolist() == [0, 1]


@pytest.mark.parametrize("settings", [{}, {"solver": "gd", "max_iter": 5}, {"solver": "lbfgs"}])
def test_threads_and_the_length_of_compiled_calls_change_nothing(settings, monkeypatch):
    table, y = make_classification(5000, 20, random_state=0)
    model = BPNNClassifier(100, **{"max_iter": 4} | settings)
    alone = pickle.loads(pickle.dumps(model.set_params(n_jobs=1).fit(table, y)))
    assert_same_weights(alone, model.set_params(n_jobs=-1).fit(table, y))
    monkeypatch.setattr(descent, "CALL_WORK", 5_000_000)
    assert_same_weights(alone, model.fit(table, y))
    assert alone.loss_curve_ == model.loss_curve_
    assert alone.loss_curve_ != model.set_params(random_state=1).fit(table, y).loss_curve_


def test_more_threads_than_cores_and_a_blocked_pool_give_the_same_network(monkeypatch):
    table, y = make_classification(6000, 20, random_state=0)

    def fit(n_threads):
        model = BPNNClassifier(64, batch_size=5000, max_iter=40, n_jobs=n_threads)
        return model.fit(table, y)

    alone, release = fit(1), threading.Event()
    with ThreadPoolExecutor(7) as pool:
        monkeypatch.setattr(threads, "core_count", lambda: 8)
        monkeypatch.setattr(threads, "_pool", lambda: pool)
        assert_same_weights(alone, fit(8))
        try:
            for _ in range(7):
                pool.submit(release.wait)
            assert_same_weights(alone, fit(8))
        finally:
            release.set()


def test_whole_weights_equal_repeated_rows():
    repeats = np.random.default_rng(0).integers(0, 4, len(Y))
    model = BPNNClassifier(8, "tanh", solver="gd", max_iter=50, alpha=3)
    weighted = pickle.loads(pickle.dumps(model.fit(X, Y, repeats)))
    assert_same_weights(weighted, model.fit(X.repeat(repeats, axis=0), Y.repeat(repeats)), 1e-5)


def test_class_weights_shift_the_boundary():
    plain, tilted = (BPNNClassifier(class_weight=w).fit(X[:, :2], Y) for w in (None, {2: 20}))
    assert (tilted.predict(X[:, :2]) == 2).sum() > (plain.predict(X[:, :2]) == 2).sum() + 15


@pytest.mark.parametrize("output", ["softmax", "sigmoid"])
def test_a_class_without_rows_is_never_predicted(output):
    data = replace(TrainingSet.learn(X, Y), labels=np.where(Y == 1, 0, Y).astype(np.int32))
    model = BPNNClassifier(output=output).fit_encoded(data)
    far_away = np.random.default_rng(0).normal(0, 50, (500, 4))
    assert 1 not in model.predict(far_away)
    assert model.predict_proba(X)[:, 1].max() < 1e-9


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_early_stopping_restores_the_best_weights(solver):
    table, y = make_classification(400, 30, flip_y=0.3, random_state=0)
    model = BPNNClassifier(solver=solver, learning_rate_init=0.003, early_stopping=True)
    curve = model.fit(table, y).validation_loss_curve_
    best_epoch = int(np.argmin(curve)) + 1
    assert len(curve) == model.n_iter_ == best_epoch + model.n_iter_no_change + 1
    stopped = pickle.loads(pickle.dumps(model))
    assert_same_weights(stopped, model.set_params(max_iter=best_epoch).fit(table, y))


def test_early_stopping_is_left_out_of_a_tiny_table_with_a_note():
    with pytest.warns(TercetWarning, match="Early stopping was left out"):
        model = BPNNClassifier(early_stopping=True).fit(X[::20], Y[::20])
    assert model.score(X[::20], Y[::20]) == 1


def test_tol_stops_at_the_first_epoch_that_it_can():
    model = BPNNClassifier(8, solver="gd", tol=1e-3, n_iter_no_change=4).fit(X, Y)
    gains = -np.diff(model.loss_curve_)
    assert (gains[-5:] < 1e-3).all()
    assert gains[-6] > 1e-3
    with pytest.warns(TercetWarning, match="had not converged"):
        model.set_params(max_iter=5).fit(X, Y)


def test_the_cosine_schedule_rises_then_falls_to_nothing():
    model = BPNNClassifier(4, solver="gd", learning_rate="cosine", max_iter=100)
    rates = [u.learning_rate for u in model.trace(TrainingSet.learn(X, Y), 100)[1].updates]
    assert np.argmax(rates) == 5
    assert [rates[0], rates[50], rates[99]] == pytest.approx([0.01, 0.05, 0], abs=1e-3)


def test_weight_decay_shrinks_the_weights_and_not_the_biases():
    start = [np.ones((4, 3))], [np.ones(3)]
    model = BPNNClassifier((), solver="gd", max_iter=1, alpha=0, init=start)
    plain = pickle.loads(pickle.dumps(model.fit(X, Y)))
    model.set_params(weight_decay=2).fit(X, Y)
    np.testing.assert_allclose(plain.coefs_[0] - model.coefs_[0], 0.1 * 2, atol=1e-6)
    np.testing.assert_array_equal(plain.intercepts_[0], model.intercepts_[0])


@pytest.mark.parametrize("solver", ["adam", "sgd", "gd"])
@pytest.mark.parametrize("settings", [{}, {"activation": "tanh"}, CLASSIC])
@pytest.mark.parametrize("rate", [100, 1e30])
def test_a_huge_step_is_an_error_that_names_divergence(solver, settings, rate):
    model = BPNNClassifier(**settings | {"solver": solver, "learning_rate_init": rate})
    with pytest.raises(DivergenceError, match=r"diverged.*learning_rate_init"):
        model.fit(X, Y)
    assert not hasattr(model, "model_")


@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_partial_fits_add_up_to_a_fit_even_through_a_pickle(solver):
    settings = {"solver": solver, "learning_rate_init": 0.01, "momentum": 0.9, "shuffle": False}
    piecewise = BPNNClassifier(10, batch_size=50, **settings)
    for _ in range(4):
        piecewise = pickle.loads(pickle.dumps(piecewise.partial_fit(X, Y, classes=[0, 1, 2])))
    whole = BPNNClassifier(10, batch_size=50, max_iter=4, **settings).fit(X, Y)
    assert_same_weights(piecewise, whole)
    assert piecewise.loss_curve_ == whole.loss_curve_


def test_partial_fit_learns_classes_that_its_first_rows_lack():
    names = np.array(["setosa", "versicolor", "virginica"])
    table = pd.DataFrame(X).add_prefix("x")
    model = BPNNClassifier().partial_fit(table[:100], names[Y[:100]], classes=names)
    for _ in range(150):
        model.partial_fit(table, names[Y])
    assert log_loss(names[Y], model.predict_proba(table)) < 0.3
    with pytest.raises(DataError, match="labels other than"):
        model.partial_fit(table[:1], ["rose"])
    with pytest.raises(ParameterError, match="classes must be passed"):
        BPNNClassifier().partial_fit(X, Y)


@pytest.mark.parametrize(
    "settings",
    [
        {"hidden_layer_sizes": (10, 0)},
        {"hidden_layer_sizes": "wide"},
        {"activation": "step"},
        {"solver": "newton"},
        {"learning_rate_init": 0},
        {"batch_size": 2.5},
        {"dropout": 1},
        {"dropout": 0.5, "solver": "lbfgs"},
        {"init": "zeros"},
        {"init": None},
        {"init": ([np.ones((4, 4))], [np.ones(3)])},
        {"random_state": -1},
        {"scale": "yes"},
    ],
)
def test_a_bad_parameter_is_named(settings):
    with pytest.raises(ParameterError, match=next(iter(settings))):
        BPNNClassifier(**settings).fit(X, Y)


@pytest.mark.parametrize("weight", [1 / 150, 1e-30, 1e30])
def test_with_the_defaults_the_scale_of_the_weights_does_not_matter(weight):
    weighted = BPNNClassifier().fit(X, Y, np.full(len(Y), weight))
    plain = BPNNClassifier().fit(X, Y)
    np.testing.assert_allclose(weighted.predict_proba(X), plain.predict_proba(X), atol=0.01)


def test_ctrl_c_ends_a_fit_that_would_run_for_hours():
    table, y = make_classification(2000, 20, random_state=0)
    BPNNClassifier(max_iter=1).fit(table, y)  # compiles
    timer = threading.Timer(0.2, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        BPNNClassifier(max_iter=10_000_000).fit(table, y)


def test_values_or_layers_too_large_to_compute_with_are_refused():
    with pytest.raises(DataError, match="Leave scale on"):
        BPNNClassifier(scale=False).fit(X * 1e25, Y)
    with pytest.raises(LimitError, match="weights"):
        BPNNClassifier((10**6, 10**6)).fit(X, Y)


def test_a_change_in_the_stream_is_not_divergence():
    model = BPNNClassifier().fit(X, Y).set_params(batch_size=1, shuffle=False)
    model.partial_fit(X[:20], [0] + [2] * 19)
    assert model.loss_ > 2 * np.log(3)
