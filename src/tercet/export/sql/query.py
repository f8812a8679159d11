"""One SELECT, built as a chain of named steps from the table's cells to its answers.

The hard part is to give back the table's own columns, which are unknown, and none of the steps'.
DuckDB and PostgreSQL number the rows, run the steps on all of them, and join the answers back.
SQLite could not drop the number again, so it runs the steps for each row inside `json_each`.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from tercet.errors import ExportError
from tercet.export.sql.dialects import Dialect
from tercet.export.values import unused
from tercet.limits import NUMBERS_AS_TEXT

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


def total(terms: Sequence[str]) -> str:
    sums = [" + ".join(group) for group in groups(terms)]
    return sums[0] if len(sums) == 1 else " + ".join(f"({part})" for part in sums)


class Query:
    def __init__(self, dialect: Dialect, column_names: Sequence[str]) -> None:
        self.dialect = dialect
        self.row = unused("input_row", column_names)
        self.key = [] if dialect.by_row else [unused("row_id", column_names)]
        self.texts: dict[str, str] = {}  # the first step, which alone reads `row`
        self._steps: list[str] = []

    def greatest(self, terms: Sequence[str]) -> str:
        if len(terms) == 1:
            return terms[0]
        parts = terms if len(terms) <= GROUP else map(self.greatest, groups(terms))
        return f"{self.dialect.greatest}({', '.join(parts)})"

    def add(self, name: str, body: str) -> None:
        self._steps.append(lines(f"{name} AS (", indented(body), ")"))

    def step(
        self, name: str, source: str, columns: Mapping[str, str], verb: str = "SELECT"
    ) -> None:
        """Compute `columns` for each row of `source`."""
        self.add(name, lines(self.select(columns, verb), f"FROM {source}", self.dialect.fence))

    def sums(self, name: str, source: str, columns: Mapping[str, str], *by: str) -> None:
        """Aggregate the rows of `source` that stem from one input row, and agree in `by`."""
        keys = ", ".join([*self.key, *by])
        grouping = keys and f"GROUP BY {keys}"
        self.add(name, lines(self.select(columns), f"FROM {source}", grouping))

    def table(self, name: str, columns: Mapping[str, Any]) -> None:
        """Stored rows. Each cell prints as a literal, and floats are read as doubles."""
        self._check_width(len(columns))
        NUMBERS_AS_TEXT.check(sum(map(len, columns.values())), "The model")
        rows = zip(*columns.values(), strict=True)
        first = [
            self.dialect.as_double(float(cell)) if _is_float(cell) else cell for cell in next(rows)
        ]
        body = listed(f"({', '.join(map(str, row))})" for row in [first, *rows])
        self._steps.append(lines(f"{name} ({', '.join(columns)}) AS (VALUES", body, ")"))

    def select(self, columns: Mapping[str, str], verb: str = "SELECT") -> str:
        self._check_width(len(columns))
        return lines(verb, listed([*self.key, *_aliased(columns)]))

    def _check_width(self, n_columns: int) -> None:
        if n_columns + len(self.key) > self.dialect.most_columns:
            raise ExportError(
                f"The model is too large for {self.dialect.title}: one step needs {n_columns:,} "
                f"columns, and the limit is {self.dialect.most_columns:,}. Export it to ONNX or "
                "Python, or train a smaller one."
            )

    def text(self, table: str, labels: Sequence[str], outputs: Sequence[str]) -> str:
        """The whole query. Its last step, `answers`, gives `class` (a position), p1, p2 and so on.

        `outputs` names the prediction, then any probabilities.
        """
        fields = ["class", *numbered("p", outputs[1:])]
        frame = self._for_each_row if self.dialect.by_row else self._for_all_rows
        before, (row, position, *probabilities), after = frame(table, fields)
        cases = (indented(f"WHEN {code} THEN {label}") for code, label in enumerate(labels))
        values = [lines(f"CASE {position}", *cases, "END"), *probabilities]
        results = [f"{value} AS {name}" for value, name in zip(values, outputs, strict=True)]
        whole = lines(before, "SELECT", listed([f"{row}.*", *results]), after)
        return whole.replace(NEWLINE, "\n")

    def _for_each_row(self, table: str, fields: list[str]) -> tuple[str, list[str], str]:
        arrays = ", ".join(f"json_array({', '.join(group)})" for group in groups(fields))
        steps = self._with(self.select(self.texts or {"unused": "0"}))
        last = f"SELECT json_array(json_array({arrays})) FROM answers"
        source = f"FROM {table} AS {self.row} CROSS JOIN json_each(("
        paths = (f"$[{place // GROUP}][{place % GROUP}]" for place in range(len(fields)))
        values = [f"json_extract(answer.value, '{path}')" for path in paths]
        return "", [self.row, *values], lines(source, indented(lines(steps, last)), ")) AS answer")

    def _for_all_rows(self, table: str, fields: list[str]) -> tuple[str, list[str], str]:
        (key,) = self.key
        columns = [f"row_number() OVER () AS {key}", self.row, *_aliased(self.texts)]
        first = lines("SELECT", listed(columns), f"FROM {table} AS {self.row}")
        row = f"(texts.{self.row})" if self.dialect.name == "postgres" else self.row
        values = [f"answers.{field}" for field in fields]
        after = lines(f"FROM texts JOIN answers USING ({key})", f"ORDER BY texts.{key}")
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


def _is_float(cell: Any) -> bool:
    return isinstance(cell, float | np.floating)
