"""From a file to a table of cells, and tables back to files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tercet.tables.names import find_column
from tercet.tables.options import ReadOptions

if TYPE_CHECKING:
    from tercet.tables.sources import open_table
    from tercet.tables.writing import write_batches

# Imported on first use, so that predicting from an array never loads Polars.
_HOMES = {
    "open_table": "sources",
    "write_batches": "writing",
}

__all__ = [
    "ReadOptions",
    "find_column",
    "open_table",
    "write_batches",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tercet.tables' has no attribute {name!r}")
    return getattr(import_module(f"tercet.tables.{_HOMES[name]}"), name)
