"""Which columns a model leans on, measured on the rows that it was scored on."""

import math

import numpy as np

from tercet.explain import Importance, permutation_importance
from tercet.selection.evaluation import Evaluation
from tercet.selection.metrics import Metric

ENOUGH_ROWS = 2_000  # further folds would add time, and little certainty
LEAST_SHARE = 0.01  # of the leading column's importance


def held_out_importances(evaluation: Evaluation, metric: Metric) -> list[Importance]:
    """The most important first, averaged over folds. Empty if no fold has two rows to shuffle."""
    folds, sizes = [], []
    for model, matrix, labels in evaluation.held_out():
        if len(labels) >= 2:
            found = permutation_importance(model, matrix, labels, metric=metric.name)
            folds.append({column: (mean, spread) for column, mean, spread in found})
            sizes.append(len(labels))
        if sum(sizes) >= ENOUGH_ROWS:
            break
    if not folds:
        return []
    # Of very many columns, each fold measures only its likeliest. The others count for nothing.
    names = list(dict.fromkeys(name for fold in folds for name in fold))
    by_fold = [[fold.get(name, (0, 0)) for name in names] for fold in folds]
    means, spreads = np.average(by_fold, 0, weights=sizes).T
    averaged = map(Importance, names, means.tolist(), (spreads / math.sqrt(len(folds))).tolist())
    return sorted(averaged, key=lambda found: -found.mean)


def clearly_important(ranked: list[Importance]) -> list[Importance]:
    """Those that stand out from the scatter of their shuffles, and are visible beside the first."""
    return [one for one in ranked if one.mean > max(one.spread, LEAST_SHARE * ranked[0].mean)]
