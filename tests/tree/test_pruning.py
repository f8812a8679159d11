"""Growth limits and pruning, against scikit-learn, a textbook and the definitions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

from tercet import C45Classifier, CARTClassifier, ID3Classifier
from tercet.trainers.training_set import TrainingSet
from tests.tree.oracle import assert_same_tree


@pytest.fixture(scope="module")
def table():
    """Values that float32 holds, and weights that add up exactly and leave few splits tied."""
    X, y = make_classification(500, 6, n_informative=4, n_classes=3, flip_y=0.1, random_state=0)
    weights = np.random.default_rng(0).integers(2**13, 2**15, len(y)) / 2**14
    return X.astype(np.float32).astype(float), y, weights


@pytest.mark.parametrize(
    "settings",
    [
        {"max_depth": 4},
        {"criterion": "entropy", "min_samples_leaf": 7},
        {"min_samples_leaf": 0.03, "class_weight": {0: 3, 1: 1, 2: 0.5}},
        {"min_samples_split": 40},
        {"min_weight_fraction_leaf": 0.02},
        {"max_leaf_nodes": 17},
        {"min_impurity_decrease": 0.006},
        {"ccp_alpha": 0.007},
        {"criterion": "log_loss", "ccp_alpha": 0.02},
    ],
    ids=str,
)
def test_cart_equals_scikit_learn(table, settings):
    ours = CARTClassifier(**settings).fit(*table)
    theirs = DecisionTreeClassifier(**settings, random_state=0).fit(*table)
    assert (ours.n_nodes_, ours.get_depth()) == (theirs.tree_.node_count, theirs.get_depth())
    np.testing.assert_allclose(ours.predict_proba(table[0]), theirs.predict_proba(table[0]))
    if ours.get_n_leaves() < 20:  # in small nodes, several columns make the same split
        np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    lengths = (tree.decision_path(table[0]).sum(axis=1) for tree in (ours, theirs))
    np.testing.assert_array_equal(*lengths)


def test_cart_with_blanks_equals_scikit_learn(table):
    X, y, weights = table
    X = np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)
    ours, theirs = (
        Tree(max_depth=4).fit(X, y, weights) for Tree in (CARTClassifier, DecisionTreeClassifier)
    )
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


def test_cost_complexity_path_equals_scikit_learn(table):
    ours = CARTClassifier().cost_complexity_pruning_path(*table)
    theirs = DecisionTreeClassifier().cost_complexity_pruning_path(*table)
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas, atol=1e-12)
    np.testing.assert_allclose(ours.impurities, theirs.impurities, atol=1e-12)


@pytest.mark.parametrize("weighted", [True, False])
def test_each_alpha_of_the_path_gives_a_smaller_tree(table, weighted):
    given = table if weighted else table[:2]
    data, path = TrainingSet.learn(*given), CARTClassifier().cost_complexity_pruning_path(*given)
    trees = [CARTClassifier(ccp_alpha=alpha).fit_encoded(data).tree_ for alpha in path.ccp_alphas]
    assert (np.diff([len(tree) for tree in trees]) < 0).all()
    assert len(trees[-1]) == 1
    risks = [(tree.impurities * tree.weights)[tree.column < 0].sum() for tree in trees]
    np.testing.assert_allclose(risks / trees[0].weights[0], path.impurities, atol=1e-12)


def test_fits_that_share_a_grown_tree_equal_separate_ones(table):
    data = TrainingSet.learn(*table)
    for settings in [{}, {"confidence": 0.01}, {"min_cases": 9}, {"class_weight": {0: 5}}, {}]:
        shared, alone = (
            C45Classifier(**settings).fit_encoded(data),
            C45Classifier(**settings).fit(*table),
        )
        assert_same_tree(shared.tree_, alone.tree_)


def test_watermelon_hold_out(shared):
    """Zhou Zhihua, Machine Learning (2016), section 4.3: 3 of 7 right, then 5 either way."""
    frame = pd.read_csv(shared / "data/textbook/watermelon-2.0.csv", encoding="utf-8", index_col=0)
    columns = [
        "脐部",
        "色泽",
        "根蒂",
        "敲声",
        "纹理",
        "触感",
    ]  # the book's choices between equal gains
    held = frame.index.isin([4, 5, 8, 9, 11, 12, 13])
    X, y = frame[columns], frame.iloc[:, -1].map({"是": 0, "否": 1})  # its ties go to 是
    assert ID3Classifier().fit(X[~held], y[~held]).score(X[held], y[held]) == 3 / 7
    for when in ("pre", "post"):
        tree = ID3Classifier().fit(X[~held], y[~held]).prune_on(X[held], y[held], when=when)
        assert (tree.score(X[held], y[held]), tree.get_depth()) == (5 / 7, 1)


def fewest_errors(tree, node, X, y, look_ahead):
    """The held-out errors and nodes that pruning should leave of a tree with numeric tests."""
    test = tree.node(node)
    as_leaf = int((y != test.label).sum())
    if test.column is None:
        return as_leaf, 1
    right = X[:, test.column] > test.threshold
    parts = [
        (each.child, X[rows], y[rows])
        for each, rows in zip(test.branches, [~right, right], strict=True)
    ]
    errors, size = np.sum([fewest_errors(tree, *part, look_ahead) for part in parts], axis=0)
    judged = (
        errors if look_ahead else sum((own != tree.labels[child]).sum() for child, _, own in parts)
    )
    return (errors, size + 1) if judged < as_leaf else (as_leaf, 1)


@pytest.mark.parametrize("when", ["pre", "post"])
def test_reduced_error_pruning_follows_its_definition(table, when):
    X, y, _ = table
    tree = CARTClassifier().fit(X[:300], y[:300])
    expected = fewest_errors(tree.tree_, 0, X[300:], y[300:], look_ahead=when == "post")
    tree.prune_on(X[300:], y[300:], when=when)
    assert ((tree.predict(X[300:]) != y[300:]).sum(), tree.n_nodes_) == expected


@pytest.mark.parametrize("Tree", [ID3Classifier, C45Classifier, CARTClassifier])
def test_the_built_in_hold_out_is_stratified_and_prunes(table, Tree):
    X, y, _ = table
    tree = Tree(reduced_error="post", validation_fraction=0.3).fit(X, y)
    np.testing.assert_allclose(tree.tree_.distribution(0), 0.7 * np.bincount(y), atol=0.51)
    assert 1 < tree.n_nodes_ < Tree().fit(X, y).n_nodes_ / 1.5


def test_the_pruning_path_takes_lists_as_fit_does():
    path = CARTClassifier().cost_complexity_pruning_path([["red"], ["blue"]], ["a", "b"])
    assert (path.ccp_alphas.tolist(), path.impurities.tolist()) == ([0, 0.5], [0, 0.5])


@pytest.mark.parametrize("Tree", [CARTClassifier, C45Classifier])
def test_decision_paths_equal_a_plain_walk_down_the_tree(Tree):
    random = np.random.default_rng(0)
    X = random.normal(size=(9000, 3))
    y = X.sum(axis=1) > 0
    X[random.random(X.shape) < 0.1] = np.nan
    tree = Tree(max_depth=4).fit(X, y)
    nodes = {node.id: node for node, _ in tree.tree_.walk()}
    expected = np.zeros((len(X), len(nodes)), int)
    for values, reached in zip(X, expected, strict=True):
        waiting = [nodes[0]]
        for node in waiting:
            reached[node.id] = 1
            if node.branches:
                value = values[node.column]
                taken = node.blank_branch if np.isnan(value) else int(value > node.threshold)
                branches = node.branches if taken is None else [node.branches[taken]]
                waiting += [nodes[branch.child] for branch in branches]
    np.testing.assert_array_equal(tree.decision_path(X).toarray(), expected)


def test_a_shared_grown_tree_is_not_reused_for_other_sample_weights(table):
    X, y, weights = table
    data = TrainingSet.learn(X, y)
    CARTClassifier().fit_encoded(data)
    reweighted = replace(data, sample_weight=weights)  # which shares the work done so far
    shared, alone = CARTClassifier().fit_encoded(reweighted), CARTClassifier().fit(X, y, weights)
    assert_same_tree(shared.tree_, alone.tree_)


@pytest.mark.parametrize("Tree", [ID3Classifier, C45Classifier, CARTClassifier])
def test_smoothing_changes_no_answer_and_claims_no_certainty(table, Tree):
    X, y, _ = table
    plain, smooth = (Tree(smoothing=m).fit(X[:300], y[:300]) for m in (0, 10))
    np.testing.assert_array_equal(smooth.predict(X), plain.predict(X))
    assert log_loss(y[300:], smooth.predict_proba(X[300:])) < 1
    assert plain.predict_proba(X).max() == 1 > smooth.predict_proba(X).max()
    assert smooth.prune_on(X[300:], y[300:]).tree_.smoothing == 10


@pytest.mark.parametrize("Tree", [ID3Classifier, C45Classifier, CARTClassifier])
def test_preferred_columns_win_only_ties(table, Tree):
    X, y, _ = table
    plain = Tree().fit(X, y).tree_
    copies = Tree(prefer=range(6, 12)).fit(np.hstack([X, X]), y).tree_
    np.testing.assert_array_equal(copies.column, np.where(plain.column < 0, -1, plain.column + 6))
    assert Tree(prefer=[5, 4, 3, 2, 1]).fit(X, y).tree_.column[0] == plain.column[0]
