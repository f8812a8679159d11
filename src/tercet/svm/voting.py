"""From one decision value for each pair of classes to a label, scores and probabilities."""

from functools import lru_cache

import numpy as np

from tercet.arrays import Floats, Ints, Longs, read_only
from tercet.numerics import simd
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import kernel
from tercet.svm.kernels import LOG2_E

LARGEST_LOG_ODDS = 30.0
WINNER_LEAD = 1.001  # enough to survive rounding to four places


@lru_cache(maxsize=8)
def class_pairs(n_classes: int) -> tuple[Longs, Longs]:
    """The first and second class of each pair: (0, 1), (0, 2), ..., (1, 2), ..."""
    first, second = np.triu_indices(n_classes, 1)
    return first.astype(np.int64), second.astype(np.int64)


@lru_cache(maxsize=8)
def pair_numbers(n_classes: int) -> Longs:
    """For each class, the pairs that it is in, by ascending rival."""
    first, second = class_pairs(n_classes)
    numbers = np.empty((n_classes, n_classes - 1), np.int64)
    numbers[first, second - 1] = numbers[second, first] = np.arange(len(first))
    return numbers


def _by_class(values: Floats, n_classes: int) -> Floats:
    """(rows, classes, rivals): each pair's value as its first class sees it, or minus that."""
    is_first = np.arange(n_classes - 1) >= np.arange(n_classes)[:, None]
    return values[:, pair_numbers(n_classes)] * np.where(is_first, 1.0, -1.0)


@kernel
def _count_votes(decisions: Floats, votes: Ints) -> None:
    n_classes = votes.shape[1]
    for row in range(len(votes)):
        pair = 0
        for first in range(n_classes):
            won = 0
            for second in range(first + 1, n_classes):
                first_wins = decisions[row, np.uint64(pair)] > 0
                won += first_wins
                votes[row, np.uint64(second)] += not first_wins
                pair += 1
            votes[row, first] += won


def votes(decisions: Floats, n_classes: int) -> Ints:
    counts = np.zeros((len(decisions), n_classes), np.int32)
    _count_votes(decisions, counts)
    return counts


def winners(decisions: Floats, n_classes: int) -> Ints:
    return np.asarray(votes(decisions, n_classes).argmax(axis=1), np.int32)


def scores(decisions: Floats, n_classes: int) -> Floats:
    """The votes, plus less than a third of a vote for confidence; for two classes, the margins."""
    margins: Floats = _by_class(decisions, n_classes).sum(axis=2)
    if n_classes == 2:
        return margins
    margins /= 3 * (np.abs(margins) + 1)
    return margins + votes(decisions, n_classes)


@kernel
def _sum_odds_against(
    decisions: Floats, slopes: Floats, offsets: Floats, odds: Floats, against: Floats
) -> None:
    """For each row and class, sum the odds that its rivals have. `odds` is padded scratch."""
    compile_as_written()
    n_classes = against.shape[1]
    for row in range(len(decisions)):
        for pair in range(len(slopes)):
            odds[pair] = slopes[pair] * decisions[row, pair] + offsets[pair]
        for at in range(0, len(slopes), simd.lanes(odds)):
            z = simd.minimum(simd.maximum(simd.load(odds, at), -LARGEST_LOG_ODDS), LARGEST_LOG_ODDS)
            simd.store(odds, at, simd.exp2_unchecked(z * LOG2_E))
        pair = 0
        for first in range(n_classes):
            of_later_rivals = 0.0
            for second in range(first + 1, n_classes):
                of_later_rivals += 1 / odds[np.uint64(pair)]
                against[row, np.uint64(second)] += odds[np.uint64(pair)]
                pair += 1
            against[row, first] += of_later_rivals


def probabilities(decisions: Floats, slopes: Floats, offsets: Floats, n_classes: int) -> Floats:
    """Couple the pairs' odds as Price, Knerr, Personnaz and Dreyfus (1994) do, the winner first."""
    odds, against = (
        np.zeros(len(slopes) + simd.lanes(slopes)),
        np.zeros((len(decisions), n_classes)),
    )
    _sum_odds_against(decisions, read_only(slopes), read_only(offsets), odds, against)
    strengths = 1 / (1 + against)
    at_winner = (np.arange(len(decisions)), winners(decisions, n_classes))
    own, strengths[at_winner] = strengths[at_winner], 0
    strengths[at_winner] = np.maximum(own, WINNER_LEAD * strengths.max(axis=1))
    strengths /= strengths.sum(axis=1, keepdims=True)
    return strengths
