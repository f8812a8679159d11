"""From a file to a table of cells (`formats`), from cells to values, and back to files."""

from tercet.tables.names import find_column
from tercet.tables.options import ReadOptions

__all__ = ["ReadOptions", "find_column"]
