"""Each form of export: the time to write and check it, its size, and the time to score with it."""

import sqlite3
import warnings
from contextlib import closing
from functools import partial

import duckdb
import numpy as np
import onnxruntime
import pandas as pd

import tercet
from benchmarks.field import field_split
from benchmarks.harness import (
    best_time,
    print_heading,
    print_row,
    readable_time,
    real_table,
    synthetic_table,
)

ROWS_ONE_BY_ONE = 500  # scored in SQLite and Python, which take a row at a time


timed = partial(best_time, most=1)


def in_duckdb(query, rows):
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        database.from_df(rows).create("data")
        return timed(lambda: database.execute(query).fetchnumpy())[0]


def in_sqlite(query, rows):
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("data", database, index=False)
        return timed(lambda: database.execute(query).fetchall())[0]


def in_onnx(graph, rows):
    session, feed = onnxruntime.InferenceSession(graph), {}
    for wanted in session.get_inputs():
        cells = rows[wanted.name]
        if wanted.type == "tensor(string)":
            feed[wanted.name] = cells.fillna("").astype(str).to_numpy(object)[:, None]
        else:
            feed[wanted.name] = cells.to_numpy(np.float64)[:, None]
    return timed(lambda: session.run(None, feed))[0]


def in_python(source, rows):
    module, records = {}, rows.to_dict("records")
    exec(source, module)
    return timed(lambda: list(map(module["predict"], records)))[0]


# How to export, how to score, and the most rows to score.
FORMS = {
    "DuckDB": ({"to": "sql", "dialect": "duckdb"}, in_duckdb, None),
    "SQLite": ({"to": "sql"}, in_sqlite, ROWS_ONE_BY_ONE),
    "ONNX": ({"to": "onnx"}, in_onnx, None),
    "Python": ({"to": "python"}, in_python, ROWS_ONE_BY_ONE),
}


def on_adult(learner, n_learned=None, n_scored=None):
    features, labels = real_table("adult")
    return learner.fit(features[:n_learned], labels[:n_learned]).model_, features[:n_scored]


def picked_by_compare(name):
    training, test = field_split(name)
    model = tercet.compare(training.iloc[:, :-1], training.iloc[:, -1]).best
    return model, test.iloc[:2000, :-1]


def with_classes(n_classes):
    features, labels = synthetic_table(40 * n_classes, 20, n_classes)
    features = pd.DataFrame(features).add_prefix("x")
    return tercet.BoostClassifier(max_iter=10).fit(features, labels).model_, features[:400]


CASES = {
    "adult, 300 boosted trees": partial(
        on_adult, tercet.BoostClassifier(max_iter=300, early_stopping=False)
    ),
    "adult, default forest": partial(on_adult, tercet.ForestClassifier(), 6000, 2000),
    "credit, compare's pick": partial(picked_by_compare, "classes/credit"),
    "diamonds, compare's pick": partial(picked_by_compare, "amounts/diamonds"),
    "10 classes, 10 rounds": partial(with_classes, 10),
    "100 classes, 10 rounds": partial(with_classes, 100),
}


def run(wanted):
    warnings.simplefilter("ignore", tercet.TercetWarning)
    title = (
        f"Exports: writing and checking, size, scoring ({ROWS_ONE_BY_ONE} rows in SQLite, Python)"
    )
    print_heading(title, "model", "rows", *FORMS)
    for case in filter(wanted, CASES):
        model, rows = CASES[case]()
        model.predict(rows[:10])  # compiles
        cells = []
        for options, score, most_rows in FORMS.values():
            seconds, content = timed(partial(model.export, **options))
            scoring = readable_time(score(content, rows[:most_rows]))
            cells.append(f"{readable_time(seconds)}, {len(content) / 1e6:.2g} MB, {scoring}")
        print_row(case, f"{len(rows):,}", *cells)
