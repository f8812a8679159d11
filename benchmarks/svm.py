"""The SVM beside scikit-learn's SVC (LIBSVM) and scikit-learn-intelex's (oneDAL, given float32).

All three get the same standardised numbers, C, gamma and tol.
"""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import (
    Ratios,
    best_time,
    print_heading,
    print_row,
    readable_time,
    real_table,
    synthetic_table,
)
from tercet import SVMClassifier, TercetWarning

PEERS = ["scikit-learn", "oneDAL"]
TEST_ROWS = 4000


def real(name, rows=None):
    """Standardised numbers and one-hot categories, shuffled. The first `rows` are for training."""
    frame, labels = real_table(name)
    numbers = frame.select_dtypes("number")
    X = StandardScaler().fit_transform(numbers.fillna(numbers.median()))
    if len(text := frame.columns.difference(numbers.columns)):
        X = np.hstack([X, pd.get_dummies(frame[text]).to_numpy(float)])
    order = np.random.default_rng(0).permutation(len(X))
    return split(X[order], np.unique(labels, return_inverse=True)[1][order], rows or len(X))


def synthetic(rows, columns):
    X, y = synthetic_table(rows + TEST_ROWS, columns)
    return split(StandardScaler().fit_transform(X), y, rows)


def split(X, y, rows):
    """The test rows are the last ones: held out, unless the whole table is for training."""
    return X[:rows], y[:rows], X[-TEST_ROWS:], y[-TEST_ROWS:]


@dataclass
class Case:
    load: partial
    C: float = 1.0
    kernel: str = "rbf"

    def settings(self, X):
        return {"C": self.C, "kernel": self.kernel, "gamma": 1 / (X.shape[1] * X.var())}


CASES = {
    "letter, C=10": Case(partial(real, "letter"), 10),
    "adult 20,000": Case(partial(real, "adult", 20_000)),
    "shuttle, C=10": Case(partial(real, "shuttle"), 10),
    "spambase, C=10": Case(partial(real, "spambase"), 10),
    "optdigits, C=10": Case(partial(real, "optdigits"), 10),
    "synthetic 20,000 x 100": Case(partial(synthetic, 20_000, 100)),
    "adult 8,000, C=1000": Case(partial(real, "adult", 8000), 1000),
    "synthetic 6,000 x 784, C=10": Case(partial(synthetic, 6000, 784), 10),
    "synthetic 100,000 x 20": Case(partial(synthetic, 100_000, 20)),
    "linear, adult 20,000": Case(partial(real, "adult", 20_000), kernel="linear"),
    "cubic, synthetic 20,000 x 30": Case(partial(synthetic, 20_000, 30), kernel="poly"),
}


def measure(model, X, y, X_test, y_test):
    """`(seconds, quality)` for the fit, and the same for prediction."""
    fit_seconds, _ = best_time(lambda: model.fit(X, y))
    predict_seconds, labels = best_time(lambda: model.predict(X_test), budget=0.5)
    vectors = f"{len(model.support_):,}"
    return (fit_seconds, vectors), (predict_seconds, f"{np.mean(labels == y_test):.4f}")


def compare_with_peers(cases):
    from sklearnex.svm import SVC as OneDALSVC

    fits = Ratios("SVM fit", PEERS, "support vectors")
    predictions = {}
    for name, case in cases.items():
        X, y, X_test, y_test = case.load()
        settings = case.settings(X)
        ours = SVMClassifier(scale=False, **settings)
        ours.fit(X, y).predict(X_test)  # compiles
        X32, X32_test = X.astype(np.float32), X_test.astype(np.float32)
        fit, predictions[name] = zip(
            measure(ours, X, y, X_test, y_test),
            measure(SVC(**settings), X, y, X_test, y_test),
            measure(OneDALSVC(**settings), X32, y, X32_test, y_test),
            strict=True,
        )
        fits.add(name, fit[0], dict(zip(PEERS, fit[1:], strict=True)))
    fits.summarise(*PEERS)

    table = Ratios(f"SVM prediction, {TEST_ROWS:,} rows", PEERS, "accuracy")
    for name, (ours, *theirs) in predictions.items():
        table.add(name, ours, dict(zip(PEERS, theirs, strict=True)))
    table.summarise(*PEERS)


def time_probabilities(cases):
    print_heading("SVM probabilities", "case", "fit", "with probabilities", "added, in fits")
    for name, case in cases.items():
        X, y, *_ = case.load()
        plain, calibrated = (
            best_time(partial(model.fit, X, y), most=3)[0]
            for model in (
                SVMClassifier(scale=False, probability=probability, **case.settings(X))
                for probability in (False, True)
            )
        )
        added = f"{calibrated / plain - 1:.1f}"
        print_row(name, readable_time(plain), readable_time(calibrated), added)


def time_large_linear(name):
    X, y, X_test, y_test = synthetic(1_000_000, 50)
    model = SVMClassifier(kernel="linear", scale=False)
    model.fit(X[:5000], y[:5000])  # compiles
    (seconds, vectors), (_, accuracy) = measure(model, X, y, X_test, y_test)
    print_heading("SVM, linear at scale", "case", "fit", "converged", "support vectors", "accuracy")
    print_row(name, readable_time(seconds), "no" if model.fit_status_ else "yes", vectors, accuracy)


def run(wanted):
    warnings.simplefilter("ignore", TercetWarning)
    if cases := {name: case for name, case in CASES.items() if wanted(name)}:
        compare_with_peers(cases)
        time_probabilities(cases)
    if wanted(name := "linear, synthetic 1,000,000 x 50"):
        time_large_linear(name)
