"""Platt's sigmoid for each pair of classes, fitted to decisions on held-out rows."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Floats, Ints, Longs
from tercet.svm.voting import LARGEST_LOG_ODDS, class_pairs, pair_numbers

FOLDS = 3
ENOUGH_ROWS = 400
LARGEST_FOLD = 2000
MOST_CASES = 400_000  # in a fold: a held-out row makes one for each other class
NEWTON_STEPS = 20
USUAL_SLOPE = 2.0
LOOSE, FIRM = 0.1, 8.0  # precisions of the priors on a slope: alone, and relative to the pooled one


def held_out_folds(labels: Ints, weights: Floats, n_classes: int) -> list[Longs]:
    """Stratified folds, and only as many as it takes to hold out enough rows."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(weights > 0))
    rows = rows[np.bincount(labels[rows], minlength=n_classes)[labels[rows]] > 1]
    rows = rows[np.argsort(labels[rows], kind="stable")]
    n_folds = max(FOLDS, len(rows) // min(LARGEST_FOLD, MOST_CASES // n_classes))
    needed = -(-ENOUGH_ROWS * n_folds // max(len(rows), 1))
    return [rows[fold::n_folds] for fold in range(min(needed, n_folds))]


class _Cases(NamedTuple):
    """One for each held-out row and each pair that its class is in."""

    pair: Longs
    decision: Floats
    is_first: Bools
    weight: Floats


def fit_sigmoids(
    decisions: Floats, labels: Ints, weights: Floats, class_totals: Floats
) -> tuple[Floats, Floats]:
    """Each pair's slope and offset: its log odds are slope * decision + offset.

    `decisions` has, for each held-out row, those of the pairs that its class is in.

    A pair that is seldom wrong says little about its own slope, so the slopes are drawn towards
    the one that suits all pairs together.
    """
    n_classes = len(class_totals)
    first, second = class_pairs(n_classes)
    pair = pair_numbers(n_classes)[labels]
    cases = _Cases(
        pair.ravel(),
        decisions.ravel(),
        (first[pair] == labels[:, None]).ravel(),
        np.repeat(weights * len(weights) / (weights.sum() or 1), n_classes - 1),
    )
    slope, firmness = USUAL_SLOPE, LOOSE
    if n_classes > 2:
        pooled = cases._replace(pair=np.zeros_like(cases.pair))
        slope = max(_logistic(pooled, 1, slope, firmness)[0][0], USUAL_SLOPE)
        firmness = FIRM / slope**2
    slopes, offsets = _logistic(cases, len(first), slope, firmness)

    # A pair that does no better than chance, or lacks a class, answers with its classes' shares.
    sizes = np.log(np.maximum(class_totals, 1e-300))
    shares = np.clip(sizes[first] - sizes[second], -LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
    is_useful = (slopes > 0) & (class_totals[first] > 0) & (class_totals[second] > 0)
    return np.where(is_useful, slopes, 0), np.where(is_useful, offsets, shares)


def _logistic(cases: _Cases, n_pairs: int, prior: float, firmness: float) -> tuple[Floats, Floats]:
    """Newton's method for every pair at once, with normal priors on slope and offset."""
    pair, decision, is_first, weight = cases

    def total(terms: Floats) -> Floats:
        return np.asarray(np.bincount(pair, terms, n_pairs), np.float64)

    # A small C squeezes the decisions together, and large coefficients are then no surprise.
    count = total(weight) + 1
    spread = (total(weight * decision**2) + 1e-4) / count
    spread -= (total(weight * decision) / count) ** 2
    offset_firmness = np.clip(spread, 1e-6, 1)
    slope_firmness = firmness * offset_firmness

    slopes, offsets = np.zeros((2, n_pairs))
    for _ in range(NEWTON_STEPS):
        chance = 0.5 + 0.5 * np.tanh((slopes[pair] * decision + offsets[pair]) / 2)
        miss, doubt = weight * (is_first - chance), weight * chance * (1 - chance)
        slope_pull = total(miss * decision) - slope_firmness * (slopes - prior)
        offset_pull = total(miss) - offset_firmness * offsets
        a, b = total(doubt * decision**2) + slope_firmness, total(doubt * decision)
        c = total(doubt) + offset_firmness
        slope_step = (c * slope_pull - b * offset_pull) / (a * c - b * b)
        offset_step = (offset_pull - b * slope_step) / c
        slopes, offsets = slopes + slope_step, offsets + offset_step
        if (slope_step * slope_pull + offset_step * offset_pull).max() < 0.01:
            break
    return slopes, offsets
