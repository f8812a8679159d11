"""Every split and leaf of a tree, beside a brute-force search over the rows that reach it."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from tercet import BoostClassifier, BoostRegressor, ForestClassifier, ForestRegressor

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
ONE_TREE = {"max_iter": 1, "learning_rate": 1.0, "early_stopping": False}
WHOLE_TREE = {"n_estimators": 1, "bootstrap": False, "max_features": None}


def random_table(rng, with_categories):
    """Numbers with ties and blanks, and perhaps categories as the last column."""
    n_rows, n_columns = rng.integers(30, 200), rng.integers(2, 12)
    X = np.column_stack(
        [rng.integers(size, size=n_rows) for size in rng.integers(2, 200, n_columns)]
    )
    X = X.astype(float)
    if with_categories:
        X[:, -1] = rng.permutation(np.arange(n_rows) % 5)
    X[rng.random(X.shape) < rng.choice([0, 0.2], n_columns)] = np.nan
    weights = rng.uniform(0.2, 3, n_rows) if rng.random() < 0.5 else None
    return X, weights, [n_columns - 1] if with_categories else []


def left_sides(X, categorical):
    for column, cells in enumerate(X.T):
        blank, values = np.isnan(cells), np.unique(cells[~np.isnan(cells)])
        if column in categorical:
            sets = (chosen for n in range(len(values) + 1) for chosen in combinations(values, n))
            sides = [np.isin(cells, chosen) for chosen in sets]
        else:
            sides = [cells <= value for value in (-np.inf, *values)]
        yield from sides
        yield from (side | blank for side in sides)


def rows_at_nodes(trees, X):
    """By the rule that `FlatTrees` states, for its first tree."""
    rows = {0: np.arange(len(X))}
    for node in range(trees.roots[1]):
        if trees.column[node] >= 0:
            cells = X[rows[node], trees.column[node]]
            if np.isnan(trees.threshold[node]):
                is_left = np.isin(cells, trees.left_categories(node))
            else:
                is_left = cells <= trees.threshold[node]
            is_left = np.where(np.isnan(cells), trees.blank_left[node], is_left)
            left = trees.left[node]
            rows[left], rows[left + 1] = rows[node][is_left], rows[node][~is_left]
    return rows


def check_tree(trees, X, categorical, sums, sizes, l2, least_rows):
    """A node is worth the squares of its `sums` over its `sizes`. Gives leaves' rows and gains."""

    def gain(rows, is_left):
        parts = (rows[is_left], rows[~is_left], rows)
        worth = [(sums[part].sum(axis=0) ** 2).sum() / (sizes[part].sum() + l2) for part in parts]
        return worth[0] + worth[1] - worth[2]

    rows_at, leaves = rows_at_nodes(trees, X), {}
    for node, rows in rows_at.items():
        assert len(rows) >= least_rows
        sides = left_sides(X[rows], categorical)
        allowed = [side for side in sides if least_rows <= side.sum() <= len(rows) - least_rows]
        best = max((gain(rows, side) for side in allowed), default=0)
        if trees.column[node] < 0:
            leaves[node] = rows, best
        else:
            chosen = gain(rows, np.isin(rows, rows_at[trees.left[node]]))
            assert chosen == pytest.approx(best, rel=1e-4, abs=1e-6)
    return leaves


@pytest.mark.parametrize("seed", range(24))
def test_boosted_splits_and_leaves_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    X, weights, categorical = random_table(rng, with_categories=seed % 4 == 0)
    # Ordering the categories finds the best set only if nothing else restricts or shrinks it.
    least_rows, l2 = (1, 0.0) if categorical else (rng.integers(1, 8), rng.choice([0.0, 3.0]))
    rules = {"max_depth": 3, "min_samples_leaf": least_rows, "l2_regularization": l2}
    is_amount = seed % 3 == 0
    y = rng.normal(size=len(X)) if is_amount else rng.integers(2, size=len(X))
    kind = BoostRegressor if is_amount else BoostClassifier
    fitted = kind(**ONE_TREE, **rules, categorical_features=categorical).fit(X, y, weights)
    trees, w = fitted.model_.fitted.trees, np.ones(len(X)) if weights is None else weights
    mean = np.average(y, weights=w)
    residuals, hessians = w * (y - mean), w * (1 if is_amount else mean * (1 - mean))
    leaves = check_tree(trees, X, categorical, residuals, hessians, l2, least_rows)
    for node, (rows, _) in leaves.items():
        step = residuals[rows].sum() / (hessians[rows].sum() + l2)
        assert trees.values[trees.value_starts[node]] == pytest.approx(step, abs=1e-4)
        assert trees.weight[node] == pytest.approx(w[rows].sum())


@pytest.mark.parametrize("seed", range(24))
def test_a_forests_splits_and_leaves_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    n_classes = (0, 2, 5)[seed % 3] if seed < 18 else 30
    X, weights, categorical = random_table(rng, with_categories=seed % 2 and n_classes < 5)
    X, weights = X[:80, -4:], None if weights is None else weights[:80]
    categorical = [X.shape[1] - 1] * len(categorical)
    least_rows = 1 if categorical else rng.integers(1, 5)
    y = rng.permutation(len(X)) % n_classes if n_classes else rng.normal(size=len(X))
    kind = ForestClassifier if n_classes else ForestRegressor
    forest = kind(**WHOLE_TREE, min_samples_leaf=least_rows, categorical_features=categorical)
    fitted = forest.fit(X, y, weights).model_.fitted
    w = np.ones(len(X)) if weights is None else weights
    targets = np.eye(n_classes)[y] if n_classes else y[:, None]
    leaves = check_tree(fitted.trees, X, categorical, w[:, None] * targets, w, 0, least_rows)
    for rows, gain_left in leaves.values():
        assert gain_left < 1e-9
        mean = np.average(targets[rows], axis=0, weights=w[rows])
        np.testing.assert_allclose(fitted.outputs(X[rows]), [mean] * len(rows), atol=1e-9)


@pytest.mark.parametrize("n_rows", [600, 40_000])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (BoostRegressor, HistGradientBoostingRegressor),
        (BoostClassifier, HistGradientBoostingClassifier),
    ],
)
def test_plain_boosting_equals_scikit_learns(ours, theirs, n_rows):
    rng = np.random.default_rng(0)
    X = rng.integers(8, size=(n_rows, 11)).astype(float)
    y = np.sin(X[:, 0]) * X[:, 1] + X[:, 10] + rng.normal(size=n_rows)
    y = y if ours is BoostRegressor else y > 4
    settings = {"max_iter": 8, "max_leaf_nodes": 6, "l2_regularization": 1.0}
    models = [kind(**settings, early_stopping=False).fit(X, y) for kind in (ours, theirs)]
    answer = "predict" if ours is BoostRegressor else "decision_function"
    np.testing.assert_allclose(*(getattr(model, answer)(X) for model in models), atol=1e-3)
