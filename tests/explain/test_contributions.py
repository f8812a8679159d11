import itertools
import math
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import tercet
from tercet.explain.contributions import contributions, followed_outputs, handlers
from tercet.explain.contributions.sampling import sampled_shapley
from tercet.features import encode
from tercet.model.predictor import Blend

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


def ensemble_worth(trees, row, known):
    """Each score's sum over the trees."""

    def worth(node):
        column, left = trees.column[node], trees.left[node]
        if column < 0:
            entries = slice(*trees.value_starts[node : node + 2])
            return np.bincount(trees.value_scores[entries], trees.values[entries], trees.n_scores)
        if not known[column]:
            return np.average([worth(left), worth(left + 1)], 0, trees.weight[left : left + 2])
        cell, threshold = row[column], trees.threshold[node]
        if np.isnan(cell) or (np.isnan(threshold) and cell < 0):
            return worth(left + (not trees.blank_left[node]))
        goes_left = (
            cell in trees.left_categories(node) if np.isnan(threshold) else cell <= threshold
        )
        return worth(left + (not goes_left))

    return sum(map(worth, trees.roots[:-1]))


TARGETS = {
    "two classes": pl.col("label") == "no",
    "three classes": pl.col("label"),
    "amount": pl.col("label").str.len_chars() * 2.5 + pl.col("size, then weight").fill_null(0),
}
SMALL = {
    "Boost": {"max_iter": 4, "max_leaf_nodes": 12, "min_samples_leaf": 3, "early_stopping": False},
    "Forest": {"n_estimators": 3},
    "Scorecard": {},
    "CART": {"max_depth": 5},
    "BPNN": {"hidden_layer_sizes": (8,), "max_iter": 20},
    "SVM": {},
}


@pytest.fixture
def small_model(fit, mixed_table):
    def small_model(learner, target):
        table = mixed_table(0, 300, blanks=0.1).with_columns(label=TARGETS[target])
        estimator = getattr(tercet, learner + ("Regressor" if target == "amount" else "Classifier"))
        calibrated = {"probability": True} if estimator is tercet.SVMClassifier else {}
        return fit(estimator(**SMALL[learner], **calibrated), table)

    return small_model


def followed_answers(model, table):
    if model.task == "regression":
        return model.predict(table)
    chances = model.predict_proba(table)
    is_binary = len(model.classes) == 2
    return chances[:, model.target_type.decision.positive] if is_binary else chances.max(axis=1)


@pytest.mark.parametrize(
    ("learner", "target"),
    [("Boost", "two classes"), ("Boost", "amount"), *(("Forest", target) for target in TARGETS)],
)
def test_an_ensembles_values_are_those_of_brute_force(small_model, mixed_table, learner, target):
    model, asked = small_model(learner, target), _asked(mixed_table, 5)
    fitted, matrix = model.fitted, encode(model.schema, asked)
    found = model.contributions(asked).to_numpy()
    for row, output, values in zip(matrix, followed_outputs(model, matrix), found, strict=True):
        expected = brute_force(lambda known, row=row: ensemble_worth(fitted.trees, row, known), 4)
        if learner == "Forest":
            expected = expected[:, output] / len(fitted.trees)
        else:
            expected[0] += fitted.baseline
            expected = expected[:, 0] * (-1 if target == "two classes" and output == 0 else 1)
        assert values == pytest.approx(expected, abs=1e-12)


def test_a_scorecards_values_are_its_points_less_their_mean(small_model, mixed_table):
    model, table = small_model("Scorecard", "amount"), mixed_table(0, 300, blanks=0.1)
    found = model.contributions(table)
    assert found["baseline"].to_numpy() == pytest.approx(model.predict(table).mean())
    for column in model.schema.names:
        fixed = table.with_columns(pl.col(column).drop_nulls().first())
        moves = model.predict(table) - model.predict(fixed)
        assert found[column].to_numpy() == pytest.approx(moves - moves.mean(), abs=1e-9)


