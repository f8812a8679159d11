"""Sequential minimal optimisation, a pair of multipliers at a time."""

import numpy as np

from tercet.errors import ParameterError
from tercet.explain.steps.sheet import Sheet, factor, figure
from tercet.phrases import message
from tercet.svm.trace import PairTrace, SmoStep
from tercet.trainers.svm import SupportVectorTrainer, SVMTrainer

USUAL_STEPS = 10
MOST_MACHINES = 3  # all those of three classes
MOST_LINES = 20

FORMULAS = {
    "decision": "f(x) = Σ α y K(row, x) + b",
    "error": "E = f(x) − y",
    "curvature": "η = Kii + Kjj − 2 Kij",
    "move": "αj ← αj + yj (Ei − Ej) / η,  L ≤ αj ≤ H",
    "follow": "αi ← αi + yi yj (αj_old − αj)",
}


def svm_steps(trainer: SupportVectorTrainer, sheet: Sheet, most: int | None) -> None:
    if not isinstance(trainer, SVMTrainer):
        raise ParameterError(message("svm.steps_need_classes"))
    machines = trainer.trace(sheet.data, most or USUAL_STEPS)
    scaling, _ = sheet.data.scaled(trainer.scale, np.float64)
    sheet.describe_inputs(scaling, MOST_LINES)
    sheet.write("svm.method", kernel=trainer.kernel, C=trainer.C, tol=trainer.tol)
    rows = [[sheet.say(f"svm.{name}"), formula] for name, formula in FORMULAS.items()]
    sheet.table(sheet.headers("quantity", "formula"), rows, "<")
    if len(machines) > 1:
        sheet.write("svm.voting", count=len(machines), shown=min(len(machines), MOST_MACHINES))
    for machine in machines[:MOST_MACHINES]:
        labels = sheet.words.labels
        sheet.heading(
            2, "svm.machine", positive=labels[machine.positive], negative=labels[machine.negative]
        )
        for number, step in enumerate(machine.steps, 1):
            _write_step(sheet, number, step)
        _write_solution(sheet, machine, trainer.tol)


def _write_step(sheet: Sheet, number: int, step: SmoStep) -> None:
    i, j = (sheet.row_numbers[row] for row in step.rows)
    (y_i, y_j), (error_i, error_j) = step.labels, step.errors
    (old_i, old_j), (new_i, new_j) = map(figure, step.old), map(figure, step.new)
    difference = f"{figure(error_i)} − {factor(error_j)}"
    sheet.heading(3, "svm.step", number=number, i=i, j=j)
    sheet.work(
        sheet.say("svm.gap", gap=figure(step.gap)),
        f"y{i} = {y_i:+}, E{i} = {figure(error_i)};  y{j} = {y_j:+}, E{j} = {figure(error_j)}",
        f"η = {figure(step.curvature)}, L = {figure(step.low)}, H = {figure(step.high)}",
        f"α{j} = {old_j} + ({y_j:+}) × ({difference}) / {factor(step.curvature)} "
        f"= {figure(step.unclipped)}"
        + ("" if step.low <= step.unclipped <= step.high else sheet.say("svm.held", value=new_j)),
        f"α{i} = {old_i} + ({y_i * y_j:+}) × ({old_j} − {new_j}) = {new_i}",
    )


def _write_solution(sheet: Sheet, machine: PairTrace, tol: float) -> None:
    sheet.heading(3, "svm.solution")
    key = "svm.converged" if machine.gap < tol else "svm.stopped"
    sheet.write(key, count=machine.n_steps, gap=figure(machine.gap))
    sheet.write("svm.support", count=len(machine.support))
    vectors = zip(machine.support[:MOST_LINES], machine.labels, machine.multipliers, strict=False)
    rows = [[sheet.row_numbers[row], f"{y:+}", figure(alpha)] for row, y, alpha in vectors]
    sheet.table([*sheet.headers("row"), "y", "α"], rows, ">")
    sheet.note_omitted(len(rows), len(machine.support))

    lines = [f"b = {figure(machine.bias)}"]
    if len(sheet.row_numbers) <= MOST_LINES:
        by_row = dict(zip(machine.support, machine.multipliers, strict=True))
        every = [by_row.get(row, 0.0) for row in range(len(sheet.row_numbers))]
        lines.insert(0, f"α = {_vector(every)}")
    if machine.weights is not None:
        lines.insert(-1, f"w = Σ α y x = {_vector(machine.weights)}")
    sheet.work(*lines)


def _vector(values: list[float]) -> str:
    return f"({', '.join(map(figure, values[:MOST_LINES]))}{', …' * (len(values) > MOST_LINES)})"
