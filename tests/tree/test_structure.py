"""Prediction against the rules in Tree's docstring, and the checks on a loaded tree."""

import pickle
from dataclasses import fields, replace

import numpy as np
import pytest

from tercet import ModelFileError
from tercet.arrays import UNSEEN, read_only
from tercet.tree.algorithms import C45, CART, ID3, grow
from tercet.tree.training_rows import TrainingRows
from tests.tree.oracle import assert_same_tree, random_rows


def follow(tree, row, node=0, share=1.0):
    """Each node that a row reaches, with its share and whether it stays."""
    test = tree.node(node)
    if test.column is None:
        ways = []
    elif np.isnan(value := row[test.column]):
        ways = test.branches if test.blank_branch is None else [test.branches[test.blank_branch]]
    elif test.threshold is None:
        ways = [branch for branch in test.branches if value in branch.categories]
    else:
        ways = [test.branches[int(value > test.threshold)]]
    yield node, share, not ways
    for way in ways:
        yield from follow(tree, row, way.child, share * (way.share if len(ways) > 1 else 1))


def wide_rows():
    """More categories, and more branches, than prediction has shortcuts for."""
    random = np.random.default_rng(0)
    labels = random.integers(0, 4, 300, np.int32)
    return TrainingRows(
        random.integers(0, 40, (300, 2)).astype(float), np.int32([40, 40]), labels, 4
    )


@pytest.mark.parametrize("algorithm", [ID3(), C45(), CART()], ids=str)
@pytest.mark.parametrize("seed", range(8))
def test_prediction_follows_the_stated_rules(algorithm, seed):
    training, random = (
        random_rows(seed, 80) if seed else wide_rows(),
        np.random.default_rng(seed),
    )
    tree, rows = grow(algorithm, training), random.permuted(training.matrix, axis=0)[:70]
    rows[random.random(rows.shape) < 0.1] = np.nan
    rows[(random.random(rows.shape) < 0.1) & (training.n_categories > 0)] = UNSEEN
    paths = [list(follow(tree, row)) for row in rows]
    expected = np.array(
        [
            sum(
                share * tree.distribution(node) / tree.weights[node]
                for node, share, stays in path
                if stays
            )
            for path in paths
        ]
    )

    many = np.tile(rows, (130, 1))  # several threads' worth
    for matrix in (rows, read_only(np.asfortranarray(many)), many):
        probabilities = tree.outputs(matrix, 2)
        np.testing.assert_allclose(
            probabilities, np.resize(expected, probabilities.shape), atol=1e-9
        )
        np.testing.assert_array_equal(tree.likeliest(matrix, 2), probabilities.argmax(axis=1))
    offsets, visits = tree.visits(rows)
    for path, own, stop in zip(
        paths, np.split(visits.nodes, offsets[1:-1]), tree.apply(rows), strict=True
    ):
        assert own.tolist() == sorted(node for node, _, _ in path)
        assert stop == max(node for node, share, _ in path if share == 1)
    assert tree.outputs(rows[:0]).shape == (0, training.n_classes)


def test_pickle_keeps_only_the_fields():
    training = random_rows(3)
    tree = grow(CART(), training)
    before = pickle.dumps(tree)
    tree.outputs(training.matrix)
    assert pickle.dumps(tree) == before
    assert_same_tree(pickle.loads(before), tree)


@pytest.mark.parametrize("algorithm", [ID3(max_depth=3), CART(max_depth=4)], ids=str)
def test_a_damaged_tree_is_refused_or_harmless(algorithm):
    training = wide_rows()
    training = replace(training, n_categories=np.int32([40, 0]))
    tree, random, n_refused = grow(algorithm, training), np.random.default_rng(0), 0
    names = [each.name for each in fields(tree) if isinstance(getattr(tree, each.name), np.ndarray)]
    for name in names * 40:
        array = getattr(tree, name).copy()
        extremes = [np.nan, np.inf, 1e308, -1e-9] if array.dtype == float else [2**31 - 1, -(2**31)]
        array[random.integers(len(array))] = random.choice([-2, -1, 0, 1, 2, len(tree), *extremes])
        damaged = replace(tree, **{name: array})
        try:
            damaged.check(training.n_categories, training.n_classes)
        except ModelFileError:
            n_refused += 1
            continue
        assert len(list(damaged.walk())) == len(damaged)
        np.testing.assert_allclose(damaged.outputs(training.matrix).sum(axis=1), 1)
    assert n_refused > 25 * len(names)
    for name in names:
        for array in (getattr(tree, name)[:-1], getattr(tree, name).astype(np.float32), None):
            with pytest.raises(ModelFileError):
                replace(tree, **{name: array}).check(training.n_categories, training.n_classes)
