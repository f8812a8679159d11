"""A model as one SELECT for SQLite, DuckDB or PostgreSQL."""

import csv
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tercet.errors import ExportError
from tercet.export.check import Answers, Draft
from tercet.export.sql.dialects import POSTGRES, Dialect, dialect_named
from tercet.export.sql.engines import engine_for
from tercet.export.sql.machines import add_machine
from tercet.export.sql.networks import add_network
from tercet.export.sql.query import Query
from tercet.export.sql.trees import add_tree
from tercet.export.values import Columns, labels_of, unused
from tercet.model import Model
from tercet.network import Network
from tercet.svm import KernelMachine
from tercet.tree import Tree

_POSTGRES_NAME_BYTES = 63

# Each adds steps to a query, the last of them `answers`.
_HANDLERS: dict[type, Callable[[Any, Model, Query], None]] = {
    Tree: add_tree,
    Network: add_network,
    KernelMachine: add_machine,
}


def draft(model: Model, dialect: str = "sqlite", table: str = "data") -> Draft:
    wanted = dialect_named(dialect)
    engine = engine_for(wanted)
    *qualifiers, name = next(csv.reader([table], delimiter=".")) or [""]
    _refuse_clashing_names(wanted, model.schema.names)
    content = query = _select(model, wanted, [*qualifiers, name])
    title = engine.title
    if engine.dialect is not wanted:
        title += f" as the same steps in that dialect, not in {wanted.title}"
        model = _with_plain_names(model)
    if engine.dialect is not wanted or qualifiers:
        query = _select(model, engine.dialect, [name])

    def run(cells: Columns) -> Answers:
        quote, width = engine.dialect.identifier, len(cells)
        rows = engine.run(query, quote(name), list(map(quote, model.schema.names)), cells)
        return Answers([row[width] for row in rows], [row[width + 1 :] for row in rows])

    return Draft(content, title, run)


def _select(model: Model, dialect: Dialect, table: list[str]) -> str:
    query, labels = Query(dialect, model.schema.names), labels_of(model)
    _HANDLERS[type(model.fitted)](model.fitted, model, query)
    outputs = ["prediction", *(f"probability_{x}" for x in labels if model.has_probabilities)]
    text = query.text(
        ".".join(map(dialect.identifier, table)),
        list(map(dialect.literal, labels)),
        [dialect.identifier(unused(name, model.schema.names)) for name in outputs],
    )
    return f"-- A classifier exported by Tercet, for {dialect.title}.\n{text}\n"


def _refuse_clashing_names(dialect: Dialect, names: list[str]) -> None:
    seen: dict[bytes, str] = {}
    for name in names:
        spelled = name.encode()
        key = spelled[:_POSTGRES_NAME_BYTES] if dialect is POSTGRES else spelled.lower()
        if seen.setdefault(key, name) != name:
            raise ExportError(
                f"{dialect.title} cannot tell the columns {seen[key]!r} and {name!r} apart. "
                "Rename one of them, and train again."
            )


def _with_plain_names(model: Model) -> Model:
    """For SQLite as a stand-in: it takes "Age" and "age" for one column, as PostgreSQL does not."""
    columns = (replace(column, name=f"c{i}") for i, column in enumerate(model.schema.columns))
    return replace(model, schema=replace(model.schema, columns=tuple(columns)))
