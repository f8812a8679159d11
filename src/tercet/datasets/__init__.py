"""A table made ready for learning: its target, the columns to use, and what was noticed."""

from tercet.datasets.dataset import Dataset, load_dataset
from tercet.datasets.reading import read_table

__all__ = ["Dataset", "load_dataset", "read_table"]
