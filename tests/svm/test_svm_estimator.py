import _thread
import pickle
import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, load_iris, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import tercet
from tercet import DataError, ModelFileError, ParameterError, SVMClassifier
from tercet.trainers.training_set import TrainingSet

IRIS = load_iris(return_X_y=True)
NOT_TO_SEVEN_PLACES = "as in SVC, gamma='scale' ignores weights and solutions agree only to tol"


@parametrize_with_checks(
    [SVMClassifier(), SVMClassifier(kernel="linear", probability=True)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": NOT_TO_SEVEN_PLACES,
        "check_sample_weight_equivalence_on_sparse_data": NOT_TO_SEVEN_PLACES,
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_whole_weights_are_repeated_rows():
    X, y = IRIS
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    model = SVMClassifier(gamma=0.5, tol=1e-10)
    weighted = model.fit(X, y, weights).decision_function(X)
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).decision_function(X)
    assert weighted == pytest.approx(repeated, abs=1e-7)


@pytest.mark.parametrize("rows", [slice(None), slice(50, None)])
@pytest.mark.parametrize("shape", ["ovr", "ovo"])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_attributes_are_svcs(rows, shape, kernel):
    X, y = IRIS[0][rows] + np.random.default_rng(0).normal(0, 0.1, (150, 4))[rows], IRIS[1][rows]
    given = {"kernel": kernel, "decision_function_shape": shape, "class_weight": {1: 2}}
    ours, theirs = SVMClassifier(scale=False, tol=1e-8, **given), SVC(tol=1e-8, **given)
    ours.fit(X, y), theirs.fit(X, y)
    names = ["support_", "n_support_", "support_vectors_", "dual_coef_", "intercept_"]
    for name in names + ["coef_"] * (kernel == "linear"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=2e-3), name
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=2e-3)


def test_pipeline_search_and_pickle():
    pipeline = make_pipeline(StandardScaler(), SVMClassifier())
    search = GridSearchCV(pipeline, {"svmclassifier__C": [0.001, 10]}, cv=3).fit(*IRIS)
    assert search.best_params_ == {"svmclassifier__C": 10}
    copy = pickle.loads(pickle.dumps(search))
    assert np.array_equal(copy.decision_function(IRIS[0]), search.decision_function(IRIS[0]))


@pytest.mark.parametrize("levels", [2, 12, 400])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_categories_are_one_hot_columns(levels, kernel):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=900), "c": random.integers(levels, size=900)})
    y = (frame.x + frame.c % 3 > 1).to_numpy()
    spelled = pd.get_dummies(frame, columns=["c"]).to_numpy(float)
    ours = SVMClassifier(kernel=kernel, scale=False, categorical_features=["c"]).fit(frame, y)
    expected = SVC(kernel=kernel).fit(spelled, y).decision_function(spelled)
    assert ours.decision_function(frame) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("values", [(20240100, 20240101), (2e-8, 6e-8), (0, 10)])
@pytest.mark.parametrize("scale", [True, False])
def test_two_rows_are_separated_and_most_probable(values, scale):
    X = np.array(values, float)[:, None]
    model = SVMClassifier(scale=scale, probability=True).fit(X, ["a", "b"])
    assert model.predict(X).tolist() == ["a", "b"]
    assert model.predict_proba(X).argmax(axis=1).tolist() == [0, 1]


def test_support_indexes_the_original_rows():
    model = SVMClassifier(kernel="linear", C=100, scale=False)
    model.fit([[1.4], [0], [1], [2], [3]], [1, 0, 0, 1, 1], sample_weight=[0, 1, 1, 1, 1])
    assert model.support_.tolist() == [2, 3]


@pytest.mark.parametrize("absent", [0, 1, 2])
@pytest.mark.parametrize("C", [1, 1e4])
def test_a_class_without_weight_is_never_predicted(absent, C):
    X, y = make_classification(450, 5, n_informative=3, n_classes=3, flip_y=0.2, random_state=0)
    model = SVMClassifier(C=C, probability=True).fit(X, y, sample_weight=y != absent)
    assert absent not in model.predict(X)
    assert model.predict_proba(X)[:, absent].max() < 1e-6


