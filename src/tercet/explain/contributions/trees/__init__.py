"""Exact Shapley values for a tree, or for the trees of an ensemble.

games       a tree or an ensemble as binary splits, and the way that each row goes at them
splits      those splits, in the order of the kernels
quadrature  the calculation
"""

from tercet.explain.contributions.trees.games import (
    TreeGame,
    affordable_trees,
    ensemble_game,
    tree_game,
)

__all__ = ["TreeGame", "affordable_trees", "ensemble_game", "tree_game"]
