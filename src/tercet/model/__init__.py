"""A fitted model as plain data, and its file. Nothing here needs scikit-learn."""

from tercet.model.model import Model, load
from tercet.model.predictor import Blend, InputPredictor, Predictor, Rescaled, Scaled

__all__ = ["Blend", "InputPredictor", "Model", "Predictor", "Rescaled", "Scaled", "load"]
