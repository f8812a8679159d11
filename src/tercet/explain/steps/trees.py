"""Growing and pruning a tree, as a teacher would set it out."""

from itertools import groupby

import numpy as np

from tercet.arrays import Floats
from tercet.explain.conditions import Condition, branch_conditions, split_conditions
from tercet.explain.outline import Paths
from tercet.explain.steps.sheet import Sheet, summed
from tercet.explain.text import tree_text
from tercet.explain.wording import amount
from tercet.model import Model
from tercet.trainers.trees import TreeTrainer
from tercet.tree.candidates import Candidate
from tercet.tree.trace import NodeStep, PruningStep, Trace

SMALL_TABLE = 1_000  # rows; a larger table's nodes each take pages
NODES_OF_SMALL_TABLE, NODES_OF_LARGE_TABLE = 40, 7
MOST_WORKED = 8  # candidates whose arithmetic is written out at one node
MOST_CUTS = 20
MOST_CLASSES = 8
MOST_LINES = 40  # of any table


def tree_steps(trainer: TreeTrainer, sheet: Sheet, most: int | None) -> None:
    data = sheet.data
    usual = NODES_OF_SMALL_TABLE if len(data.labels) <= SMALL_TABLE else NODES_OF_LARGE_TABLE
    trace = trainer.trace(data, most or usual)
    method = "gini" if trace.grown.criterion == "gini" else "gain"
    method = "ratio" if trainer.learner == "c45" else method

    sheet.write(f"method.{method}")
    sheet.work(*sheet.say(f"method.{method}_formulas").splitlines())
    growth = _Growth(sheet, trace, method)
    for step in trace.nodes:
        if step.candidates or step.node == 0:  # a plain leaf is settled under its parent
            growth.write_node(step)
    if unwritten := int(np.count_nonzero(trace.grown.column[len(trace.nodes) :] >= 0)):
        sheet.write("tree.more_nodes", count=unwritten)
    for pruning, decisions in groupby(trace.prunings, lambda step: step.method):
        _write_pruning(sheet, trace, pruning, list(decisions))

    sheet.heading(2, "tree.result")
    model = Model(trainer.learner, data.schema, data.target_type, trace.tree)
    lines = tree_text(trace.tree, model, sheet.say.lang).split("\n")
    sheet.work(*lines[:MOST_LINES])
    sheet.note_omitted(MOST_LINES, len(lines))
    sheet.write("tree.leaf_figures")


