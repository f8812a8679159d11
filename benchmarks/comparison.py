"""`compare` beside a 2-job scikit-learn grid search, and on a table of a million rows.

Both get the same 80% of a table, and the models that they pick are scored on the other 20%.
That one hold-out is the cheapest honest score for the grid search; `compare`'s time also covers
its own nested cross-validation of all five learners.
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import polars as pl
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import tercet
from benchmarks.harness import (
    Ratios,
    print_heading,
    print_row,
    readable_time,
    real_table,
    run_process,
    scikit_learn_pipeline,
    synthetic_table,
)

GRID = [
    {"model": [DecisionTreeClassifier(random_state=0)], "model__min_samples_leaf": [1, 5, 20, 50]},
    {"model": [SVC()], "model__C": [1, 10, 100]},
    {"model": [MLPClassifier(random_state=0)], "model__alpha": [1e-4, 1e-1]},
]


def run(wanted):
    warnings.simplefilter("ignore")
    tercet.compare("iris")  # compiles
    ratios = Ratios("Compare", ["grid search"], "accuracy")
    for name in filter(wanted, ["letter", "adult"]):
        features, labels = real_table(name)
        train, test, train_labels, test_labels = train_test_split(
            features, labels, test_size=0.2, stratify=labels, random_state=0
        )
        start = time.perf_counter()
        best = tercet.compare(train.assign(label=train_labels)).best
        middle = time.perf_counter()
        search = GridSearchCV(scikit_learn_pipeline(SVC()), GRID, cv=3, n_jobs=2)
        search.fit(train, train_labels)
        end = time.perf_counter()
        ours, theirs = (f"{(m.predict(test) == test_labels).mean():.2%}" for m in (best, search))
        ratios.add(name, (middle - start, ours), {"grid search": (end - middle, theirs)})

    if wanted("million"):
        print_heading("Compare on a large file", "case", "time", "peak memory")
        with tempfile.TemporaryDirectory() as folder:
            features, labels = synthetic_table(1_000_000, 30)
            path = Path(folder) / "million.csv"
            pl.DataFrame(features).with_columns(label=labels).write_csv(path, float_precision=6)
            seconds, peak = run_process(sys.executable, "-m", "tercet", "compare", path)
        print_row("1,000,000 x 30, from CSV", readable_time(seconds), f"{peak / 1e9:.2f} GB")
