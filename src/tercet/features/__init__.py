"""What a model knows of its table: column kinds, vocabularies and scaling.

All of it is learned inside `fit` and saved with the model, so that prediction never infers.
"""

from tercet.features.columns import Category, Column, Kind, Schema
from tercet.features.encoding import Surprises, encode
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
