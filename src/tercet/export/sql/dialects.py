"""What differs between SQLite, DuckDB and PostgreSQL."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from tercet.errors import ExportError, ParameterError
from tercet.features import Category

BLANK_TEST = "lower({0}) NOT IN (SELECT spelling FROM blanks)"


class Dialect(NamedTuple):
    name: str  # as SQLGlot knows it
    title: str
    double: str
    least: str
    greatest: str
    fence: str  # stops the planner from pasting a step's formulas into each place that uses them
    select_cells: str  # how the step `cells` begins
    most_columns: int
    by_row: bool  # whether the steps run for one row at a time, or for all rows together
    number_source: str  # a cell that should be a number, in the form that `number` reads
    number: str
    days: str  # from a date's text

    def identifier(self, name: str) -> str:
        if not name:
            raise ExportError("SQL has no empty names. Name the table and all of its columns.")
        return exp.to_identifier(_storable(name), quoted=True).sql(self.name)

    def literal(self, value: Category) -> str:
        if isinstance(value, str):
            return exp.Literal.string(_storable(value)).sql(self.name)
        return self.as_double(value) if isinstance(value, float) else str(value).upper()

    def as_double(self, number: float) -> str:
        return f"CAST({exact(number)} AS {self.double})"

    def literals(self, values: Sequence[Category]) -> str:
        return ", ".join(map(self.literal, values))


def _storable(text: str) -> str:
    if "\0" in text:
        raise ExportError(f"SQL cannot hold the NUL character in {text!r}. Remove it, and retrain.")
    return text


def exact(number: float) -> str:
    """A literal that every engine reads back as this very double.

    SQLite misreads some shortest forms (88.992286) by one bit, and DuckDB reads a literal with no
    exponent as a DECIMAL.
    """
    if abs(number) < 1e9 and round(number, 3) == number:
        return str(number)
    text = f"{number:.17g}"
    return text if "e" in text else f"{text}e0"


# Text goes to the engine's own cast, which fails on what is not a number or a date. By way of
# text, a 4-byte 2.45 or a NUMERIC 2.45 becomes the double 2.45, and a NaN the blank "nan".
TEXT = "trim(CAST({0} AS TEXT), ' ')"

POSTGRES = Dialect(
    name="postgres",
    title="PostgreSQL",
    double="DOUBLE PRECISION",
    least="least",
    greatest="greatest",
    fence="OFFSET 0",
    # DISTINCT removes nothing, but makes the planner guess 200 rows. With a true guess it would
    # compile the query to machine code, which for a large tree takes minutes and saves nothing.
    select_cells="SELECT DISTINCT ON (1)  -- keeps the planner from compiling the whole model",
    most_columns=1_600,
    by_row=False,
    number_source=TEXT,
    number=f"CASE WHEN {BLANK_TEST} THEN CAST({{0}} AS DOUBLE PRECISION) END",
    days=f"CASE WHEN {BLANK_TEST}\n"
    "  THEN CAST(1000000 * extract(epoch FROM CAST({0} ||\n"
    "    CASE WHEN {0} NOT LIKE '____-%' THEN ' is not an ISO date'\n"
    "      WHEN {0} ~ ':.*[-+Z]' THEN '' ELSE ' UTC' END\n"
    "  AS TIMESTAMPTZ)) AS DOUBLE PRECISION) / 86400e6 END",
)

DUCKDB = POSTGRES._replace(
    name="duckdb",
    title="DuckDB",
    fence="",
    select_cells="SELECT",
    most_columns=10_000,
    days=f"CASE WHEN {BLANK_TEST} THEN epoch_us(CAST({{0}} AS TIMESTAMP)) / 86400e6 END",
)

# SQLite's casts never fail, and it has no function to raise an error but for a bad JSON path.
SQLITE = Dialect(
    name="sqlite",
    title="SQLite",
    double="REAL",
    least="min",
    greatest="max",
    fence="LIMIT -1 OFFSET 0",
    select_cells="SELECT",
    most_columns=2_000,
    by_row=True,
    number_source="{0}",  # as text, it would keep only 15 digits
    number="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL)\n"
    f"  WHEN {BLANK_TEST.format('trim({0})')}\n"
    "  THEN json_extract('0', 'not a number: ' || {0}) END",
    days="CASE WHEN {0} LIKE '____-%' AND julianday({0}) > 0\n"
    "  THEN round((julianday({0}) - 2440587.5) * 86400e3) / 86400e3\n"
    f"  WHEN {BLANK_TEST}\n"
    "  THEN json_extract('0', 'not an ISO date: ' || {0}) END",
)

_DIALECTS = {"sqlite": SQLITE, "duckdb": DUCKDB, "postgres": POSTGRES, "postgresql": POSTGRES}


def dialect_named(name: str) -> Dialect:
    if name.lower() not in _DIALECTS:
        raise ParameterError(f"The SQL dialect is sqlite, duckdb or postgres, not {name!r}.")
    return _DIALECTS[name.lower()]
