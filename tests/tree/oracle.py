"""Random tables, and the three learners written the slow and obvious way."""

from dataclasses import dataclass, field, fields
from itertools import combinations, pairwise
from math import inf, log2, sqrt
from statistics import NormalDist

import numpy as np

from tercet.tree.training_rows import TrainingRows


def random_rows(seed, n_rows=None, weights=None, blanks=None):
    """Ties, blanks, a dominant value, close floats and few or many classes, by turns."""
    random = np.random.default_rng(seed)
    n_rows, n_classes = n_rows or int(random.integers(4, 70)), int(random.choice([2, 2, 3, 5]))
    kinds = {
        "few values": lambda: random.integers(-3, 4, n_rows),
        "mostly one value": lambda: np.where(
            random.random(n_rows) < 0.6, 0.3, random.normal(size=n_rows).round(1)
        ),
        "distinct": lambda: random.normal(size=n_rows),
        "neighbouring floats": lambda: -1 + random.integers(-5, 6, n_rows) * 2.0**-52,
        "indicator": lambda: random.random(n_rows) < 0.2,
    }
    n_categories = random.choice([0, 0, 0, 2, 3, 6], random.integers(1, 5)).astype(np.int32)
    matrix = np.column_stack(
        [
            random.integers(0, n, n_rows) if n else kinds[random.choice(list(kinds))]()
            for n in n_categories
        ]
    ).astype(float)
    signal = (matrix > np.median(matrix, axis=0)).sum(axis=1)
    labels = (
        np.where(random.random(n_rows) < 0.6, signal, random.integers(0, 99, n_rows)) % n_classes
    )
    labels[:2] = 0, 1
    shares = random.choice([0, 0.1, 0.3], len(n_categories)) if blanks is None else blanks
    matrix[random.random(matrix.shape) < shares] = np.nan
    weights = {
        "none": None,
        "whole": np.append([1.0, 1.0], random.integers(0, 4, n_rows - 2)),
        "fractions": random.uniform(0.2, 2, n_rows),
    }[weights or random.choice(["none", "whole", "fractions"])]
    matrix = np.asfortranarray(matrix) if seed % 2 else matrix
    return TrainingRows(matrix, n_categories, labels.astype(np.int32), n_classes, weights)


def assert_same_tree(tree, other):
    for name in (each.name for each in fields(tree)):
        if name == "class_weights":
            np.testing.assert_allclose(tree.class_weights, other.class_weights, rtol=1e-9)
        else:
            np.testing.assert_array_equal(getattr(tree, name), getattr(other, name), name)


def all_weights(training):
    """Throughout, a node is the weight that each row has there."""
    return np.ones(len(training.labels)) if training.weights is None else training.weights


def class_weights(training, weights):
    return np.bincount(training.labels, weights, training.n_classes)


def impurity(amounts, entropy=True):
    """Times the total weight."""
    amounts = amounts[amounts > 0]
    shares = amounts / amounts.sum()
    return amounts @ (-np.log2(shares) if entropy else 1 - shares)


def gain(training, weights, sides, entropy=True):
    parts = [class_weights(training, weights * side) for side in sides]
    return (
        impurity(sum(parts), entropy) - sum(impurity(part, entropy) for part in parts)
    ) / weights.sum()


def values_at(values, weights):
    return np.unique(values[(weights > 0) & ~np.isnan(values)])


def multiway_tests(training, weights, column):
    """Each test as the values about its cut and a mask for each branch; blanks are in none."""
    values = training.matrix[:, column]
    present = values_at(values, weights)
    if training.n_categories[column] == 0:
        return [((low, high), [values <= low, values > low]) for low, high in pairwise(present)]
    return [(None, [values == code for code in present])] if len(present) > 1 else []


def binary_tests(training, weights, column):
    """The rows that go left under each of CART's tests, lowest cut first."""
    values = training.matrix[:, column]
    present, blank = values_at(values, weights), np.isnan(values)
    if training.n_categories[column]:
        subsets = (each for size in range(len(present) + 1) for each in combinations(present, size))
        lefts = [np.isin(values, subset) for subset in subsets]
    else:
        lefts = [values <= low for low in present]
    return [side for left in lefts for side in (left, left | blank)]


def share_out(weights, sides):
    """Each branch's weights, with the rows that are in no branch shared between them."""
    known = np.any(sides, axis=0)
    return [
        weights * np.where(known, side, weights[side].sum() / weights[known].sum())
        for side in sides
    ]


def children_of(tree, node, training, weights):
    """What the tree's own test does with a node's weights, and the branches' masks."""
    test = tree.node(node)
    values = training.matrix[:, test.column]
    if test.threshold is None:
        sides = [np.isin(values, branch.categories) for branch in test.branches]
    else:
        sides = [values <= test.threshold, values > test.threshold]
    if test.blank_branch is not None:
        sides[test.blank_branch] |= np.isnan(values)
    return share_out(weights, sides), sides


