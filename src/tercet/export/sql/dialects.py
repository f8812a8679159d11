"""What differs between SQLite, DuckDB and PostgreSQL, but for the reading of cells."""

import math
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from sqlglot import exp

from tercet.errors import ExportError, ParameterError
from tercet.features import Category
from tercet.phrases import message


class SqlDialect(NamedTuple):
    name: str  # as SQLGlot knows it
    title: str
    double: str
    least: str
    greatest: str
    position: str  # the function that finds a part in a text
    character: str  # the function that gives the character with a code
    fence: str  # stops the planner from pasting a step's formulas into each place that uses them
    select_cells: str  # how the step `cells` begins
    most_columns: int
    most_cases: float  # splits of an ensemble that are worth writing out as CASEs
    most_name_bytes: int | None
    by_row: bool  # whether the steps run for one row at a time, or for all rows together
    array: str | None  # an array's text around its items; with none, a table is written as VALUES
    failure: str  # stops the query with the text {0}, in a place that needs the type {1}

    def identifier(self, name: str) -> str:
        if not name:
            raise ExportError(message("export.empty_sql_name"))
        return exp.to_identifier(_storable(name), quoted=True).sql(self.name)

    def literal(self, value: Category) -> str:
        if isinstance(value, str):
            return exp.Literal.string(_storable(value)).sql(self.name, copy=False)
        return self.as_double(value) if isinstance(value, float) else str(value).upper()

    def spelled_out(self, text: str) -> str:
        """As `literal`, with codes for the characters that an editor could change unseen."""
        parts = []
        for is_printable, run in groupby(text, str.isprintable):
            if is_printable:
                parts.append(self.literal("".join(run)))
            else:
                parts += (f"{self.character}({ord(x)})" for x in run)
        return " || ".join(parts)

    def as_double(self, number: float) -> str:
        return f"CAST({exact(number)} AS {self.double})"

    def literals(self, values: Iterable[Category]) -> str:
        return ", ".join(map(self.literal, values))

    def among(self, cell: str, texts: Iterable[str]) -> str:
        first, *others = texts
        if others:
            return f"{cell} IN ({self.literals([first, *others])})"
        return f"{cell} = {self.literal(first)}"

    def contains(self, text: str, part: str) -> str:
        return f"{self.position}({text}, {part}) > 0"

    def fail(self, complaint: str, cell: str, kind: str) -> str:
        return self.failure.format(f"{self.literal(complaint + ': ')} || {cell}", kind)


def _storable(text: str) -> str:
    if "\0" in text:
        raise ExportError(message("export.nul_in_sql", text=text))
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


POSTGRES = SqlDialect(
    name="postgres",
    title="PostgreSQL",
    double="DOUBLE PRECISION",
    least="least",
    greatest="greatest",
    position="strpos",
    character="chr",
    fence="OFFSET 0",
    # DISTINCT removes nothing, but makes the planner guess 200 rows. With a true guess it would
    # compile the query to machine code, which for a large tree takes minutes and saves nothing.
    select_cells="SELECT DISTINCT ON (1)  -- keeps the planner from compiling the whole model",
    most_columns=1_600,
    most_cases=math.inf,
    most_name_bytes=63,
    by_row=False,
    array="{{{}}}",
    failure="CAST(CAST({0} AS INTEGER) AS {1})",
)

DUCKDB = POSTGRES._replace(
    name="duckdb",
    title="DuckDB",
    fence="",
    select_cells="SELECT",
    most_columns=10_000,
    most_cases=12_000,  # it holds some 80 kB for each
    most_name_bytes=None,
    array="[{}]",
    failure="error({0})",
)

SQLITE = SqlDialect(
    name="sqlite",
    title="SQLite",
    double="REAL",
    least="min",
    greatest="max",
    position="instr",
    character="char",
    fence="LIMIT -1 OFFSET 0",
    select_cells="SELECT",
    most_columns=2_000,
    most_cases=math.inf,
    most_name_bytes=None,
    by_row=True,
    array=None,
    failure="json_extract('0', {0})",  # it has no function to raise an error but for a bad path
)

_DIALECTS = {"sqlite": SQLITE, "duckdb": DUCKDB, "postgres": POSTGRES, "postgresql": POSTGRES}


def dialect_named(name: str) -> SqlDialect:
    if name.lower() not in _DIALECTS:
        raise ParameterError(message("export.no_such_dialect", name=name))
    return _DIALECTS[name.lower()]
