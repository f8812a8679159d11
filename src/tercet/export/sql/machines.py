"""An SVM as steps of a query, over a table of its support vectors."""

import numpy as np

from tercet.export.machines import KernelExpansion
from tercet.export.sql.formulas import SIDES, add_shares, first_best, products, safe_exp
from tercet.export.sql.query import Outputs, Query, lines, numbered, same, total
from tercet.svm import KernelMachine, SupportVectorModel
from tercet.svm.voting import LARGEST_LOG_ODDS, WINNER_LEAD


def add_classifier(machine: KernelMachine, query: Query, inputs: Outputs) -> Outputs:
    """The probabilities or, if it has none, the votes."""
    contests = f"{_add_pairs(machine, query, inputs)} CROSS JOIN {SIDES}"
    own = {
        "class": "CASE side WHEN 0 THEN class_a ELSE class_b END",
        "votes": "CASE WHEN decision > 0 THEN 1 - side ELSE side END",
    }
    sums = {"votes": "sum(votes)"}
    if machine.has_probabilities:
        held = f"{query.dialect.least}(slope * decision + shift, {LARGEST_LOG_ODDS})"
        own["odds"] = f"exp((2 * side - 1) * {query.greatest([held, f'-{LARGEST_LOG_ODDS}'])})"
        sums["strength"] = "1 / (1 + sum(odds))"
    tallies = query.step("contests", contests, own)
    tallies = query.sums("tallies", tallies, same(["class"]) | sums, "class")

    def by_class(prefix: str, value: str) -> dict[str, str]:
        codes = range(machine.n_classes)
        return numbered(prefix, (f"max(CASE class WHEN {c} THEN {value} END)" for c in codes))

    ballots = by_class("votes", "votes")
    if not machine.has_probabilities:
        return Outputs(query.sums("ballots", tallies, ballots), list(ballots))
    strengths = by_class("p", "strength")
    counted = query.sums("ballots", tallies, ballots | strengths | {"best": "max(votes)"})
    step = query.step("strengths", counted, {"class": first_best(ballots)} | same(strengths))
    return _add_winners_lead(query, Outputs(step, list(strengths)))


def add_amount(machine: SupportVectorModel, query: Query, inputs: Outputs) -> Outputs:
    return query.outputs("amount", _add_pairs(machine, query, inputs), ["decision"])


def _add_pairs(machine: SupportVectorModel, query: Query, inputs: Outputs) -> str:
    """The `decision` between each pair of classes, as a row: as columns they would be too many."""
    expansion = KernelExpansion.of(machine)
    vector, weights = numbered("s", expansion.vectors.T), numbered("v", expansion.weights.T)
    owners = np.repeat(np.arange(len(expansion.counts)), expansion.counts)
    support = query.table("support", {"owner": owners} | vector | weights)
    kernel = {"kernel": _kernel(query, machine, inputs.columns, list(vector))}
    meetings = f"{inputs.step} CROSS JOIN {support}"
    kernels = query.step("kernels", meetings, kernel | same(["owner", *weights]))
    sums = {v: f"sum(kernel * {v})" for v in weights}
    class_sums = query.sums("class_sums", kernels, same(["owner"]) | sums, "owner")

    # A decision adds one of these sums from each of its classes to its intercept. The three meet
    # by grouping, since SQLite would scan a table at every look-up.
    first, second = np.transpose(expansion.pairs)
    facts = {"class_a": first, "class_b": second, "decision": machine.intercept}
    if isinstance(machine, KernelMachine) and machine.has_probabilities:
        facts |= {"slope": np.asarray(machine.slopes), "shift": np.asarray(machine.offsets)}
    rivals = query.table("rival_numbers", {"rival": range(len(weights))})
    chosen = " ".join(f"WHEN {rival} THEN {v}" for rival, v in enumerate(weights))
    halves = dict.fromkeys(facts, "0") | {
        "class_a": f"{query.dialect.least}(owner, rival)",
        "class_b": query.greatest(["owner", "rival + 1"]),
        "decision": f"CASE rival {chosen} END",
    }
    body = lines(
        query.select(same(facts)),
        f"FROM {inputs.step} CROSS JOIN {query.table('pairs', facts)}",
        "UNION ALL",
        query.select(halves),
        f"FROM {class_sums} CROSS JOIN {rivals}",
    )
    pair = ["class_a", "class_b"]
    totals = {name: f"sum({name})" for name in facts} | same(pair)
    return query.sums("decisions", query.add("terms", body), totals, *pair)


def _kernel(query: Query, machine: SupportVectorModel, inputs: list[str], vector: list[str]) -> str:
    squares = total([f"({x} - {s}) * ({x} - {s})" for x, s in zip(inputs, vector, strict=True)])
    product = total(products(inputs, vector))
    affine = f"{machine.gamma} * ({product}) + {machine.coef0}"
    return {
        "rbf": safe_exp(query, f"-{machine.gamma} * ({squares})"),
        "linear": product,
        "poly": f"power({affine}, {machine.degree})",
        "sigmoid": f"tanh({affine})",
    }[machine.kernel]


def _add_winners_lead(query: Query, strengths: Outputs) -> Outputs:
    """The class that won the vote is made the most probable."""
    by_class = list(enumerate(strengths.columns))
    others = [f"CASE class WHEN {c} THEN 0 ELSE {p} END" for c, p in by_class]
    lead = {"to_win": f"{WINNER_LEAD} * {query.greatest(others)}"}
    rivals = query.step("rivals", strengths.step, same(["class", *strengths.columns]) | lead)
    raised = (
        f"CASE class WHEN {c} THEN {query.greatest([p, 'to_win'])} ELSE {p} END"
        for c, p in by_class
    )
    return add_shares(query, query.outputs("raised", rivals, raised))
