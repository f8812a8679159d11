"""Why this row: its path down a tree, or what each column adds in a network or an SVM."""

from functools import cache, singledispatch

import numpy as np

from tercet.arrays import Floats, Sparse
from tercet.explain.contributions import contributions
from tercet.explain.outline import Paths
from tercet.explain.what_if import row_blocks
from tercet.explain.wording import Wording, percent
from tercet.features.sources import dense
from tercet.model import Model
from tercet.runtime.progress import task
from tercet.tree import Tree

BLOCKS_A_BATCH = 8  # small enough for the progress bar to move
COLUMNS_NAMED = 4
BLENDED_PATHS_NAMED = 3


def explain_rows(model: Model, matrix: Floats | Sparse, lang: str = "en") -> list[str]:
    """One line for each row of a coded matrix."""
    n_rows, n_columns = matrix.shape
    lines: list[str] = []
    with task("Explaining rows", n_rows) as progress:
        for rows in row_blocks(n_rows, n_columns * BLOCKS_A_BATCH):
            lines += _explain(model.fitted, model, dense(matrix[rows]), lang)
            progress.update(len(lines))
    return lines


@singledispatch
def _explain(fitted: object, model: Model, matrix: Floats, lang: str) -> list[str]:
    words = Wording.for_rows(model.schema, model.classes, matrix, lang)
    cell = cache(words.cell)
    found = contributions(model, matrix)
    largest = np.argsort(-np.abs(found.values), axis=1, kind="stable")[:, :COLUMNS_NAMED]
    cells = np.take_along_axis(matrix, largest, axis=1).tolist()
    values = np.take_along_axis(found.values, largest, axis=1).tolist()
    lines = []
    for label, rival, *named in zip(
        found.labels, found.rivals, largest.tolist(), cells, values, strict=True
    ):
        parts = [
            f"{cell(c, x)} ({value:+.3g})" for c, x, value in zip(*named, strict=True) if value
        ]
        listed = words.say("condition.comma").join(parts) or words.say("reason.typical")
        label, rival = words.labels[label], words.labels[rival]
        lines.append(words.say("reason.contributions", label=label, rival=rival, columns=listed))
    return lines


@_explain.register
def _(tree: Tree, model: Model, matrix: Floats, lang: str) -> list[str]:
    words, paths = Wording(model.schema, model.classes, lang), Paths(tree)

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
                label=words.labels[tree.labels[nodes[place]]],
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
        return words.say("reason.stay", path=path_to(stop, blanks), cell=cell)

    n_blanks = np.isnan(matrix).sum(axis=1).tolist()
    return list(map(reason, matrix, tree.apply(matrix).tolist(), n_blanks))
