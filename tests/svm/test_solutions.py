"""The solver against LIBSVM, and against the KKT conditions worked out here in float64."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, make_classification
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tercet import SVMClassifier

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

KERNELS = ["rbf", "linear", "poly", "sigmoid"]


def table(rows, columns=10, classes=2, seed=0):
    X, y = make_classification(
        rows, columns, n_informative=5, n_classes=classes, flip_y=0.05, random_state=seed
    )
    return StandardScaler().fit_transform(X), y


def gap_and_objective(model, X, y, weights=None):
    """The largest KKT violation of any pair, and the pairs' dual objectives."""
    bounds = model.C * (np.ones(len(y)) if weights is None else weights)
    dual = sparse.csr_array(model.dual_coef_).toarray()
    by_row = np.zeros((len(dual), len(y)))
    by_row[:, model.support_] = -dual if len(dual) == 1 else dual
    kernel = {"gamma": model.gamma, "degree": model.degree, "coef0": model.coef0}
    gaps, objectives = [], []
    for a, b in combinations(range(len(model.classes_)), 2):
        rows = np.flatnonzero(np.isin(y, model.classes_[[a, b]]) & (bounds > 0))
        signs = np.where(y[rows] == model.classes_[a], 1, -1)
        beta = np.where(signs > 0, by_row[b - 1, rows], by_row[a, rows])
        alpha, used = signs * beta, np.flatnonzero(beta)
        assert (alpha >= 0).all() and (alpha <= bounds[rows]).all()
        assert abs(beta.sum()) < 1e-7 * alpha.max()
        K = pairwise_kernels(X[rows], X[rows[used]], model.kernel, filter_params=True, **kernel)
        gradient = signs - K @ beta[used]
        can_rise = np.where(signs > 0, alpha < bounds[rows], alpha > 0)
        can_fall = np.where(signs > 0, alpha > 0, alpha < bounds[rows])
        gaps.append(gradient[can_rise].max() - gradient[can_fall].min())
        objectives.append(beta @ (signs + gradient) / 2)
    return max(gaps), np.array(objectives)


def assert_matches_libsvm(X, y, weights=None, cache_size=200, **settings):
    settings.setdefault("gamma", 1 / X.shape[1])
    ours = SVMClassifier(scale=False, cache_size=cache_size, **settings).fit(X, y, weights)
    gap, objective = gap_and_objective(ours, X, y, weights)
    assert gap < 1.5 * ours.tol
    if ours.kernel != "sigmoid":  # which is not convex
        # At its default tol, LIBSVM's own error on a linear kernel can flip three labels in 1,000.
        theirs = SVC(tol=1e-4 if ours.kernel == "linear" else 1e-3, **settings).fit(X, y, weights)
        _, their_objective = gap_and_objective(theirs, X, y, weights)
        assert objective.sum() == pytest.approx(their_objective.sum(), rel=1e-4)
        assert (objective > their_objective * (1 - 1e-4)).all()  # a pair may be better solved
        assert np.mean(ours.predict(X) == theirs.predict(X)) >= 0.998


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("rows", "classes"), [(60, 2), (900, 4), (2600, 2)])
def test_random_problems(kernel, rows, classes):
    X, y = table(rows, classes=classes, seed=rows)
    weights = np.random.default_rng(rows).uniform(0.2, 2, rows)
    assert_matches_libsvm(X, y, weights, kernel=kernel, coef0=0.5 * (kernel == "poly"))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("name", ["vehicle.csv", "segment.csv.gz", "credit-g.csv"])
def test_real_tables(shared, name, kernel):
    frame = pd.read_csv(shared / "data" / "real" / name)
    X = StandardScaler().fit_transform(pd.get_dummies(frame.iloc[:, :-1]))
    assert_matches_libsvm(X, frame.iloc[:, -1].factorize()[0], kernel=kernel)


@pytest.mark.parametrize("rows", [700, 2500])
def test_large_c_leaves_float32(rows):
    assert_matches_libsvm(*table(rows, 8), C=1000, gamma=0.05)


