"""The first weight updates of a network: forward, loss, backward, and the new weights."""

import numpy as np

from tercet.arrays import Array
from tercet.explain.steps.sheet import MOST_TERMS, Sheet, factor, figure, summed
from tercet.network.settings import NetworkSettings
from tercet.network.trace import LayerStep, WeightUpdate
from tercet.trainers.network import BPNNRegressionTrainer, NetworkTrainer

USUAL_UPDATES = 2
MOST_ROWS, MOST_UNITS = 5, 10  # of any table

ACTIVATIONS = {"relu": "max(z, 0)", "tanh": "tanh(z)", "sigmoid": "1 / (1 + exp(−z))"}
SLOPES = {"relu": "[z > 0]", "tanh": "(1 − h²)", "sigmoid": "h (1 − h)"}
OUTPUTS = {"softmax": "exp(z) / Σ exp(z)", "sigmoid": ACTIVATIONS["sigmoid"], "linear": "z"}
LOSSES_AND_DELTAS = {
    ("cross_entropy", "softmax"): ("−Σ t ln y", "y − t"),
    ("cross_entropy", "sigmoid"): ("−Σ (t ln y + (1 − t) ln(1 − y))", "y − t"),
    ("squared_error", "softmax"): ("½ Σ (y − t)²", "y ((y − t) − Σ y (y − t))"),
    ("squared_error", "sigmoid"): ("½ Σ (y − t)²", "(y − t) y (1 − y)"),
    ("squared_error", "linear"): ("½ (y − t)²", "y − t"),
}


def network_steps(trainer: NetworkTrainer, sheet: Sheet, most: int | None) -> None:
    scaling, trace = trainer.trace(sheet.data, most or USUAL_UPDATES)
    sizes = [scaling.width, *trace.settings.hidden_layer_sizes, sheet.data.n_outputs]
    sheet.write("network.shape", sizes="-".join(map(str, sizes)))
    sheet.describe_inputs(scaling, MOST_UNITS)
    if isinstance(trainer, BPNNRegressionTrainer) and trainer.scale_target:
        units = trainer.target_units_
        sheet.write("network.standard_units", center=factor(units.center), unit=figure(units.unit))
    _write_method(sheet, trace.settings)
    if max(sizes) > MOST_UNITS or len(trace.updates[0].rows) > MOST_ROWS:
        sheet.write("network.excerpt", rows=MOST_ROWS, units=MOST_UNITS)
    for number, update in enumerate(trace.updates, 1):
        rows = sheet.words.rows(len(update.rows))
        sheet.heading(2, "network.update", number=number, epoch=update.epoch, rows=rows)
        page = _UpdatePage(sheet, trace.settings, update)
        page.write_forward()
        page.write_backward()
        page.write_new_weights()


def _write_method(sheet: Sheet, settings: NetworkSettings) -> None:
    loss, delta = LOSSES_AND_DELTAS[settings.loss, settings.output]
    formulas = {
        "sum": "z = Σ x w + b",
        "hidden": f"h = {ACTIVATIONS[settings.activation]}",
        "output": f"y = {OUTPUTS[settings.output]}",
        "loss": f"E = {loss}",
        "output_delta": f"δ = ∂E/∂z = {delta}",
        "hidden_delta": f"δ = {SLOPES[settings.activation]} Σ w δ′",
        "gradient": "g = mean(x δ)"
        + " + λ w" * (settings.alpha > 0)
        + " + γ w / ‖W‖" * (settings.group_lasso > 0),
        "step": "w ← w − η g",
    }
    if not _is_plain_descent(settings):
        formulas["step"] = "w ← w − η v,  v ← μ v + g"
    if settings.solver == "adam":
        formulas["step"] = "w ← w − η m / (√v + ε)"
    rows = [
        [sheet.say(f"network.{name}"), formula]
        for name, formula in formulas.items()
        if settings.hidden_layer_sizes or not name.startswith("hidden")
    ]
    sheet.table(sheet.headers("quantity", "formula"), rows, "<")
    sheet.write("network.symbols")
    if settings.solver == "adam":
        sheet.write("network.adam")
    for name in ("momentum", "alpha", "group_lasso", "weight_decay", "dropout"):
        if (value := getattr(settings, name)) and (name, settings.solver) != ("momentum", "adam"):
            sheet.write(f"network.{name}", value=value)


