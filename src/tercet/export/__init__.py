"""A model as SQL, ONNX or plain Python. Each export is run and compared before it is handed over.

A target is a subpackage with one function, `draft`, and one handler for each fitted shape. What
the targets share is here: the schema's side in `values`, the tree's in `forks`, the SVM's in
`machines`, and the comparison in `probes` and `check`.
"""

import os
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from tercet.errors import ExportError, ParameterError
from tercet.export.check import Draft, check_draft
from tercet.model import Model
from tercet.runtime.files import write_whole
from tercet.tables import ReadOptions

__all__ = ["Export", "checked_export", "export_model"]

_EXTRAS = {"sql": ("sqlglot",), "onnx": ("onnx", "onnxruntime"), "python": ()}  # by target


@dataclass(frozen=True)
class Export:
    """An export that has given its model's answers."""

    content: str | bytes
    engine: str  # that ran it
    probe_rows: int  # made from the model
    given_rows: int  # from the user's table

    @property
    def account(self) -> str:
        given = f" and {self.given_rows:,} of yours" if self.given_rows else ""
        rows = f"{self.probe_rows:,} probe rows{given}"
        return f"It agrees with the model on {rows}, run in {self.engine}."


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
        raise ParameterError(f"A model exports to sql, onnx or python, not to {to!r}.")
    given = {"dialect": dialect, "table": table}
    options = {name: value for name, value in given.items() if value is not None}
    if options and to != "sql":
        raise ParameterError(f"Only an SQL export has a {' or '.join(options)}. Leave it out.")
    try:
        for library in _EXTRAS[to]:
            import_module(library)
    except ImportError as error:
        raise ExportError(
            f'Exporting to {to} needs {error.name}. In Tercet\'s folder, run: pip install ".[{to}]"'
        ) from None
    draft: Draft = import_module(f"{__name__}.{to}").draft(model, **options)
    counts = check_draft(draft, model, check, read_as or ReadOptions())
    return Export(draft.content, draft.engine, *counts)
