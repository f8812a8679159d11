import itertools
import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import tercet
from tercet.explain.contributions import contributions
from tercet.features import encode

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")


def brute_force(worth, n_columns):
    """The baseline and the Shapley values, from the worth of every set of known columns."""
    sets = itertools.product([False, True], repeat=n_columns)
    worths = {known: worth(known) for known in sets}
    values = [0] * n_columns
    for known, without in worths.items():
        for column in np.flatnonzero(np.logical_not(known)):
            gain = worths[(*known[:column], True, *known[column + 1 :])] - without
            values[column] += gain / (n_columns * math.comb(n_columns - 1, sum(known)))
    return np.array([worths[(False,) * n_columns], *values])


def tree_worth(tree, row, known, place=0):
    node = tree.node(place)
    if node.column is None:
        return tree.node_outputs[place]
    cell = row[node.column]
    if not known[node.column] or (np.isnan(cell) and node.blank_branch is None):
        return sum(b.share * tree_worth(tree, row, known, b.child) for b in node.branches)
    if np.isnan(cell):
        taken = [node.branches[node.blank_branch]]
    elif node.threshold is not None:
        taken = [node.branches[int(cell > node.threshold)]]
    else:
        taken = [branch for branch in node.branches if cell in branch.categories]
    return tree_worth(tree, row, known, taken[0].child) if taken else tree.node_outputs[place]


def _asked(mixed_table, n_rows=12):
    """New rows with blanks, and with a category that training never saw."""
    table = mixed_table(1, n_rows, blanks=0.2)
    return table.with_columns(pl.col("kind").replace("r", "new"))


@pytest.mark.parametrize("smoothing", [0, 3])
def test_a_trees_values_are_those_of_brute_force(fit, mixed_table, tree_learner, smoothing):
    model = fit(tree_learner(), mixed_table(0, 90, blanks=0.1))
    model = replace(model, predictor=replace(model.predictor, smoothing=smoothing))
    asked = _asked(mixed_table)
    found, matrix = model.contributions(asked).to_numpy(), encode(model.schema, asked)
    assert found.sum(axis=1) == pytest.approx(model.predict_proba(asked).max(axis=1), abs=1e-8)
    for row, label, values in zip(matrix, model.predict_coded(matrix), found, strict=True):
        expected = brute_force(lambda known, row=row: tree_worth(model.fitted, row, known), 4)
        assert values == pytest.approx(expected[:, label], abs=1e-12)


def _points(n_classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 4))
    return X, (X @ random.normal(size=(4, n_classes))).argmax(axis=1)


def test_a_network_without_hidden_layers_contributes_weight_times_distance():
    X, y = _points(2)
    network = tercet.BPNNClassifier(hidden_layer_sizes=(), scale=False).fit(X, y)
    model = network.model_.deciding(positive=1)
    moves = np.diff(network.coefs_[0]).T * (X - model.scaling.fill)
    baseline, parts, _ = contributions(model, X)
    whole_move = model.predict_proba(X)[:, 1] - baseline
    assert parts == pytest.approx(moves * (whole_move / moves.sum(axis=1))[:, None], abs=1e-3)


def test_a_linear_svm_contributes_weight_times_distance():
    from sklearn.svm import SVC

    X, y = _points(2)
    model = tercet.SVMClassifier(kernel="linear", scale=False, tol=1e-6).fit(X, y).model_
    peer = SVC(kernel="linear", tol=1e-6).fit(X, y)
    for positive, sign in ((0, -1), (1, 1)):
        found = contributions(model.deciding(positive=positive), X)
        expected = sign * peer.coef_ * (X - model.scaling.fill)
        assert found.parts == pytest.approx(expected, abs=1e-2)
        assert found.totals == pytest.approx(sign * peer.decision_function(X), abs=1e-2)
