"""The three fitted shapes as steps of a query. Each ends with the step `answers`."""

from collections.abc import Iterable
from functools import partial, singledispatch
from typing import Any

import numpy as np

from tercet.arrays import Floats32
from tercet.export.forks import Forks
from tercet.export.machines import Expansion
from tercet.export.sql.cells import add_inputs
from tercet.export.sql.query import Query, indented, lines, numbered, total
from tercet.export.sql.trees import add_tree
from tercet.model import Model
from tercet.network import Network
from tercet.svm import KernelMachine
from tercet.svm.voting import LARGEST_LOG_ODDS, WINNERS_LEAD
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
    activation = {
        "relu": query.greatest(["{0}", "0"]),
        "tanh": "tanh({0})",
        "sigmoid": f"1 / (1 + {_exp(query, '-' + query.greatest(['{0}', '-100']))})",
    }[network.activation]
    source, values, layers = "inputs", add_inputs(query, model), network.layers
    for depth in range(2, len(layers) + 1, 2):
        terms = _add_units(query, depth - 1, source, layers[depth - 2 : depth], activation)
        sums = numbered("x", terms if depth == len(layers) else map(activation.format, terms))
        query.sums(f"layer_{depth}", f"layer_{depth - 1}", sums)
        source, values = f"layer_{depth}", list(sums)
    if len(layers) % 2:
        weights, biases = layers[-1]
        units = zip(weights.T, biases, strict=True)
        sums = numbered("x", (total([str(bias), *_products(values, w)]) for w, bias in units))
        query.step("scores", source, sums)
        source, values = "scores", list(sums)

    log = {"softmax": str, "sigmoid": partial(_log_sigmoid, query)}[network.output]
    query.step("ranked", source, _same(values) | {"best": query.greatest(values)})
    powers = numbered("p", (_exp(query, f"{log(score)} - {log('best')}") for score in values))
    query.step("powers", "ranked", {"class": _first_best(values)} | powers)
    _add_shares(query, "powers", list(powers))


def _add_units(
    query: Query, depth: int, source: str, layers: list[tuple[Floats32, Floats32]], activation: str
) -> list[str]:
    """One layer as a row a unit, with its weights in and out. Returns the next layer's sums.

    Written out term by term, two layers would take an engine longer to plan than to run.
    """
    (weights, biases), (next_weights, next_biases) = layers
    incoming, outgoing = numbered("w", weights), numbered("v", next_weights.T)
    query.table(f"weights_{depth}", {"bias": biases} | incoming | outgoing)
    unit = activation.format(total(["bias", *_products(numbered("x", incoming), incoming)]))
    columns = {"unit": unit} | _same(outgoing)
    query.step(f"layer_{depth}", f"{source} CROSS JOIN weights_{depth}", columns)
    return [f"{bias!s} + sum(unit * {v})" for v, bias in zip(outgoing, next_biases, strict=True)]


@add_steps.register
def _add_machine(machine: KernelMachine, model: Model, query: Query) -> None:
    inputs, expansion = add_inputs(query, model), Expansion.of(machine)
    vector, weights = numbered("s", expansion.vectors.T), numbered("v", expansion.weights.T)
    owners = np.repeat(np.arange(machine.n_classes), expansion.counts)
    query.table("support", {"owner": owners} | vector | weights)
    kernel = {"kernel": _kernel(query, machine, inputs, list(vector))}
    query.step("kernels", "inputs CROSS JOIN support", kernel | _same(["owner", *weights]))
    sums = {v: f"sum(kernel * {v})" for v in weights}
    query.sums("class_sums", "kernels", _same(["owner"]) | sums, "owner")
    decisions = {
        f"d{a}_{b}": f"{bias} + sum(CASE owner WHEN {a} THEN v{b} WHEN {b} THEN v{a + 1} ELSE 0 END)"
        for (a, b), bias in zip(expansion.pairs, machine.intercept, strict=True)
    }
    query.sums("decisions", "class_sums", decisions)

    votes = _by_class(
        machine, "CASE WHEN {} > 0 THEN 1 ELSE 0 END", "CASE WHEN {} > 0 THEN 0 ELSE 1 END"
    )
    ballots = numbered("votes", map(total, votes))
    log_odds = _log_odds(query, machine, decisions)
    query.step("ballots", "decisions", ballots | log_odds)
    query.step(
        "ranked", "ballots", _same(ballots | log_odds) | {"best": query.greatest(list(ballots))}
    )
    if not log_odds:
        query.step("answers", "ranked", {"class": _first_best(ballots)})
        return
    odds_against = _by_class(machine, "exp(-{})", "exp({})")
    strengths = numbered("p", (f"1 / ({total(['1', *odds])})" for odds in odds_against))
    query.step("strengths", "ranked", {"class": _first_best(ballots)} | strengths)
    _add_winners_lead(query, list(strengths))


