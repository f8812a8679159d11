"""Pieces of SQL that more than one shape needs."""

from collections.abc import Iterable
from typing import Any

from tercet.export.sql.query import Query, indented, lines, total


def add_shares(query: Query, source: str, parts: list[str]) -> None:
    """The step `answers`, whose probabilities are `parts` over their sum."""
    query.step("summed", source, same(["class", *parts]) | {"whole": total(parts)})
    query.step("answers", "summed", same(["class"]) | {p: f"{p} / whole" for p in parts})


def first_best(scores: Iterable[str]) -> str:
    """The position of the first score that reaches the column `best`."""
    cases = (f"WHEN {score} >= best THEN {code}" for code, score in enumerate(scores))
    return lines("CASE", indented(lines(*cases)), "END")


def safe_exp(query: Query, power: str) -> str:
    """PostgreSQL takes an underflow for an error."""
    return f"exp({query.greatest([power, '-100'])})"


def products(values: Iterable[str], weights: Iterable[Any]) -> list[str]:
    return [f"{value} * {weight!s}" for value, weight in zip(values, weights, strict=True)]


def same(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}
