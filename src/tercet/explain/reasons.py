"""Why this row: its path down a tree, or else the columns that contribute most."""

from collections.abc import Callable
from functools import cache, partial, singledispatch

import numpy as np

from tercet.arrays import Floats, Sparse
from tercet.explain.answers import node_answers
from tercet.explain.contributions import contributions, followed_outputs
from tercet.explain.contributions.scales import Scale
from tercet.explain.outline import Paths
from tercet.explain.what_if import row_blocks
from tercet.explain.wording import Wording, decimals_for, figure, percent, quoted
from tercet.features.sources import dense
from tercet.model import Model
from tercet.tree import TreeStructure

COLUMNS_NAMED = 4
BLENDED_PATHS_NAMED = 3


def explain_rows(
    model: Model, matrix: Floats | Sparse, lang: str = "en", seed: int = 0
) -> list[str]:
    """One line for each row of a coded matrix."""
    return _reasons(model.predictor, model, matrix, lang, seed)


@singledispatch
def _reasons(
    predictor: object, model: Model, matrix: Floats | Sparse, lang: str, seed: int
) -> list[str]:
    found = contributions(model, matrix, seed).as_outputs()
    largest = np.argsort(-np.abs(found.parts), axis=1, kind="stable")[:, :COLUMNS_NAMED]
    parts, followed = np.take_along_axis(found.parts, largest, 1), followed_outputs(model, matrix)
    lines: list[str] = []
    for rows in row_blocks(*matrix.shape):
        block = dense(matrix[rows])
        words, cells = Wording.of(model, lang), np.take_along_axis(block, largest[rows], axis=1)
        line = partial(_line, words, cache(words.cell), found.scale)
        figures = followed[rows], found.baseline[rows], found.totals[rows], parts[rows]
        lines += map(line, *(each.tolist() for each in (*figures, largest[rows], cells)))
    return lines


def _line(
    words: Wording,
    cell: Callable[[int, float], str],
    scale: Scale,
    output: int,
    baseline: float,
    total: float,
    parts: list[float],
    columns: list[int],
    cells: list[float],
) -> str:
    """The figures add up as they are written: the other columns take what rounding leaves."""
    if words.labels and scale == "output":
        decimals, times, unit = 1, 100, "%"
    else:
        decimals, times, unit = decimals_for(max(map(abs, parts)) or baseline), 1, ""
    baseline, total, *parts = (round(x * times, decimals) for x in (baseline, total, *parts))
    named = [
        f"{cell(column, coded)} ({figure(part, decimals, '+')}{unit})"
        for column, coded, part in zip(columns, cells, parts, strict=True)
        if part
    ]
    if rest := round(total - baseline - sum(parts), decimals):
        named.append(f"{words.say('reason.rest')} ({figure(rest, decimals, '+')}{unit})")
    return words.say(
        f"reason.{scale}",
        answer=quoted(words.labels[output]) if words.labels else words.target,
        total=figure(total, decimals) + unit,
        baseline=figure(baseline, decimals) + unit,
        columns=words.say("condition.comma").join(named) or words.say("reason.typical"),
    )


@_reasons.register(TreeStructure)
def _(
    tree: TreeStructure, model: Model, matrix: Floats | Sparse, lang: str, seed: int
) -> list[str]:
    words, paths = Wording.of(model, lang), Paths(tree)
    answers = node_answers(tree, words)

    @cache
    def path_to(node: int, blanks: tuple[int, ...]) -> str:
        return words.conjunction(
            condition._replace(mentions_blanks=True) if column in blanks else condition
            for column, condition in paths[node].items()
        )

    def blend(row: Floats) -> str:
        _, visits = tree.visits(row[None])
        nodes, shares = visits.nodes[visits.stays], visits.shares[visits.stays]
        parts = [
            words.say(
                "reason.share",
                share=percent(shares[place]),
                path=path_to(int(nodes[place]), ()),
                label=answers.text(nodes[place]),
            )
            for place in np.argsort(-shares, kind="stable")[:BLENDED_PATHS_NAMED]
        ]
        if (more := len(nodes) - len(parts)) > 0:
            parts.append(words.say("reason.more_paths", count=more))
        return words.say("reason.semicolon").join(parts)

    def reason(row: Floats, stop: int, n_blanks: int) -> str:
        blanks = tuple(c for c in paths[stop] if np.isnan(row[c])) if n_blanks else ()
        column = int(tree.column[stop])
        if column < 0:
            return path_to(stop, blanks)
        cell = words.cell(column, row[column])
        if np.isnan(row[column]):
            return words.say("reason.blend", cell=cell, paths=blend(row))
        return words.say(f"reason.stay_{model.task}", path=path_to(stop, blanks), cell=cell)

    lines: list[str] = []
    for rows in row_blocks(*matrix.shape):
        block = model.inputs(matrix[rows])
        lines += map(reason, block, tree.apply(block).tolist(), np.isnan(block).sum(1).tolist())
    return lines
