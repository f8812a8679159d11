"""Tercet turns a table into a model that people can read, trust and deploy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tercet.errors import (
    DataError,
    DivergenceError,
    ExportError,
    LimitError,
    ModelFileError,
    ParameterError,
    TercetError,
    TercetWarning,
)
from tercet.runtime import forks  # noqa: F401  (it must be watching before a process forks)

if TYPE_CHECKING:
    from tercet.datasets import read_table
    from tercet.estimators.auto import AutoClassifier, AutoRegressor
    from tercet.estimators.ensembles import (
        BoostClassifier,
        BoostRegressor,
        ForestClassifier,
        ForestRegressor,
        ScorecardClassifier,
        ScorecardRegressor,
    )
    from tercet.estimators.network import BPNNClassifier, BPNNRegressor
    from tercet.estimators.svm import SVMClassifier, SVMRegressor
    from tercet.estimators.trees import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
    from tercet.explain.steps import steps
    from tercet.model import Model, load
    from tercet.scoring.drift import drift
    from tercet.scoring.scorer import predict
    from tercet.selection.comparing import compare
    from tercet.selection.comparison import Comparison
    from tercet.selection.evaluating import evaluate
    from tercet.selection.training import train

# Imported on first use, so that `tercet --help` loads nothing heavy and only the estimators
# load scikit-learn.
_HOMES = {
    "AutoClassifier": "estimators.auto",
    "AutoRegressor": "estimators.auto",
    "BPNNClassifier": "estimators.network",
    "BPNNRegressor": "estimators.network",
    "BoostClassifier": "estimators.ensembles",
    "BoostRegressor": "estimators.ensembles",
    "C45Classifier": "estimators.trees",
    "CARTClassifier": "estimators.trees",
    "CARTRegressor": "estimators.trees",
    "Comparison": "selection.comparison",
    "ForestClassifier": "estimators.ensembles",
    "ForestRegressor": "estimators.ensembles",
    "ID3Classifier": "estimators.trees",
    "Model": "model",
    "SVMClassifier": "estimators.svm",
    "SVMRegressor": "estimators.svm",
    "ScorecardClassifier": "estimators.ensembles",
    "ScorecardRegressor": "estimators.ensembles",
    "compare": "selection.comparing",
    "drift": "scoring.drift",
    "evaluate": "selection.evaluating",
    "load": "model",
    "predict": "scoring.scorer",
    "read_table": "datasets",
    "steps": "explain.steps",
    "train": "selection.training",
}

__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "BPNNClassifier",
    "BPNNRegressor",
    "BoostClassifier",
    "BoostRegressor",
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "Comparison",
    "DataError",
    "DivergenceError",
    "ExportError",
    "ForestClassifier",
    "ForestRegressor",
    "ID3Classifier",
    "LimitError",
    "Model",
    "ModelFileError",
    "ParameterError",
    "SVMClassifier",
    "SVMRegressor",
    "ScorecardClassifier",
    "ScorecardRegressor",
    "TercetError",
    "TercetWarning",
    "compare",
    "drift",
    "evaluate",
    "load",
    "predict",
    "read_table",
    "steps",
    "train",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("tercet")
    if name not in _HOMES:
        raise AttributeError(f"module 'tercet' has no attribute {name!r}")
    return getattr(import_module(f"tercet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
