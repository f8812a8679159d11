"""The decisions of one method of pruning, as a table."""

from tercet.explain.steps.measures import Measure
from tercet.explain.steps.sheet import MOST_LINES, Sheet
from tercet.tree.trace import PruningStep, Trace


def write_pruning(
    sheet: Sheet, trace: Trace, measure: Measure, method: str, steps: list[PruningStep]
) -> None:
    sheet.heading(2, f"pruning.{method}_title")
    sheet.write(f"pruning.{method}")
    costs = ["as_leaf", "as_subtree", *["as_branch"] * (steps[0].as_branch is not None)]
    figures = [
        [measure.figure(c) for c in (s.as_leaf, s.as_subtree, s.as_branch) if c is not None]
        for s in steps
    ]
    summary = {}
    if trace.validation and method.startswith("reduced_error"):
        weight, loss, pruned_loss = trace.validation
        sheet.write(f"pruning.{measure.quality}", rows=sheet.words.rows(weight))
        figures = [
            [measure.validation_score(each, weight) for each in losses]
            for losses in _whole_losses(steps, loss, method)
        ]
        summary = {
            "before": measure.validation_score(loss, weight),
            "after": measure.validation_score(pruned_loss, weight),
        }
    nearest_root = set(sorted(steps, key=lambda step: step.node)[:MOST_LINES])
    rows = [
        [
            f"{step.node + 1} ({sheet.words.name(trace.grown.column[step.node])})",
            *own,
            sheet.say(f"pruning.{step.action}"),
        ]
        for step, own in zip(steps, figures, strict=True)
        if step in nearest_root
    ]
    sheet.table(sheet.headers("node", *costs, "decision"), rows, "<" + ">" * len(costs) + "<")
    sheet.note_omitted(len(rows), len(steps))
    if summary:
        sheet.write(f"pruning.{measure.quality}_result", **summary)


def _whole_losses(steps: list[PruningStep], loss: float, method: str) -> list[tuple[float, float]]:
    """At each step, the whole tree's loss with the node as a leaf, and with its test."""
    is_growing, losses = method == "reduced_error_pre", []
    loss = steps[0].as_leaf if is_growing else loss
    for step in steps:
        elsewhere = loss - (step.as_leaf if is_growing else step.as_subtree)
        losses.append((elsewhere + step.as_leaf, elsewhere + step.as_subtree))
        loss = losses[-1][step.action == "keep"]
    return losses
