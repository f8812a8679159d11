"""Every node of many random trees, against a brute-force search."""

from dataclasses import replace

import numpy as np
import pytest

from tercet.tree import algorithms, grower
from tercet.tree.algorithms import C45, CART, ID3, grow, prune
from tercet.tree.routing import LEAF
from tercet.tree.training_rows import TrainingRows
from tests.tree import oracle
from tests.tree.oracle import assert_same_tree, random_rows

ALGORITHMS = [ID3(), C45(), CART(), CART(criterion="entropy")]


def fitted(algorithm, training, n_threads=1):
    tree = prune(algorithm, grow(algorithm, training, n_threads), training)
    tree.check(training.n_categories, training.n_classes)
    return tree


def nodes_with_weights(tree, training):
    """Each node, the weight of every row there, and the masks of its branches."""
    waiting = [(0, oracle.all_weights(training))]
    while waiting:
        place, weights = waiting.pop()
        node, sides = tree.node(place), None
        np.testing.assert_allclose(
            tree.distribution(place), oracle.class_weights(training, weights)
        )
        if node.branches:
            parts, sides = oracle.children_of(tree, place, training, weights)
            waiting += zip((branch.child for branch in node.branches), parts, strict=True)
        yield node, weights, sides


def first_best(scored):
    best = max(gain for gain, *_ in scored)
    return next(each for each in scored if each[0] > best - 1e-10)


@pytest.mark.parametrize("seed", range(60))
def test_id3_takes_the_first_best_split(seed):
    training = random_rows(seed)
    row = min(1, oracle.all_weights(training)[training.rows].min())
    for node, weights, sides in nodes_with_weights(fitted(ID3(), training), training):
        scored = [
            (oracle.gain(training, weights, masks), column, cut, masks)
            for column in range(len(training.n_categories))
            for cut, masks in oracle.multiway_tests(training, weights, column)
        ]
        errors = weights.sum() - oracle.class_weights(training, weights).max()
        if not scored or errors < 0.1 * row - 1e-9 or weights.sum() < row - 1e-9:
            assert node.column is None
            continue
        _, column, cut, masks = first_best(scored)
        assert node.column == column
        np.testing.assert_array_equal(sides * weights, masks * weights)
        if cut:
            assert node.threshold == pytest.approx(np.mean(cut), abs=1e-12)


@pytest.mark.parametrize("seed", range(90))
def test_cart_takes_the_first_best_split(seed):
    training, entropy, least = random_rows(seed), seed % 3 == 0, 3 if seed % 5 == 0 else 1
    algorithm = CART(criterion="entropy" if entropy else "gini", min_samples_leaf=least)
    for node, weights, sides in nodes_with_weights(fitted(algorithm, training), training):
        scored = [
            (oracle.gain(training, weights, [left, ~left], entropy), column, left)
            for column in range(len(training.n_categories))
            for left in oracle.binary_tests(training, weights, column)
            if min(np.count_nonzero(weights[left]), np.count_nonzero(weights[~left])) >= least
        ]
        if not scored or np.count_nonzero(oracle.class_weights(training, weights)) == 1:
            assert node.column is None
            continue
        best, column, left = first_best(scored)
        assert node.column == column
        assert oracle.gain(training, weights, sides, entropy) == pytest.approx(best, abs=1e-10)
        if node.threshold is not None:
            np.testing.assert_array_equal(sides[0] * weights, left * weights)


@pytest.mark.parametrize("seed", range(80))
def test_c45_equals_a_plain_implementation(seed):
    training = random_rows(seed, n_rows=20 + 2 * seed, blanks=0 if seed % 3 == 0 else None)
    algorithm = C45(min_cases=1 + seed % 2, confidence=[0.25, 0.5, 0.1, 0.4][seed % 4])
    tree = fitted(algorithm, training)
    waiting = [(0, oracle.SlowC45(training, algorithm.min_cases, algorithm.confidence).root)]
    while waiting:
        place, expected = waiting.pop()
        node, filled = tree.node(place), [each for each in expected.children if each.weights.any()]
        np.testing.assert_allclose(
            tree.distribution(place), oracle.class_weights(training, expected.weights)
        )
        if filled:
            assert (node.column, node.threshold) == (expected.column, expected.threshold)
        waiting += zip((branch.child for branch in node.branches), filled, strict=True)


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=str)
@pytest.mark.parametrize("seed", range(12))
def test_row_order_threads_and_batches_change_nothing(algorithm, seed, monkeypatch):
    training = random_rows(seed, n_rows=400)
    tree = fitted(algorithm, training)
    order = np.random.default_rng(seed).permutation(400)
    weights = None if training.weights is None else training.weights[order]
    shuffled = replace(
        training, matrix=training.matrix[order], labels=training.labels[order], weights=weights
    )
    monkeypatch.setattr(grower, "_THREAD_ENTRIES", 1)
    monkeypatch.setattr(grower, "_CACHED_ENTRIES", 300)
    assert_same_tree(fitted(algorithm, shuffled, n_threads=2), tree)


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=str)
@pytest.mark.parametrize("seed", range(12))
def test_whole_weights_equal_repeated_rows(algorithm, seed):
    training = random_rows(seed, n_rows=120, weights="whole")
    rows = np.repeat(np.arange(120), training.weights.astype(int))
    repeated = replace(
        training, matrix=training.matrix[rows], labels=training.labels[rows], weights=None
    )
    assert_same_tree(fitted(algorithm, training), fitted(algorithm, repeated))


@pytest.mark.parametrize("seed", range(8))
def test_two_classes_get_the_best_subset_of_many_categories(seed):
    random = np.random.default_rng(seed)
    codes, labels = random.integers(0, 9, (200, 1)), random.integers(0, 2, 200, np.int32)
    training, weights = TrainingRows(codes.astype(float), np.int32([9]), labels, 2), np.ones(200)
    sides = oracle.children_of(fitted(CART(max_depth=1), training), 0, training, weights)[1]
    lefts = oracle.binary_tests(training, weights, 0)[2:-2:2]
    best = max(oracle.gain(training, weights, [left, ~left], entropy=False) for left in lefts)
    assert oracle.gain(training, weights, sides, entropy=False) == pytest.approx(best)


def test_id3_stops_sharing_out_blanks_at_a_limit(monkeypatch):
    random = np.random.default_rng(0)
    matrix, labels = random.normal(size=(1000, 8)), random.integers(0, 2, 1000, np.int32)
    matrix[random.random(matrix.shape) < 0.4] = np.nan
    training = TrainingRows(matrix, np.zeros(8, np.int32), labels, 2)

    def pieces_a_row_at_each_test():
        tree = fitted(ID3(), training)
        n_cases = np.bincount(tree.visits(matrix)[1].nodes)
        return (n_cases / tree.weights)[tree.column != LEAF]

    assert pieces_a_row_at_each_test().max() > 64
    monkeypatch.setattr(algorithms, "MOST_COPIES", 0)
    assert 16 < pieces_a_row_at_each_test().max() <= 32 * (1 + 1e-9)