@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_a_hopeless_problem_ends_and_says_so(kernel):
    random = np.random.default_rng(0)
    X, y = random.normal(1e5, 1e5, (60, 2)), random.integers(2, size=60)
    with pytest.warns(ConvergenceWarning, match="Use scale=True"):
        model = SVMClassifier(kernel=kernel, gamma=1, C=1e6, scale=False).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize("steps", [0, 2])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_max_iter_bounds_the_steps(steps, kernel):
    with pytest.warns(ConvergenceWarning, match=f"after {steps} steps"):
        model = SVMClassifier(kernel=kernel, max_iter=steps).fit(*IRIS)
    assert model.n_iter_.max() == steps
    assert np.isfinite(model.decision_function(IRIS[0])).all()


def test_overflow_is_refused():
    with pytest.raises(DataError, match="overflows"):
        SVMClassifier(kernel="poly", degree=90, gamma=1e3, scale=False).fit(*IRIS)


@pytest.mark.parametrize("setting", [{"C": 0}, {"kernel": "cubic"}, {"gamma": -1}, {"tol": "x"}])
def test_bad_settings_are_named(setting):
    with pytest.raises(ParameterError, match=next(iter(setting))):
        SVMClassifier(**setting).fit(*IRIS)


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
def test_ctrl_c_stops_a_fit_that_would_take_hours():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(9000, 2)), random.integers(3, size=9000)
    SVMClassifier(C=1e12, max_iter=50_000).fit(X, y)  # compiles
    for delay in np.linspace(0.05, 0.4, 8):  # so that it arrives in every part of a round
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(delay, _thread.interrupt_main).start()
            SVMClassifier(C=1e12, max_iter=10**10).fit(X, y)


def test_memory_is_the_cache_and_a_few_copies_of_the_input():
    X, y = make_classification(8000, 50, random_state=0)
    model = SVMClassifier(cache_size=4, C=10, n_jobs=2)
    model.fit(X[:3000], y[:3000]).predict(X)  # compiles
    tracemalloc.start()
    model.fit(X, y).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * 2**20 + 5 * X.nbytes


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
@pytest.mark.parametrize("n_classes", [2, 3, 30])
def test_playing_some_matches_gives_the_winner_of_them_all(kernel, n_classes):
    random = np.random.default_rng(0)  # random labels make many ties and circles
    X, y = random.normal(size=(300, 3)), np.arange(300) % n_classes
    svm = SVMClassifier(kernel=kernel, decision_function_shape="ovo").fit(X, y)
    new = random.normal(size=(9000, 3))
    decisions = svm.decision_function(new).reshape(len(new), -1) * (-1 if n_classes == 2 else 1)
    first, second = np.triu_indices(n_classes, 1)
    votes = [np.bincount(voted) for voted in np.where(decisions > 0, first, second)]
    labels = svm.predict(new)
    assert labels.tolist() == list(map(np.argmax, votes))
    own = decisions[(first == labels[:, None]) | (second == labels[:, None])]
    found = svm.model_.fitted.own_decisions(svm.model_.inputs(new), labels, 2)
    np.testing.assert_allclose(found.ravel(), own, atol=1e-12)


def test_batches_screened_in_float32_keep_the_exact_labels():
    X, y = make_classification(3000, 10, random_state=0)
    model = SVMClassifier().fit(X, y)
    sides = model.predict(X)
    inside, outside = X[sides == 0][:500], X[sides == 1][:500]
    for _ in range(30):  # close in on the boundary
        middle = (inside + outside) / 2
        is_outside = model.decision_function(middle)[:, None] > 0
        inside, outside = (
            np.where(is_outside, inside, middle),
            np.where(is_outside, middle, outside),
        )
    labels = model.predict(np.vstack([inside, outside] * 8))
    assert np.array_equal(labels, np.tile(np.repeat([0, 1], 500), 8))