def _is_plain_descent(settings: NetworkSettings) -> bool:
    return settings.solver != "adam" and not (settings.momentum or settings.weight_decay)


class _UpdatePage:
    def __init__(self, sheet: Sheet, settings: NetworkSettings, update: WeightUpdate) -> None:
        self.sheet, self.settings, self.update = sheet, settings, update
        self.rows = [sheet.row_numbers[row] for row in update.rows[:MOST_ROWS]]
        self.values = [update.inputs, *(layer.values for layer in update.layers)]
        counts = [range(1, min(values.shape[1], MOST_UNITS) + 1) for values in self.values]
        self.units = [[f"x{unit}" for unit in counts[0]]]  # the names in each layer
        for depth, count in enumerate(counts[1:-1]):
            self.units.append([f"h{unit}" + "′" * depth for unit in count])
        is_amount = settings.output == "linear"
        outputs = [sheet.data.target or "y"] if is_amount else sheet.words.labels
        self.units.append(outputs[:MOST_UNITS])

    def write_forward(self) -> None:
        sheet, update = self.sheet, self.update
        sheet.heading(3, "network.forward")
        self._by_row("x", 0, update.inputs)
        for depth, layer in enumerate(update.layers, 1):
            sheet.write("network.first_sum", layer=self._name(depth), row=self.rows[0])
            products = _products(self.values[depth - 1][0], layer.weights[:, 0])
            sheet.work(f"z = {products} + {factor(layer.biases[0])} = {figure(layer.sums[0, 0])}")
            self._by_row("z", depth, layer.sums)
            self._by_row("y" if layer is update.layers[-1] else "h", depth, layer.values)
        sheet.heading(3, "network.loss_title")
        self._by_row("t", -1, update.targets)
        is_penalised = self.settings.alpha or self.settings.group_lasso
        key = "network.penalised_loss" if is_penalised else "network.mean_loss"
        sheet.write(key, loss=figure(update.loss))

    def write_backward(self) -> None:
        self.sheet.heading(3, "network.backward")
        for depth in range(len(self.update.layers), 0, -1):
            self.sheet.write("network.deltas", layer=self._name(depth))
            self._by_row("δ", depth, self.update.layers[depth - 1].deltas)

    def write_new_weights(self) -> None:
        sheet = self.sheet
        sheet.heading(3, "network.new_weights")
        sheet.write("network.rate", rate=self.update.learning_rate)
        for depth, layer in enumerate(self.update.layers, 1):
            sheet.write("network.weights", layer=self._name(depth))
            self._by_input("before", depth, layer.weights, layer.biases)
            self._by_input("gradient", depth, layer.weight_gradient, layer.bias_gradient)
            if _is_plain_descent(self.settings):
                sheet.work(self._first_step(layer))
            self._by_input("after", depth, layer.new_weights, layer.new_biases)

    def _first_step(self, layer: LayerStep) -> str:
        old, slope = figure(layer.weights[0, 0]), factor(layer.weight_gradient[0, 0])
        rate, new = self.update.learning_rate, figure(layer.new_weights[0, 0])
        return self.sheet.say("network.first_step", working=f"{old} − {rate:.4g} × {slope} = {new}")

    def _name(self, depth: int) -> str:
        is_last = depth == len(self.update.layers)
        return self.sheet.say("network.output_layer" if is_last else "network.layer", depth=depth)

    def _by_row(self, symbol: str, depth: int, matrix: Array) -> None:
        names = [self.sheet.say("sheet.row", row=row) for row in self.rows]
        self._matrix(symbol, names, self.units[depth], matrix)

    def _by_input(self, title: str, depth: int, weights: Array, biases: Array) -> None:
        names = [*self.units[depth - 1], "b"]
        matrix = np.vstack([weights[:MOST_UNITS], biases])
        self._matrix(self.sheet.say(f"header.{title}"), names, self.units[depth], matrix)

    def _matrix(self, corner: str, rows: list[str], columns: list[str], matrix: Array) -> None:
        cells = matrix[: len(rows), : len(columns)].tolist()
        lines = [[name, *map(figure, row)] for name, row in zip(rows, cells, strict=True)]
        self.sheet.table([corner, *columns], lines)


def _products(values: Array, weights: Array) -> str:
    pairs = zip(values[: MOST_TERMS + 1], weights, strict=False)
    return summed([f"{factor(value)} × {factor(weight)}" for value, weight in pairs])
