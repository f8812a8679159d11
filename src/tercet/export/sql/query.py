"""One SELECT, built as a chain of named steps from the table's cells to its answers.

The hard part is to give back the table's own columns, which are unknown, and none of the steps'.
DuckDB and PostgreSQL number the rows, run the steps on all of them, and join the answers back.
SQLite could not drop the number again, so it runs the steps for each row inside `json_each`.
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np

from tercet.arrays import Array
from tercet.errors import ExportError
from tercet.export.sql.dialects import DUCKDB, SqlDialect, exact
from tercet.export.values import labels_of, unused
from tercet.model import Model
from tercet.phrases import message

GROUP = 100  # SQLite allows 127 arguments to a function, and 1,000 terms to a sum

# A newline in a user's text must not be indented, so lines end with a character that it cannot
# hold until the query is whole.
NEWLINE = "\0"


def lines(*parts: str) -> str:
    return NEWLINE.join(filter(None, parts))


def indented(text: str) -> str:
    return "  " + text.replace(NEWLINE, NEWLINE + "  ")


def listed(items: Iterable[str]) -> str:
    return indented(f",{NEWLINE}".join(items))


def numbered(prefix: str, items: Iterable[Any]) -> dict[str, Any]:
    return {f"{prefix}{number}": item for number, item in enumerate(items, 1)}


def groups(items: Sequence[str]) -> list[Sequence[str]]:
    return [items[start : start + GROUP] for start in range(0, len(items), GROUP)]


def chained(operator: str, terms: Sequence[str]) -> str:
    parts = [operator.join(group) for group in groups(terms)]
    return parts[0] if len(parts) == 1 else operator.join(f"({part})" for part in parts)


def total(terms: Sequence[str]) -> str:
    return chained(" + ", terms)


def same(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}


def cases(branches: Iterable[tuple[str, str]], otherwise: str = "") -> str:
    whens = (f"WHEN {test} THEN {value}" for test, value in branches)
    return lines("CASE", indented(lines(*whens, otherwise and f"ELSE {otherwise}")), "END")


class Outputs(NamedTuple):
    """A step with one row for each of the table's, and its columns."""

    step: str
    columns: list[str]


