"""A model as one SELECT for SQLite, DuckDB or PostgreSQL."""

import csv
from dataclasses import replace

from tercet.errors import ExportError
from tercet.export.check import CheckedRows, ExportAnswers, UncheckedExport
from tercet.export.sizes import require_room_as_text
from tercet.export.splits import LARGEST
from tercet.export.sql.cells import add_cells
from tercet.export.sql.dialects import POSTGRES, SqlDialect, dialect_named, exact
from tercet.export.sql.engines import engine_for
from tercet.export.sql.formulas import first_best
from tercet.export.sql.predictors import add_predictor
from tercet.export.sql.query import Outputs, Query, same
from tercet.export.values import unused, used_columns
from tercet.model import Model
from tercet.phrases import message
from tercet.targets import Classes, Decision
from tercet.targets.names import probability_names


def build(model: Model, dialect: str = "sqlite", table: str = "data") -> UncheckedExport:
    wanted = dialect_named(dialect)
    require_room_as_text(model.predictor)
    engine = engine_for(wanted)
    *qualifiers, name = next(csv.reader([table], delimiter=".")) or [""]
    _refuse_clashing_names(wanted, model.schema.names)
    content = query = _select(model, wanted, [*qualifiers, name])
    title = engine.title
    if engine.dialect is not wanted:
        title = message("export.stand_in", engine=title, wanted=wanted.title)
        model = _with_plain_names(model)
    if engine.dialect is not wanted or qualifiers:
        query = _select(model, engine.dialect, [name])
    quote = engine.dialect.identifier
    names = [quote(column.name) for column in used_columns(model).values()] or ["unused"]

    def run(rows: CheckedRows) -> ExportAnswers:
        cells = list(rows.cells.values()) or [[None] * len(rows.matrix)]
        results, width = engine.run(query, quote(name), names, cells), len(names)
        return ExportAnswers([row[width] for row in results], [row[width + 1 :] for row in results])

    return UncheckedExport(content, title, run)


def _select(model: Model, dialect: SqlDialect, table: list[str]) -> str:
    query = Query(dialect, model)
    add_cells(query, used_columns(model))
    outputs = add_predictor(model.predictor, query)
    names = [unused("prediction", model.schema.names)]
    match model.target_type:
        case Classes(decision=decision):
            shown = outputs.columns if model.has_probabilities else []
            outputs = _add_decision(query, outputs, shown, decision)
            labels = query.labels[: len(shown)]
            names += probability_names(labels, dialect.most_name_bytes, model.schema.names)
    quoted = [list(map(dialect.identifier, parts)) for parts in (table, names)]
    text = query.text(".".join(quoted[0]), outputs, quoted[1])
    return f"-- A model exported by Tercet, for {dialect.title}.\n{text}\n"


def _add_decision(query: Query, outputs: Outputs, shown: list[str], decision: Decision) -> Outputs:
    """The class's position, by the rule in `Decision`, and the outputs that are shown."""
    formulas = list(outputs.columns)
    if decision.weights is not None:
        formulas = list(map("{} * {}".format, formulas, map(exact, decision.weights)))
    if decision.threshold is not None and decision.positive is not None:
        reached = f"{outputs.columns[decision.positive]} >= {exact(decision.threshold)}"
        formulas[decision.positive] = f"CASE WHEN {reached} THEN {LARGEST} ELSE -1 END"
    best = {"best": query.greatest(formulas)}
    ranked = query.step("merits", outputs.step, same(outputs.columns) | best)
    answers = {"class": first_best(formulas)} | same(shown)
    return Outputs(query.step("decision", ranked, answers), list(answers))


def _refuse_clashing_names(dialect: SqlDialect, names: list[str]) -> None:
    seen: dict[bytes, str] = {}
    for name in names:
        spelled = name.encode()[: dialect.most_name_bytes]
        first = seen.setdefault(spelled if dialect is POSTGRES else spelled.lower(), name)
        if first != name:
            facts = {"dialect": dialect.title, "first": first, "second": name}
            raise ExportError(message("export.names_clash", **facts))


def _with_plain_names(model: Model) -> Model:
    """For SQLite as a stand-in: it takes "Age" and "age" for one column, as PostgreSQL does not."""
    clashing = len({name.lower() for name in model.schema.names}) < len(model.schema.names)
    columns = (replace(c, name=f"{c.name} {i}") for i, c in enumerate(model.schema.columns))
    return (
        replace(model, schema=replace(model.schema, columns=tuple(columns))) if clashing else model
    )
