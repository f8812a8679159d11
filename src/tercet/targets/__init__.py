"""What a model predicts: `Classes` or an `Amount`.

A target type codes a column of labels for the learners, and turns a predictor's outputs into
answers. Classes also hold the `Decision`, the rule that picks one from their probabilities.
"""

from tercet.targets.amount import Amount
from tercet.targets.classes import Classes
from tercet.targets.decision import Decision

type TargetType = Classes | Amount

__all__ = ["Amount", "Classes", "Decision", "TargetType"]
