"""Learning how large a model's errors are, from its predictions for held-out rows."""

from dataclasses import replace

import numpy as np

from tercet.arrays import Array, Floats
from tercet.model import Model, Predictor
from tercet.model.intervals import Intervals
from tercet.trainers.ensembles import BoostRegressionTrainer
from tercet.trainers.training_set import TrainingSet

MOST_ROWS = 50_000
FOLDS = 5
QUANTILES = np.linspace(0, 1, 1001)
# Of the median error. Without it, a lucky hit would count as much as a wild miss in a logarithm.
LEAST_SIZE = 0.08


def learn_intervals(model: Model, data: TrainingSet, outputs: Floats, n_threads: int) -> Intervals:
    """`outputs` are for the rows of `data`, from models that did not learn from them.

    This is split conformal prediction, with each error divided by the size expected of it.
    """
    rows = np.arange(0, len(outputs), len(outputs) // MOST_ROWS + 1)
    errors = data.labels[rows] - outputs[rows, 0]
    sizes = np.abs(errors)
    least = LEAST_SIZE * (np.median(sizes) or sizes.mean()) or np.finfo(np.float32).tiny
    # The ranges must not ask for a column that the prediction can do without.
    matrix = np.where(model.predictor.used_columns, data.matrix[rows], np.nan)
    log_sizes = replace(data.take(rows), matrix=matrix, labels=np.log(sizes + least))

    def fitted(part: Array) -> Predictor:
        trainer = BoostRegressionTrainer(
            max_iter=80,
            learning_rate=0.08,
            max_depth=3,
            min_samples_leaf=40,
            early_stopping=False,
            n_jobs=n_threads,
        )
        own = replace(log_sizes.take(part), sample_weight=None, validation=None)
        return trainer.fit_encoded(own).model_.predictor

    # A row's own error must not help to set the size that it is divided by.
    positions, ratios = np.arange(len(rows)), np.empty(len(rows))
    for fold in range(min(FOLDS, len(rows))):
        held = positions % FOLDS == fold
        others = positions if held.all() else positions[~held]
        ratios[held] = errors[held] / np.exp(fitted(others).outputs(matrix[held], n_threads)[:, 0])
    return Intervals(fitted(positions), np.quantile(ratios, QUANTILES, method="weibull"))
