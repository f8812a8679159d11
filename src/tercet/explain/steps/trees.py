"""Growing and pruning a tree, as a teacher would set it out."""

from itertools import groupby
from typing import cast

import numpy as np

from tercet.explain.answers import node_answers
from tercet.explain.conditions import Condition, branch_conditions, split_conditions
from tercet.explain.outline import Paths
from tercet.explain.steps.measures import Measure, measure_for
from tercet.explain.steps.pruning import write_pruning
from tercet.explain.steps.sheet import MOST_LINES, Sheet
from tercet.explain.text import tree_text
from tercet.explain.wording import amount
from tercet.model import Model, Predictor
from tercet.trainers.trees import TreeTrainer
from tercet.tree.candidates import Candidate
from tercet.tree.trace import NodeStep, Trace

SMALL_TABLE = 1_000  # rows; a larger table's nodes each take pages
NODES_OF_SMALL_TABLE, NODES_OF_LARGE_TABLE = 40, 7
MOST_WORKED = 8  # candidates whose arithmetic is written out at one node
MOST_CUTS = 20


def tree_steps(trainer: TreeTrainer, sheet: Sheet, most: int | None) -> None:
    data = sheet.data
    usual = NODES_OF_SMALL_TABLE if len(data.labels) <= SMALL_TABLE else NODES_OF_LARGE_TABLE
    trace = trainer.trace(data, most or usual)
    measure = measure_for(trace.grown, sheet)

    sheet.write(f"method.{measure.name}")
    sheet.work(*sheet.say(f"method.{measure.name}_formulas").splitlines())
    growth = _Growth(sheet, trace, measure)
    for step in trace.nodes:
        if step.candidates or step.node == 0:  # a plain leaf is settled under its parent
            growth.write_node(step)
    if unwritten := int(np.count_nonzero(trace.grown.column[len(trace.nodes) :] >= 0)):
        sheet.write("tree.more_nodes", count=unwritten)
    for pruning, decisions in groupby(trace.prunings, lambda step: step.method):
        write_pruning(sheet, trace, measure, pruning, list(decisions))

    sheet.heading(2, "tree.result")
    tree = cast(Predictor, trace.tree)
    model = Model(trainer.learner, data.schema, data.target_type, tree, target=data.target)
    lines = tree_text(trace.tree, model, sheet.say.lang).split("\n")
    sheet.work(*lines[:MOST_LINES])
    sheet.note_omitted(MOST_LINES, len(lines))
    sheet.write(f"tree.{data.target_type.task}_leaves")


class _Growth:
    def __init__(self, sheet: Sheet, trace: Trace, measure: Measure) -> None:
        self.sheet, self.words, self.say, self.measure = sheet, sheet.words, sheet.say, measure
        self.steps, self.tree, self.paths = trace.nodes, trace.grown, Paths(trace.grown)
        self.preferred = trace.preferred
        self.answers = node_answers(trace.grown, sheet.words)

    def write_node(self, step: NodeStep) -> None:
        sheet, whole = self.sheet, self.measure.side_at(step.node)
        path, weight = self.words.conjunction(self.paths[step.node].values()), whole.weight
        sheet.heading(2, "tree.node", node=step.node + 1, path=path)
        sheet.write("tree.holds", rows=self.words.rows(weight), classes=self.measure.tally(whole))
        sheet.work(self.measure.impurity_line("D", whole))

        ranked = sorted(step.candidates, key=lambda c: (c.column != step.chosen, -c.gain))
        for candidate in sorted(ranked[:MOST_WORKED], key=lambda c: c.column):
            self._write_candidate(candidate, weight)
        if ranked:
            sheet.heading(3, "tree.choice")
            self._write_comparison(sorted(ranked[:MOST_LINES], key=lambda c: c.column))
            sheet.note_omitted(MOST_LINES, len(ranked))
        if step.chosen is None:
            sheet.write("tree.stops", outcome=self._outcome(step.node))
        else:
            self._write_choice(step, ranked[0])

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
                self.measure.tally(side),
                amount(side.weight),
                self.measure.figure(side.impurity),
            ]
            for condition, side in zip(
                self._conditions(candidate)[:MOST_LINES], candidate.sides, strict=False
            )
        ]
        header = [*sheet.headers("branch", self.measure.tallied, "rows"), self.measure.symbol]
        sheet.table(header, rows, "<<>")
        sheet.note_omitted(MOST_LINES, len(candidate.sides))
        sheet.work(*self.measure.score_lines(candidate, weight))

    def _write_cuts(self, candidate: Candidate) -> None:
        best = sorted(candidate.cuts, key=lambda cut: -cut.gain)[:MOST_CUTS]
        listed = []
        for cut in sorted(best, key=lambda cut: cut.threshold):
            left, _ = split_conditions(
                candidate.column, cut.threshold, [(), ()], cut.blank_branch, True
            )
            listed.append([self.words.answer(left), self.measure.figure(self.measure.of_cut(cut))])
        key = "tree.cuts" if len(best) == len(candidate.cuts) else "tree.best_cuts"
        self.sheet.write(key, count=len(candidate.cuts), shown=len(best))
        across = min(len(listed), 4)
        listed += [["", ""]] * (-len(listed) % across)
        down = len(listed) // across
        rows = [[cell for pair in listed[row::down] for cell in pair] for row in range(down)]
        header = self.sheet.headers("cut", self.measure.cut_header)
        self.sheet.table(header * across, rows, "<>" * across)

    def _write_comparison(self, candidates: list[Candidate]) -> None:
        headers, rows = self.measure.headers, []
        for candidate in candidates:
            is_binary = candidate.cuts or any(len(s.categories) > 1 for s in candidate.sides)
            test = self.words.test(self._conditions(candidate)[0]) if is_binary else None
            figures = map(self.measure.figure, self.measure.figures(candidate))
            remark = "" if candidate.eligible else self.say("tree.ineligible")
            rows.append([test or self.words.name(candidate.column), *figures, remark])
        header = [*self.sheet.headers("candidate", *headers), ""]
        if not any(row[-1] for row in rows):
            header, rows = header[:-1], [row[:-1] for row in rows]
        self.sheet.table(header, rows, "<" + ">" * len(headers) + "<")

    def _write_choice(self, step: NodeStep, chosen: Candidate) -> None:
        node, name = self.tree.node(step.node), self.words.name(chosen.column)
        score = self.measure.figure(self.measure.score(chosen))
        if step.average_gain is not None:
            self.sheet.write("tree.average", average=step.average_gain)
        self.sheet.write(f"method.{self.measure.name}_choice", column=name, score=score)
        if step.tied:
            others = [self.words.name(column) for column in step.tied]
            why = "preferred" if chosen.column in self.preferred else "first"
            self.sheet.write(f"tree.tie_{why}", column=name, others=others)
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
        leaf = self.say("tree.leaf", label=self.answers.text(node))
        stop = self.steps[node].stop if node < len(self.steps) else None
        if stop is None:
            return leaf
        why = self.say(f"stop.{self.measure.when_pure if stop == 'pure' else stop}")
        return self.say("tree.because", leaf=leaf, why=why)
