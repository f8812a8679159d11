"""From scores, which add up, to outputs.

- "identity": one score, which is the amount.
- "logistic": one score, the log odds of the second of two classes.
- "softmax": a score for each of three or more classes, whose probabilities go as `exp(score)`.
"""

from typing import Literal

import numpy as np

from tercet.arrays import Floats, Ints

type Link = Literal["identity", "logistic", "softmax"]


def link_for(n_outputs: int) -> Link:
    return "identity" if n_outputs == 1 else "logistic" if n_outputs == 2 else "softmax"


def score_count(n_outputs: int) -> int:
    return 1 if n_outputs == 2 else n_outputs


def outputs_of(scores: Floats, link: Link) -> Floats:
    """This may overwrite `scores`."""
    if link == "identity":
        return scores
    if link == "logistic":
        odds_against = np.exp(np.minimum(scores * _AGAINST, _LARGEST_POWER))
        odds_against += 1
        shares: Floats = np.reciprocal(odds_against, out=odds_against)
        return shares
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def likeliest_of(scores: Floats, link: Link) -> Ints:
    return (scores[:, 0] > 0 if link == "logistic" else scores.argmax(axis=1)).astype(np.int32)


_AGAINST = np.array([1.0, -1.0])
_LARGEST_POWER = 700.0
