"""The learners of each task, and the settings that are worth trying for them."""

import math
from functools import partial

import numpy as np

from tercet.network.settings import SMALL_TABLE
from tercet.selection.learner import Learner, ParameterGrid, Settings
from tercet.trainers import ensembles, network, svm, trees
from tercet.trainers.base import Trainer
from tercet.trainers.training_set import TrainingSet


def _per_row(cost: float, data: TrainingSet) -> float:
    return float(f"{cost / len(data.labels):.2g}")


def _variances_per_row(cost: float, data: TrainingSet) -> float:
    return _per_row(cost * float(np.var(data.labels)), data)


def _times_usual_gamma(multiple: float, data: TrainingSet) -> float:
    """Each column adds about 2 to a squared distance, whether it is standardised or one-hot."""
    return float(f"{multiple / len(data.schema.columns):.2g}")


def _log_if_it_matters(data: TrainingSet) -> bool | str:
    return "log" if data.scaling("log").spread.any() else True


def _hidden_layers(multiples: tuple[float, ...], data: TrainingSet) -> tuple[int, ...]:
    usual = min(max(len(data.labels) / 2, 48), 192, max(48_000 / data.n_outputs, 32))
    return tuple(16 * math.ceil(multiple * usual / 16) for multiple in multiples)


def _less_for_more_rows(penalty: float, data: TrainingSet) -> float:
    return float(f"{penalty * min(1, SMALL_TABLE / len(data.labels)):.2g}")


def _many_epochs(data: TrainingSet) -> int:
    epochs = 65 * (SMALL_TABLE / len(data.labels)) ** 0.35 / max(1, data.n_outputs / 200)
    return math.ceil(min(epochs, 100))


def _leaf_for_rare_class(data: TrainingSet) -> int:
    """With one row a leaf, a forest would often give the rarer of two classes no chance at all."""
    share = float(np.mean(data.labels)) if data.n_outputs == 2 else 0.5
    return math.ceil(0.25 / max(min(share, 1 - share), 0.025))


