"""Decision trees: arrays in, a `Tree` of plain arrays out."""

from tercet.tree.structure import Branch, Node, Tree

__all__ = ["Branch", "Node", "Tree"]
