"""What a fit is asked to do, and what is chosen for it where the user does not say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tercet import limits
from tercet.arrays import Floats, Inputs
from tercet.errors import ParameterError
from tercet.network.layers import Layers
from tercet.phrases import message

LOSSES = ("cross_entropy", "squared_error")
SOLVERS = ("adam", "sgd", "gd", "lbfgs")
SCHEDULES = ("constant", "cosine")
INITS = ("glorot", "he")

TINY_TABLE = 128  # rows; below this, each row's share of the group lasso stops growing
SMALL_TABLE = 4000
MANY_CLASSES = 250
FEWEST_STEPS = 150


class TaskDefaults(NamedTuple):
    """The automatic settings that differ between the tasks, as they are for a small table."""

    most_epochs: int
    alpha: float
    group_lasso: float
    weight_decay: float
    dropout: float


# A label says less than an amount, so classes are overfitted sooner and need holding back more.
FOR_CLASSES = TaskDefaults(
    most_epochs=32, alpha=0.03, group_lasso=0.75, weight_decay=0.03, dropout=0.2
)
FOR_AMOUNTS = TaskDefaults(
    most_epochs=60, alpha=0.006, group_lasso=0.15, weight_decay=0.1, dropout=0.0
)


@dataclass(frozen=True)
class NetworkSettings:
    """The estimators' parameters, with a value in place of each "auto"."""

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
    group_lasso: float
    dropout: float
    label_smoothing: float
    early_stopping: bool
    validation_fraction: float
    shuffle: bool
    init: Any
    verbose: int
    weight_decay: float
    beta_2: float


def automatic_settings(
    given: dict[str, Any],
    inputs: Inputs,
    n_outputs: int,
    weights: Floats | None,
    defaults: TaskDefaults,
    streaming: bool,
) -> NetworkSettings:
    """`given`, with each "auto" replaced.

    Only Adam, at an automatic rate and with all the rows at hand, gets any refinement.
    """
    solver = given["solver"]
    n_rows = len(inputs) if weights is None else int(np.count_nonzero(weights))
    if solver == "adam" and given["learning_rate_init"] == "auto" and not streaming:
        choices = _refined_choices(n_rows, inputs, n_outputs, given["hidden_layer_sizes"], defaults)
        if weights is not None:  # weights that sum to 1 must not let the penalties swamp the loss
            for penalty in ("alpha", "group_lasso"):
                choices[penalty] *= float(weights.sum()) / n_rows
    else:
        choices = _textbook_choices(solver)
    values = given | {name: value for name, value in choices.items() if given[name] == "auto"}
    if solver in ("gd", "lbfgs"):
        values["batch_size"] = n_rows
    return NetworkSettings(**values)


def _textbook_choices(solver: str) -> dict[str, Any]:
    return {
        "learning_rate_init": 0.001 if solver == "adam" else 0.1,
        "learning_rate": "constant",
        "beta_2": 0.999,
        "batch_size": 200,
        "max_iter": 1000 if solver == "gd" else 200,
        "alpha": 0.0001,
        "group_lasso": 0.0,
        "weight_decay": 0.0,
        "dropout": 0.0,
    }


def _refined_choices(
    n_rows: int, inputs: Inputs, n_outputs: int, hidden: tuple[int, ...], defaults: TaskDefaults
) -> dict[str, Any]:
    """A short run at a high rate that falls to zero, which needs no rows set aside to stop it.

    The constants were tuned on public tables. Past `SMALL_TABLE` rows, more data calls for fewer
    epochs, larger batches and less regularisation.
    """
    growth = max(1, n_rows / SMALL_TABLE)
    n_active = inputs.numbers.shape[1] + inputs.slots.shape[1]
    # A step updates the weights of every category, so many categories call for fewer steps.
    batch = max(min(128 * growth**0.35, 1024), (inputs.width - n_active) / 8)
    n_batches = math.ceil(n_rows / batch)
    # Adam moves every weight about as far, so a unit with more inputs moves further.
    breadth = max(1, n_active / 64, *(units / 192 for units in hidden))
    depth = max(1, len(hidden))
    # With hundreds of classes an epoch is costly, and with less dropout a few of them do as well.
    crowding = min(max(1, n_outputs / MANY_CLASSES * min(1, n_rows / 10_000)), 4)
    epochs = round(min(defaults.most_epochs, 60 / growth**0.35) / crowding)
    lasso = defaults.group_lasso * min(1, n_rows / TINY_TABLE) / growth
    return {
        "learning_rate_init": 0.05 / (growth**0.25 * breadth**0.75 * depth),
        "learning_rate": "cosine",
        "beta_2": 0.95,
        "batch_size": math.ceil(n_rows / n_batches),  # no short last batch
        "max_iter": max(3, epochs, math.ceil(FEWEST_STEPS / n_batches)),
        "alpha": defaults.alpha / growth,
        "group_lasso": lasso if hidden else 0.0,
        "weight_decay": defaults.weight_decay / growth**0.25,
        "dropout": defaults.dropout / growth**0.75 / crowding,
    }


def starting_layers(
    settings: NetworkSettings, width: int, n_outputs: int, random: np.random.Generator
) -> Layers:
    sizes = [width, *settings.hidden_layer_sizes, n_outputs]
    shapes = list(pairwise(sizes))
    limits.WEIGHTS.check(sum(int(m) * int(n) for m, n in shapes), message("network.this"))
    if isinstance(settings.init, str | int | float | np.number):
        weights = [_random_weights(settings.init, shape, random) for shape in shapes]
        biases = [np.zeros(units) for units in sizes[1:]]
    else:
        weights, biases = _given_weights(settings.init, shapes)
    return Layers(
        np.array(sizes, np.int32),
        np.concatenate(weights, axis=None, dtype=np.float32),
        np.concatenate(biases, dtype=np.float32),
        settings.activation,
        settings.output,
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
    except TypeError, ValueError:
        weights = biases = []
    if [[array.shape for array in group] for group in (weights, biases)] != wanted or not all(
        (np.abs(array) < np.finfo(np.float32).max).all() for array in weights + biases
    ):
        raise ParameterError(message("network.bad_init", weights=wanted[0], biases=wanted[1]))
    return weights, biases
