"""Which columns a model leans on, measured on the rows that it was scored on."""

from typing import NamedTuple

import numpy as np

from tercet.explain import Importance, permutation_importance
from tercet.selection.evaluation import Evaluation

ENOUGH_ROWS = 2_000  # further folds would add time, and little certainty
MOST_SHOWN = 12
LEAST_SHOWN = 0.0005  # less would be written as 0.0 points


class Importances(NamedTuple):
    ranked: list[Importance]
    n_folds: int  # that they are averaged over

    @property
    def shown(self) -> list[Importance]:
        return [found for found in self.ranked[:MOST_SHOWN] if found.mean >= LEAST_SHOWN]


def importances(evaluation: Evaluation) -> Importances | None:
    """None if no fold has the two rows that a shuffle needs."""
    folds, sizes = [], []
    for model, matrix, labels in evaluation.held_out():
        if len(labels) >= 2:
            found = permutation_importance(model, matrix, labels)
            folds.append({column: (mean, spread) for column, mean, spread in found})
            sizes.append(len(labels))
        if sum(sizes) >= ENOUGH_ROWS:
            break
    if not folds:
        return None
    # Of very many columns, each fold measures only its likeliest. The others count for nothing.
    names = list(dict.fromkeys(name for fold in folds for name in fold))
    by_fold = [[fold.get(name, (0, 0)) for name in names] for fold in folds]
    figures = np.average(by_fold, 0, weights=sizes)
    averaged = map(Importance, names, *figures.T.tolist())
    return Importances(sorted(averaged, key=lambda found: -found.mean), len(folds))
