"""Many trees as one model: gradient boosting, a random forest and a scorecard.

All three learn from a table whose cells are bytes (`binning`). Boosting repeats four stages:
`losses` gives each row's gradient, `histogram` sums them by bin, `splitting` finds the best cut,
and `grower` makes a tree of such cuts. A scorecard is boosted stumps, collected into tables.
"""

from tercet.ensemble.bins import Binning
from tercet.ensemble.fitted import BoostedTrees, Forest
from tercet.ensemble.scorecard import PointsTable, Scorecard
from tercet.ensemble.trees import FlatTrees

__all__ = ["Binning", "BoostedTrees", "FlatTrees", "Forest", "PointsTable", "Scorecard"]
