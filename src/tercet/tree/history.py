"""What the grower keeps of each level, and the tree that it amounts to."""

import numpy as np

from tercet.arrays import Array, Floats
from tercet.tree.criteria import GrowthRule
from tercet.tree.drafts import TreeDraft, offsets_of
from tercet.tree.levels import GROUP, NODE
from tercet.tree.routing import BLEND, LEAF, STEP, TIE, Router
from tercet.tree.splits import LISTED
from tercet.tree.training_rows import TrainingRows


class History:
    def __init__(self) -> None:
        self.n_nodes = 0
        self.nodes: list[Array] = []
        self.groups: list[Array] = []
        self.listed: list[Array] = []

    def add_level(self, nodes: Array, groups: Array) -> int:
        """Number the nodes, whose tests may be filled in later, and return the first number."""
        self.nodes.append(nodes)
        self.groups.append(groups.copy())
        self.n_nodes += len(nodes)
        return self.n_nodes - len(nodes)

    def add_categories(self, first_id: int, listed: Array) -> None:
        listed["node"] += first_id
        self.listed.append(listed.copy())

    def draft(self, training: TrainingRows, rule: GrowthRule) -> TreeDraft:
        nodes, groups = _joined(self.nodes, NODE), _joined(self.groups, GROUP)
        listed, matrix = _joined(self.listed, LISTED), training.matrix
        steps = np.zeros(len(nodes), STEP)
        steps["column"], steps["blank_branch"] = nodes["column"], nodes["blank_branch"]
        steps["first_child"], steps["n_children"] = nodes["first_child_id"], nodes["n_branches"]
        steps["n_categories"] = np.bincount(listed["node"], minlength=len(nodes))
        steps["first_category"] = offsets_of(steps["n_categories"])[:-1]
        codes = matrix[listed["row"], nodes["column"][listed["node"]]].astype(np.int32)

        is_test = nodes["column"] != LEAF
        is_cut = is_test & (steps["n_categories"] == 0)
        cuts = nodes.compress(is_cut)
        steps["threshold"][is_cut] = midpoints(
            matrix[cuts["row_below"], cuts["column"]], matrix[cuts["row_above"], cuts["column"]]
        )
        if not rule.multiway:  # where no blank came in training, one takes the heavier branch
            unknown = is_test & (nodes["blank_branch"] == BLEND)
            first, weights = steps["first_child"][unknown], nodes["weight"]
            steps["blank_branch"][unknown] = weights[first + 1] > weights[first] * (1 + TIE)

        offsets = offsets_of(nodes["n_groups"])
        router = Router(steps, codes, listed["branch"].copy())
        return TreeDraft(router, offsets[:-1], offsets[1:], groups["label"], groups["weight"])


def midpoints(below: Floats, above: Floats) -> Floats:
    """The thresholds between neighbouring values; infinity where the one above is blank."""
    middle = below / 2 + above / 2
    # To 14 digits, halfway from 0.1 to 0.2 is 0.15, as a reader expects, not 0.15000000000000002.
    size = np.maximum(np.maximum(abs(below), abs(above)), 1e-30)
    places = 13 - np.floor(np.log10(size))
    scale = 10.0 ** places.clip(0, 22)
    short = np.rint(middle * scale) / scale
    middle = np.where(abs(short - middle) < (above / 2 - below / 2) / 1000, short, middle)
    # Between neighbouring floats the midpoint may round to the upper one.
    middle = np.where((below <= middle) & (middle < above), middle, below)
    return np.where(np.isnan(above), np.inf, middle + 0.0)


def _joined(parts: list[Array], record: np.dtype[np.void]) -> Array:
    """`np.concatenate`, which is slow to compare the parts' record types."""
    return np.frombuffer(b"".join([part.tobytes() for part in parts]), record)
