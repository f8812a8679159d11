"""What is particular to SQL: column types, table names and the engines' limits."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

import tercet
from tercet import ExportError
from tercet.export import export_model

TABLE = pd.DataFrame({"x": [0.1, 0.1, 0.3, 0.3, 0.3], "grade": [1, 1, 2, 2, 2]})


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def engine(request):
    if request.param == "postgres":
        yield request.param, request.getfixturevalue("postgres")
        return
    library = sqlite3 if request.param == "sqlite" else duckdb
    with closing(library.connect(":memory:")) as database:
        yield request.param, database


def fit(*names):
    learner = tercet.C45Classifier(categorical_features=[n for n in names if n == "grade"])
    return learner.fit(TABLE[list(names)], list("aabbb")).model_


def scored(engine, model, kind, cells, table="data"):
    dialect, database = engine
    database.execute(f'CREATE TEMPORARY TABLE "{table}" ({model.schema.names[0]} {kind})')
    database.execute(f'INSERT INTO "{table}" VALUES ' + ", ".join(f"({cell})" for cell in cells))
    query = export_model(model, "sql", dialect=dialect, table=table)
    return [row[0] for row in database.execute(f"SELECT probability_a FROM ({query}) q").fetchall()]


@pytest.mark.parametrize("kind", ["REAL", "DOUBLE PRECISION", "NUMERIC(9, 4)", "TEXT"])
def test_numbers_of_any_type(engine, kind):
    assert scored(engine, fit("x"), kind, ["0.1", "0.1001", "NULL"]) == pytest.approx([1, 0, 0.4])


@pytest.mark.parametrize("kind", ["INTEGER", "REAL", "NUMERIC(9, 4)", "TEXT"])
def test_whole_number_categories_of_any_type(engine, kind):
    assert scored(engine, fit("grade"), kind, ["1", "2", "3"]) == pytest.approx([1, 0, 0.4])


def test_nan_is_a_blank(engine):
    assert scored(engine, fit("x"), "DOUBLE PRECISION", ["'NaN'"]) == pytest.approx([0.4])


def test_text_that_is_no_number_is_an_error(engine):
    with pytest.raises(Exception, match=r"\$45,000"):
        scored(engine, fit("x"), "TEXT", ["'$45,000'"])


def test_a_date_column(engine):
    days = pd.DataFrame({"day": pd.to_datetime(["2024-03-01"] * 2 + ["2024-03-02"] * 2)})
    model = tercet.C45Classifier().fit(days, list("aabb")).model_
    assert scored(engine, model, "DATE", ["'2024-03-01'", "'2024-03-02'"]) == [1, 0]


@pytest.mark.parametrize("table", ["order", "texts", "cells", "walk", "answers", "my table"])
def test_a_table_named_as_a_keyword_or_a_step(engine, table):
    assert scored(engine, fit("x"), "REAL", ["0", "NULL"], table) == pytest.approx([1, 0.4])


def test_a_view_in_a_schema_with_a_prediction_of_its_own(engine):
    dialect, database = engine
    database.execute("ATTACH ':memory:' AS s" if dialect == "sqlite" else "CREATE SCHEMA s")
    database.execute("CREATE VIEW s.v AS SELECT 0.3 AS x, 'old' AS prediction, 7 AS row_id")
    rows = database.execute(export_model(fit("x"), "sql", dialect=dialect, table="s.v")).fetchall()
    assert [row[1:] for row in rows] == [("old", 7, "b", 0, 1)]


def test_names_that_differ_only_in_case():
    model = tercet.CARTClassifier().fit(TABLE.set_axis(["a", "A"], axis=1), list("aabbb")).model_
    assert '"a"' in export_model(model, "sql", dialect="postgres")
    with pytest.raises(ExportError, match="cannot tell the columns 'a' and 'A' apart"):
        export_model(model, "sql")


def test_a_model_too_wide_is_refused():
    model = tercet.SVMClassifier().fit(np.arange(3400.0).reshape(2, -1), [0, 1]).model_
    with pytest.raises(ExportError, match=r"too large for PostgreSQL.*1,600"):
        export_model(model, "sql", dialect="postgres")


def test_the_check_supplies_math_functions_that_sqlite_lacks(monkeypatch):
    connect = sqlite3.connect

    def connect_without_math(name):
        database = connect(name)
        for function in ("exp", "ln", "power", "sign", "tanh"):
            database.create_function(function, -1, lambda *_: 1 / 0)
        return database

    monkeypatch.setattr(sqlite3, "connect", connect_without_math)
    network = tercet.BPNNClassifier(activation="tanh", output="sigmoid")
    assert "tanh(" in export_model(network.fit(TABLE, list("aabbb")).model_, "sql")


@pytest.mark.parametrize("kind", ["TIMESTAMPTZ", "TIMESTAMP", "TEXT"])
def test_dates_are_in_utc_whatever_the_connections_settings(engine, kind):
    dialect, database = engine
    if dialect != "sqlite":
        database.execute("SET TimeZone = 'Asia/Shanghai'")
    if dialect == "postgres":
        database.execute("SET DateStyle = 'German'")
    moments = pd.to_datetime(["2024-03-01 00:00"] * 2 + ["2024-03-01 00:01"] * 2)
    model = tercet.C45Classifier().fit(pd.DataFrame({"day": moments}), list("aabb")).model_
    zoned = ["'2024-03-01 08:00:00+08:00'", "'2024-02-29 19:01:00-05:00'"]
    cells = ["'2024-03-01 00:00:00'", "'2024-03-01 00:01:00'"] if kind == "TIMESTAMP" else zoned
    assert scored(engine, model, kind, cells) == [1, 0]


@pytest.mark.parametrize("kind", ["TIME", "INTERVAL"])
def test_a_time_column(engine, kind):
    times = pd.DataFrame({"x": pd.to_timedelta([9, 9, 10, 10], unit="h")})
    model = tercet.C45Classifier().fit(times, list("aabb")).model_
    assert scored(engine, model, kind, ["'09:00:00'", "'09:00:01'"]) == [1, 0]


def test_a_collation_does_not_merge_categories(engine):
    dialect, database = engine
    collation = "pg_temp.nocase" if dialect == "postgres" else "NOCASE"
    if dialect == "postgres":
        rule = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        database.execute(f"CREATE COLLATION {collation} ({rule})")
    if dialect == "duckdb":
        database.execute("SET default_collation = 'nocase'")
    genes = pd.DataFrame({"gene": ["AA", "Aa", "aa"]})
    model = tercet.ID3Classifier().fit(genes, list("aba")).model_
    assert scored(engine, model, f"TEXT COLLATE {collation}", ["'AA'", "'Aa'", "'aa'"]) == [1, 0, 1]


def test_a_money_column(postgres):
    assert scored(("postgres", postgres), fit("x"), "MONEY", ["0.1", "1200", "-5"]) == [1, 0, 1]


def test_a_code_that_lost_its_zero_in_a_numeric_column(engine):
    codes = pd.DataFrame({"zip": ["01234", "02139", "10001"]})
    model = tercet.ID3Classifier().fit(codes, list("aba")).model_
    assert scored(engine, model, "INTEGER", ["'01234'", "'02139'"]) == [1, 0]


@pytest.mark.parametrize("labels", [["AA", "Aa"], ["x" * 51 + "a", "x" * 51 + "b"]])
def test_each_class_has_a_column_that_can_be_selected(engine, labels):
    dialect, database = engine
    model = tercet.CARTClassifier().fit(TABLE[["x"]], np.repeat(labels, [2, 3])).model_
    database.execute("CREATE TEMPORARY VIEW data AS SELECT 0.1 AS x")
    query = model.export("sql", dialect=dialect)
    names = [column[0] for column in database.execute(query).description][2:]
    chosen = ", ".join(f'"{name}"' for name in names)
    assert database.execute(f"SELECT {chosen} FROM ({query}) AS q").fetchall() == [(1, 0)]


def test_a_query_survives_a_change_of_line_ends(engine):
    dialect, database = engine
    plans = pd.DataFrame({"plan": ["basic", "plus"]})
    query = tercet.ID3Classifier().fit(plans, list("ab")).model_.export("sql", dialect=dialect)
    database.execute("CREATE TEMPORARY VIEW data AS SELECT 'PLUS' AS plan")
    assert database.execute(query.replace("\n", "\r\n")).fetchall() == [("PLUS", "b", 0, 1)]
