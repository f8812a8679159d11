"""The three fitted shapes as steps of a query. Each ends with the step `answers`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import singledispatch
from typing import Any

from tercet.export.forks import Forks
from tercet.export.sql.cells import add_inputs
from tercet.export.sql.query import Query, indented, lines, numbered, total
from tercet.export.sql.trees import add_tree
from tercet.model import Model
from tercet.network import Network
from tercet.tree.routing import TIE
from tercet.tree.structure import Tree


@singledispatch
def add_steps(fitted: object, model: Model, query: Query) -> None:
    raise NotImplementedError


@add_steps.register
def _add_tree(tree: Tree, model: Model, query: Query) -> None:
    probabilities = add_tree(query, Forks.of(tree), model)
    tied = f"{query.greatest(list(probabilities))} * (1 - {TIE})"
    query.step("ranked", "probabilities", probabilities | {"best": tied})
    query.step("answers", "ranked", {"class": _first_best(probabilities)} | probabilities)


@add_steps.register
def _add_network(network: Network, model: Model, query: Query) -> None:
    """Layers go two at a time. A stored row holds one unit's weights, both in and out.

    Written out term by term, they would take the engines longer to plan than to run.
    """
    activation = {
        "relu": query.greatest(["{0}", "0"]),
        "tanh": "tanh({0})",
        "sigmoid": f"1 / (1 + {_exp(query, '-' + query.greatest(['{0}', '-100']))})",
    }[network.activation]
    source, values, layers = "inputs", add_inputs(query, model), network.layers
    for depth in range(1, len(layers) + 1, 2):
        weights, biases = layers[depth - 1]
        if depth == len(layers):
            sums = [
                total([str(b), *_products(values, w)])
                for w, b in zip(weights.T, biases, strict=True)
            ]
            query.step(
                source := "scores",
                "inputs" if depth == 1 else f"layer_{depth - 1}",
                numbered("x", sums),
            )
        else:
            out_weights, out_biases = layers[depth]
            incoming, outgoing = numbered("w", weights), numbered("v", out_weights.T)
            query.table(f"weights_{depth}", {"bias": biases} | incoming | outgoing)
            unit = activation.format(total(["bias", *_products(values, incoming)]))
            query.step(
                f"layer_{depth}",
                f"{source} CROSS JOIN weights_{depth}",
                {"unit": unit} | _same(outgoing),
            )
            sums = [f"{b!s} + sum(unit * {v})" for v, b in zip(outgoing, out_biases, strict=True)]
            if depth + 1 < len(layers):
                sums = list(map(activation.format, sums))
            query.sums(source := f"layer_{depth + 1}", f"layer_{depth}", numbered("x", sums))
        values = list(numbered("x", sums))
    if network.output == "sigmoid":
        logs = {name: _log_sigmoid(query, name) for name in values}
        query.step("log_outputs", source, logs)
        source = "log_outputs"
    _add_softmax(query, source, values)


def _add_softmax(query: Query, source: str, scores: Sequence[str]) -> None:
    query.step("ranked", source, _same(scores) | {"best": query.greatest(scores)})
    powers = numbered("p", (_exp(query, f"{score} - best") for score in scores))
    query.step("powers", "ranked", {"class": _first_best(scores)} | powers)
    query.step("summed", "powers", _same(["class", *powers]) | {"whole": total(list(powers))})
    query.step("answers", "summed", _same(["class"]) | {p: f"{p} / whole" for p in powers})


def _first_best(scores: Iterable[str]) -> str:
    cases = (f"WHEN {score} >= best THEN {code}" for code, score in enumerate(scores))
    return lines("CASE", indented(lines(*cases)), "END")


def _exp(query: Query, power: str) -> str:
    """PostgreSQL takes an underflow for an error."""
    return f"exp({query.greatest([power, '-100'])})"


def _log_sigmoid(query: Query, z: str) -> str:
    return f"-{query.greatest([f'-{z}', '0'])} - ln(1 + {_exp(query, f'-abs({z})')})"


def _products(values: Iterable[str], weights: Iterable[Any]) -> list[str]:
    return [f"{value} * {weight!s}" for value, weight in zip(values, weights, strict=True)]


def _same(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}
