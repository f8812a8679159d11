"""From a file to a typed table, the checks on it, and tables back to files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tercet.tables.names import find_column
from tercet.tables.options import ReadOptions

if TYPE_CHECKING:
    from tercet.tables.dataset import Dataset, load_dataset, read_table
    from tercet.tables.sources import open_table
    from tercet.tables.writing import write_batches

# Imported on first use, so that predicting from an array never loads Polars.
_HOMES = {
    "Dataset": "dataset",
    "load_dataset": "dataset",
    "open_table": "sources",
    "read_table": "dataset",
    "write_batches": "writing",
}

__all__ = [
    "Dataset",
    "ReadOptions",
    "find_column",
    "load_dataset",
    "open_table",
    "read_table",
    "write_batches",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tercet.tables' has no attribute {name!r}")
    return getattr(import_module(f"tercet.tables.{_HOMES[name]}"), name)
