"""Platt's sigmoid for each pair of classes, fitted to decisions on held-out rows."""

import numpy as np

from tercet.arrays import Floats, Ints, Longs
from tercet.svm.voting import LARGEST_LOG_ODDS, class_pairs, pair_numbers

FOLDS = 3
ENOUGH_ROWS = 2000


def held_out_folds(labels: Ints, weights: Floats, n_classes: int) -> list[Longs]:
    """Stratified folds, and only as many as it takes to hold out enough rows."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(weights > 0))
    rows = rows[np.bincount(labels[rows], minlength=n_classes)[labels[rows]] > 1]
    rows = rows[np.argsort(labels[rows], kind="stable")]
    n_folds = max(FOLDS, len(rows) // ENOUGH_ROWS)
    needed = -(-ENOUGH_ROWS * n_folds // max(len(rows), 1))
    return [rows[fold::n_folds] for fold in range(min(needed, n_folds))]


def fit_sigmoids(
    decisions: Floats, labels: Ints, weights: Floats, totals: Floats
) -> tuple[Floats, Floats]:
    n_classes = len(totals)
    first, second = class_pairs(n_classes)
    pair = pair_numbers(n_classes)[labels]
    value = np.take_along_axis(decisions, pair, axis=1).ravel()
    is_first = (first[pair] == labels[:, None]).ravel()
    weight = np.repeat(weights / (weights.mean() if len(weights) else 1), n_classes - 1)
    pair = pair.ravel()
    slopes, offsets = np.full(len(first), 2.0), np.zeros(len(first))

    def total(terms: Floats) -> Floats:
        return np.bincount(pair, terms, len(first))

    for _ in range(12):
        chance = (1 + np.tanh((slopes[pair] * value + offsets[pair]) / 2)) / 2
        miss, spread = weight * (is_first - chance), weight * chance * (1 - chance)
        a, b, c = total(spread * value**2) + 0.1, total(spread * value), total(spread) + 1
        u, v = total(miss * value) - 0.1 * (slopes - 2), total(miss) - offsets
        slopes = np.maximum(slopes + np.clip((c * u - b * v) / (a * c - b * b), -1, 1), 0)
        offsets += np.clip((a * v - b * u) / (a * c - b * b), -1, 1)
    lopsided = 1.0 * (totals[first] > 0) - (totals[second] > 0)
    return np.where(lopsided, 0, slopes), np.where(lopsided, LARGEST_LOG_ODDS * lopsided, offsets)
