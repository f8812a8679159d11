"""A network as steps of a query, two layers at a time."""

from tercet.arrays import Floats32
from tercet.export.sql.formulas import add_best, add_link, add_shares, products, safe_exp, sigmoid
from tercet.export.sql.query import Outputs, Query, numbered, same, total
from tercet.export.values import WINNERS_EDGE
from tercet.network import Network


def add_network(network: Network, query: Query, inputs: Outputs) -> Outputs:
    activation = {
        "relu": query.greatest(["{0}", "0"]),
        "tanh": "tanh({0})",
        "sigmoid": sigmoid(query, "{0}"),
    }[network.activation]
    values, layers = inputs, network.layers
    for depth in range(2, len(layers) + 1, 2):
        units, terms = _add_units(query, depth - 1, values, layers[depth - 2 : depth], activation)
        sums = numbered("p", terms if depth == len(layers) else map(activation.format, terms))
        values = Outputs(query.sums(f"layer_{depth}", units, sums), list(sums))
    if len(layers) % 2:
        weights, biases = layers[-1]
        last = zip(weights.T, biases, strict=True)
        scores = (total([str(bias), *products(values.columns, w)]) for w, bias in last)
        values = query.outputs("scores", values.step, scores)
    if network.output != "sigmoid":
        return add_link(query, values, "softmax" if network.output == "softmax" else "identity")
    powers = (
        f"CASE WHEN {x} >= best THEN {1 + WINNERS_EDGE} "
        f"ELSE {safe_exp(query, f'{_log_sigmoid(query, x)} - {_log_sigmoid(query, "best")}')} END"
        for x in values.columns
    )
    return add_shares(query, query.outputs("powers", add_best(query, "ranked", values), powers))


def _add_units(
    query: Query,
    depth: int,
    inputs: Outputs,
    layers: list[tuple[Floats32, Floats32]],
    activation: str,
) -> tuple[str, list[str]]:
    """One layer as a row a unit, with its weights in and out; and the next layer's sums.

    Written out term by term, two layers would take an engine longer to plan than to run.
    """
    (weights, biases), (next_weights, next_biases) = layers
    incoming, outgoing = numbered("w", weights), numbered("v", next_weights.T)
    stored = query.table(f"weights_{depth}", {"bias": biases} | incoming | outgoing)
    unit = activation.format(total(["bias", *products(inputs.columns, incoming)]))
    columns = {"unit": unit} | same(outgoing)
    units = query.step(f"layer_{depth}", f"{inputs.step} CROSS JOIN {stored}", columns)
    onward = zip(outgoing, next_biases, strict=True)
    return units, [f"{bias!s} + sum(unit * {v})" for v, bias in onward]


def _log_sigmoid(query: Query, z: str) -> str:
    return f"({query.dialect.least}({z}, 0) - ln(1 + {safe_exp(query, f'-abs({z})')}))"