@pytest.mark.parametrize("cache_size", [0.001, 0.3])
def test_a_small_cache_gives_the_same_solution(cache_size):
    assert_matches_libsvm(*table(600), cache_size=cache_size)


def test_costly_rows():
    assert_matches_libsvm(*table(1300, 300), C=10)


def test_duplicate_rows_with_either_label():
    X, y = table(300)
    assert_matches_libsvm(np.vstack([X, X, X[:50]]), np.concatenate([y, y, 1 - y[:50]]), C=10)


@pytest.mark.parametrize("kernel", KERNELS[:3])
@pytest.mark.parametrize(("columns", "density"), [(8, 0.8), (60, 0.15), (3000, 0.004)])
@pytest.mark.parametrize("cache_size", [0.5, 200])
def test_sparse_input(kernel, columns, density, cache_size):
    X = sparse.random(500, columns, density, "csr", random_state=0)
    signal = X @ np.random.default_rng(0).normal(size=columns)
    y = np.searchsorted(np.quantile(signal, [0.3, 0.6]), signal)
    assert_matches_libsvm(X, y, kernel=kernel, gamma=0.3, cache_size=cache_size)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("rows", [200, 2600])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_an_offset_changes_nothing(kernel, rows, container):
    X, y = table(rows)
    model = SVMClassifier(scale=False, kernel=kernel, gamma=0.1)
    plain, shifted = (
        model.fit(container(cells), y).decision_function(container(cells))
        for cells in (X, X + 20240100)
    )
    assert shifted == pytest.approx(plain, abs=0.02)


@pytest.mark.parametrize("rows", [100, 3000])
def test_linear_kernel_on_large_unscaled_values(rows):
    X, y = table(rows)
    X[:, :3] *= 1e3
    model = SVMClassifier(scale=False, kernel="linear", gamma=1).fit(X, y)
    assert gap_and_objective(model, X, y)[0] < 1.5e-3


@pytest.mark.parametrize("classes", [2, 5])
def test_threads_change_nothing(classes):
    X, y = table(7000, classes=classes)
    one, two = (SVMClassifier(n_jobs=n, probability=True).fit(X, y) for n in (1, 2))
    assert np.array_equal(one.dual_coef_, two.dual_coef_)
    assert np.array_equal(one.predict_proba(X[:900]), two.predict_proba(X[:900]))


def test_iris_known_answer():
    X, X_test, y, y_test = train_test_split(
        *load_iris(return_X_y=True), random_state=1, train_size=0.8
    )
    model = SVMClassifier(C=2, gamma=10, scale=False).fit(X, y)
    assert np.flatnonzero(model.predict(X_test) != y_test).tolist() == [0, 22]
    assert model.n_support_.tolist() == [23, 34, 39]


def test_three_points_known_answer():
    model = SVMClassifier(kernel="linear", C=1e6, scale=False)
    model.fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert model.coef_[0] == pytest.approx([0.5, 0.5])
    assert model.intercept_ == pytest.approx([-2])
    assert model.support_.tolist() == [2, 0]
    assert model.dual_coef_[0] == pytest.approx([-0.25, 0.25])


def test_duplicate_rows_of_a_small_table_share_their_multiplier():
    model = SVMClassifier(kernel="linear", C=1e6, scale=False)
    model.fit([[3, 3], [3, 3], [1, 1]], [1, 1, -1], sample_weight=[1, 4, 1])
    assert model.dual_coef_[0] == pytest.approx([-0.25, 0.05, 0.2])


@pytest.mark.parametrize("columns", [127, 128, 129, 400])
def test_decisions_on_wide_rows_follow_the_formula(columns):
    X, y = table(203, columns)
    svm = SVMClassifier(scale=False, gamma=1 / columns).fit(X[:150], y[:150])
    distances = np.square(X[:, None] - svm.support_vectors_).sum(axis=2)
    expected = np.exp(-distances / columns) @ svm.dual_coef_[0] + svm.intercept_
    assert svm.decision_function(X) == pytest.approx(expected, abs=1e-9)
