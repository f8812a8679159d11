"""The SVM beside scikit-learn's (LIBSVM) and scikit-learn-intelex's (oneDAL, given float32).

All three get the same standardised numbers, C, gamma and tol, and amounts in standard units with an
epsilon of 0.1. LIBSVM is left out of the large cases, where it takes several times as long as
oneDAL, unless LIBSVM_EVERYWHERE is set in the environment.
"""

import os
import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import sklearn.svm
import sklearnex.svm
from sklearn.preprocessing import StandardScaler, scale

from benchmarks.field import field_names, field_table
from benchmarks.harness import (
    Ratios,
    best_time,
    real_table,
    synthetic_amounts,
    synthetic_table,
)
from tercet import SVMClassifier, SVMRegressor, TercetWarning

PEERS = {"scikit-learn": (sklearn.svm, np.float64), "oneDAL": (sklearnex.svm, np.float32)}
TEST_ROWS = 4000
MOST_AMOUNTS = 20_000


def as_numbers(frame):
    """Standardised numbers and one-hot categories."""
    numbers = frame.select_dtypes("number")
    X = StandardScaler().fit_transform(numbers.fillna(numbers.median()))
    if len(text := frame.columns.difference(numbers.columns)):
        X = np.hstack([X, pd.get_dummies(frame[text].astype(str)).to_numpy(float)])
    return np.ascontiguousarray(X)


def real(name, rows=None):
    """A shuffled table, of which the first `rows` are for training."""
    frame, labels = real_table(name)
    order = np.random.default_rng(0).permutation(len(frame))
    y = np.unique(labels, return_inverse=True)[1]
    return split(as_numbers(frame)[order], y[order], rows or len(y))


def synthetic(rows, columns):
    X, y = synthetic_table(rows + TEST_ROWS, columns)
    return split(scale(X), y, rows)


def field_amounts(name):
    table = field_table(name)
    return split(as_numbers(table.iloc[:, :-1]), scale(table.iloc[:, -1]), MOST_AMOUNTS)


def made_amounts(columns):
    X, y = synthetic_amounts(MOST_AMOUNTS + TEST_ROWS, columns)
    return split(X, scale(y), MOST_AMOUNTS)


def split(X, y, rows):
    """The test rows are the last ones: held out, unless the whole table is for training."""
    return X[:rows], y[:rows], X[-TEST_ROWS:], y[-TEST_ROWS:]


@dataclass
class Case:
    load: partial
    C: float = 1.0
    kernel: str = "rbf"
    is_large: bool = False

    def settings(self, X):
        return {"C": self.C, "kernel": self.kernel, "gamma": 1 / (X.shape[1] * X.var())}

    @property
    def peers(self):
        return ["oneDAL"] if self.is_large and "LIBSVM_EVERYWHERE" not in os.environ else PEERS


CLASS_CASES = {
    "letter, C=10": Case(partial(real, "letter"), 10),
    "adult 20,000": Case(partial(real, "adult", 20_000), is_large=True),
    "shuttle, C=10": Case(partial(real, "shuttle"), 10),
    "spambase, C=10": Case(partial(real, "spambase"), 10),
    "optdigits, C=10": Case(partial(real, "optdigits"), 10),
    "synthetic 20,000 x 100": Case(partial(synthetic, 20_000, 100), is_large=True),
    "adult 8,000, C=1000": Case(partial(real, "adult", 8000), 1000),
    "synthetic 6,000 x 784, C=10": Case(partial(synthetic, 6000, 784), 10, is_large=True),
    "synthetic 100,000 x 20": Case(partial(synthetic, 100_000, 20), is_large=True),
    "linear, adult 20,000": Case(partial(real, "adult", 20_000), kernel="linear", is_large=True),
    "cubic, synthetic 20,000 x 30": Case(partial(synthetic, 20_000, 30), 1, "poly", is_large=True),
}


def amount_cases():
    large = {"amounts/california", "amounts/deliveries", "amounts/diamonds"}
    cases = {
        name: Case(partial(field_amounts, name), is_large=name in large)
        for name in field_names("amounts")
    }
    return cases | {"amounts/synthetic 20,000 x 30": Case(partial(made_amounts, 30), is_large=True)}


def measure(model, precision, X, y, X_test, y_test):
    """`(seconds, quality)` for the fit, and the same for prediction."""
    X, X_test = X.astype(precision), X_test.astype(precision)
    fit_seconds, _ = best_time(lambda: model.fit(X, y), budget=0.8)
    predict_seconds, _ = best_time(lambda: model.predict(X_test), budget=0.3)
    score = model.score(X_test[-1000:], y_test[-1000:])
    return (fit_seconds, f"{len(model.support_):,}"), (predict_seconds, f"{score:.3f}")


def compare_with_peers(title, cases, estimator, peers_name, score_name):
    """`peers_name` is "SVC" or "SVR"."""
    fits, predictions = Ratios(f"{title}: fit", list(PEERS), "support vectors"), {}
    for name, case in cases.items():
        X, y, X_test, _ = data = case.load()
        ours = estimator(scale=False, **case.settings(X))
        ours.fit(X, y).predict(X_test)  # compiles
        our_fit, our_prediction = measure(ours, np.float64, *data)
        their_fits, their_predictions = {}, {}
        for peer in case.peers:
            module, precision = PEERS[peer]
            model = getattr(module, peers_name)(**case.settings(X))
            their_fits[peer], their_predictions[peer] = measure(model, precision, *data)
        fits.add(name, our_fit, their_fits)
        predictions[name] = our_prediction, their_predictions
    fits.summarise(*PEERS)

    table = Ratios(f"{title}: predicting up to {TEST_ROWS:,} rows", list(PEERS), score_name)
    for name, (ours, theirs) in predictions.items():
        table.add(name, ours, theirs)
    table.summarise(*PEERS)


def run(wanted):
    warnings.simplefilter("ignore", TercetWarning)
    if cases := {name: case for name, case in CLASS_CASES.items() if wanted(name)}:
        compare_with_peers("SVM for classes", cases, SVMClassifier, "SVC", "accuracy")
    if cases := {name: case for name, case in amount_cases().items() if wanted(name)}:
        regressor = partial(SVMRegressor, epsilon=0.1)
        compare_with_peers("SVM for amounts", cases, regressor, "SVR", "R²")