class _Growth:
    def __init__(self, sheet: Sheet, trace: Trace, method: str) -> None:
        self.sheet, self.words, self.say = sheet, sheet.words, sheet.say
        self.steps, self.tree, self.paths = trace.nodes, trace.grown, Paths(trace.grown)
        self.method = method
        self.impurity = "Gini" if method == "gini" else "Ent"

    def write_node(self, step: NodeStep) -> None:
        sheet, weights = self.sheet, self.tree.distribution(step.node)
        path = self.words.conjunction(self.paths[step.node].values())
        sheet.heading(2, "tree.node", node=step.node + 1, path=path)
        sheet.write("tree.holds", rows=self.words.rows(weights.sum()), classes=self._tally(weights))
        sheet.work(self._impurity_line("D", weights, self.tree.impurities[step.node]))

        ranked = sorted(step.candidates, key=lambda c: (c.column != step.chosen, -c.gain))
        for candidate in sorted(ranked[:MOST_WORKED], key=lambda c: c.column):
            self._write_candidate(candidate, weights.sum())
        if ranked:
            sheet.heading(3, "tree.choice")
            self._write_comparison(sorted(ranked[:MOST_LINES], key=lambda c: c.column))
            sheet.note_omitted(MOST_LINES, len(ranked))
        if step.chosen is None:
            sheet.write("tree.stops", outcome=self._outcome(step.node))
        else:
            self._write_choice(step, ranked[0])

    def _tally(self, weights: Floats) -> str:
        present = weights.nonzero()[0]
        counts = [f"{self.words.labels[c]}: {amount(weights[c])}" for c in present[:MOST_CLASSES]]
        return ", ".join([*counts, *["…"] * (len(present) > MOST_CLASSES)])

    def _impurity_line(self, rows: str, weights: Floats, value: float) -> str:
        shares = [f"{amount(weight)}/{amount(weights.sum())}" for weight in weights[weights > 0]]
        if self.method == "gini":
            return f"Gini({rows}) = 1 − ({summed([f'({p})²' for p in shares])}) = {value:.4f}"
        return f"Ent({rows}) = −({summed([f'{p} log₂ {p}' for p in shares])}) = {abs(value):.4f}"

    def _conditions(self, candidate: Candidate) -> list[Condition]:
        categories = [side.categories for side in candidate.sides]
        blank = candidate.blank_branch
        return split_conditions(candidate.column, candidate.threshold, categories, blank, True)

    def _write_candidate(self, candidate: Candidate, weight: float) -> None:
        sheet = self.sheet
        sheet.heading(3, "tree.candidate", column=self.words.name(candidate.column))
        if candidate.cuts:
            self._write_cuts(candidate)
        rows = [
            [
                self.words.answer(condition),
                self._tally(side.class_weights),
                amount(side.class_weights.sum()),
                f"{abs(side.impurity):.4f}",
            ]
            for condition, side in zip(
                self._conditions(candidate)[:MOST_LINES], candidate.sides, strict=False
            )
        ]
        sheet.table([*sheet.headers("branch", "classes", "rows"), self.impurity], rows, "<<>")
        sheet.note_omitted(MOST_LINES, len(candidate.sides))
        sheet.work(*self._score_lines(candidate, weight))

    def _write_cuts(self, candidate: Candidate) -> None:
        best = sorted(candidate.cuts, key=lambda cut: -cut.gain)[:MOST_CUTS]
        listed = []
        for cut in sorted(best, key=lambda cut: cut.threshold):
            left, _ = split_conditions(
                candidate.column, cut.threshold, [(), ()], cut.blank_branch, True
            )
            score = cut.impurity if self.method == "gini" else cut.gain
            listed.append([self.words.answer(left), f"{score:.4f}"])
        key = "tree.cuts" if len(best) == len(candidate.cuts) else "tree.best_cuts"
        self.sheet.write(key, count=len(candidate.cuts), shown=len(best))
        across = min(len(listed), 4)
        listed += [["", ""]] * (-len(listed) % across)
        down = len(listed) // across
        rows = [[cell for pair in listed[row::down] for cell in pair] for row in range(down)]
        header = self.sheet.headers("cut", "gini_index" if self.method == "gini" else "gain")
        self.sheet.table(header * across, rows, "<>" * across)

    def _score_lines(self, candidate: Candidate, weight: float) -> list[str]:
        name = self.words.name(candidate.column)
        parts = [side.class_weights.sum() for side in candidate.sides]
        total = amount(weight * candidate.known_share)
        sides = zip(parts, candidate.sides, strict=True)
        after = summed([f"{amount(part)}/{total} × {abs(s.impurity):.4f}" for part, s in sides])
        if self.method == "gini":
            return [f"Gini_index(D, {name}) = {after} = {candidate.after:.4f}"]
        lines, gain = [], f"{abs(candidate.before):.4f} − ({after})"
        if candidate.known_share < 1 - 1e-9:
            share = f"{total}/{amount(weight)}"
            lines.append(self.say("tree.known", share=share))
            known = np.sum([side.class_weights for side in candidate.sides], axis=0)
            lines.append(self._impurity_line("D′", known, candidate.before))
            parts.append(weight * (1 - candidate.known_share))  # blanks are a branch in IV
            gain = f"{share} × ({gain})"
        if candidate.charge:
            lines.append(self.say("tree.charge", charge=candidate.charge))
            gain += f" − log₂({len(candidate.cuts)})/{amount(weight)}"
        lines.append(f"Gain(D, {name}) = {gain} = {candidate.gain:.4f}")
        if candidate.gain_ratio is not None:
            shares = [f"{amount(part)}/{amount(weight)}" for part in parts]
            information = f"{candidate.split_information:.4f}"
            lines += [
                f"IV({name}) = −({summed([f'{p} log₂ {p}' for p in shares])}) = {information}",
                f"Gain_ratio(D, {name}) = {candidate.gain:.4f} / {information} "
                f"= {candidate.gain_ratio:.4f}",
            ]
        return lines

    def _write_comparison(self, candidates: list[Candidate]) -> None:
        fields = {
            "gain": {"after": "remaining", "gain": "gain"},
            "gini": {"after": "gini_index", "gain": "decrease"},
            "ratio": {"gain": "gain", "split_information": "information", "gain_ratio": "ratio"},
        }[self.method]
        rows = []
        for candidate in candidates:
            is_binary = candidate.cuts or any(len(s.categories) > 1 for s in candidate.sides)
            test = self.words.test(self._conditions(candidate)[0]) if is_binary else None
            figures = [f"{getattr(candidate, field):.4f}" for field in fields]
            remark = "" if candidate.eligible else self.say("tree.ineligible")
            rows.append([test or self.words.name(candidate.column), *figures, remark])
        header = [*self.sheet.headers("candidate", *fields.values()), ""]
        if not any(row[-1] for row in rows):
            header, rows = header[:-1], [row[:-1] for row in rows]
        self.sheet.table(header, rows, "<" + ">" * len(fields) + "<")

    def _write_choice(self, step: NodeStep, chosen: Candidate) -> None:
        node, name = self.tree.node(step.node), self.words.name(chosen.column)
        score = {"gain": chosen.gain, "gini": chosen.after, "ratio": chosen.gain_ratio}[self.method]
        if step.average_gain is not None:
            self.sheet.write("tree.average", average=step.average_gain)
        self.sheet.write(f"method.{self.method}_choice", column=name, score=score)
        if node.threshold != chosen.threshold and node.threshold is not None:
            self.sheet.write("tree.snapped", value=self.words.value(chosen.column, node.threshold))
        rows = [
            [self.words.test(condition), self._outcome(branch.child)]
            for condition, branch in zip(branch_conditions(node), node.branches, strict=True)
        ]
        self.sheet.table(self.sheet.headers("branch", "outcome"), rows[:MOST_LINES], "<")
        self.sheet.note_omitted(MOST_LINES, len(rows))

    def _outcome(self, node: int) -> str:
        if self.tree.column[node] >= 0:
            return self.say("tree.continues", node=node + 1)
        leaf = self.say("tree.leaf", label=self.words.labels[self.tree.labels[node]])
        stop = self.steps[node].stop if node < len(self.steps) else None
        return self.say("tree.because", leaf=leaf, why=self.say(f"stop.{stop}")) if stop else leaf


def _write_pruning(sheet: Sheet, trace: Trace, method: str, steps: list[PruningStep]) -> None:
    sheet.heading(2, f"pruning.{method}_title")
    sheet.write(f"pruning.{method}")
    costs = ["as_leaf", "as_subtree", *["as_branch"] * (steps[0].as_branch is not None)]
    nearest_root = set(sorted(steps, key=lambda step: step.node)[:MOST_LINES])
    rows = [
        [
            f"{step.node + 1} ({sheet.words.name(trace.grown.column[step.node])})",
            *(f"{getattr(step, cost):.4f}" for cost in costs),
            sheet.say(f"pruning.{step.action}"),
        ]
        for step in steps
        if step in nearest_root
    ]
    sheet.table(sheet.headers("node", *costs, "decision"), rows, "<" + ">" * len(costs) + "<")
    sheet.note_omitted(len(rows), len(steps))