class Query:
    """The steps so far. A predictor adds its own through a `scope`, which prefixes them."""

    def __init__(self, dialect: SqlDialect, model: Model) -> None:
        self.dialect, self.columns, self.labels = dialect, model.schema.columns, labels_of(model)
        self.row = unused("input_row", model.schema.names)
        self.key = [] if dialect.by_row else [unused("row_id", model.schema.names)]
        self.texts: dict[str, str] = {}  # the first step, which alone reads `row`
        self._prefix = ""
        self._steps: list[str] = []

    def scope(self, prefix: str) -> Self:
        inner = copy(self)
        inner._prefix += f"{prefix}_"
        return inner

    def cell(self, position: int) -> str:
        """A column of the step `cells`."""
        return self.dialect.identifier(self.columns[position].name)

    def greatest(self, terms: Sequence[str]) -> str:
        if len(terms) == 1:
            return terms[0]
        parts = terms if len(terms) <= GROUP else map(self.greatest, groups(terms))
        return f"{self.dialect.greatest}({', '.join(parts)})"

    def long_total(self, terms: Sequence[str]) -> str:
        """DuckDB's planner reads a chain of additions again at each of its links."""
        if self.dialect is DUCKDB:
            return lines("list_sum([", listed(terms), "])")
        return total(terms)

    def add(self, name: str, body: str, header: str = "") -> str:
        """Each method that adds a step returns its full name."""
        self._steps.append(lines(f"{self._prefix}{name}{header} AS (", indented(body), ")"))
        return self._prefix + name

    def step(self, name: str, source: str, columns: Mapping[str, str], verb: str = "SELECT") -> str:
        """Compute `columns` for each row of `source`."""
        body = lines(self.select(columns, verb), f"FROM {source}", self.dialect.fence)
        return self.add(name, body)

    def outputs(self, name: str, source: str, formulas: Iterable[str]) -> Outputs:
        columns = numbered("p", formulas)
        return Outputs(self.step(name, source, columns), list(columns))

    def sums(self, name: str, source: str, columns: Mapping[str, str], *by: str) -> str:
        """Aggregate the rows of `source` that stem from one input row, and agree in `by`."""
        keys = ", ".join([*self.key, *by])
        grouping = keys and f"GROUP BY {keys}"
        return self.add(name, lines(self.select(columns), f"FROM {source}", grouping))

    def joined(self, steps: Sequence[str]) -> str:
        """Steps that have one row for each of the table's, side by side."""
        if not self.key:
            return " CROSS JOIN ".join(steps)
        return " ".join([steps[0], *(f"JOIN {step} USING ({self.key[0]})" for step in steps[1:])])

    def table(self, name: str, columns: Mapping[str, Sequence[Any] | Array]) -> str:
        """Stored rows of whole numbers, doubles, and text of our own that needs no escaping."""
        self._check_width(len(columns))
        arrays = {header: np.asarray(cells) for header, cells in columns.items()}
        if not self.dialect.array:
            rows = zip(*(_written(array, "'") for array in arrays.values()), strict=True)
            body = lines("VALUES", listed(f"({', '.join(row)})" for row in rows))
            return self.add(name, body, f" ({', '.join(columns)})")
        # These engines parse an array many times faster than VALUES.
        unnested = []
        for header, array in arrays.items():
            kind = {"f": self.dialect.double, "i": "INTEGER"}.get(array.dtype.kind, "TEXT")
            items = map(",".join, groups(_written(array, '"')))
            text = self.dialect.array.format(f",{NEWLINE}".join(items))
            unnested.append(f"unnest(CAST('{text}' AS {kind}[])) AS {header}")
        return self.add(name, lines("SELECT", listed(unnested)))

    def select(self, columns: Mapping[str, str], verb: str = "SELECT") -> str:
        self._check_width(len(columns))
        return lines(verb, listed([*self.key, *_aliased(columns)]))

    def _check_width(self, n_columns: int) -> None:
        if n_columns + len(self.key) > self.dialect.most_columns:
            facts = {"count": n_columns, "most": self.dialect.most_columns}
            raise ExportError(message("export.too_wide", dialect=self.dialect.title, **facts))

    def text(self, table: str, answers: Outputs, names: Sequence[str]) -> str:
        """The whole query. Of `answers`, the first column is the amount or the class's position."""
        frame = self._for_each_row if self.dialect.by_row else self._for_all_rows
        before, (row, answer, *probabilities), after = frame(table, *answers)
        if self.labels:
            labels = map(self.dialect.literal, self.labels)
            whens = (indented(f"WHEN {code} THEN {label}") for code, label in enumerate(labels))
            answer = lines(f"CASE {answer}", *whens, "END")
        results = map("{} AS {}".format, [answer, *probabilities], names)
        whole = lines(before, "SELECT", listed([f"{row}.*", *results]), after)
        return whole.replace(NEWLINE, "\n")

    def _for_each_row(self, table: str, step: str, fields: list[str]) -> tuple[str, list[str], str]:
        # JSON would keep only 15 digits of a number, but keeps all of its text.
        quoted = [f"quote({field})" for field in fields]
        arrays = ", ".join(f"json_array({', '.join(group)})" for group in groups(quoted))
        steps = self._with(self.select(self.texts))
        last = f"SELECT json_array(json_array({arrays})) FROM {step}"
        source = f"FROM {table} AS {self.row} CROSS JOIN json_each(("
        paths = (f"$[{place // GROUP}][{place % GROUP}]" for place in range(len(fields)))
        values = [f"CAST(json_extract(answer.value, '{path}') AS REAL)" for path in paths]
        return "", [self.row, *values], lines(source, indented(lines(steps, last)), ")) AS answer")

    def _for_all_rows(self, table: str, step: str, fields: list[str]) -> tuple[str, list[str], str]:
        (key,) = self.key
        columns = [f"row_number() OVER () AS {key}", self.row, *_aliased(self.texts)]
        first = lines("SELECT", listed(columns), f"FROM {table} AS {self.row}")
        row = f"(texts.{self.row})" if self.dialect.name == "postgres" else self.row
        values = [f"{step}.{field}" for field in fields]
        after = lines(f"FROM texts JOIN {step} USING ({key})", f"ORDER BY texts.{key}")
        return self._with(first, "MATERIALIZED "), [row, *values], after

    def _with(self, first: str, manner: str = "") -> str:
        texts = lines(f"WITH texts AS {manner}(", indented(first), ")")
        return f",{NEWLINE}".join([texts, *self._steps])


def _aliased(columns: Mapping[str, str]) -> list[str]:
    """Columns that only pass through share a line."""
    items = []
    for passing, run in groupby(columns.items(), lambda item: item[0] == item[1]):
        texts = [name if passing else f"{value} AS {name}" for name, value in run]
        items += [", ".join(texts)] if passing else texts
    return items


def _written(array: Array, quote: str) -> list[str]:
    if array.dtype == np.float64:
        return list(map(exact, array.tolist()))
    if array.dtype.kind in "fi":
        return list(map(str, array))
    return [f"{quote}{text}{quote}" for text in array.tolist()]
