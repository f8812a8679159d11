"""C4.5 against the trees that Weka's J48 printed."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from tercet.tree.algorithms import C45, grow, prune
from tercet.tree.training_rows import TrainingRows

TABLES = """adult car credit-g hypothyroid iris letter mushroom optdigits penguins segment shuttle
soybean spambase vehicle vote weather weather-numeric"""
LINE = re.compile(r"((?:\|   )*)(.+?) (<=|>|=) (.+?)(?:: (.+) \(([\d.]+)(?:/([\d.]+))?\))?")


def coded(frame):
    """Examples, with categories and classes in sorted order, and their names."""
    columns, vocabularies = [], []
    for name, cells in frame.items():
        numbers = pd.to_numeric(cells, errors="coerce")
        if name != frame.columns[-1] and numbers.count() == cells.count():
            columns.append(numbers.to_numpy(float))
            vocabularies.append([])
        else:
            codes, values = pd.factorize(cells, sort=True)
            columns.append(np.where(codes < 0, np.nan, codes))
            vocabularies.append(list(values))
    *sizes, n_classes = map(len, vocabularies)
    matrix, labels = np.column_stack(columns[:-1]), columns[-1].astype(np.int32)
    return TrainingRows(matrix, np.int32(sizes), labels, n_classes), vocabularies


def branches(tree, names, vocabularies, node, depth=0):
    """Each line that J48 would print: depth, column, sign, value, class, weight and errors."""
    test, classes = tree.node(node), vocabularies[-1]
    if test.threshold is None:
        values = vocabularies[test.column]
        children = {branch.categories[0]: branch.child for branch in test.branches}
        assert sorted([*children, *tree.empty_branches(node)]) == list(range(len(values)))
        ways = [("=", value, children.get(code)) for code, value in enumerate(values)]
    else:
        low, high = test.branches
        ways = [("<=", test.threshold, low.child), (">", test.threshold, high.child)]
    for sign, value, child in ways:
        head = (depth, names[test.column], sign, value)
        if child is None:
            yield *head, classes[test.label], 0.0, 0.0
        elif (leaf := tree.node(child)).column is None:
            errors = leaf.weight - tree.distribution(child).max()
            yield *head, classes[leaf.label], leaf.weight, errors
        else:
            yield *head, None, 0.0, 0.0
            yield from branches(tree, names, vocabularies, child, depth + 1)


def assert_same_as_printed(tree, names, vocabularies, text):
    ours = branches(tree, names, vocabularies, 0)
    for number, (line, own) in enumerate(zip(text.strip().splitlines(), ours, strict=True)):
        bars, column, sign, value, label, weight, errors = LINE.fullmatch(line).groups()
        value = value if sign == "=" else pytest.approx(float(value), abs=1e-6)
        weights = [pytest.approx(float(x or 0), abs=0.00501) for x in (weight, errors)]
        assert own == (len(bars) // 4, column, sign, value, label, *weights), number


@pytest.mark.parametrize("name", TABLES.split())
def test_c45_gives_the_tree_that_j48_gives(shared, name):
    path = next((shared / "data").glob(f"[rt]e*/{name}.csv*"))
    frame = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
    training, vocabularies = coded(frame)
    tree = prune(C45(), grow(C45(), training, 2), training)

    tree.check(training.n_categories, training.n_classes)
    text = (shared / "reference" / "j48" / f"{name}.txt").read_text("utf-8")
    assert_same_as_printed(tree, frame.columns, vocabularies, text)
    assert json.loads((shared / "reference" / "j48.json").read_text("utf-8"))[name] == {
        "leaves": tree.n_leaves,
        "nodes": tree.n_nodes,
        "correct": (tree.likeliest(training.matrix, 2) == training.labels).sum(),
        "rows": len(frame),
    }
