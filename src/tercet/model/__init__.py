"""A fitted classifier as plain data, and its file. Nothing here needs scikit-learn."""

from tercet.model.model import Model, load

__all__ = ["Model", "load"]
