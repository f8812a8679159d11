"""Pieces of SQL that more than one predictor needs."""

from collections.abc import Iterable
from typing import Any

from tercet.ensemble.links import Link
from tercet.export.sql.query import Outputs, Query, cases, same, total

SIDES = "(SELECT 0 AS side UNION ALL SELECT 1) AS sides"  # joined in, it makes two of each row


def add_shares(query: Query, parts: Outputs) -> Outputs:
    """Each of `parts` over their sum."""
    summed = query.step("summed", parts.step, same(parts.columns) | {"whole": total(parts.columns)})
    return query.outputs("shares", summed, (f"{part} / whole" for part in parts.columns))


def add_best(query: Query, name: str, scores: Outputs) -> str:
    """The scores, and `best`, their highest."""
    best = {"best": query.greatest(scores.columns)}
    return query.step(name, scores.step, same(scores.columns) | best)


def add_link(query: Query, scores: Outputs, link: Link) -> Outputs:
    if link == "identity":
        return scores
    if link == "logistic":
        (score,) = scores.columns
        sides = (sigmoid(query, f"(-{score})"), sigmoid(query, score))
        return query.outputs("probabilities", scores.step, sides)
    powers = (safe_exp(query, f"{score} - best") for score in scores.columns)
    return add_shares(query, query.outputs("powers", add_best(query, "ranked", scores), powers))


def first_best(scores: Iterable[str]) -> str:
    """The position of the first score that reaches the column `best`."""
    return cases((f"{score} >= best", str(code)) for code, score in enumerate(scores))


def sigmoid(query: Query, z: str) -> str:
    return f"1 / (1 + {safe_exp(query, '-' + query.greatest([z, '-100']))})"


def safe_exp(query: Query, power: str) -> str:
    """PostgreSQL takes an underflow for an error."""
    return f"exp({query.greatest([power, '-100'])})"


def products(values: Iterable[str], weights: Iterable[Any]) -> list[str]:
    return [f"{value} * {weight!s}" for value, weight in zip(values, weights, strict=True)]
