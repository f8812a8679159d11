"""Each target, run as its users would run it, with none of the exporter's own code."""

import os
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest
from psycopg import sql

from tercet.export import export_model

POSTGRES_TYPES = {"f": "float8", "i": "bigint", "b": "boolean", "M": "timestamp", "O": "text"}


def is_exact(model):
    return model.scaling is None and model.learner != "blend"


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def answers_of(cursor, frame):
    rows, width = cursor.fetchall(), frame.shape[1]
    assert [column[0] for column in cursor.description][:width] == list(frame.columns)
    return [row[width] for row in rows], [row[width + 1 :] for row in rows]


def run_sqlite(model, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database, index=False)
        return answers_of(database.execute(export_model(model, "sql")), frame)


def run_duckdb(model, frame):
    with duckdb.connect() as database:
        database.from_df(frame).create("data")
        return answers_of(database.execute(export_model(model, "sql", dialect="duckdb")), frame)


def connect_postgres():
    address = os.environ.get("TERCET_TEST_POSTGRES")
    if not address:
        pytest.skip("no PostgreSQL server: run the tests under .ci/with-postgres")
    return psycopg.connect(address)


def run_postgres(model, frame):
    columns = sql.SQL(", ").join(
        sql.Identifier(name) + sql.SQL(" " + POSTGRES_TYPES[dtype.kind])
        for name, dtype in frame.dtypes.items()
    )
    with connect_postgres() as database:
        database.execute(sql.SQL("CREATE TEMPORARY TABLE data ({})").format(columns))
        with database.cursor().copy("COPY data FROM STDIN") as copy:
            for row in records(frame):
                copy.write_row(list(row.values()))
        return answers_of(database.execute(export_model(model, "sql", dialect="postgres")), frame)


def run_onnx(model, frame):
    onnxruntime = pytest.importorskip("onnxruntime")
    session = onnxruntime.InferenceSession(export_model(model, "onnx"))
    feed = {}
    for wanted in session.get_inputs():
        cells = frame[wanted.name]
        if wanted.type == "tensor(string)":
            texts = ["" if pd.isna(cell) else str(cell) for cell in cells]
            feed[wanted.name] = np.array(texts, dtype=object)[:, None]
        else:
            feed[wanted.name] = cells.to_numpy(np.float64)[:, None]
    labels, *probabilities = session.run(None, feed)
    return labels.tolist(), probabilities[0] if probabilities else [()] * len(frame)


def run_python(model, frame):
    module = {}
    exec(export_model(model, "python"), module)
    rows = frame.to_dict("records")
    proba = module.get("predict_proba", lambda row: ())
    return list(map(module["predict"], rows)), list(map(proba, rows))


RUNNERS = {
    "sqlite": run_sqlite,
    "duckdb": run_duckdb,
    "postgres": run_postgres,
    "onnx": run_onnx,
    "python": run_python,
}


@pytest.fixture(scope="session", params=RUNNERS)
def target(request):
    return request.param


@pytest.fixture(scope="session")
def run(target):
    """`run(model, frame)` gives the export's labels and probabilities."""
    return RUNNERS[target]


@pytest.fixture(scope="session")
def assert_agrees(run):
    def compare(model, frame, as_model_reads=None):
        labels, probabilities = run(model, frame)
        frame = frame if as_model_reads is None else as_model_reads
        if model.task == "regression":
            amounts = model.predict(frame)
            spread = (1e-12 if is_exact(model) else 1e-4) * np.ptp(amounts)
            np.testing.assert_allclose(labels, amounts, 1e-13, spread)
        else:
            assert labels == model.predict(frame).tolist()
        if model.has_probabilities:
            tolerance = 1e-12 if is_exact(model) else 1e-4
            np.testing.assert_allclose(probabilities, model.predict_proba(frame), 0, tolerance)
        else:
            assert not any(map(len, probabilities))

    return compare


@pytest.fixture(scope="session")
def mixed_table():
    """A function that gives a new table with every kind of column, and three classes."""

    def table_of(n_rows=120):
        random = np.random.default_rng(0)
        table = pd.DataFrame(
            {
                "size": random.normal(size=n_rows),
                "income": np.exp(2 * random.normal(size=n_rows)),
                "count": random.integers(5, size=n_rows),
                "colour": random.choice(["red", "Blue", "绿"], n_rows),
                "flag": random.random(n_rows) < 0.5,
                "seen": pd.to_datetime(random.integers(-1e9, 2e9, n_rows), unit="s"),
            }
        )
        labels = (table["size"] > 0) * 1 + (table["colour"] == "red") + (table["count"] > 3)
        for name in ("size", "colour", "seen"):
            table[name] = table[name].mask(random.random(n_rows) < 0.15)
        return table, labels

    return table_of


@pytest.fixture
def postgres():
    with connect_postgres() as database:
        yield database
        database.rollback()
