"""Boosting beside LightGBM and XGBoost, and the forest beside scikit-learn and oneDAL.

Every library has all cores, the same table and the same settings: 100 rounds of 31 leaves at a
rate of 0.1 with 255 bins, or 100 full-grown trees (20 on the largest tables).
A fit is timed from the table to the model.
"""

import statistics
import time
import warnings
from dataclasses import dataclass
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
import sklearn.ensemble
import sklearnex.ensemble
import xgboost
from sklearn.base import clone
from sklearn.metrics import log_loss, root_mean_squared_error

import tercet
from benchmarks.field import field_error, field_names, field_split, field_table, recorded_errors
from benchmarks.harness import (
    Ratios,
    best_time,
    print_heading,
    print_row,
    real_table,
    synthetic_amounts,
    synthetic_table,
)

TEST_ROWS = 20_000  # the most that a case keeps back
FOREST_ROWS = 100_000  # the most that a forest learns from, since scikit-learn's takes minutes
LARGE_CELLS = 1_000_000  # a forest has 20 trees on a larger table, for the same reason
KINDS = {"classes": "Classifier", "amounts": "Regressor"}


@dataclass
class Case:
    name: str
    kind: str
    X: pd.DataFrame | np.ndarray
    y: np.ndarray

    def __post_init__(self):
        if self.kind == "classes":
            self.y = np.unique(self.y, return_inverse=True)[1]
        if isinstance(self.X, pd.DataFrame):
            text = self.X.select_dtypes(exclude="number").columns
            self.X = self.X.astype(dict.fromkeys(text, "category"))
            self.X.columns = [f"x{place}" for place in range(self.X.shape[1])]
        self.size = len(self.y) - min(len(self.y) // 5, TEST_ROWS)

    def as_numbers(self):
        """For the peers' forests, which take neither text nor (in oneDAL) blanks."""
        table = pd.DataFrame(self.X)
        table = table.apply(lambda cells: cells.cat.codes if cells.dtype == "category" else cells)
        return table.fillna(table.median()).to_numpy(float)

    def predictor(self, model):
        return model.predict_proba if self.kind == "classes" else model.predict

    def loss(self, outputs):
        labels = self.y[self.size :]
        if self.kind == "amounts":
            return root_mean_squared_error(labels, outputs)
        return log_loss(labels, outputs.clip(1e-9, 1), labels=range(outputs.shape[1]))


def field_case(name):
    table = field_table(name)
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()


def cases(kind, wanted):
    tables = {name.split("/")[1]: partial(field_case, name) for name in field_names(kind)}
    if kind == "classes":
        tables |= {name: partial(real_table, name) for name in ("adult", "letter")}
        tables["20,000 x 200"] = partial(synthetic_table, 25_000, 200)
    synthetic = synthetic_table if kind == "classes" else synthetic_amounts
    tables["1,000,000 x 30"] = partial(synthetic, 1_000_000 + TEST_ROWS, 30)
    return (Case(name, kind, *make()) for name, make in tables.items() if wanted(name))


def boosters(case):
    suffix = KINDS[case.kind]
    leafwise = {"grow_policy": "lossguide", "max_leaves": 31, "max_depth": 0, "max_bin": 255}
    return {
        "Tercet": getattr(tercet, f"Boost{suffix}")(max_iter=100, early_stopping=False),
        "LightGBM": getattr(lightgbm, f"LGBM{suffix}")(verbose=-1, n_jobs=-1),
        "XGBoost": getattr(xgboost, f"XGB{suffix}")(
            n_estimators=100, learning_rate=0.1, enable_categorical=True, **leafwise
        ),
    }


def forests(case):
    suffix, trees = KINDS[case.kind], 20 if case.X.size > LARGE_CELLS else 100
    settings = {"n_estimators": trees, "max_features": "sqrt", "n_jobs": -1, "random_state": 0}
    return {
        "Tercet": getattr(tercet, f"Forest{suffix}")(**settings),
        "scikit-learn": getattr(sklearn.ensemble, f"RandomForest{suffix}")(**settings),
        "oneDAL": getattr(sklearnex.ensemble, f"RandomForest{suffix}")(**settings),
    }


def measure(case, model, X, size):
    """Seconds to fit, to predict the kept-back rows and to predict one, and the loss."""
    time.sleep(0.02)  # until the last library's threads have stopped spinning
    fit, model = best_time(lambda: clone(model).fit(X[:size], case.y[:size]), 0.15, 3)
    predict, test, one = case.predictor(model), X[case.size :], X[-1:]
    batch, outputs = best_time(lambda: predict(test), 0.05, 5)
    return fit, batch, best_time(lambda: predict(one), 0.02, 30)[0], case.loss(outputs)


def race(title, kind, wanted, make, peer_table, most_rows=None):
    warm = Case("", kind, *synthetic_table(400, 8))
    peers = list(make(warm))[1:]
    for model in make(warm).values():
        measure(warm, model, warm.X, warm.size)
    fits, predictions = Ratios(f"{title}, {kind}: fit", peers, "Loss"), []
    for case in cases(kind, wanted):
        models, size = make(case), min(case.size, most_rows or case.size)
        ours = measure(case, models["Tercet"], case.X, size)
        theirs = {peer: measure(case, models[peer], peer_table(case), size) for peer in peers}
        name = case.name if size == case.size else f"{size:,} x {case.X.shape[1]}"
        fits.add(name, _fit(ours), {peer: _fit(figures) for peer, figures in theirs.items()})
        predictions.append(np.min([*theirs.values()], axis=0)[1:3] / ours[1:3])
    fits.summarise(*peers)
    for label, ratios in zip(("in batch", "for one row"), np.transpose(predictions), strict=False):
        mean = statistics.geometric_mean(ratios)
        print(f"Prediction {label}: geometric mean **{mean:.1f}x**, worst {min(ratios):.1f}x.")


def _fit(figures):
    return figures[0], f"{figures[3]:.4g}"


def field_errors(wanted):
    learners = ("Boost", "Scorecard", "Forest")
    columns = (*map(str.lower, learners), "scikit-learn's forest", "LightGBM")
    print_heading("Error with defaults, as a share of CatBoost's", "tables", *columns)
    for kind, suffix in KINDS.items():
        shares = []
        for name in filter(wanted, field_names(kind)):
            (train, test), recorded = field_split(name), recorded_errors()[name]
            models = [getattr(tercet, learner + suffix)() for learner in learners]
            fitted = [model.fit(train.iloc[:, :-1], train.iloc[:, -1]) for model in models]
            errors = [field_error(name, model, test) for model in fitted]
            errors += [recorded["forest"], recorded["lightgbm"]]
            shares.append(np.divide(errors, recorded["catboost"]))
        if shares:
            means = np.exp(np.log(shares).mean(axis=0))
            print_row(f"{kind} ({len(shares)})", *(f"{mean:.3f}" for mean in means))


def run(wanted):
    """A case is named like "boost classes adult", "forest amounts abalone" or "error"."""
    warnings.simplefilter("ignore")
    field_errors(lambda name: wanted(f"error {name}"))
    for kind in KINDS:

        def of(learner, kind=kind):
            return lambda name: wanted(f"{learner} {kind} {name}")

        race("Boosting", kind, of("boost"), boosters, lambda case: case.X)
        race("Forest", kind, of("forest"), forests, Case.as_numbers, FOREST_ROWS)
