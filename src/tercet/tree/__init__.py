"""Decision trees: arrays in, a `Tree` or a `RegressionTree` of plain arrays out.

Importing this package loads only what prediction needs. `algorithms` grows and prunes a tree, and
`trace` records the steps. To follow how a tree grows, start at `grower`.
"""

from tercet.tree.classification import Tree
from tercet.tree.regression import RegressionTree
from tercet.tree.routing import TIE
from tercet.tree.structure import Branch, Node, TreeStructure

__all__ = ["TIE", "Branch", "Node", "RegressionTree", "Tree", "TreeStructure"]
