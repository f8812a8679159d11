"""Decision rules that suit a metric, and probabilities as a cost sees them."""

from dataclasses import replace

import numpy as np

from tercet.arrays import Array, Floats
from tercet.selection.metrics import Metric
from tercet.targets import Classes, TargetType

# A class's probability is divided by its share of the rows, to a power. Balanced accuracy is
# highest at 1 and accuracy at 0. F1 is highest somewhere between.
POWERS = {"balanced_accuracy": [1.0], "f1_macro": np.linspace(0, 1, 11).tolist()}


def decided_for(
    metric: Metric, target_type: TargetType, labels: Array, weights: Floats | None, outputs: Floats
) -> TargetType:
    """With the rule that should score best on `metric`, unless the user has given a rule.

    `labels` are the training rows'. `outputs` are for held-out rows, whose labels are not read, so
    the same rows can still score the rule.
    """
    if metric.name not in POWERS or not target_type.picks_likeliest:
        return target_type
    assert isinstance(target_type, Classes)
    counts = np.bincount(labels, weights, target_type.n_outputs)
    rarity = counts.max() / np.where(counts > 0, counts, counts.max())
    rules = [
        replace(target_type.decision, weights=tuple((rarity**power).tolist()))
        for power in POWERS[metric.name]
    ]
    best = max(rules, key=lambda rule: _expected_f1(outputs, rule.apply(outputs)))
    return replace(target_type, decision=best)


def _expected_f1(probabilities: Floats, predicted: Array) -> float:
    n_rows, n_classes = probabilities.shape
    right = np.bincount(predicted, probabilities[np.arange(n_rows), predicted], n_classes)
    mentions = np.bincount(predicted, minlength=n_classes) + probabilities.sum(axis=0)
    return float(np.mean(2 * right / np.maximum(mentions, 1e-12)))


def tilted(probabilities: Floats, costs: tuple[float, ...]) -> Floats:
    """The probabilities if each row were counted as many times as it costs to miss.

    Their log loss, with the rows counted so, is still lowest for the true probabilities. But it
    cares most about the rows near the threshold that the costs imply.
    """
    weighted = probabilities * costs
    return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))
