"""An SVM as steps of a query, over a table of its support vectors."""

from collections.abc import Iterable

import numpy as np

from tercet.export.machines import Expansion
from tercet.export.sql.cells import add_inputs
from tercet.export.sql.formulas import add_shares, first_best, products, safe_exp, same
from tercet.export.sql.query import Query, numbered, total
from tercet.model import Model
from tercet.svm import KernelMachine
from tercet.svm.voting import LARGEST_LOG_ODDS, WINNER_LEAD


def add_machine(machine: KernelMachine, model: Model, query: Query) -> None:
    log_odds = _log_odds(query, machine, _add_decisions(query, machine, model))
    votes = _by_class(machine, "CAST({} > 0 AS INTEGER)", "CAST({} <= 0 AS INTEGER)")
    ballots = numbered("votes", map(total, votes))
    query.step("ballots", "decisions", ballots | log_odds)
    most = query.greatest(list(ballots))
    query.step("ranked", "ballots", same(ballots | log_odds) | {"best": most})
    if not log_odds:
        query.step("answers", "ranked", {"class": first_best(ballots)})
        return
    odds_against = _by_class(machine, "exp(-{})", "exp({})")
    strengths = numbered("p", (f"1 / ({total(['1', *odds])})" for odds in odds_against))
    query.step("strengths", "ranked", {"class": first_best(ballots)} | strengths)
    _add_winners_lead(query, list(strengths))


def _add_decisions(query: Query, machine: KernelMachine, model: Model) -> list[str]:
    """The step `decisions`. Returns its columns: d0_1 for the classes 0 and 1, and so on."""
    inputs, expansion = add_inputs(query, model), Expansion.of(machine)
    vector, weights = numbered("s", expansion.vectors.T), numbered("v", expansion.weights.T)
    owners = np.repeat(np.arange(machine.n_classes), expansion.counts)
    query.table("support", {"owner": owners} | vector | weights)
    kernel = {"kernel": _kernel(query, machine, inputs, list(vector))}
    query.step("kernels", "inputs CROSS JOIN support", kernel | same(["owner", *weights]))
    sums = {v: f"sum(kernel * {v})" for v in weights}
    query.sums("class_sums", "kernels", same(["owner"]) | sums, "owner")
    decisions = {
        f"d{a}_{b}": f"sum(CASE owner WHEN {a} THEN v{b} WHEN {b} THEN v{a + 1} ELSE 0 END)"
        f" + {intercept}"
        for (a, b), intercept in zip(expansion.pairs, machine.intercept, strict=True)
    }
    query.sums("decisions", "class_sums", decisions)
    return list(decisions)


def _kernel(query: Query, machine: KernelMachine, inputs: list[str], vector: list[str]) -> str:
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


def _add_winners_lead(query: Query, strengths: list[str]) -> None:
    """The class that won the vote is made the most probable."""
    others = [f"CASE class WHEN {c} THEN 0 ELSE {p} END" for c, p in enumerate(strengths)]
    lead = f"{WINNER_LEAD} * {query.greatest(others)}"
    query.step("rivals", "strengths", same(["class", *strengths]) | {"to_win": lead})
    raised = {
        p: f"CASE class WHEN {c} THEN {query.greatest([p, 'to_win'])} ELSE {p} END"
        for c, p in enumerate(strengths)
    }
    query.step("raised", "rivals", same(["class"]) | raised)
    add_shares(query, "raised", strengths)