@pytest.mark.parametrize("target", TARGETS)
def test_every_learners_values_add_up_to_its_answer(small_model, mixed_table, target):
    models, asked = {name: small_model(name, target) for name in SMALL}, _asked(mixed_table, 70)
    members = tuple(model.predictor for model in models.values())
    blend = Blend(members, np.arange(1, 7) / 21, tuple(name.lower() for name in models))
    models["Blend"] = replace(models["Boost"], learner="blend", predictor=blend)
    for name, model in models.items():
        found = model.contributions(asked)
        assert found.columns == ["baseline", *model.schema.names]
        totals = found.sum_horizontal().to_numpy()
        if name in ("Boost", "Scorecard") and target != "amount":
            totals = expit(totals)
        assert totals == pytest.approx(followed_answers(model, asked), abs=1e-5), name
        alone = model.contributions(asked[3:4]).to_numpy()
        assert alone == pytest.approx(found[3:4].to_numpy(), abs=1e-5), name
        for line in model.explain(asked) * (name != "CART"):
            total, baseline = re.search(r" (\S+?)%?, from a baseline of (\S+?)%?:", line).groups()
            parts = map(float, re.findall(r"\(([+-][\d.]+)%?\)", line))
            assert float(baseline) + sum(parts) == pytest.approx(float(total)), line


def test_the_estimate_is_exact_where_only_pairs_of_columns_act_together():
    def answer(rows, _=None):
        return rows[:, 0] * rows[:, 1] + np.sin(rows[:, 2]) * rows[:, 0] + rows[:, 3] ** 2

    *rows, start = np.random.default_rng(0).normal(size=(6, 4))
    found = sampled_shapley(answer, np.array(rows), np.zeros(5, np.int32), start[None], seed=0)
    for row, values in zip(rows, np.column_stack(found), strict=True):
        expected = brute_force(lambda known, row=row: answer(np.where([known], row, start))[0], 4)
        assert values == pytest.approx(expected)


@pytest.mark.parametrize("target", TARGETS)
def test_a_large_svms_gradients_agree_with_the_walk(small_model, mixed_table, target, monkeypatch):
    model, asked = small_model("SVM", target), _asked(mixed_table, 60)
    walked = model.contributions(asked).to_numpy()
    monkeypatch.setattr(handlers, "walk_cost", lambda *_: math.inf)
    found = model.contributions(asked).to_numpy()
    assert found.sum(axis=1) == pytest.approx(followed_answers(model, asked))
    assert found[:, 0] == pytest.approx(walked[:, 0])
    assert 0.95 < np.corrcoef(found[:, 1:].ravel(), walked[:, 1:].ravel())[0, 1] < 1


def test_gradients_are_those_of_small_steps_along_the_line(monkeypatch):
    X = np.random.default_rng(0).normal(size=(300, 4))
    model = tercet.SVMRegressor(scale=False).fit(X, X[:, 0] * X[:, 1] + X[:, 2]).model_
    monkeypatch.setattr(handlers, "walk_cost", lambda *_: math.inf)
    for row, parts in zip(X[:5], contributions(model, X[:5]).parts, strict=True):
        move = row - model.scaling.fill
        line, steps = row - move * np.linspace(0.005, 0.995, 100)[:, None], np.diag(move / 200)
        rises = [(model.predict(line + step) - model.predict(line - step)).sum() for step in steps]
        assert parts == pytest.approx(rises, abs=0.01)


def test_a_blend_that_is_short_of_work_stays_near_its_exact_values(fit, monkeypatch):
    X = np.random.default_rng(0).normal(size=(1500, 9))
    table = pl.DataFrame(X).with_columns(y=X[:, 0] * X[:, 1] + np.sin(X[:, 2:]).sum(axis=1))
    boost = fit(tercet.BoostRegressor(max_iter=60, max_leaf_nodes=63), table)
    forest = fit(tercet.ForestRegressor(n_estimators=30), table)
    blend = Blend((boost.predictor, forest.predictor), np.array([0.8, 0.2]), ("boost", "forest"))
    model = replace(boost, learner="blend", predictor=blend)
    exact = boost.contributions(table[:50]) * 0.8 + forest.contributions(table[:50]) * 0.2
    monkeypatch.setattr(handlers, "ROW_BUDGET", 1)
    found = model.contributions(table[:50]).to_numpy()
    assert found.sum(axis=1) == pytest.approx(model.predict(table[:50]))
    assert 0 < np.std(found - exact.to_numpy()) < 0.1 * np.std(found[:, 1:])
