"""A network as steps of a query, two layers at a time."""

from tercet.arrays import Floats32
from tercet.export.sql.cells import add_inputs
from tercet.export.sql.formulas import add_shares, first_best, products, safe_exp, same
from tercet.export.sql.query import Query, numbered, total
from tercet.model import Model
from tercet.network import Network


def add_network(network: Network, model: Model, query: Query) -> None:
    activation = {
        "relu": query.greatest(["{0}", "0"]),
        "tanh": "tanh({0})",
        "sigmoid": f"1 / (1 + {safe_exp(query, '-' + query.greatest(['{0}', '-100']))})",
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
        sums = numbered("x", (total([str(bias), *products(values, w)]) for w, bias in units))
        query.step("scores", source, sums)
        source, values = "scores", list(sums)

    log = _log_sigmoid(query, "{0}") if network.output == "sigmoid" else "{0}"
    query.step("ranked", source, same(values) | {"best": query.greatest(values)})
    powers = numbered(
        "p", (safe_exp(query, f"{log.format(x)} - {log.format('best')}") for x in values)
    )
    query.step("powers", "ranked", {"class": first_best(values)} | powers)
    add_shares(query, "powers", list(powers))


def _add_units(
    query: Query, depth: int, source: str, layers: list[tuple[Floats32, Floats32]], activation: str
) -> list[str]:
    """One layer as a row a unit, with its weights in and out. Returns the next layer's sums.

    Written out term by term, two layers would take an engine longer to plan than to run.
    """
    (weights, biases), (next_weights, next_biases) = layers
    incoming, outgoing = numbered("w", weights), numbered("v", next_weights.T)
    query.table(f"weights_{depth}", {"bias": biases} | incoming | outgoing)
    unit = activation.format(total(["bias", *products(numbered("x", incoming), incoming)]))
    columns = {"unit": unit} | same(outgoing)
    query.step(f"layer_{depth}", f"{source} CROSS JOIN weights_{depth}", columns)
    return [f"{bias!s} + sum(unit * {v})" for v, bias in zip(outgoing, next_biases, strict=True)]


def _log_sigmoid(query: Query, z: str) -> str:
    return f"({query.dialect.least}({z}, 0) - ln(1 + {safe_exp(query, f'-abs({z})')}))"
