"""What holds for boosting, the forest and the scorecard alike."""

import _thread
import threading
import time
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.base import is_classifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import tercet
from tercet import (
    BoostClassifier,
    BoostRegressor,
    ForestClassifier,
    ForestRegressor,
    ModelFileError,
    ParameterError,
    ScorecardClassifier,
    ScorecardRegressor,
)
from tercet.runtime import progress

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
CLASSIFIERS = [BoostClassifier, ForestClassifier, ScorecardClassifier]
KINDS = [*CLASSIFIERS, BoostRegressor, ForestRegressor, ScorecardRegressor]
EACH = pytest.mark.parametrize("kind", KINDS)
RANDOM_DRAWS = "as in scikit-learn's own ensembles, repeated rows are drawn and held out apart"


@parametrize_with_checks(
    [kind() for kind in KINDS],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": RANDOM_DRAWS,
        "check_sample_weight_equivalence_on_sparse_data": RANDOM_DRAWS,
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def messy_table(kind, n_rows, seed=0):
    """Numbers, blanks that matter, a few colours, and a thousand shops."""
    rng = np.random.default_rng(seed)
    size, colour, shop = rng.normal(size=n_rows), *rng.integers([[5], [1000]], size=(2, n_rows))
    is_blank = rng.random(n_rows) < 0.2
    y = np.where(is_blank, 2, size) + (colour % 2) + 2 * (shop % 2) + rng.normal(0, 0.3, n_rows)
    table = {
        "size": np.where(is_blank, np.nan, size),
        "colour": [f"colour {code}" for code in colour],
        "shop": [f"shop {code}" for code in shop],
        "noise": rng.normal(size=n_rows),
    }
    return pl.DataFrame(table), np.where(y > 1.8, "high", "low") if kind in CLASSIFIERS else y


def outputs(estimator, X):
    return estimator.predict_proba(X) if is_classifier(estimator) else estimator.predict(X)


@EACH
def test_blanks_and_many_categories_are_learned_and_saved_whatever_the_threads(kind, tmp_path):
    (X, y), (new_X, new_y) = messy_table(kind, 6000), messy_table(kind, 1000, seed=1)
    one, two = (kind(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    assert one.score(new_X, new_y) > 0.85
    np.testing.assert_array_equal(outputs(one, new_X), outputs(two, new_X))
    np.testing.assert_array_equal(outputs(one, new_X[:3]), outputs(one, new_X)[:3])
    one.model_.save(tmp_path / "model.tercet")
    loaded = tercet.load(tmp_path / "model.tercet")
    np.testing.assert_array_equal(loaded.predict(new_X), one.predict(new_X))
    shops = ([new_X["shop"][0], *[cell] * 999] for cell in ("new", None))  # all blank is refused
    unseen, blank = (new_X.with_columns(shop=pl.Series(cells)) for cells in shops)
    np.testing.assert_array_equal(outputs(one, unseen), outputs(one, blank))


@EACH
def test_rows_without_weight_count_for_nothing(kind):
    X, y = messy_table(kind, 400)
    X, weights = X.drop("shop"), np.repeat([1.0, 0.0], 200)
    weighted, fewer = kind().fit(X, y, weights), kind().fit(X[:200], y[:200], weights[:200])
    np.testing.assert_array_equal(outputs(weighted, X), outputs(fewer, X))


@EACH
def test_weights_move_the_answer_as_repeated_rows_would(kind):
    X, y = np.tile([[0.0], [0.0], [1.0], [1.0]], (200, 1)), np.tile([0, 1, 0, 1], 200)
    model = kind().fit(X, y, np.tile([1, 3, 9, 1], 200))
    answers = outputs(model, [[0.0], [1.0]]).reshape(2, -1)[:, -1]
    np.testing.assert_allclose(answers, [0.75, 0.1], atol=0.03)


@pytest.mark.parametrize("kind", KINDS[3:])
@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-9), (0, 1e60)])
def test_an_amount_needs_no_preparation(kind, offset, unit):
    X, y = messy_table(kind, 500)
    plain, moved = kind().fit(X, y), kind().fit(X, offset + unit * y)
    assert moved.score(X, offset + unit * y) == pytest.approx(plain.score(X, y), abs=0.02)


