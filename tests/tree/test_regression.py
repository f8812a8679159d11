"""CART for amounts, against a brute-force search and scikit-learn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import tercet
from tercet import CARTRegressor
from tercet.tree import grower
from tercet.tree.algorithms import RegressionCART, grow
from tercet.tree.training_rows import TrainingRows
from tests.tree import oracle


def random_amounts(seed, n_rows=None):
    """Few values, smooth ones, or a long tail, by turns."""
    rows, random = oracle.random_rows(seed, n_rows), np.random.default_rng(seed)
    noise = random.normal(size=len(rows.labels))
    amounts = [rows.labels, rows.labels + noise, np.exp(rows.labels + 3 * noise)][seed % 3]
    return TrainingRows.of_amounts(rows.matrix, rows.n_categories, amounts, rows.weights)


def squared_error(amounts, weights):
    return weights @ (amounts - np.average(amounts, weights=weights)) ** 2


@pytest.fixture(scope="module")
def table():
    X, y = make_friedman1(500, 6, noise=1, random_state=0)
    weights = np.random.default_rng(0).integers(2**13, 2**15, len(y)) / 2**14
    return X.astype(np.float32).astype(float), y, weights


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
@parametrize_with_checks([CARTRegressor()])
def test_scikit_learn_protocol(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(60))
def test_every_split_is_the_first_best(seed):
    training, least = random_amounts(seed), 3 if seed % 5 == 0 else 1
    tree, y = grow(RegressionCART(min_samples_leaf=least), training), training.amounts
    tree.check(training.n_categories, 1)
    waiting = [(0, oracle.all_weights(training))]
    for place, weights in waiting:
        node, before = tree.node(place), squared_error(y, weights)
        assert tree.means[place] == pytest.approx(np.average(y, weights=weights))
        assert tree.variances[place] == pytest.approx(before / weights.sum())
        scored = [
            (squared_error(y, weights * left) + squared_error(y, weights * ~left), column, left)
            for column in range(len(training.n_categories))
            for left in oracle.binary_tests(training, weights, column)
            if min(np.count_nonzero(weights[left]), np.count_nonzero(weights[~left])) >= least
        ]
        if not scored or np.ptp(y[weights > 0]) == 0:
            assert node.column is None
            continue
        enough = min(after for after, _, _ in scored) + 1e-10 * before
        _, column, left = next(each for each in scored if each[0] <= enough)
        parts, sides = oracle.children_of(tree, place, training, weights)
        assert node.column == column
        assert sum(squared_error(y, part) for part in parts) <= enough
        if node.threshold is not None:
            np.testing.assert_array_equal(sides[0] * weights, left * weights)
        waiting += zip((branch.child for branch in node.branches), parts, strict=True)


@pytest.mark.parametrize("seed", range(4))
def test_many_categories_get_the_best_run_of_their_means(seed):
    random = np.random.default_rng(seed)
    codes = random.integers(0, 40, 600)
    y, weights = random.normal(size=40)[codes] + random.normal(size=600), np.ones(600)
    ranks = pd.Series(y).groupby(codes).mean().rank()[codes].to_numpy()
    best = min(
        squared_error(y, weights * (ranks <= n)) + squared_error(y, weights * (ranks > n))
        for n in range(1, 40)
    )
    tree = CARTRegressor(max_depth=1, categorical_features=[0]).fit(codes[:, None], y)
    assert ((tree.predict(codes[:, None]) - y) ** 2).sum() == pytest.approx(best)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_depth": 4},
        {"min_samples_leaf": 7},
        {"min_samples_split": 40},
        {"min_weight_fraction_leaf": 0.02},
        {"max_leaf_nodes": 17},
        {"min_impurity_decrease": 0.1},
        {"ccp_alpha": 0.1},
    ],
    ids=str,
)
def test_it_equals_scikit_learn(table, settings):
    ours = CARTRegressor(**settings).fit(*table)
    theirs = DecisionTreeRegressor(**settings, random_state=0).fit(*table)
    assert (ours.n_nodes_, ours.get_depth()) == (theirs.tree_.node_count, theirs.get_depth())
    np.testing.assert_allclose(ours.predict(table[0]), theirs.predict(table[0]))


def test_the_pruning_path_equals_scikit_learn(table):
    ours, theirs = (
        Tree(min_samples_leaf=3).cost_complexity_pruning_path(*table)
        for Tree in (CARTRegressor, DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas, atol=1e-10)
    np.testing.assert_allclose(ours.impurities, theirs.impurities, atol=1e-10)


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e9), (1e-12, 0), (1e90, 0), (-1, 0)])
def test_the_target_needs_no_preparation(table, scale, shift):
    X, y = table[0], table[1].round(2)
    plain, moved = (CARTRegressor(max_leaf_nodes=30).fit(X, t) for t in (y, y * scale + shift))
    np.testing.assert_array_equal(moved.tree_.threshold, plain.tree_.threshold)
    np.testing.assert_allclose((moved.predict(X) - shift) / scale, plain.predict(X), atol=1e-6)


def test_one_huge_amount_does_not_hide_the_others(table):
    X, y = table[0], np.append(table[1][:-1], 1e30)
    np.testing.assert_array_equal(CARTRegressor().fit(X, y).predict(X), y)


@pytest.mark.parametrize("seed", range(6))
def test_row_order_and_threads_change_no_test(seed, monkeypatch):
    training = random_amounts(seed, 600)
    tree = grow(RegressionCART(), training)
    monkeypatch.setattr(grower, "_THREAD_ENTRIES", 1)
    monkeypatch.setattr(grower, "_CACHED_ENTRIES", 300)
    other = grow(RegressionCART(), training.take(np.random.default_rng(0).permutation(600)), 2)
    np.testing.assert_allclose(other.means, tree.means)
    numbers = {name: getattr(tree, name) for name in ("means", "variances", "node_weights")}
    oracle.assert_same_tree(replace(other, **numbers), tree)


def test_pruning_on_held_out_rows_lowers_their_squared_error(table):
    X, y, _ = table
    tree = CARTRegressor().fit(X[:300], y[:300])
    n_nodes, score = tree.n_nodes_, tree.score(X[300:], y[300:])
    tree.prune_on(X[300:], y[300:])
    assert tree.n_nodes_ < n_nodes / 2 and tree.score(X[300:], y[300:]) > score
    assert 1 < CARTRegressor(reduced_error="post").fit(X, y).n_nodes_ < n_nodes


def test_smoothing_pulls_a_leaf_towards_its_parent_and_is_saved(tmp_path):
    CARTRegressor(smoothing=3).fit([[0], [1], [1], [1]], [8, 0, 0, 0]).model_.save(tmp_path / "m")
    expected = [(8 + 3 * 2) / (1 + 3), (0 + 3 * 2) / (3 + 3)]
    np.testing.assert_allclose(tercet.load(tmp_path / "m").predict([[0], [1]]), expected)
