"""Decision trees: arrays in, a `Tree` of plain arrays out.

Importing this package loads only what prediction needs. `learners` grows and prunes a tree, and
`trace` records the steps. To follow how a tree grows, start at `grower`.
"""

from tercet.tree.structure import Branch, Node, Tree

__all__ = ["Branch", "Node", "Tree"]