@pytest.mark.parametrize("kind", KINDS[3:])
def test_tables_with_nothing_to_learn_give_the_mean(kind):
    assert kind().fit([[1.0]] * 40, [1.0, 3.0] * 20).predict([[1.0]]) == pytest.approx(2, abs=0.1)
    assert kind().fit([[1.0], [2.0], [3.0]], [7.5] * 3).predict([[2.0]]) == pytest.approx(7.5)


@pytest.mark.parametrize(
    "estimator",
    [
        BoostClassifier(),
        BoostRegressor(),
        BoostRegressor(max_iter=30, max_leaf_nodes=None, min_samples_leaf=1),
        ScorecardClassifier(),
        ScorecardRegressor(),
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(2))
def test_monotone_constraints_hold_on_a_grid(estimator, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (800, 3))
    y = X[:, 0] - X[:, 1] + 2 * np.sin(4 * X[:, 0]) * X[:, 2] + 2 * np.cos(4 * X[:, 1])
    X[rng.random(X.shape) < 0.1 * seed] = np.nan
    estimator.set_params(monotonic_cst=[1, -1, 0]).fit(X, y > 0 if is_classifier(estimator) else y)
    axis = np.linspace(-2.2, 2.2, 25)
    grid = np.stack(np.meshgrid(axis, axis, [*axis[::3], np.nan], indexing="ij"), axis=-1)
    answers = outputs(estimator, grid.reshape(-1, 3)).reshape(*grid.shape[:3], -1)[..., -1]
    rises, falls = np.diff(answers, axis=0), -np.diff(answers, axis=1)
    assert min(rises.min(), falls.min()) >= -1e-12
    assert min(rises.max(), falls.max()) > 0.01


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (BoostClassifier(learning_rate=0), "learning_rate"),
        (BoostClassifier(max_bins=256), "max_bins"),
        (BoostClassifier(monotonic_cst={"height": 1}), "height"),
        (BoostClassifier(monotonic_cst=[1]), "4 columns"),
        (ScorecardClassifier(monotonic_cst={"colour": 1}), "no order"),
        (ForestClassifier(max_features=1.5), "max_features"),
        (ForestClassifier(oob_score=True, bootstrap=False), "bootstrap"),
    ],
)
def test_a_bad_parameter_is_named(estimator, words):
    with pytest.raises(ParameterError, match=words):
        estimator.fit(*messy_table(BoostClassifier, 100))


@pytest.mark.parametrize("kind", [BoostClassifier, ForestRegressor])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, 10**8) for name in ("roots", "feature", "left", "set", "value_starts")),
        *(("left", 0), ("feature", -2), ("value_scores", 5), ("values", np.nan), ("weight", 0)),
    ],
)
def test_damaged_trees_are_refused_on_loading(kind, name, value, tmp_path):
    model = kind().fit(*messy_table(kind, 60)).model_
    trees = model.predictor.trees
    damaged = getattr(trees, name).copy()
    damaged[1] = value
    predictor = replace(model.predictor, trees=replace(trees, **{name: damaged}))
    replace(model, predictor=predictor).save(tmp_path / "model.tercet")
    with pytest.raises(ModelFileError):
        tercet.load(tmp_path / "model.tercet")


ENDLESS = pytest.mark.parametrize(
    "estimator",
    [BoostRegressor(max_iter=10**8, early_stopping=False), ForestRegressor(n_estimators=10**6)],
    ids=["boost", "forest"],
)


@ENDLESS
def test_ctrl_c_stops_a_fit_that_would_take_hours(estimator):
    X = np.random.default_rng(0).normal(size=(5000, 20))
    type(estimator)().fit(X[:50], X[:50, 0])  # compiles
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        estimator.fit(X, X[:, 0])
    assert time.monotonic() - start < 60


@EACH
def test_progress_is_reported(kind, monkeypatch):
    reports = []
    monkeypatch.setattr(progress.ProgressBar, "update", lambda _, done, *__: reports.append(done))
    kind().fit(*messy_table(kind, 700))
    assert len(set(reports)) > 1
