"""An SVM as steps of a query, over a table of its support vectors."""

from collections.abc import Iterable

import numpy as np

from tercet.export.machines import KernelExpansion
from tercet.export.sql.dialects import exact
from tercet.export.sql.formulas import add_shares, first_best, products, safe_exp
from tercet.export.sql.query import Outputs, Query, numbered, same, total
from tercet.svm import KernelMachine, SupportVectorModel
from tercet.svm.voting import LARGEST_LOG_ODDS, WINNER_LEAD


def add_classifier(machine: KernelMachine, query: Query, inputs: Outputs) -> Outputs:
    """The probabilities or, if it has none, the votes."""
    decisions = add_decisions(machine, query, inputs)
    log_odds = _log_odds(query, machine, decisions.columns)
    votes = _by_class(machine, "CAST({} > 0 AS INTEGER)", "CAST({} <= 0 AS INTEGER)")
    ballots = numbered("votes", map(total, votes))
    counted = query.step("ballots", decisions.step, ballots | log_odds)
    if not log_odds:
        return Outputs(counted, list(ballots))
    most = {"best": query.greatest(list(ballots))}
    ranked = query.step("ranked", counted, same(ballots | log_odds) | most)
    odds_against = _by_class(machine, "exp(-{})", "exp({})")
    strengths = numbered("p", (f"1 / ({total(['1', *odds])})" for odds in odds_against))
    step = query.step("strengths", ranked, {"class": first_best(ballots)} | strengths)
    return _add_winners_lead(query, Outputs(step, list(strengths)))


def add_decisions(machine: SupportVectorModel, query: Query, inputs: Outputs) -> Outputs:
    """The columns are d0_1 for the classes 0 and 1, and so on. An amount is the only one."""
    expansion = KernelExpansion.of(machine)
    vector, weights = numbered("s", expansion.vectors.T), numbered("v", expansion.weights.T)
    owners = np.repeat(np.arange(len(expansion.counts)), expansion.counts)
    support = query.table("support", {"owner": owners} | vector | weights)
    kernel = {"kernel": _kernel(query, machine, inputs.columns, list(vector))}
    pairs = f"{inputs.step} CROSS JOIN {support}"
    kernels = query.step("kernels", pairs, kernel | same(["owner", *weights]))
    sums = {v: f"sum(kernel * {v})" for v in weights}
    class_sums = query.sums("class_sums", kernels, same(["owner"]) | sums, "owner")
    decisions = {
        f"d{a}_{b}": f"sum(CASE owner WHEN {a} THEN v{b} WHEN {b} THEN v{a + 1} ELSE 0 END)"
        f" + {exact(intercept)}"
        for (a, b), intercept in zip(expansion.pairs, machine.intercept.tolist(), strict=True)
    }
    return Outputs(query.sums("decisions", class_sums, decisions), list(decisions))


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
