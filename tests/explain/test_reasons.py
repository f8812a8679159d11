import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.inspection import permutation_importance

import tercet


def test_a_rows_path_is_the_rule_that_it_meets(fit, mixed_table, tree_learner):
    table = mixed_table(0, 200)
    model = fit(tree_learner(), table)
    rules = model.rules()
    assert model.explain(table) == [rules[place].when for place in rules.match(table)]


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
def test_blanks_and_unseen_categories_are_named(fit):
    table = pl.DataFrame({"colour": ["red", "red", "red", "blue"], "y": list("AAAB")})
    asked = pl.DataFrame({"colour": [None, "green"]})
    assert fit(tercet.ID3Classifier(), table).explain(asked) == [
        "colour is blank, so a blend: 75% A (if colour = red); 25% B (if colour = blue)",
        "all rows; then no branch for colour = (unseen), so the majority there",
    ]
    assert fit(tercet.CARTClassifier(), table).explain(asked)[0] == "colour = red or blank"


def _points(n_classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 4))
    return X, (X @ random.normal(size=(4, n_classes))).argmax(axis=1)


@pytest.mark.parametrize("learner", [tercet.BPNNClassifier, tercet.SVMClassifier])
def test_the_column_that_decides_comes_first(fit, learner):
    random = np.random.default_rng(0)
    city = random.choice(["北京", "成都"], 200)
    table = pl.DataFrame({"noise": random.random(200), "city": city, "y": city == "北京"})
    model = fit(learner(), table)
    positive = model.classes[model.target_type.decision.positive]
    for line, (_, name, label) in zip(model.explain(table), table.rows(), strict=True):
        assert line.startswith(f"{positive} ")
        assert f": city = {name} ({'+' if label == positive else '-'}" in line
    first, second = model.importances(table, table["y"], metric="accuracy")
    assert (first.column, second.mean) == ("city", 0)
    assert first.mean == pytest.approx(0.5, abs=0.1)


def test_importances_agree_with_scikit_learn(tree_learner):
    X, y = _points(3)
    tree = tree_learner(max_depth=4).fit(X, y)
    expected = permutation_importance(tree, X, y, n_repeats=30, random_state=0).importances_mean
    found = tree.model_.importances(X, y, metric="accuracy")
    assert [importance.mean for importance in sorted(found)] == pytest.approx(expected, abs=0.04)
    found = tree.model_.importances(X, y)
    assert found == tree.model_.importances(X, y.tolist()) != tree.model_.importances(X, y, seed=1)
    with pytest.raises(tercet.DataError, match="300 rows but 5 labels"):
        tree.model_.importances(X, y[:5])


def test_sparse_rows_are_explained_as_dense_ones():
    X, y = _points(2)
    X[X < 0] = 0
    model = tercet.SVMClassifier().fit(sparse.csr_array(X), y).model_
    assert model.explain(sparse.csr_array(X)) == model.explain(X)
    assert model.importances(sparse.csr_array(X), y) == model.importances(X, y)


def test_a_wide_table_is_screened_for_the_columns_that_matter():
    X = np.random.default_rng(0).normal(size=(200, 3000))
    X[:, 1234] *= 100
    y = X[:, 1234] > 0
    model = tercet.SVMClassifier(kernel="linear", scale=False).fit(X, y).model_
    found = model.importances(X, y)
    assert found[0].column == "x1234" and found[0].mean > 0.3
    assert len(found) < 500
