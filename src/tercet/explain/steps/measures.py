"""How each kind of tree scores a test, and how that arithmetic is written out."""

import math
from abc import ABC, abstractmethod
from functools import singledispatch
from typing import ClassVar

import numpy as np

from tercet.explain.steps.sheet import Sheet, figure, summed
from tercet.explain.wording import amount, percent
from tercet.tree import RegressionTree, Tree, TreeStructure
from tercet.tree.candidates import Candidate, Cut, Side

MOST_CLASSES = 8


class Measure(ABC):
    """The class variables are keys among the steps' phrases, except for the symbol."""

    name: ClassVar[str]
    symbol: ClassVar[str]  # of the impurity
    headers: ClassVar[tuple[str, ...]]  # of `figures`
    cut_header: ClassVar[str]
    tallied: ClassVar[str] = "classes"
    when_pure: ClassVar[str] = "pure"
    quality: ClassVar[str] = "accuracy"  # on validation rows

    def __init__(self, sheet: Sheet) -> None:
        self.words, self.say = sheet.words, sheet.say

    @abstractmethod
    def side_at(self, node: int) -> Side: ...

    @abstractmethod
    def tally(self, side: Side) -> str: ...

    @abstractmethod
    def impurity_line(self, rows: str, side: Side) -> str: ...

    @abstractmethod
    def validation_score(self, loss: float, weight: float) -> str: ...

    def figure(self, value: float) -> str:
        return f"{value:z.4f}"

    # As CART has it: the lowest impurity after the test wins.

    def of_cut(self, cut: Cut) -> float:
        return cut.impurity

    def score(self, candidate: Candidate) -> float:
        return candidate.after

    def figures(self, candidate: Candidate) -> tuple[float, ...]:
        return candidate.after, candidate.gain

    def score_lines(self, candidate: Candidate, weight: float) -> list[str]:
        name, after = self.words.name(candidate.column), self._averaged(candidate, weight)
        return [f"{self.symbol}_index(D, {name}) = {after} = {self.figure(candidate.after)}"]

    def _averaged(self, candidate: Candidate, weight: float) -> str:
        total, sides = amount(weight * candidate.known_share), candidate.sides
        return summed([f"{amount(s.weight)}/{total} × {self.figure(s.impurity)}" for s in sides])


class ClassMeasure(Measure):
    def __init__(self, tree: Tree, sheet: Sheet) -> None:
        super().__init__(sheet)
        self.tree = tree

    def side_at(self, node: int) -> Side:
        return Side((), self.tree.distribution(node), self.tree.impurities.item(node))

    def tally(self, side: Side) -> str:
        weights, present = side.class_weights, side.class_weights.nonzero()[0]
        counts = [f"{self.words.labels[c]}: {amount(weights[c])}" for c in present[:MOST_CLASSES]]
        return ", ".join([*counts, *["…"] * (len(present) > MOST_CLASSES)])

    def validation_score(self, loss: float, weight: float) -> str:
        return percent(max(1 - loss / weight, 0))


class GiniIndex(ClassMeasure):
    name, symbol, headers, cut_header = "gini", "Gini", ("gini_index", "decrease"), "gini_index"

    def impurity_line(self, rows: str, side: Side) -> str:
        squares = summed([f"({share})²" for share in _shares(side.class_weights.tolist())])
        return f"Gini({rows}) = 1 − ({squares}) = {self.figure(side.impurity)}"


class InformationGain(ClassMeasure):
    name, symbol, cut_header = "gain", "Ent", "gain"
    headers: ClassVar[tuple[str, ...]] = ("remaining", "gain")

    def impurity_line(self, rows: str, side: Side) -> str:
        return f"Ent({rows}) = {_entropy(side.class_weights.tolist())} = {side.impurity:z.4f}"

    def of_cut(self, cut: Cut) -> float:
        return cut.gain

    def score(self, candidate: Candidate) -> float:
        return candidate.gain

    def score_lines(self, candidate: Candidate, weight: float) -> list[str]:
        lines, gain = [], f"{candidate.before:z.4f} − ({self._averaged(candidate, weight)})"
        if _has_blanks(candidate):
            share = f"{amount(weight * candidate.known_share)}/{amount(weight)}"
            known = np.sum([side.class_weights for side in candidate.sides], axis=0)
            lines.append(self.say("tree.known", share=share))
            lines.append(self.impurity_line("D′", Side((), known, candidate.before)))
            gain = f"{share} × ({gain})"
        if candidate.charge:
            lines.append(self.say("tree.charge", charge=candidate.charge))
            gain += f" − log₂({len(candidate.cuts)})/{amount(weight)}"
        name = self.words.name(candidate.column)
        return [*lines, f"Gain(D, {name}) = {gain} = {candidate.gain:z.4f}"]


class GainRatio(InformationGain):
    name, headers = "ratio", ("gain", "information", "ratio")

    def score(self, candidate: Candidate) -> float:
        return candidate.gain_ratio

    def figures(self, candidate: Candidate) -> tuple[float, ...]:
        return candidate.gain, candidate.split_information, candidate.gain_ratio

    def score_lines(self, candidate: Candidate, weight: float) -> list[str]:
        name, parts = self.words.name(candidate.column), [side.weight for side in candidate.sides]
        if _has_blanks(candidate):  # they are one more branch
            parts.append(weight * (1 - candidate.known_share))
        gain, information, ratio = map(self.figure, self.figures(candidate))
        return [
            *super().score_lines(candidate, weight),
            f"IV({name}) = {_entropy(parts)} = {information}",
            f"Gain_ratio(D, {name}) = {gain} / {information} = {ratio}",
        ]


class VarianceIndex(Measure):
    name, symbol, cut_header = "variance", "Var", "variance_after"
    headers, tallied = ("variance_after", "decrease"), "amounts"
    when_pure, quality = "one_amount", "rmse"

    def __init__(self, tree: RegressionTree, sheet: Sheet) -> None:
        super().__init__(sheet)
        self.tree = tree

    def side_at(self, node: int) -> Side:
        tree = self.tree
        return Side((), tree.weights[[node]], tree.variances.item(node), tree.means.item(node))

    def tally(self, side: Side) -> str:
        return f"ȳ = {figure(side.mean)}"

    def impurity_line(self, rows: str, side: Side) -> str:
        squares, variance = figure(side.impurity * side.weight), figure(side.impurity)
        return f"Var({rows}) = Σ (y − ȳ)² / |D| = {squares} / {amount(side.weight)} = {variance}"

    def validation_score(self, loss: float, weight: float) -> str:
        return figure(math.sqrt(max(loss, 0) / weight))

    def figure(self, value: float) -> str:
        return figure(value)


@singledispatch
def measure_for(tree: TreeStructure, sheet: Sheet) -> Measure:
    raise NotImplementedError


@measure_for.register
def _(tree: Tree, sheet: Sheet) -> Measure:
    if tree.criterion == "gini":
        return GiniIndex(tree, sheet)
    return GainRatio(tree, sheet) if tree.has_empty_branches else InformationGain(tree, sheet)


measure_for.register(RegressionTree, VarianceIndex)


def _has_blanks(candidate: Candidate) -> bool:
    return candidate.known_share < 1 - 1e-9


def _shares(weights: list[float]) -> list[str]:
    return [f"{amount(weight)}/{amount(sum(weights))}" for weight in weights if weight > 0]


def _entropy(weights: list[float]) -> str:
    return f"−({summed([f'{share} log₂ {share}' for share in _shares(weights)])})"