@pytest.mark.parametrize(
    "table",
    [
        load_digits(return_X_y=True),
        make_classification(3000, weights=[0.93], flip_y=0.05, random_state=0),
        make_classification(2000, n_informative=6, n_classes=5, random_state=0),
    ],
)
@pytest.mark.parametrize("C", [0.1, 10])
def test_probabilities_are_calibrated_and_agree_with_predict(table, C):
    X, X_test, y, y_test = train_test_split(*table, test_size=0.5, random_state=0)
    model = SVMClassifier(C=C, scale=False, probability=True).fit(X, y)
    chances = model.predict_proba(X_test)
    assert np.array_equal(chances.argmax(axis=1), model.predict(X_test))
    assert np.array_equal(model.dual_coef_, SVMClassifier(C=C, scale=False).fit(X, y).dual_coef_)

    # The peer is held to the same rule: the SVM's label is at least as probable as any other.
    peer = CalibratedClassifierCV(SVC(C=C), ensemble=False).fit(X, y).predict_proba(X_test)
    peer[np.arange(len(peer)), model.predict(X_test)] = peer.max(axis=1)
    peer /= peer.sum(axis=1, keepdims=True)
    assert log_loss(y_test, chances) < 1.05 * log_loss(y_test, peer)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_saved_model_answers_the_same(tmp_path, container, kernel):
    X = container(IRIS[0])
    model = SVMClassifier(kernel=kernel, probability=True).fit(X, IRIS[1])
    model.model_.save(tmp_path / "m.tercet")
    loaded = tercet.load(tmp_path / "m.tercet")
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert loaded.predict_proba(IRIS[0]) == pytest.approx(model.predict_proba(X))


@pytest.mark.parametrize(
    ("name", "alter"),
    [
        ("kernel", lambda _: ["rbf"]),
        ("gamma", lambda _: float("nan")),
        ("degree", lambda _: -1),
        ("width", lambda width: width + 1),
        ("n_support", lambda counts: counts + 1),
        ("numbers", lambda values: values * np.inf),
        ("slots", lambda slots: np.full((len(slots), 1), 4, np.int32)),
        ("dual_coef", lambda values: values[:1]),
        ("intercept", lambda values: values.astype(np.float32)),
        ("offsets", lambda _: None),
        ("sparse_columns", lambda columns: columns + 1),
        ("sparse_starts", lambda starts: starts[::-1].copy()),
        ("sparse_starts", lambda _: None),
        ("sparse_width", lambda _: 5),
    ],
)
def test_an_altered_machine_is_refused(name, alter):
    machine = SVMClassifier(probability=True).fit(sparse.csr_array(IRIS[0]), IRIS[1]).model_.fitted
    machine.check(4, 3)
    with pytest.raises(ModelFileError):
        replace(machine, **{name: alter(getattr(machine, name))}).check(4, 3)


def test_steps_of_the_three_point_example():
    data = TrainingSet.learn(np.array([[3.0, 3], [4, 3], [1, 1]]), np.array([1, 1, -1]))
    (pair,) = SVMClassifier(kernel="linear", C=100, scale=False).trace(data)
    (step,) = pair.steps
    assert (step.rows, step.curvature, step.low, step.high) == ((0, 2), 8, 0, 100)
    assert (step.new, step.errors) == ((0.25, 0.25), (-1, 1))
    assert (pair.support, pair.weights, pair.bias) == ([0, 2], [0.5, 0.5], -2)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_steps_follow_platts_formulas_to_the_fitted_solution(kernel):
    X, y = IRIS[0][50:], IRIS[1][50:]
    model = SVMClassifier(kernel=kernel, gamma=0.5, scale=False, tol=1e-8)
    (pair,) = model.trace(TrainingSet.learn(X, y), max_steps=30)
    K = X @ X.T if kernel == "linear" else np.exp(-0.5 * ((X[:, None] - X) ** 2).sum(axis=2))
    signs, alpha = np.where(y == 2, 1, -1), np.zeros(100)
    for step in pair.steps:
        i, j = both = list(step.rows)
        errors = K[both] @ (alpha * signs) - signs[both]
        eta = K[i, i] + K[j, j] - 2 * K[i, j]
        low = alpha[j] - alpha[i] if signs[i] != signs[j] else alpha[i] + alpha[j] - 1
        low, high = max(0, low), min(1, low + 1)
        assert np.diff(step.errors) == pytest.approx(np.diff(errors), abs=1e-9)
        assert (step.low, step.high) == pytest.approx((low, high), abs=1e-9)
        moved = np.clip(alpha[j] + signs[j] * (errors[0] - errors[1]) / eta, low, high) - alpha[j]
        alpha[both] += -signs[i] * signs[j] * moved, moved
        assert step.new == pytest.approx(alpha[both], abs=1e-9)
    assert len(pair.steps) == 30
    assert pair.bias == pytest.approx(model.fit(X, y).intercept_[0], abs=1e-5)
