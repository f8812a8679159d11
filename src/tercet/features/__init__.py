"""What a model knows of its table: column kinds, vocabularies and scaling.

All of it is learned inside `fit` and saved with the model, so that prediction never infers.
"""

from typing import TYPE_CHECKING, Any

from tercet.features.columns import Category, Column, Kind, Schema
from tercet.features.encoding import encode
from tercet.features.surprises import Surprises

if TYPE_CHECKING:
    from tercet.features.scaling import Scaling

__all__ = [
    "Category",
    "Column",
    "Kind",
    "Scaling",
    "Schema",
    "Surprises",
    "encode",
]


def __getattr__(name: str) -> Any:
    """`Scaling` is imported on first use, so that reading a table never loads Numba."""
    if name != "Scaling":
        raise AttributeError(name)
    from tercet.features.scaling import Scaling

    return Scaling