@dataclass
class Subtree:
    column: int | None = None
    threshold: float | None = None
    children: list = field(default_factory=list)  # one for every category
    weights: np.ndarray | None = None


class SlowC45:
    def __init__(self, training, min_cases, confidence):
        self.training, self.min_cases, self.confidence = training, min_cases, confidence
        self.weights = all_weights(training)
        sizes = [len(values_at(values, self.weights)) for values in training.matrix.T]
        if self.weights.all():
            sizes = training.n_categories
        self.many = (training.n_categories > 0) & (
            np.array(sizes) >= 0.3 * self.weights.sum() - 1e-6
        )
        self.root = self.grow(self.weights)
        self.collapse(self.root)
        self.prune(self.root, self.weights)

    def errors(self, weights):
        return weights.sum() - class_weights(self.training, weights).max()

    def candidate(self, weights, column):
        values, total = self.training.matrix[:, column], weights.sum()
        least = self.min_cases
        tenth = 0.1 * weights[~np.isnan(values)].sum() / self.training.n_classes
        if self.training.n_categories[column] == 0 and tenth > least:
            least = min(tenth, 25)
        tests = [
            (gain(self.training, weights, sides), cut, sides)
            for cut, sides in multiway_tests(self.training, weights, column)
            if sum(weights[side].sum() >= least - 1e-6 for side in sides) > 1
        ]
        if not tests:
            return None
        best, cut, sides = tests[0]
        for test in tests:
            if test[0] > best + 1e-6:
                best, cut, sides = test
        threshold = None
        if cut:
            best -= log2(len(tests)) / total
            if best < 1e-6:
                return None
            everywhere = values_at(values, self.weights)
            middle = (cut[0] + cut[1]) / 2 + (cut[1] - cut[0]) * 1e-9
            threshold = everywhere[(everywhere <= middle) & (everywhere < cut[1])].max()
        spread = impurity(np.array([weights[side].sum() for side in [*sides, np.isnan(values)]]))
        return Subtree(column, threshold), best, best * total / spread

    def divide(self, node, weights):
        values = self.training.matrix[:, node.column]
        if node.threshold is not None:
            return share_out(weights, [values <= node.threshold, values > node.threshold])
        return share_out(
            weights, [values == code for code in range(self.training.n_categories[node.column])]
        )

    def grow(self, weights):
        node, highest = Subtree(), 0
        if weights.sum() >= 2 * self.min_cases - 1e-6 and self.errors(weights) >= 1e-6:
            found = list(
                filter(None, (self.candidate(weights, each) for each in range(len(self.many))))
            )
            gains = [
                gain for test, gain, _ in found if self.many.all() or not self.many[test.column]
            ]
            for test, own_gain, ratio in found:
                if own_gain >= (np.mean(gains) if gains else inf) - 1e-3 and ratio > highest + 1e-6:
                    node, highest = test, ratio
        node.weights = weights
        if node.column is not None:
            node.children = [self.grow(part) for part in self.divide(node, weights)]
        return node

    def total(self, node, weights, cost):
        if not node.children:
            return cost(weights)
        return sum(
            map(lambda *own: self.total(*own, cost), node.children, self.divide(node, weights))
        )

    def collapse(self, node):
        if self.total(node, node.weights, self.errors) >= self.errors(node.weights) - 1e-3:
            node.children = []
        for child in node.children:
            self.collapse(child)

    def added_errors(self, n, e):
        if e < 1:
            base = n * (1 - self.confidence ** (1 / n))
            return base + e * (self.added_errors(n, 1) - base)
        if e + 0.5 >= n:
            return max(n - e, 0)
        z, f = NormalDist().inv_cdf(1 - self.confidence), (e + 0.5) / n
        return (
            n
            * (f + z * z / (2 * n) + z * sqrt(f / n - f * f / n + z * z / (4 * n * n)))
            / (1 + z * z / n)
            - e
        )

    def estimate(self, weights):
        errors = self.errors(weights)
        return errors + self.added_errors(weights.sum(), errors) if weights.any() else 0

    def prune(self, node, weights):
        node.weights = weights
        if not node.children:
            return
        parts = self.divide(node, weights)
        for child, part in zip(node.children, parts, strict=True):
            self.prune(child, part)
        most = max(part.sum() for part in parts)
        heaviest = [child for child in node.children if child.weights.sum() >= most - 1e-6][-1]
        standing, raised = (self.total(top, weights, self.estimate) for top in (node, heaviest))
        if self.estimate(weights) < min(standing, raised) + 0.1 + 1e-6:
            node.children = []
        elif raised < standing + 0.1 + 1e-6:
            node.column, node.threshold, node.children = (
                heaviest.column,
                heaviest.threshold,
                heaviest.children,
            )
            self.prune(node, weights)
