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
SCRIPTS = {
    "inspect": READ + "print(table.describe(include='all'), table.duplicated().sum())",
    "train": READ
    + """
import joblib
from sklearn.compose import make_column_transformer
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier
text = list(table.select_dtypes(exclude='number'))
columns = make_column_transformer((OrdinalEncoder(handle_unknown='use_encoded_value',
    unknown_value=-1), text), remainder='passthrough')
model = make_pipeline(columns, DecisionTreeClassifier(max_depth=4))
train, test, train_y, test_y = train_test_split(table, y, test_size=0.2, random_state=0)
print(classification_report(test_y, model.fit(train, train_y).predict(test)))
joblib.dump(model.fit(table, y), sys.argv[2])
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
            }.items():
                seconds, peak = measure(*TERCET, name, *words)
                peer = None
                if size < SIZES[-1] or shape == "tall":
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
    model = folder / "iris.tercet"
    tercet.train("iris", "cart").model.save(model)
    for words in (
        "--help",
        "compare iris",
        "steps iris -m c45",
        "show M",
        "export M --to sql -o O",
    ):
        files = {"M": model, "O": folder / "out"}
        command = [files.get(word, word) for word in words.split()]
        show(f"`{words.split(' M')[0]}`", measure(*TERCET, *command))


def time_reading(folder):
    ratios = Ratios("Reading and typing a CSV of 1,000,000 rows", ["pandas.read_csv"])
    adult = folder / "adult.csv"
    rows = pl.read_csv(shared_file("adult")).sample(1_000_000, with_replacement=True, seed=0)
    rows.write_csv(adult)
    paths = {shape: write_table(shape, 1_000_000, folder) for shape in ("tall", "text")}
    for name, path in (paths | {"adult, resampled": adult}).items():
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
