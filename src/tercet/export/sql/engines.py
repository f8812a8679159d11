"""Running a query on given rows, in memory. No database server is ever contacted."""

import json
import math
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib.util import find_spec
from typing import Any, NamedTuple

from tercet.export.check import EngineError
from tercet.export.sql.dialects import DUCKDB, SQLITE, SqlDialect

type Columns = Sequence[Sequence[float | str | None]]

_MATH: dict[str, Callable[..., float]] = {
    "exp": math.exp,
    "ln": math.log,
    "power": math.pow,
    "sign": lambda x: (x > 0) - (x < 0),
    "tanh": math.tanh,
}


class SqlEngine(NamedTuple):
    dialect: SqlDialect
    title: str
    run: Callable[[str, str, Sequence[str], Columns], list[Any]]  # query, table, names, cells


def engine_for(dialect: SqlDialect) -> SqlEngine:
    """The dialect's own engine if it is at hand, and otherwise SQLite."""
    if dialect is DUCKDB and find_spec("duckdb"):
        import duckdb

        return SqlEngine(DUCKDB, f"DuckDB {duckdb.__version__}", _run_duckdb)
    return SqlEngine(SQLITE, f"SQLite {sqlite3.sqlite_version}", _run_sqlite)


def _run_sqlite(query: str, table: str, names: Sequence[str], cells: Columns) -> list[Any]:
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute("SELECT exp(0)")
        except sqlite3.OperationalError:  # this build has no math functions
            for name, function in _MATH.items():
                database.create_function(name, -1, function)
        try:
            database.execute(f"CREATE TABLE {table} ({', '.join(names)})")
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})"
            database.executemany(insert, zip(*cells, strict=True))
            return database.execute(query).fetchall()
        except sqlite3.Error as error:
            raise EngineError(str(error)) from None


def _run_duckdb(query: str, table: str, names: Sequence[str], cells: Columns) -> list[Any]:
    import duckdb

    with duckdb.connect() as database:
        try:
            database.execute("SET enable_progress_bar = false")
            # DuckDB reads JSON far sooner than it converts Python's lists.
            kinds = ("TEXT" if str in map(type, column) else "DOUBLE" for column in cells)
            columns = ", ".join(map("unnest(from_json(?, '[\"{}\"]')) AS {}".format, kinds, names))
            texts = [json.dumps([x if x is None else str(x) for x in column]) for column in cells]
            database.execute(f"CREATE TABLE {table} AS SELECT {columns}", texts)
            return database.execute(query).fetchall()
        except duckdb.Error as error:
            raise EngineError(str(error).splitlines()[0]) from None
