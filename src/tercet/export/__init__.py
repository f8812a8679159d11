"""A model as SQL, ONNX or plain Python. Each export is run and compared before it is handed over.

A target is a subpackage whose `build` reads a row's cells, hands them to the predictor's handler,
and applies the decision rule to what comes back. A handler takes a scope for its names and gives
its outputs, so that of a blend only calls its members'.

What the targets share is here. `splits`, `ensembles` and `machines` restate the fitted data;
`notation` and `spellings` say which text is read; `probes`, `rounding` and `check` compare.
"""

import os
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from tercet.errors import ExportError, ParameterError
from tercet.export.check import UncheckedExport, check_export
from tercet.model import Model
from tercet.model.privacy import warn_of_training_rows
from tercet.phrases import Message, message
from tercet.runtime.files import write_whole
from tercet.tables import ReadOptions

__all__ = ["Export", "checked_export", "export_model"]

_EXTRAS = {"sql": ("sqlglot",), "onnx": ("onnxruntime", "onnx"), "python": ()}  # by target


@dataclass(frozen=True)
class Export:
    """An export that has given its model's answers."""

    content: str | bytes
    engine: str  # that ran it
    probe_rows: int  # made from the model
    given_rows: int  # from the user's table

    @property
    def account(self) -> Message:
        key = "export.agrees_on_both" if self.given_rows else "export.agrees"
        return message(key, probes=self.probe_rows, given=self.given_rows, engine=self.engine)


def export_model(
    model: Model,
    to: str,
    path: str | os.PathLike[str] | None = None,
    *,
    dialect: str | None = None,
    table: str | None = None,
    check: Any = None,
) -> str | bytes:
    """`model` as "sql", "onnx" or "python", also written to `path` if one is given.

    SQL reads from `table` ("data") in `dialect`: "sqlite" (the default), "duckdb" or "postgres".
    `check` is a table or a file whose rows join the check. If the export disagrees with the
    model on any row, `ExportError` is raised and nothing is written.
    """
    export = checked_export(model, to, dialect=dialect, table=table, check=check)
    if path is not None:
        write_whole(path, export.content)
    return export.content


def checked_export(
    model: Model,
    to: str,
    *,
    dialect: str | None = None,
    table: str | None = None,
    check: Any = None,
    read_as: ReadOptions | None = None,
) -> Export:
    """As `export_model`, with an account of the check, and writing nothing."""
    if to not in _EXTRAS:
        raise ParameterError(message("export.no_such_target", to=to))
    given = {"dialect": dialect, "table": table}
    options = {name: value for name, value in given.items() if value is not None}
    if options and to != "sql":
        raise ParameterError(message("export.only_for_sql", option=next(iter(options))))
    try:
        for library in _EXTRAS[to]:
            import_module(library)
    except ImportError as error:
        key = "export.needs_onnx" if to == "onnx" else "export.needs_sql"
        raise ExportError(message(key, library=error.name)) from None
    export: UncheckedExport = import_module(f"{__name__}.{to}").build(model, **options)
    counts = check_export(export, model, check, read_as or ReadOptions())
    warn_of_training_rows(model.predictor, exported=True)
    return Export(export.content, export.engine, *counts)
