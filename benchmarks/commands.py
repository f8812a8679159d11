"""Whole commands in new processes, beside the pandas and scikit-learn script for the same job."""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import duckdb
import pandas as pd
import polars as pl

import tercet
from benchmarks.harness import (
    Ratios,
    best_time,
    print_heading,
    print_row,
    readable_time,
    run_process,
    shared_file,
    versus,
)
from benchmarks.shapes import SHAPES, SIZES, make_table

TERCET = [sys.executable, "-m", "tercet"]
READ = "import sys, pandas; table = pandas.read_csv(sys.argv[1]); y = table.pop('label')\n"
LOAD = READ + "import joblib; predicted = joblib.load(sys.argv[2]).predict(table)\n"
LEARN = (
    READ
    + """
import joblib
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier
text = list(table.select_dtypes(exclude='number'))
columns = make_column_transformer((OrdinalEncoder(handle_unknown='use_encoded_value',
    unknown_value=-1), text), remainder='passthrough')
"""
)
SCRIPTS = {
    "inspect": READ + "print(table.describe(include='all'), table.duplicated().sum())",
    "train": LEARN
    + """
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split
model = make_pipeline(columns, DecisionTreeClassifier(max_depth=4))
train, test, train_y, test_y = train_test_split(table, y, test_size=0.2, random_state=0)
print(classification_report(test_y, model.fit(train, train_y).predict(test)))
joblib.dump(model.fit(table, y), sys.argv[2])
""",
    "compare": LEARN
    + """
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
for learner in (DecisionTreeClassifier(), SVC(), MLPClassifier()):
    model = make_pipeline(columns, SimpleImputer(), StandardScaler(), learner)
    print(cross_val_score(model, table, y, cv=KFold(5)))
""",
    "show": """
import sys, joblib, sklearn.tree
print(sklearn.tree.export_text(joblib.load(sys.argv[2])[1]))
""",
    "predict": LOAD + "table.assign(label=y, prediction=predicted).to_csv(sys.stdout, index=False)",
    "evaluate": LOAD + "from sklearn import metrics; print(metrics.confusion_matrix(y, predicted))",
}


def measure(*command):
    """The time and peak memory of the faster of two runs; a long command runs once."""
    first = run_process(*command)
    return first if first[0] > 2.5 else min(first, run_process(*command))


def write_table(shape, rows, folder):
    frame, labels = make_table(shape, rows)
    path = folder / f"{shape}-{rows}.csv"
    pl.from_pandas(frame.assign(label=labels)).write_csv(path)
    return path


def has_peer(command, shape, size):
    """The scripts take minutes on the largest tables, and with an SVC they would take hours."""
    if command == "compare":
        return size == SIZES[0]
    return command in SCRIPTS and (size < SIZES[-1] or shape == "tall")


def time_commands(shapes, folder):
    model, pickled, cells = folder / "model.tercet", folder / "model.joblib", {}
    for shape in shapes:
        for size in SIZES:
            data = write_table(shape, size, folder)
            for name, words in {
                "inspect": [data],
                "train": [data, "--model", "cart", "--set", "max_depth=4", "-o", model],
                "predict": [model, data],
                "evaluate": [model, data],
                "show": [model],
                "export": [model, "--to", "sql", "--check", data, "-o", folder / "model.sql"],
                "steps": [data, "--model", "cart", "--set", "max_depth=4"],
                "compare": [data],
            }.items():
                if name in ("export", "compare") and size == SIZES[-1]:
                    cells[shape, name].append("-")  # these would double the suite's time
                    continue
                seconds, peak = measure(*TERCET, name, *words)
                peer = None
                if has_peer(name, shape, size):
                    peer, _ = measure(sys.executable, "-c", SCRIPTS[name], data, pickled)
                cell = f"{versus(seconds, peer)}, {peak / 1e6:,.0f} MB"
                cells.setdefault((shape, name), []).append(cell)
    print_heading("Commands", "table", "command", *(f"{size:,} rows" for size in SIZES))
    for names, row in cells.items():
        print_row(*names, *row)


def time_starts(folder):
    print_heading("Starting up", "command", "time", "peak memory")

    def show(name, measured):
        print_row(name, readable_time(measured[0]), f"{measured[1] / 1e6:,.0f} MB")

    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "empty cache")):
        show("`compare iris`, the first time", run_process(*TERCET, "compare", "iris"))
    for words in ("--help", "compare iris"):
        show(f"`{words}`", measure(*TERCET, *words.split()))


def time_reading(folder):
    ratios = Ratios("Reading and typing a CSV of 1,000,000 rows", ["pandas.read_csv"])
    paths = {shape: write_table(shape, 1_000_000, folder) for shape in ("tall", "text")}
    for name in ("adult", "letter"):
        rows = pl.read_csv(shared_file(name)).sample(1_000_000, with_replacement=True, seed=0)
        rows.write_csv(paths.setdefault(f"{name}, resampled", folder / f"{name}.csv"))
    for name, path in paths.items():
        (ours, _), (theirs, _) = (
            best_time(partial(read, path), 3) for read in (tercet.read_table, pd.read_csv)
        )
        ratios.add(name, (ours, ""), {"pandas.read_csv": (theirs, "")})
    ratios.summarise("pandas.read_csv")


def time_adult(folder):
    print_heading("On all of adult", "job", "time", "size")

    def show(name, work, path=None):
        start = time.perf_counter()
        result = work()
        size = f"{path.stat().st_size / 1e6:.2f} MB" if path else ""
        print_row(name, readable_time(time.perf_counter() - start), size)
        return result

    adult, query, page = tercet.read_table(shared_file("adult")), folder / "q", folder / "page"
    comparison = show("compare", partial(tercet.compare, adult))
    show("its report", partial(comparison.report, page), page)
    model = tercet.train(adult, "c45", test_size=0).model
    export = partial(model.export, "sql", query, dialect="duckdb")
    sql = show("export C4.5 to DuckDB SQL, with its check", export, query)
    with duckdb.connect() as database:
        database.register("data", adult)
        show("score 48,842 rows in DuckDB", lambda: database.sql(sql).fetchall())


def run(wanted):
    tercet.compare("iris")  # compiles
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case, work in {"start": time_starts, "read": time_reading, "adult": time_adult}.items():
            if wanted(case):
                work(folder)
        if shapes := list(filter(wanted, SHAPES)):
            time_commands(shapes, folder)
