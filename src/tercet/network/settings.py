"""What a fit is asked to do, and what is chosen for it where the user does not say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tercet.arrays import Floats
from tercet.errors import ParameterError
from tercet.network.layers import Network

LOSSES = ("cross_entropy", "squared_error")
SOLVERS = ("adam", "sgd", "gd", "lbfgs")
SCHEDULES = ("constant", "cosine")
INITS = ("glorot", "he")


@dataclass(frozen=True)
class Settings:
    """`BPNNClassifier`'s parameters, with a value in place of each "auto"."""

    hidden_layer_sizes: tuple[int, ...]
    activation: str
    output: str
    loss: str
    solver: str
    learning_rate_init: float
    learning_rate: str
    momentum: float
    batch_size: int
    max_iter: int
    tol: float
    n_iter_no_change: int
    alpha: float
    dropout: float
    label_smoothing: float
    early_stopping: bool
    validation_fraction: float
    shuffle: bool
    init: Any
    verbose: int
    weight_decay: float
    beta_2: float


def automatic_settings(given: dict[str, Any], n_rows: int) -> Settings:
    """`given`, with each "auto" replaced. Only Adam at an automatic rate gets any refinement."""
    refined = given["solver"] == "adam" and given["learning_rate_init"] == "auto"
    choices = _refined_choices(n_rows) if refined else _textbook_choices(given["solver"])
    values = {
        name: choices[name] if isinstance(value, str) and value == "auto" else value
        for name, value in given.items()
    }
    if given["solver"] in ("gd", "lbfgs"):
        values["batch_size"] = n_rows
    return Settings(**values)


def _textbook_choices(solver: str) -> dict[str, Any]:
    return {
        "learning_rate_init": 0.001 if solver == "adam" else 0.1,
        "learning_rate": "constant",
        "batch_size": 200,
        "max_iter": 1000 if solver == "gd" else 200,
        "dropout": 0.0,
        "label_smoothing": 0.0,
        "weight_decay": 0.0,
        "beta_2": 0.999,
    }


def _refined_choices(n_rows: int) -> dict[str, Any]:
    return {
        "learning_rate_init": 0.02,
        "learning_rate": "cosine",
        "batch_size": 128,
        "max_iter": max(5, min(100, 5_000_000 // n_rows)),
        "dropout": 0.1,
        "label_smoothing": 0.0,
        "weight_decay": 0.0,
        "beta_2": 0.95,
    }


def starting_network(
    settings: Settings, width: int, n_classes: int, random: np.random.Generator
) -> Network:
    sizes = [width, *settings.hidden_layer_sizes, n_classes]
    shapes = list(pairwise(sizes))
    if isinstance(settings.init, str | int | float | np.number):
        weights = [_random_weights(settings.init, shape, random) for shape in shapes]
        biases = [np.zeros(units) for units in sizes[1:]]
    else:
        weights, biases = _given_weights(settings.init, shapes)
    return Network(
        np.array(sizes, np.int32),
        np.concatenate(weights, axis=None, dtype=np.float32),
        np.concatenate(biases, dtype=np.float32),
        settings.activation,
        settings.output,
        np.empty(0),
    )


def _random_weights(init: Any, shape: tuple[int, int], random: np.random.Generator) -> Floats:
    if init == "glorot":
        bound = math.sqrt(6 / sum(shape))
        return random.uniform(-bound, bound, shape)
    return random.normal(0, math.sqrt(2 / max(shape[0], 1)) if init == "he" else init, shape)


def _given_weights(
    init: Any, shapes: Sequence[tuple[int, int]]
) -> tuple[list[Floats], list[Floats]]:
    wanted = [list(shapes), [(units,) for _, units in shapes]]
    try:
        weights, biases = ([np.asarray(array, float) for array in group] for group in init)
    except (TypeError, ValueError):
        weights = biases = []
    if [[array.shape for array in group] for group in (weights, biases)] != wanted or not all(
        (np.abs(array) < np.finfo(np.float32).max).all() for array in weights + biases
    ):
        raise ParameterError(
            f"init must be {' or '.join(map(repr, INITS))}, a number, or a pair (weights, biases) "
            f"of lists of finite arrays, shaped {wanted[0]} and {wanted[1]} for this network."
        )
    return weights, biases
