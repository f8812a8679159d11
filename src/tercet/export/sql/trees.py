"""A tree as one CASE, with a walk down a table of branches for the rows that must be blended."""

from collections.abc import Iterator

from tercet.export.forks import ROOT, Forks, Test
from tercet.export.sql.cells import add_cells, category_text
from tercet.export.sql.dialects import Dialect, exact
from tercet.export.sql.formulas import first_best, same
from tercet.export.sql.query import Query, indented, lines, numbered
from tercet.export.values import iso_date, labels_of
from tercet.features import Column
from tercet.model import Model
from tercet.runtime.terminal import printable
from tercet.tree import Tree
from tercet.tree.routing import TIE

_RELATIONS = {"blank": "IS NULL", "filled": "IS NOT NULL", "in": "=", "not in": "<>"}


def add_tree(tree: Tree, model: Model, query: Query) -> None:
    forks, columns = Forks.of(tree), model.schema.columns
    add_cells(query, [columns[position] for position in forks.columns])
    leaves = numbered("p", forks.leaves.T.tolist())
    query.table("leaves", {"leaf": range(len(forks.leaves)), "class": forks.leaf_classes} | leaves)
    place = {"place": lines(*_cases(query.dialect, forks, model)) if forks.forks else "0"}
    if not forks.blends:
        query.step("tree", "cells", place)
        query.step("answers", "tree CROSS JOIN leaves WHERE leaf = place", same(["class", *leaves]))
        return
    # The walk carries its cells along: joining them in at each turn would read all rows again.
    cells = {f"c{at}": query.dialect.identifier(columns[at].name) for at in forks.columns}
    query.step("tree", "cells", place | cells)
    _add_branches(query, forks, model)
    _add_visits(query, forks, model)
    sums = {p: f"sum(share * {p})" for p in leaves}
    query.sums("blended", "visits CROSS JOIN leaves WHERE leaf = place", sums)
    tied = f"{query.greatest(list(leaves))} * (1 - {TIE})"
    query.step("ranked", "blended", same(leaves) | {"best": tied})
    query.step("answers", "ranked", {"class": first_best(leaves)} | same(leaves))


def _cases(dialect: Dialect, forks: Forks, model: Model) -> Iterator[str]:
    labels = labels_of(model)
    yield "CASE"
    for depth, test, place in forks.outline():
        indent, lead = "  " * depth, "ELSE"
        if test is not None:
            lead = f"WHEN {_condition(dialect, test, model.schema.columns[test.column])} THEN"
        if place is None:
            yield f"{indent}  {lead} CASE"
        else:
            remark = "(blend)" if place == ROOT else printable(labels[forks.leaf_classes[place]])
            yield f"{indent}  {lead} {place}  -- {remark}"
        if test is None:
            yield f"{indent}END"


def _condition(dialect: Dialect, test: Test, column: Column) -> str:
    name = dialect.identifier(column.name)
    values = [dialect.literal(category_text(column, code)) for code in test.categories]
    if test.threshold is not None:
        text = f"{name} {test.relation} {exact(test.threshold)}"
        text += f" /* {iso_date(test.threshold)} */" if column.kind == "date" else ""
    elif len(values) > 1:
        text = f"{name} {test.relation.upper()} ({', '.join(values)})"
    else:
        text = " ".join([name, _RELATIONS[test.relation], *values])
    return f"{text} OR {name} IS NULL" if test.takes_blanks else text


def _add_branches(query: Query, forks: Forks, model: Model) -> None:
    dialect, columns = query.dialect, model.schema.columns
    branches = []
    for number, fork in enumerate(forks.forks):
        # The learners that blend give each category a branch of its own.
        category = category_text(columns[fork.column], *fork.categories) if fork.categories else ""
        threshold = dialect.as_double(fork.threshold or 0.0)
        test = (fork.column, threshold, dialect.literal(category))
        branches.append((~number, *test, "TRUE", fork.blank_share, fork.yes))
        branches.append((~number, *test, "FALSE", 1 - fork.blank_share, fork.no))
    header = ("fork", "cell", "threshold", "category", "outcome", "blank_share", "target")
    query.table("branches", dict(zip(header, zip(*branches, strict=True), strict=True)))


def _add_visits(query: Query, forks: Forks, model: Model) -> None:
    """The step `visits`: the leaves that a row reaches, and the share of it that gets to each."""
    cells, tests = [f"c{at}" for at in forks.columns], []
    for at, cell in zip(forks.columns, cells, strict=True):
        test = "= category" if model.schema.columns[at].categories else "<= threshold"
        tests.append(f"WHEN {at} THEN {cell} {test}")
    outcome = lines("CASE cell", indented(lines(*tests)), "END")
    share = f"share * coalesce(CAST(({outcome}) = outcome AS INTEGER), blank_share)"
    walk = lines(
        query.select({"place": "place", "share": query.dialect.as_double(1.0)} | same(cells)),
        "FROM tree",
        "UNION ALL",
        query.select({"place": "target", "share": share} | same(cells)),
        "FROM walk CROSS JOIN branches WHERE place < 0 AND share > 0 AND fork = place",
    )
    reached = "SELECT * FROM walk WHERE place >= 0 AND share > 0"
    query.add("visits", lines("WITH RECURSIVE walk AS (", indented(walk), ")", reached))
