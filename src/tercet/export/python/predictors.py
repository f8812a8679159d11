"""A handler for each predictor. It writes a function for the outputs, and returns its name."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any

import numpy as np

from tercet.arrays import Array
from tercet.ensemble import BoostedTrees, Forest, Scorecard
from tercet.ensemble.links import Link
from tercet.export.ensembles import TreeSum, line_tests
from tercet.export.machines import KernelExpansion
from tercet.export.python.module import PythonModule
from tercet.export.splits import ROOT, BinaryTree, BinaryTrees, CellTest
from tercet.export.values import WINNERS_EDGE, as_written
from tercet.features import Column
from tercet.features.scaling import BLANK
from tercet.model.predictor import Blend, Rescaled, Scaled
from tercet.network import Network
from tercet.runtime.terminal import printable
from tercet.svm import KernelMachine, SupportVectorModel
from tercet.svm.voting import LARGEST_LOG_ODDS, WINNER_LEAD, class_pairs
from tercet.tree import TIE, TreeStructure

_RELATIONS = {"blank": "is None", "filled": "is not None", "in": "==", "not in": "!="}


@singledispatch
def write_predictor(predictor: object, module: PythonModule) -> str:
    raise NotImplementedError(type(predictor))


@write_predictor.register
def _write_tree(tree: TreeStructure, module: PythonModule) -> str:
    binary, blending = BinaryTree.of(tree), []
    leaves = module.constant("LEAVES", binary.leaves.tolist())
    if binary.blends:
        module.helper("blend_blanks", TIE)
        used = {at: module.columns[at] for at in binary.columns}
        cells = [f"    {at}: {_coded(column)}," for at, column in used.items()]
        splits = module.constant("SPLITS", _split_rows(binary))
        blending = ["cells = {", *cells, "}", f"return blend_blanks(cells, {splits}, {leaves})"]
    blended = module.function("tree", blending) if blending else ""
    return module.function("tree", _tree_lines(binary, module, leaves, blended))


def _coded(column: Column) -> str:
    cell = f"row[{column.name!r}]"
    if not column.categories:
        return cell
    codes: dict[object, int | None] = {None: None}
    codes |= {x: code for code, x in enumerate(column.categories)}
    return f"{codes!r}.get({cell}, -1)"


def _tree_lines(tree: BinaryTree, module: PythonModule, leaves: str, blended: str) -> Iterator[str]:
    remarks = tree.remarks(module.labels)
    for depth, test, place in tree.outline(tree.roots[0]):
        indent = "    " * depth
        if test is not None:
            yield f"{indent}if {_condition(test, module.columns[test.column])}"
            indent += "    "
        if place is not None:
            answer = f"{blended}(row)" if place == ROOT else f"{leaves}[{place}]"
            yield f"{indent}return {answer}  # {printable(remarks[place])}"


def _condition(test: CellTest, column: Column) -> str:
    cell = f"row[{column.name!r}]"
    values = [repr(column.categories[code]) for code in test.categories]
    if test.threshold is not None:
        text = f"{cell} {test.relation} {test.threshold!r}:"
        text += f"  # {as_written(column, test.threshold)}" if column.kind != "numeric" else ""
    elif len(values) > 1:
        text = f"{cell} {test.relation} {{{', '.join(values)}}}:"
    else:
        text = " ".join([cell, _RELATIONS[test.relation], *values]) + ":"
    if test.takes_blanks:
        return f"{cell} is None or {text}"
    if test.takes_blanks is False and test.relation != "in":
        return f"{cell} is not None and {text}"
    return text


def _split_rows(trees: BinaryTrees) -> Iterator[tuple[Any, ...]]:
    for at, threshold, categories, *ways in trees.splits:
        yield at, categories if threshold is None else threshold, *ways


@write_predictor.register
def _write_boosted(boosted: BoostedTrees, module: PythonModule) -> str:
    return _write_sum(TreeSum.of(boosted.trees, boosted.baseline), module, boosted.link, None)


@write_predictor.register
def _write_forest(forest: Forest, module: PythonModule) -> str:
    return _write_sum(TreeSum.of(forest.trees), module, "identity", len(forest.trees))


def _write_sum(trees: TreeSum, module: PythonModule, link: Link, divisor: int | None) -> str:
    module.helper("softmax")
    module.helper("sum_trees")
    features = []
    for at, groups, _ in trees.features:
        column = module.columns[at]
        by_category = {column.categories[code]: x for code, x in (groups or {}).items()}
        features.append((column.name, None if groups is None else by_category))
    stored = {"ROOTS": trees.roots, "SPLITS": _split_rows(trees), "LEAVES": trees.leaves}
    data = [trees.start.tolist(), *(module.constant(*item) for item in stored.items())]
    return module.function("tree_sum", features, data, link, divisor)


@write_predictor.register
def _write_scorecard(card: Scorecard, module: PythonModule) -> str:
    module.helper("softmax")
    tables = []
    for table in card.tables:
        column, points = module.columns[table.column], table.points.tolist()
        lines = [(_condition(test, column), points[at]) for at, test in line_tests(table).items()]
        tables.append((lines, points[-1]))
    return module.function("scorecard", card, tables)


@write_predictor.register
def _write_scaled(scaled: Scaled, module: PythonModule) -> str:
    scaling, columns = scaled.scaling, module.columns
    parts = [scaling.fill, scaling.pivot, scaling.spread, scaling.center, scaling.factor]
    recipes = np.transpose(parts + [x for x in (scaling.low, scaling.high) if x is not None])
    numbers = zip((columns[at].name for at in scaling.numeric), recipes.tolist(), strict=True)
    indicators = [
        (columns[position].name, None if code == BLANK else columns[position].categories[code])
        for position, code in zip(scaling.indicator_column, scaling.indicator_code, strict=True)
    ]
    module.helper("scale")
    return module.function("scaled", numbers, indicators, write_predictor(scaled.inner, module))


@write_predictor.register
def _write_network(network: Network, module: PythonModule) -> str:
    module.helper("softmax")
    layers = [
        module.constant("LAYER", zip(_shortest(biases), _shortest(weights.T), strict=True))
        for weights, biases in network.layers
    ]
    return module.function("network", network, layers, WINNERS_EDGE)


def _shortest(singles: Array) -> Any:
    """Float32s as lists of the doubles that print with the same few digits."""
    return singles.astype(str).astype(float).tolist()


@write_predictor.register
def _write_decisions(machine: SupportVectorModel, module: PythonModule) -> str:
    """One for each pair of classes. An amount is the only one."""
    expansion = KernelExpansion.of(machine)
    vectors = [
        module.constant("VECTORS", expansion.vectors[x].tolist()) for x in expansion.by_class
    ]
    weights = module.constant(
        "WEIGHTS", (expansion.weights[x].T.tolist() for x in expansion.by_class)
    )
    intercepts = zip(expansion.pairs, machine.intercept.tolist(), strict=True)
    pairs = module.constant("INTERCEPTS", ((*pair, intercept) for pair, intercept in intercepts))
    return module.function("decisions", machine, vectors, weights, pairs)


@write_predictor.register
def _write_classifier(machine: KernelMachine, module: PythonModule) -> str:
    decisions, calibration = _write_decisions(machine, module), None
    pairs = module.constant("PAIRS", np.transpose(class_pairs(machine.n_classes)).tolist())
    if machine.has_probabilities:
        calibration = module.constant(
            "CALIBRATION", np.c_[machine.slopes, machine.offsets].tolist()
        )
    parts = (decisions, pairs, calibration, LARGEST_LOG_ODDS, WINNER_LEAD)
    return module.function("vote", machine.n_classes, *parts)


@write_predictor.register
def _write_rescaled(rescaled: Rescaled, module: PythonModule) -> str:
    return module.function("rescaled", rescaled, write_predictor(rescaled.inner, module))


@write_predictor.register
def _write_blend(blend: Blend, module: PythonModule) -> str:
    members = [write_predictor(member, module) for member in blend.members]
    return module.function("blend", members, blend.weights.tolist())
