"""What a model knows of its table: column kinds, vocabularies and scaling.

All of it is learned inside `fit` and saved with the model, so that prediction never infers.
"""

from tercet.schema.columns import Category, Column, Kind, Schema
from tercet.schema.encoding import Surprises, encode
from tercet.schema.scaling import Scaling
from tercet.schema.training_set import TrainingSet

__all__ = [
    "Category",
    "Column",
    "Kind",
    "Scaling",
    "Schema",
    "Surprises",
    "TrainingSet",
    "encode",
]
