"""Decision trees: arrays in, a `Tree` of plain arrays out.

Importing this package loads only what prediction needs. `learners.grow` grows a tree, `pruning`
and `pessimistic` prune one, and `trace` records the steps.
"""

from tercet.tree.structure import Branch, Node, Tree

__all__ = ["Branch", "Node", "Tree"]
