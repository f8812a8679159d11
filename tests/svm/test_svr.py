"""Support vector regression against LIBSVM, and against the KKT conditions in float64."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_friedman1
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

import tercet
from tercet import ParameterError, SVMRegressor

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

NOT_TO_SEVEN_PLACES = "as in SVR, gamma='scale' ignores weights and solutions agree only to tol"


@parametrize_with_checks(
    [SVMRegressor()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": NOT_TO_SEVEN_PLACES,
        "check_sample_weight_equivalence_on_sparse_data": NOT_TO_SEVEN_PLACES,
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def table(rows):
    X, y = make_friedman1(rows, 6, noise=1, random_state=rows)
    return StandardScaler().fit_transform(X), y


def gap_and_objective(model, X, y, weights):
    beta, bounds, epsilon = np.zeros(len(y)), model.C * weights, model.epsilon
    beta[model.support_] = model.dual_coef_[0]
    assert (np.abs(beta) <= bounds * (1 + 1e-12)).all()
    assert abs(beta.sum()) < 1e-7 * np.abs(beta).max()
    kernel = {"gamma": model.gamma, "degree": model.degree, "coef0": model.coef0}
    K = pairwise_kernels(X, X[model.support_], model.kernel, filter_params=True, **kernel)
    gradient = y - K @ beta[model.support_]
    rising = (gradient - np.where(beta < 0, -epsilon, epsilon))[beta < bounds * (1 - 1e-12)]
    falling = (gradient - np.where(beta > 0, epsilon, -epsilon))[beta > -bounds * (1 - 1e-12)]
    return rising.max() - falling.min(), beta @ (y + gradient) / 2 - epsilon * np.abs(beta).sum()


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(
    ("rows", "C", "epsilon"), [(9, 1, 0.1), (150, 30, 0), (600, 0.05, 2), (1800, 3, 0.5)]
)
def test_the_solution_is_libsvms(kernel, rows, C, epsilon):
    X, y = table(rows)
    weights = np.random.default_rng(rows).uniform(0.2, 2, rows)
    given = {"kernel": kernel, "C": C, "epsilon": epsilon, "gamma": 0.15, "coef0": 0.5}
    ours = SVMRegressor(scale=False, **given).fit(X, y, weights)
    theirs = SVR(**given).fit(X, y, weights)
    gap, objective = gap_and_objective(ours, X, y, weights)
    assert gap < 1.5 * ours.tol * y.std()
    assert objective == pytest.approx(gap_and_objective(theirs, X, y, weights)[1], rel=1e-4)
    assert ours.predict(X) == pytest.approx(theirs.predict(X), abs=0.01 * y.std())


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_attributes_are_svrs(kernel, form):
    X, y = table(80)
    ours = SVMRegressor(kernel=kernel, C=2, epsilon=1, tol=1e-9, scale=False).fit(form(X + 1), y)
    theirs = SVR(kernel=kernel, C=2, epsilon=1, tol=1e-9).fit(X + 1, y)
    names = ["support_", "n_support_", "dual_coef_", "intercept_"]
    for name in names + ["coef_"] * (kernel == "linear"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-3), name


@pytest.mark.parametrize("given", [{}, {"C": 4, "epsilon": 0.3, "relative": True}])
@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-9), (-5, 1e12)])
def test_the_targets_units_do_not_matter(given, offset, unit):
    X, y = table(200)
    model = SVMRegressor(tol=1e-6, **given)
    moved = model.fit(X, offset + unit * y).predict(X)
    assert (moved - offset) / unit == pytest.approx(model.fit(X, y).predict(X), abs=1e-3)


def test_whole_weights_are_repeated_rows():
    X, y = table(100)
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    model = SVMRegressor(gamma=0.2, tol=1e-10)
    weighted = model.fit(X, y, weights).predict(X)
    assert weights[model.support_].all()
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).predict(X)
    assert weighted == pytest.approx(repeated, abs=1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("epsilon", [0.5, 1e30])
def test_a_saved_machine_gives_the_same_amounts(tmp_path, kernel, epsilon):
    X, y = table(50)
    model = SVMRegressor(kernel=kernel, epsilon=epsilon).fit(X, y)
    model.model_.save(tmp_path / "m.tercet")
    assert tercet.load(tmp_path / "m.tercet").predict(X).tolist() == model.predict(X).tolist()
    if epsilon > 1:  # no row is a support vector
        assert model.predict(X) == pytest.approx((y.min() + y.max()) / 2)


@pytest.mark.parametrize("rows", [1, 30])
@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
def test_a_constant_target_is_predicted_exactly(rows):
    X, _ = table(30)
    assert set(SVMRegressor().fit(X[:rows], np.full(rows, 0.1)).predict(X)) == {0.1}


def test_threads_do_not_change_the_solution():
    X, y = table(3000)
    one, two = (SVMRegressor(n_jobs=n).fit(X, y) for n in (1, 2))
    assert np.array_equal(one.dual_coef_, two.dual_coef_)


@pytest.mark.parametrize("given", [{"epsilon": -1}, {"C": 0}, {"C": "large"}, {"relative": 2}])
def test_bad_parameters_are_named(given):
    with pytest.raises(ParameterError, match=next(iter(given))):
        SVMRegressor(**given).fit(*table(9))


def test_a_skewed_target_needs_no_preparation():
    X, y = table(1500)
    amounts = 1e5 * np.exp(y / 6)
    assert SVMRegressor().fit(X[:1000], amounts[:1000]).score(X[1000:], amounts[1000:]) > 0.75