def _kernel(query: Query, machine: KernelMachine, inputs: list[str], vector: list[str]) -> str:
    squares = total([f"({x} - {s}) * ({x} - {s})" for x, s in zip(inputs, vector, strict=True)])
    product = total(_products(inputs, vector))
    affine = f"{machine.gamma} * ({product}) + {machine.coef0}"
    return {
        "rbf": _exp(query, f"-{machine.gamma} * ({squares})"),
        "linear": product,
        "poly": f"power({affine}, {machine.degree})",
        "sigmoid": f"tanh({affine})",
    }[machine.kernel]


def _by_class(machine: KernelMachine, as_first: str, as_second: str) -> list[list[str]]:
    """For each class, a term from the column of each pair that it is in."""
    classes = range(machine.n_classes)
    return [
        [as_second.format(f"d{a}_{c}") for a in classes[:c]]
        + [as_first.format(f"d{c}_{b}") for b in classes[c + 1 :]]
        for c in classes
    ]


def _log_odds(query: Query, machine: KernelMachine, decisions: Iterable[str]) -> dict[str, str]:
    if machine.slopes is None or machine.offsets is None:
        return {}
    held = f"{query.dialect.least}({{}}, {LARGEST_LOG_ODDS})"
    return {
        name: query.greatest([held.format(f"{slope} * {name} + {offset}"), f"-{LARGEST_LOG_ODDS}"])
        for name, slope, offset in zip(decisions, machine.slopes, machine.offsets, strict=True)
    }


def _add_winners_lead(query: Query, strengths: list[str]) -> None:
    """The class that won the vote is made the most probable."""
    others = [f"CASE class WHEN {c} THEN 0 ELSE {p} END" for c, p in enumerate(strengths)]
    lead = f"{WINNERS_LEAD} * {query.greatest(others)}"
    query.step("rivals", "strengths", _same(["class", *strengths]) | {"to_win": lead})
    raised = {
        p: f"CASE class WHEN {c} THEN {query.greatest([p, 'to_win'])} ELSE {p} END"
        for c, p in enumerate(strengths)
    }
    query.step("raised", "rivals", _same(["class"]) | raised)
    _add_shares(query, "raised", strengths)


def _add_shares(query: Query, source: str, parts: list[str]) -> None:
    query.step("summed", source, _same(["class", *parts]) | {"whole": total(parts)})
    query.step("answers", "summed", _same(["class"]) | {p: f"{p} / whole" for p in parts})


def _first_best(scores: Iterable[str]) -> str:
    cases = (f"WHEN {score} >= best THEN {code}" for code, score in enumerate(scores))
    return lines("CASE", indented(lines(*cases)), "END")


def _exp(query: Query, power: str) -> str:
    """PostgreSQL takes an underflow for an error."""
    return f"exp({query.greatest([power, '-100'])})"


def _log_sigmoid(query: Query, z: str) -> str:
    return f"({query.dialect.least}({z}, 0) - ln(1 + {_exp(query, f'-abs({z})')}))"


def _products(values: Iterable[str], weights: Iterable[Any]) -> list[str]:
    return [f"{value} * {weight!s}" for value, weight in zip(values, weights, strict=True)]


def _same(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}
