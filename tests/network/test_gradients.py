"""The compiled passes and optimisers against plain float64 NumPy."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.neural_network import MLPClassifier

from tercet import BPNNClassifier, BPNNRegressor
from tercet.trainers.training_set import TrainingSet

UNITS = {"relu": lambda z: np.maximum(z, 0), "tanh": np.tanh, "sigmoid": expit}
OUTPUTS = {"softmax": lambda z: softmax(z, axis=1), "sigmoid": expit}


def mixed_table(n_rows, n_numbers=3, n_classes=3):
    """A table with categories and blanks, the same with its indicators spelled out, and labels."""
    random = np.random.default_rng(n_rows)
    numbers = random.normal(size=(n_rows, n_numbers))
    colour, size = np.arange(n_rows) % 3, random.permutation(n_rows) % 2
    table = pd.DataFrame(numbers).add_prefix("x")
    table["colour"], table["size"] = np.array(["a", "b", "c"])[colour], np.array(["l", "s"])[size]
    dense = np.hstack([numbers, np.eye(3)[colour], np.eye(2)[size]])
    return table, dense, random.permutation(n_rows) % n_classes


def random_start(*sizes):
    random = np.random.default_rng(1)
    shapes = list(pairwise(sizes))
    return (
        [random.normal(0, shape[0] ** -0.5, shape) for shape in shapes],
        [random.normal(0, 0.3, units) for units in sizes[1:]],
    )


def plain_loss(model, weights, biases, X, y, row_weights, masks=None):
    for n, (w, b) in enumerate(zip(weights[:-1], biases, strict=False)):
        X = UNITS[model.activation](X @ w + b) * (masks[n] if masks else 1)
    out = OUTPUTS[model.output](X @ weights[-1] + biases[-1])
    n_classes = out.shape[1]
    target = np.eye(n_classes)[y] * (1 - model.label_smoothing) + model.label_smoothing / n_classes
    if model.loss == "squared_error":
        losses = (out - target) ** 2 / 2
    elif model.output == "softmax":
        losses = -target * np.log(out)
    else:
        losses = -target * np.log(out) - (1 - target) * np.log(1 - out)
    penalty = model.alpha / 2 * sum((w**2).sum() for w in weights)
    if model.group_lasso != "auto":
        penalty += (
            model.group_lasso * (np.sqrt((weights[0] ** 2).sum(axis=1) + 0.03**2) - 0.03).sum()
        )
    return (row_weights @ losses.sum(axis=1) + penalty) / row_weights.sum()


def assert_slopes(loss, arrays, gradients, most=40):
    random = np.random.default_rng(0)
    for array, gradient in zip(arrays, gradients, strict=True):
        for cell in random.permutation(array.size)[:most]:
            value = array.flat[cell]
            array.flat[cell] = value + 1e-7
            above = loss()
            array.flat[cell] = value - 1e-7
            slope = (above - loss()) / 2e-7
            array.flat[cell] = value
            assert gradient.flat[cell] == pytest.approx(slope, abs=2e-6)


def assert_one_step_follows_the_gradient(n_rows, sizes, most=40, **settings):
    table, dense, y = mixed_table(n_rows, sizes[0] - 5, sizes[-1])
    weights, biases = random_start(*sizes)
    row_weights = np.random.default_rng(2).integers(0, 4, n_rows) + (np.arange(n_rows) < n_rows / 2)
    model = BPNNClassifier(
        sizes[1:-1], solver="gd", learning_rate_init=1, max_iter=1, alpha=0.7, scale=False
    )
    model.set_params(init=(weights, biases), **settings).fit(table, y, row_weights)

    def loss():
        return plain_loss(model, weights, biases, dense, y, row_weights)

    assert model.loss_ == pytest.approx(loss(), rel=1e-5)
    after = model.coefs_ + model.intercepts_
    moves = [old - new for old, new in zip(weights + biases, after, strict=True)]
    assert_slopes(loss, weights + biases, moves, most)


@pytest.mark.parametrize("activation", UNITS)
@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
@pytest.mark.parametrize("smoothing", [0, 0.2])
def test_gradients_match_finite_differences(activation, output, loss, smoothing):
    assert_one_step_follows_the_gradient(
        23,
        (8, 11, 5, 3),
        activation=activation,
        output=output,
        loss=loss,
        label_smoothing=smoothing,
    )


@pytest.mark.parametrize("activation", UNITS)
@pytest.mark.parametrize(
    ("n_rows", "sizes"), [(23, (8, 11, 5, 1)), (5, (7, 1)), (700, (38, 70, 1))]
)
def test_gradients_for_amounts_match_finite_differences(activation, n_rows, sizes):
    table, dense, y = mixed_table(n_rows, sizes[0] - 5, n_classes=7)
    weights, biases = start = random_start(*sizes)
    row_weights = np.random.default_rng(2).integers(1, 4, n_rows)
    model = BPNNRegressor(sizes[1:-1], activation, solver="gd", learning_rate_init=1, max_iter=1)
    model.set_params(alpha=0.7, scale=False, init=start).fit(table, y, row_weights)
    center = np.average(y, weights=row_weights)
    targets = (y - center) / np.average((y - center) ** 2, weights=row_weights) ** 0.5

    def loss():
        values = dense
        for w, b in zip(weights[:-1], biases, strict=False):
            values = UNITS[activation](values @ w + b)
        misses = (values @ weights[-1] + biases[-1])[:, 0] - targets
        penalty = model.alpha * sum((w**2).sum() for w in weights)
        return (row_weights @ misses**2 + penalty) / 2 / row_weights.sum()

    assert model.loss_ == pytest.approx(loss(), rel=1e-5)
    after = model.coefs_ + model.intercepts_
    moves = [old - new for old, new in zip(weights + biases, after, strict=True)]
    assert_slopes(loss, weights + biases, moves, most=12)


@pytest.mark.parametrize(
    ("n_rows", "sizes"),
    [
        (7, (5, 2)),
        (40, (6, 1, 2)),
        (145, (13, 8, 9)),
        (150, (22, 17, 16, 33, 17)),
        (700, (38, 64, 40, 2)),
        (5000, (21, 24, 3)),
    ],
)
def test_gradients_are_right_at_the_edges_of_vectors_tiles_chunks_and_parts(n_rows, sizes):
    assert_one_step_follows_the_gradient(n_rows, sizes, most=12, activation="sigmoid")


@pytest.mark.parametrize(("n_rows", "sizes"), [(23, (8, 11, 5, 3)), (700, (38, 70, 2))])
def test_the_group_lasso_gradient_matches_finite_differences(n_rows, sizes):
    assert_one_step_follows_the_gradient(n_rows, sizes, activation="tanh", group_lasso=3)


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
def test_dropout_drops_its_share_and_its_gradient_follows_the_mask(activation):
    table, dense, y = mixed_table(60)
    weights, biases = random_start(8, 20, 30, 3)
    model = BPNNClassifier(
        (20, 30),
        activation,
        solver="gd",
        dropout=0.25,
        alpha=0,
        scale=False,
        init=(weights, biases),
    )
    first, second = model.trace(TrainingSet.learn(table, y))[1].updates
    masks = [(layer.values != 0) / 0.75 for layer in first.layers[:-1]]
    assert np.hstack(masks).mean() == pytest.approx(1, abs=0.05)
    assert ((second.layers[0].values != 0) != (masks[0] != 0)).mean() > 0.25
    assert_slopes(
        lambda: plain_loss(model, weights, biases, dense, y, np.ones(60), masks),
        weights,
        [layer.weight_gradient for layer in first.layers],
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "adam", "learning_rate_init": 0.01},
        {"solver": "sgd", "learning_rate_init": 0.1, "momentum": 0},
        {"solver": "sgd", "learning_rate_init": 0.05, "momentum": 0.9},
    ],
)
def test_optimisers_take_the_steps_of_scikit_learn(settings):
    class FromGivenWeights(MLPClassifier):
        def _initialize(self, *arguments):
            super()._initialize(*arguments)
            self.coefs_, self.intercepts_ = random_start(8, 100, 3)

    table, dense, y = mixed_table(601)  # the last batch has one row, so one part of it has none
    settings = settings | {"batch_size": 200, "max_iter": 5, "shuffle": False, "alpha": 0.01}
    theirs = FromGivenWeights(100, "tanh", nesterovs_momentum=False, **settings).fit(dense, y)
    ours = BPNNClassifier(100, "tanh", scale=False, init=random_start(8, 100, 3), **settings)
    ours.fit(table, y)
    np.testing.assert_allclose(ours.loss_curve_, theirs.loss_curve_, rtol=1e-4)
    np.testing.assert_allclose(ours.coefs_[0], theirs.coefs_[0], atol=1e-4)
    np.testing.assert_allclose(ours.predict_proba(table), theirs.predict_proba(dense), atol=1e-4)


def test_the_trace_is_the_textbook_calculation():
    table, x, y = mixed_table(12)
    (w1, w2), (b1, b2) = start = random_start(8, 4, 3)
    model = BPNNClassifier(4, "tanh", output="sigmoid", solver="gd", learning_rate_init=0.4)
    model.set_params(alpha=0, scale=False, init=start)
    for update in model.trace(TrainingSet.learn(table, y), 3)[1].updates:
        hidden = np.tanh(x @ w1 + b1)
        out, target = expit(hidden @ w2 + b2), np.eye(3)[y]
        d2 = out - target
        d1 = d2 @ w2.T * (1 - hidden**2)
        cost = -(target * np.log(out) + (1 - target) * np.log(1 - out)).sum() / 12
        assert (update.loss, update.learning_rate) == pytest.approx((cost, 0.4), rel=1e-5)
        np.testing.assert_allclose(update.inputs, x, atol=1e-6)
        np.testing.assert_array_equal(update.targets, target)
        by_hand = [(x, w1, b1, hidden, d1), (hidden, w2, b2, out, d2)]
        for layer, (below, w, b, values, d) in zip(update.layers, by_hand, strict=True):
            dw, db = below.T @ d / 12, d.mean(axis=0)
            expected = [below @ w + b, values, d, w, b, dw, db, w - 0.4 * dw, b - 0.4 * db]
            for found, wanted in zip(vars(layer).values(), expected, strict=True):
                np.testing.assert_allclose(found, wanted, atol=1e-5)
            w -= 0.4 * dw
            b -= 0.4 * db


@pytest.mark.parametrize("settings", [{}, {"solver": "sgd", "batch_size": 100, "momentum": 0.5}])
def test_the_trace_ends_where_the_fit_does(settings):
    table, _, y = mixed_table(300)
    model = BPNNClassifier(20, max_iter=2, **settings)
    updates = model.trace(TrainingSet.learn(table, y), 100)[1].updates
    assert [update.epoch for update in updates] == [1, 1, 1, 2, 2, 2]
    first, second = (np.concatenate([u.rows for u in updates[n : n + 3]]) for n in (0, 3))
    assert sorted(first) == sorted(second) == list(range(300))
    assert set(first[:100]) != set(second[:100])
    for layer, weights in zip(updates[-1].layers, model.fit(table, y).coefs_, strict=True):
        np.testing.assert_allclose(layer.new_weights, weights, atol=1e-6)


def test_the_other_width_of_vector_gives_the_same_results(cache):
    script = (
        "import sys, pytest; from tercet.numerics import simd;"
        "simd.VECTOR_BYTES = 96 - simd.VECTOR_BYTES;"
        "sys.exit(pytest.main(['-xq', '-k', 'edges or dropout or formula', sys.argv[1]]))"
    )
    subprocess.run(
        [sys.executable, "-c", script, Path(__file__).parent],
        env=os.environ | {"NUMBA_CACHE_DIR": str(cache.mkdir("other-vector-width"))},
        check=True,
    )
