"""The learners of each task, and the settings that are worth trying for them."""

import math
from functools import partial

import numpy as np

from tercet.network.settings import SMALL_TABLE
from tercet.selection.learner import Learner, ParameterGrid
from tercet.trainers.network import BPNNTrainer
from tercet.trainers.svm import SVMTrainer
from tercet.trainers.training_set import TrainingSet
from tercet.trainers.trees import C45Trainer, CARTTrainer, ID3Trainer


def _per_row(cost: float, data: TrainingSet) -> float:
    return float(f"{cost / len(data.labels):.2g}")


def _times_usual_gamma(multiple: float, data: TrainingSet) -> float:
    """Each column adds about 2 to a squared distance, whether it is standardised or one-hot."""
    return float(f"{multiple / len(data.schema.columns):.2g}")


def _log_if_it_matters(data: TrainingSet) -> bool | str:
    return "log" if data.scaling("log").spread.any() else True


def _hidden_layers(multiples: tuple[float, ...], data: TrainingSet) -> tuple[int, ...]:
    usual = min(max(len(data.labels) / 2, 48), 192)
    return tuple(16 * math.ceil(multiple * usual / 16) for multiple in multiples)


def _less_for_more_rows(penalty: float, data: TrainingSet) -> float:
    return float(f"{penalty * min(1, SMALL_TABLE / len(data.labels)):.2g}")


def _rows_within_memory(data: TrainingSet) -> int:
    return 50_000_000 // len(data.schema.columns)


def _rows_for_kernel(data: TrainingSet) -> int:
    """A kernel machine's time grows with the square of the rows, times inputs and classes."""
    width = int(np.clip(data.schema.n_categories, 1, 100).sum()) + data.n_outputs
    return int(round(50_000 * math.sqrt(min(1, 128 / width)), -3))


_SCALE: ParameterGrid = [{"scale": _log_if_it_matters}, {"scale": True}]

_C45_PRUNING = [
    {"confidence": confidence, "min_cases": cases}
    for cases, confidences in {
        15: [0.1],
        5: [0.01, 0.25],
        2: [0.01, 0.1, 0.25],
        1: [0.25, 0.5],
    }.items()
    for confidence in confidences
]
_CART_PRUNING = [
    {"ccp_alpha": partial(_per_row, cost * unit), "criterion": criterion}
    for cost in (12, 6, 4, 2.5, 1.5, 0.8, 0)
    for criterion, unit in (("gini", 1), ("entropy", 2.5))
]
_ID3_DEPTH = [{"max_depth": depth} for depth in (1, 2, 3, 4, 6, 9, None)]
# The good settings lie on a slant, where a smoother kernel goes with a larger C.
_SVM_KERNEL = [
    {"C": penalty, "gamma": partial(_times_usual_gamma, multiple)}
    for penalty, multiples in {
        1: [1, 0.3, 2.5],
        3: [1, 0.3, 0.05, 6],
        10: [1, 2.5],
        30: [0.3, 0.05, 1],
        300: [0.3, 0.08, 1],
    }.items()
    for multiple in multiples
]
_NETWORK_PENALTY = [{"alpha": partial(_less_for_more_rows, a)} for a in (0.03, 0.3, 2, 0.003)]
_NETWORK_SIZE = [
    {"hidden_layer_sizes": partial(_hidden_layers, multiples)}
    for multiples in ((1,), (0.25,), (0.66, 0.66))
]


_tree = partial(Learner, most_rows=_rows_within_memory, pruning_grids=1, is_readable=True)


def _by_name(*learners: Learner) -> dict[str, Learner]:
    return {learner.name: learner for learner in learners}


# In order of how easily people read them.
CLASSIFIERS = _by_name(
    _tree(C45Trainer, grids=(_C45_PRUNING,)),
    _tree(CARTTrainer, grids=(_CART_PRUNING,)),
    _tree(ID3Trainer, grids=(_ID3_DEPTH,)),
    Learner(
        SVMTrainer,
        _rows_for_kernel,
        (_SVM_KERNEL, _SCALE),
        5_000,
        usual={"probability": True},
        hasty={"tol": 0.05},
        holds_rows=True,
    ),
    Learner(BPNNTrainer, _rows_within_memory, (_NETWORK_PENALTY, _SCALE, _NETWORK_SIZE), 10_000),
)
CLASSIFIER_PARTNERS: dict[str, Learner] = {}
REGRESSORS = _by_name()
REGRESSOR_PARTNERS: dict[str, Learner] = {}
