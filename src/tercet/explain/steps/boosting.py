"""The first rounds of gradient boosting: the learner's own trees, and the sums behind each leaf."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from tercet.arrays import Bools, Floats
from tercet.ensemble.fitted import BoostedTrees
from tercet.ensemble.links import outputs_of
from tercet.ensemble.trees import FlatTrees
from tercet.explain.conditions import Condition, split_conditions
from tercet.explain.steps.sheet import MOST_LINES, Sheet, factor, figure
from tercet.explain.wording import amount
from tercet.trainers.ensembles import AUTO, BoostingTrainer

ROUNDS = 3
MOST_ROWS = 10
MOST_CLASSES = 3  # whose trees are written out
# Where the user sets nothing: one sequence of small trees, which can be followed by hand.
BY_HAND: dict[str, Any] = {
    "learning_rate": 0.5,
    "max_depth": 2,
    "min_samples_leaf": 1,
    "l2_regularization": 1.0,
    "max_features": 1.0,
    "subsample": 1.0,
    "splitter": "best",
}


def boosting_steps(trainer: BoostingTrainer, sheet: Sheet, most: int | None) -> None:
    trainer.prepare(sheet.data)  # refuses a bad setting before any is replaced
    unset = {name: value for name, value in BY_HAND.items() if vars(trainer)[name] == AUTO}
    rounds = most or min(ROUNDS, ROUNDS if trainer.max_iter == AUTO else int(trainer.max_iter))
    trainer = replace(trainer, **unset, max_iter=rounds, early_stopping=False, n_members=1)
    boosted = cast(BoostedTrees, trainer.fit_encoded(sheet.data).model_.predictor)
    page = _BoostingPage(sheet, boosted, trainer)

    sheet.write("boost.method", rate=trainer.learning_rate, penalty=page.penalty)
    formulas = [sheet.say(f"boost.{boosted.link}_{part}") for part in ("output", "gradient")]
    sheet.work(*formulas, sheet.say("boost.leaf"))
    if boosted.link == "softmax":
        sheet.write("boost.shared_step", count=sheet.data.n_outputs, rate=page.rate)
    sheet.write("boost.plain")
    start = [figure(score) for score in boosted.baseline[:MOST_CLASSES]]
    sheet.write(f"boost.{boosted.link}_start", scores=start, label=page.name_of(0))
    page.write_loss()
    trees = boosted.trees
    scores = [int(trees.tree_values(tree)[0][0]) for tree in range(len(trees))]
    starts = np.flatnonzero(np.diff(scores) <= 0) + 1  # a round takes the scores in order
    for number, own in enumerate(np.split(np.arange(len(trees)), starts) if scores else (), 1):
        page.write_round(number, own.tolist())


class _BoostingPage:
    def __init__(self, sheet: Sheet, boosted: BoostedTrees, trainer: BoostingTrainer) -> None:
        self.sheet, self.trees, self.link = sheet, boosted.trees, boosted.link
        self.rate, self.penalty = float(trainer.learning_rate), float(trainer.l2_regularization)
        data = trainer.prepare(sheet.data)
        if self.link == "softmax":
            self.rate *= 1 - 1 / data.n_outputs
        self.matrix, self.labels = data.matrix, data.labels
        self.weights = np.ones(len(data.labels)) if data.weights is None else data.weights
        self.scores = np.tile(boosted.baseline, (len(data.labels), 1))
        self.first_output = data.n_outputs - self.trees.n_scores  # of two classes, the second

    def name_of(self, score: int) -> str:
        words = self.sheet.words
        return words.labels[self.first_output + score] if words.labels else words.target

    def write_loss(self) -> None:
        outputs = outputs_of(self.scores.copy(), self.link)
        if self.link == "identity":
            loss = float(self.weights @ (outputs[:, 0] - self.labels) ** 2)
            self.sheet.write("boost.squared_error", loss=figure(loss))
        else:
            own = outputs[np.arange(len(outputs)), self.labels].clip(1e-300)
            loss = np.average(-np.log(own), weights=self.weights)
            self.sheet.write("boost.log_loss", loss=figure(loss))

    def write_round(self, number: int, trees: list[int]) -> None:
        self.sheet.heading(2, "boost.round", number=number)
        outputs = outputs_of(self.scores.copy(), self.link)[:, self.first_output :]
        for place, tree in enumerate(trees):
            (score,), values = self.trees.tree_values(tree)
            root, before = self.trees.roots.item(tree), self.scores[:, score].copy()
            leaves = _leaves(self.trees, root, self.matrix)
            for leaf, _, rows in leaves:
                self.scores[rows, score] += values[leaf - root, 0]
            if place < MOST_CLASSES:
                if self.link == "softmax":
                    self.sheet.heading(3, "boost.tree", label=self.name_of(score))
                found = [(path, rows, values[leaf - root, 0]) for leaf, path, rows in leaves]
                self._write_tree(score, before, outputs[:, score], found)
        self.sheet.note_omitted(MOST_CLASSES, len(trees))
        self.write_loss()

    def _write_tree(
        self,
        score: int,
        before: Floats,
        outputs: Floats,
        leaves: list[tuple[list[Condition], Bools, float]],
    ) -> None:
        sheet, is_amount = self.sheet, self.link == "identity"
        targets = self.labels if is_amount else 1.0 * (self.labels == self.first_output + score)
        gradients = self.weights * (outputs - targets)
        curvatures = self.weights * (1 if is_amount else outputs * (1 - outputs))
        columns = {"y": targets, "F": before, "p": outputs, "g": gradients, "h": curvatures}
        if is_amount:
            del columns["p"]
        columns["F + v"] = self.scores[:, score]
        rows = [
            [number, *(figure(column[row]) for column in columns.values())]
            for row, number in enumerate(sheet.row_numbers[:MOST_ROWS])
        ]
        sheet.table([*sheet.headers("row"), *columns], rows)
        sheet.note_omitted(MOST_ROWS, len(targets))

        sheet.write("boost.leaves", count=len(leaves))
        lines = []
        for path, own, value in leaves[:MOST_LINES]:
            gradient, curvature = gradients[own].sum(), curvatures[own].sum()
            expected = -self.rate * gradient / (curvature + self.penalty or np.nan)
            working = (
                f"−{self.rate:g} × {factor(gradient)} / ({figure(curvature)} + {self.penalty:g})"
            )
            result = figure(expected)
            if not abs(value - expected) <= 1e-3 * (abs(expected) + abs(gradients).mean()):
                result += sheet.say("boost.learned", value=figure(value))
            count = int(own.sum())
            held = sheet.say("boost.leaf_rows", rows=amount(count), count=count)
            lines += [f"{sheet.words.conjunction(path)} {held}", f"    v = {working} = {result}"]
        sheet.work(*lines)
        sheet.note_omitted(MOST_LINES, len(leaves))


def _leaves(
    trees: FlatTrees, root: int, matrix: Floats
) -> list[tuple[int, list[Condition], Bools]]:
    """From left to right: each leaf, the conditions that lead to it, and its rows."""
    leaves, waiting = [], [(root, list[Condition](), np.ones(len(matrix), np.bool_))]
    while waiting:
        node, path, rows = waiting.pop()
        column = trees.column.item(node)
        if column < 0:
            leaves.append((node, path, rows))
            continue
        cells, cut = matrix[:, column], trees.threshold.item(node)
        is_blank, sides = np.isnan(cells), []
        if np.isnan(cut):
            threshold, goes_left = None, np.isin(cells, trees.left_categories(node))
            for side in (goes_left, ~goes_left):
                sides.append(tuple(np.unique(cells[rows & side & ~is_blank]).astype(int).tolist()))
        else:
            threshold, goes_left = cut, cells <= cut
        goes_left[is_blank] = blank_left = trees.blank_left.item(node)
        has_blanks = bool((rows & is_blank).any())
        left, right = split_conditions(column, threshold, sides, 1 - blank_left, has_blanks)
        child = trees.left.item(node)
        waiting.append((child + 1, [*path, right], rows & ~goes_left))
        waiting.append((child, [*path, left], rows & goes_left))
    return leaves