def _rows_in(cells: int, data: TrainingSet) -> int:
    return max(2000, round(cells // len(data.schema.columns), -3))


def _rows_within_memory(data: TrainingSet) -> int:
    return _rows_in(50_000_000, data)


def _rows_for_readable(data: TrainingSet) -> int:
    return _rows_in(10_000_000, data)


def _rows_for_partner(data: TrainingSet) -> int:
    return min(_rows_within_memory(data), 100_000)


def _rows_for_forest(data: TrainingSet) -> int:
    """Each of its trees has about a node a row."""
    return min(_rows_within_memory(data), 50_000)


def _rows_for_kernel(data: TrainingSet) -> int:
    """A kernel machine's time grows with the square of the rows, times inputs and classes."""
    width = int(np.clip(data.schema.n_categories, 1, 100).sum()) + data.n_outputs
    return int(round(20_000 * math.sqrt(min(1, 128 / width)), -3))


_SCALE: ParameterGrid = [{"scale": _log_if_it_matters}, {"scale": True}]

_C45_PRUNING: ParameterGrid = [
    {"confidence": 0.1, "min_cases": 15},
    {"confidence": 0.25, "min_cases": 5},
    {"confidence": 0.01, "min_cases": 2},
    {"confidence": 0.25, "min_cases": 2},
    {"confidence": 0.5, "min_cases": 1},
    # Pruning counts errors, so it removes a split that only finds where a rare class is likelier.
    {"prune": False, "collapse": False, "min_cases": 30},
]
_CART_PRUNING = [
    {"ccp_alpha": partial(_per_row, cost * unit), "criterion": criterion}
    for cost in (12, 5, 2.5, 1.2, 0)
    for criterion, unit in (("gini", 1), ("entropy", 2.5))
]
_AMOUNT_PRUNING = [
    {"ccp_alpha": partial(_variances_per_row, cost)} for cost in (20, 8, 3, 1, 0.3, 0.1, 0)
]
_SMOOTHING: ParameterGrid = [{"smoothing": rows} for rows in (15, 60, 2)]
_ID3_DEPTH = [{"max_depth": depth} for depth in (1, 2, 3, 5, 8, None)]
# The good settings lie on a slant, where a smoother kernel goes with a larger C.
_SVM_KERNEL = [
    {"C": penalty, "gamma": partial(_times_usual_gamma, multiple)}
    for penalty, multiple in [
        *[(3, 1), (1, 0.3), (10, 2.5), (30, 1), (30, 0.3)],
        *[(1, 1), (1, 2.5), (3, 0.3), (3, 0.05), (3, 6), (30, 0.05), (300, 0.3), (300, 0.08)],
    ]
]


def _shaped(multiples: tuple[float, ...], alpha: float) -> Settings:
    layers = partial(_hidden_layers, multiples)
    return {"hidden_layer_sizes": layers, "alpha": partial(_less_for_more_rows, alpha)}


# Labels with little noise repay a network that is held back less and trained for longer.
_LONG_TRAINING = {"group_lasso": partial(_less_for_more_rows, 0.3), "max_iter": _many_epochs}
_LESS_DROPOUT = {"dropout": partial(_less_for_more_rows, 0.1)}
_NETWORK_SHAPE = [
    _shaped((1,), 0.03),
    _shaped((1,), 0.01) | _LONG_TRAINING | _LESS_DROPOUT,
    _shaped((0.25,), 0.3) | _LONG_TRAINING,
    _shaped((0.5, 0.5), 0.03),
    _shaped((1,), 0.3),
    _shaped((1,), 2),
    _shaped((0.66, 0.66), 0.01) | _LONG_TRAINING | _LESS_DROPOUT,
]
_AMOUNT_NETWORK_SHAPE: ParameterGrid = [
    {"hidden_layer_sizes": sizes, "activation": activation}
    for sizes, activation in [((64, 64), "relu"), ((64, 64), "tanh"), ((128, 128), "relu")]
]


def _tree(trainer: type[Trainer], pruning: ParameterGrid, **usual: float) -> Learner:
    return Learner(
        trainer,
        _rows_for_readable,
        (pruning, _SMOOTHING),
        pruning_grids=2,
        usual={"smoothing": 15} | usual,
        is_readable=True,
    )


def _svm(trainer: type[Trainer], **usual: bool) -> Learner:
    return Learner(
        trainer,
        _rows_for_kernel,
        (_SVM_KERNEL, _SCALE),
        shortlist=(5, 1),
        tuning_rows=3_000,
        usual=dict(usual),
        hasty={"tol": 0.05},
        most_classes=150,  # it needs a machine for each pair of them
        holds_rows=True,
    )


def _network(trainer: type[Trainer], shapes: ParameterGrid, shortlisted: int) -> Learner:
    return Learner(
        trainer, _rows_within_memory, (shapes, _SCALE), (shortlisted, 1), tuning_rows=10_000
    )


def _partner(trainer: type[Trainer], **usual: object) -> Learner:
    """A network that errs differently from the one on the leaderboard."""
    return Learner(trainer, _rows_for_partner, usual={"scale": _log_if_it_matters} | usual)


def _by_name(*learners: Learner) -> dict[str, Learner]:
    return {learner.name: learner for learner in learners}


# In order of how easily people read them.
CLASSIFIERS = _by_name(
    _tree(trees.C45Trainer, _C45_PRUNING),
    _tree(trees.CARTTrainer, _CART_PRUNING),
    _tree(trees.ID3Trainer, _ID3_DEPTH),
    Learner(ensembles.ScorecardTrainer, _rows_for_readable, is_readable=True),
    Learner(ensembles.BoostTrainer, _rows_within_memory),
    Learner(
        ensembles.ForestTrainer, _rows_for_forest, usual={"min_samples_leaf": _leaf_for_rare_class}
    ),
    _svm(svm.SVMTrainer, probability=True),
    _network(network.BPNNTrainer, _NETWORK_SHAPE, 4),
)
CLASSIFIER_PARTNERS = {"linear": _partner(network.BPNNTrainer, hidden_layer_sizes=())}
REGRESSORS = _by_name(
    _tree(trees.CARTRegressionTrainer, _AMOUNT_PRUNING, min_samples_leaf=5, smoothing=0),
    Learner(ensembles.ScorecardRegressionTrainer, _rows_for_readable, is_readable=True),
    Learner(ensembles.BoostRegressionTrainer, _rows_within_memory),
    Learner(ensembles.ForestRegressionTrainer, _rows_for_forest),
    _svm(svm.SVMRegressionTrainer, relative=True),
    _network(network.BPNNRegressionTrainer, _AMOUNT_NETWORK_SHAPE, 2),
)
REGRESSOR_PARTNERS = {
    "deep": _partner(network.BPNNRegressionTrainer, hidden_layer_sizes=(64, 64, 64))
}
