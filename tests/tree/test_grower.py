"""Every node of many random trees, against a brute-force search."""

from dataclasses import replace

import numpy as np
import pytest

from tercet.tree import grower
from tercet.tree.examples import Examples
from tercet.tree.learners import C45, CART, ID3, grow, prune
from tests.tree import oracle
from tests.tree.oracle import assert_same_tree, random_examples

LEARNERS = [ID3(), C45(), CART(), CART(criterion="entropy")]


def fitted(learner, examples, n_threads=1):
    tree = prune(learner, grow(learner, examples, n_threads), examples)
    tree.check(examples.n_categories, examples.n_classes)
    return tree


def nodes_with_weights(tree, examples):
    """Each node, the weight of every row there, and the masks of its branches."""
    waiting = [(0, oracle.all_weights(examples))]
    while waiting:
        place, weights = waiting.pop()
        node, sides = tree.node(place), None
        np.testing.assert_allclose(
            tree.distribution(place), oracle.class_weights(examples, weights)
        )
        if node.branches:
            parts, sides = oracle.children_of(tree, place, examples, weights)
            waiting += zip((branch.child for branch in node.branches), parts, strict=True)
        yield node, weights, sides


def first_best(scored):
    best = max(gain for gain, *_ in scored)
    return next(each for each in scored if each[0] > best - 1e-10)


@pytest.mark.parametrize("seed", range(60))
def test_id3_takes_the_first_best_split(seed):
    examples = random_examples(seed)
    row = min(1, oracle.all_weights(examples)[examples.rows].min())
    for node, weights, sides in nodes_with_weights(fitted(ID3(), examples), examples):
        scored = [
            (oracle.gain(examples, weights, masks), column, cut, masks)
            for column in range(len(examples.n_categories))
            for cut, masks in oracle.multiway_tests(examples, weights, column)
        ]
        errors = weights.sum() - oracle.class_weights(examples, weights).max()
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
    examples, entropy, least = random_examples(seed), seed % 3 == 0, 3 if seed % 5 == 0 else 1
    learner = CART(criterion="entropy" if entropy else "gini", min_samples_leaf=least)
    for node, weights, sides in nodes_with_weights(fitted(learner, examples), examples):
        scored = [
            (oracle.gain(examples, weights, [left, ~left], entropy), column, left)
            for column in range(len(examples.n_categories))
            for left in oracle.binary_tests(examples, weights, column)
            if min(np.count_nonzero(weights[left]), np.count_nonzero(weights[~left])) >= least
        ]
        if not scored or np.count_nonzero(oracle.class_weights(examples, weights)) == 1:
            assert node.column is None
            continue
        best, column, left = first_best(scored)
        assert node.column == column
        assert oracle.gain(examples, weights, sides, entropy) == pytest.approx(best, abs=1e-10)
        if node.threshold is not None:
            np.testing.assert_array_equal(sides[0] * weights, left * weights)


@pytest.mark.parametrize("seed", range(80))
def test_c45_equals_a_plain_implementation(seed):
    examples = random_examples(seed, n_rows=20 + 2 * seed, blanks=0 if seed % 3 == 0 else None)
    learner = C45(min_cases=1 + seed % 2, confidence=[0.25, 0.5, 0.1, 0.4][seed % 4])
    tree = fitted(learner, examples)
    waiting = [(0, oracle.SlowC45(examples, learner.min_cases, learner.confidence).root)]
    while waiting:
        place, expected = waiting.pop()
        node, filled = tree.node(place), [each for each in expected.children if each.weights.any()]
        np.testing.assert_allclose(
            tree.distribution(place), oracle.class_weights(examples, expected.weights)
        )
        if filled:
            assert (node.column, node.threshold) == (expected.column, expected.threshold)
        waiting += zip((branch.child for branch in node.branches), filled, strict=True)


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
@pytest.mark.parametrize("seed", range(12))
def test_row_order_threads_and_batches_change_nothing(learner, seed, monkeypatch):
    examples = random_examples(seed, n_rows=400)
    tree = fitted(learner, examples)
    order = np.random.default_rng(seed).permutation(400)
    weights = None if examples.weights is None else examples.weights[order]
    shuffled = replace(
        examples, matrix=examples.matrix[order], labels=examples.labels[order], weights=weights
    )
    monkeypatch.setattr(grower, "_THREAD_ENTRIES", 0)
    monkeypatch.setattr(grower, "_CROWDED_CASES", 0)
    assert_same_tree(fitted(learner, shuffled, n_threads=2), tree)


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
@pytest.mark.parametrize("seed", range(12))
def test_whole_weights_equal_repeated_rows(learner, seed):
    examples = random_examples(seed, n_rows=120, weights="whole")
    rows = np.repeat(np.arange(120), examples.weights.astype(int))
    repeated = replace(
        examples, matrix=examples.matrix[rows], labels=examples.labels[rows], weights=None
    )
    assert_same_tree(fitted(learner, examples), fitted(learner, repeated))


@pytest.mark.parametrize("seed", range(8))
def test_two_classes_get_the_best_subset_of_many_categories(seed):
    random = np.random.default_rng(seed)
    codes, labels = random.integers(0, 9, (200, 1)), random.integers(0, 2, 200, np.int32)
    examples, weights = Examples(codes.astype(float), np.int32([9]), labels, 2), np.ones(200)
    sides = oracle.children_of(fitted(CART(max_depth=1), examples), 0, examples, weights)[1]
    lefts = oracle.binary_tests(examples, weights, 0)[2:-2:2]
    best = max(oracle.gain(examples, weights, [left, ~left], entropy=False) for left in lefts)
    assert oracle.gain(examples, weights, sides, entropy=False) == pytest.approx(best)
