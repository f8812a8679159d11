"""Trees as nested CASEs, or as a walk down a table of splits.

A walk takes the rows that a tree must blend, and an ensemble that is too large to plan as CASEs
or whose leaves add to several scores.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from tercet.export.ensembles import Feature, TreeSum
from tercet.export.splits import LARGEST, BinaryTree, BinaryTrees, CellTest
from tercet.export.sql.cells import category_text
from tercet.export.sql.dialects import exact
from tercet.export.sql.formulas import SIDES, add_best
from tercet.export.sql.query import Outputs, Query, cases, chained, indented, lines, numbered, same
from tercet.export.values import as_written
from tercet.runtime.terminal import printable
from tercet.tree import TIE, TreeStructure

_BLANK_TESTS = {"blank": "IS NULL", "filled": "IS NOT NULL"}


def add_tree(tree: TreeStructure, query: Query) -> Outputs:
    binary = BinaryTree.of(tree)
    remarks, (root,) = binary.remarks(query.labels), binary.roots
    values = numbered("p", binary.leaves.T)
    leaves = query.table("leaves", {"leaf": range(len(binary.leaves))} | values)

    def ending(place: int) -> str:
        return f"{place}  -- {printable(remarks[place])}"

    nested = _nested(binary, root, lambda test: cell_condition(query, test), ending)
    place = {"place": lines(*nested) if binary.splits else "0"}
    if not binary.blends:
        reached = query.step("tree", "cells", place)
        return query.outputs("answers", f"{reached} CROSS JOIN {leaves} WHERE leaf = place", values)
    features = {}
    for at in binary.columns:
        codes = range(len(query.columns[at].categories))
        features[at] = Feature(at, {code: code for code in codes} or None, bool(codes))
    formulas = {f"f{at}": _feature(query, one, "'unseen'") for at, one in features.items()}
    visits = _add_walk(query, binary, query.step("tree", "cells", place | formulas), features)
    sums = {p: f"sum(share * {p})" for p in values}
    blended = query.sums("blended", f"{visits} CROSS JOIN {leaves} WHERE leaf = place", sums)
    ties = (f"CASE WHEN {p} >= best * (1 - {TIE}) THEN best ELSE {p} END" for p in values)
    return query.outputs("answers", add_best(query, "ranked", Outputs(blended, [*values])), ties)


def add_tree_sum(trees: TreeSum, query: Query) -> Outputs:
    """The scores."""
    features = {at: trees.features[at] for at in trees.columns}
    formulas = {f"f{at}": _feature(query, one, "NULL") for at, one in features.items()}
    source = query.step("features", "cells", formulas) if formulas else "cells"
    starts = list(map(query.dialect.as_double, trees.start.tolist()))
    if trees.tree_scores is not None and len(trees.splits) <= query.dialect.most_cases:
        # With an exponent, an amount is no DECIMAL to DuckDB.
        amounts = _as_cases(query, trees, lambda leaf: f"{trees.amount_at(leaf):.16e}")
        terms = [[start] for start in starts]
        for amount, score in zip(amounts, trees.tree_scores, strict=True):
            terms[score].append(amount)
        return query.outputs("scores", source, map(query.long_total, terms))
    if query.dialect.by_row:
        reached = _add_listed_leaves(query, trees, source)
    else:
        reached = _add_joined_leaves(query, trees, source, features)
    by_score = query.sums("sums", reached, {"score": "score", "amount": "sum(amount)"}, "score")
    scores = numbered(
        "p",
        (
            f"{start} + sum(CASE score WHEN {score} THEN amount ELSE 0 END)"
            for score, start in enumerate(starts)
        ),
    )
    return Outputs(query.sums("scores", by_score, scores), list(scores))


def _as_cases(query: Query, trees: TreeSum, ending: Callable[[int], str]) -> list[str]:
    def condition(test: CellTest) -> str:
        name = f"f{test.column}"
        return _condition(test, name, query.dialect.contains(f"'{_set(test.categories)}'", name))

    return [lines(*_nested(trees, root, condition, ending)) for root in trees.roots]


def _add_listed_leaves(query: Query, trees: TreeSum, source: str) -> str:
    """Each score and amount that a row reaches. SQLite would scan a table at every look-up."""

    def ending(leaf: int) -> str:
        return "'" + "".join(f",[{score},{amount}]" for score, amount in trees.leaves[leaf]) + "'"

    listing = chained(" || ", ["'[[0,0]'", *_as_cases(query, trees, ending), "']'"])
    listed = query.step("trees", source, {"leaves": listing})
    pair = {"score": "json_extract(value, '$[0]')", "amount": "json_extract(value, '$[1]')"}
    return query.step("reached", f"{listed} CROSS JOIN json_each(leaves)", pair)


def _add_joined_leaves(
    query: Query, trees: TreeSum, source: str, features: Mapping[int, Feature]
) -> str:
    """Each score and amount that a row reaches, by a walk down the table of splits.

    The walk holds every row for every tree at once, so it joins the cells in and carries none.
    """
    splits, passing = _add_splits(query, trees, features)
    roots = query.table("roots", {"place": trees.roots})
    first = lines(query.select(same(["place"])), f"FROM {source} CROSS JOIN {roots}")
    onward = lines(
        query.select({"place": f"CASE {passing} WHEN 1 THEN if_yes ELSE if_no END"}),
        f"FROM {query.joined(['walk', source])} JOIN {splits} ON split = place WHERE place < 0",
    )
    visits = _add_recursion(query, first, onward, "place >= 0")
    entries = [(leaf, *entry) for leaf, own in enumerate(trees.leaves) for entry in own]
    columns = zip(("leaf", "score", "amount"), zip(*entries, strict=True), strict=True)
    return f"{visits} JOIN {query.table('leaves', dict(columns))} ON leaf = place"


def _set(groups: Iterable[int]) -> str:
    """A group is in a set if its text is part of the set's. To DuckDB, each IN would be a join."""
    return ",".join(["", *map(str, groups), ""]) if groups else ""


def _feature(query: Query, feature: Feature, otherwise: str) -> str:
    cell, column = query.cell(feature.column), query.columns[feature.column]
    if feature.groups is None:
        return cell
    members = defaultdict(list)
    for code, group in feature.groups.items():
        members[group].append(category_text(column, code))
    branches = [(f"{cell} IS NULL", "NULL" if feature.has_sets else "CAST(NULL AS INTEGER)")]
    for group, texts in sorted(members.items()):
        value = f"'{_set([group])}'" if feature.has_sets else str(group)
        branches.append((query.dialect.among(cell, texts), value))
    return cases(branches, otherwise)


def _nested(
    trees: BinaryTrees,
    root: int,
    condition: Callable[[CellTest], str],
    ending: Callable[[int], str],
) -> Iterator[str]:
    yield "CASE"
    for depth, test, place in trees.outline(root):
        indent, lead = "  " * depth, f"WHEN {condition(test)} THEN" if test else "ELSE"
        yield f"{indent}  {lead} {'CASE' if place is None else ending(place)}"
        if test is None:
            yield f"{indent}END"


def cell_condition(query: Query, test: CellTest) -> str:
    """A test of a column of the step `cells`."""
    column, name = query.columns[test.column], query.cell(test.column)
    texts = [category_text(column, code) for code in test.categories]
    text = _condition(test, name, query.dialect.among(name, texts) if texts else "FALSE")
    if test.threshold is not None and column.kind != "numeric":
        text += f" /* {as_written(column, test.threshold)} */"
    return text


def _condition(test: CellTest, name: str, is_member: str) -> str:
    if test.relation in _BLANK_TESTS:
        return f"{name} {_BLANK_TESTS[test.relation]}"
    if test.threshold is not None:
        text = f"{name} {test.relation} {exact(test.threshold)}"
    else:
        text = is_member if test.relation == "in" else f"NOT {is_member}"
    return f"{text} OR {name} IS NULL" if test.takes_blanks else text


def _add_splits(
    query: Query, trees: BinaryTrees, features: Mapping[int, Feature]
) -> tuple[str, str]:
    """The table of splits, and a formula for the part of a row that passes one."""
    asked, thresholds, sets, blank_shares, yes, no = zip(*trees.splits, strict=True)
    stored = {
        "split": range(-1, ~len(asked), -1),
        "feature": asked,
        "threshold": [min(threshold or 0.0, LARGEST) for threshold in thresholds],
        "members": list(map(_set, sets)),
        "blank_share": blank_shares,
        "if_yes": yes,
        "if_no": no,
    }
    splits, tests = query.table("splits", stored), []
    for at, feature in features.items():
        is_member = query.dialect.contains("members", f"f{at}")
        tests.append(f"WHEN {at} THEN {is_member if feature.has_sets else f'f{at} <= threshold'}")
    test = lines("CASE feature", indented(lines(*tests)), "END")
    return splits, f"coalesce(CAST(({test}) AS INTEGER), blank_share)"


def _add_walk(query: Query, tree: BinaryTree, source: str, features: Mapping[int, Feature]) -> str:
    """The leaves that each row reaches from `place`, and the share of it that gets to each."""
    splits, passing = _add_splits(query, tree, features)
    splits += f" CROSS JOIN {SIDES}"
    first = {"place": "place", "share": query.dialect.as_double(1.0)}
    place = "CASE side WHEN 0 THEN if_yes ELSE if_no END"
    onward = {"place": place, "share": f"share * abs(side - {passing})"}
    # The walk carries its cells along: joining them in at each turn would read all rows again.
    carried = same(f"f{at}" for at in features)
    going = f"FROM walk CROSS JOIN {splits} WHERE place < 0 AND share > 0 AND split = place"
    return _add_recursion(
        query,
        lines(query.select(first | carried), f"FROM {source}"),
        lines(query.select(onward | carried), going),
        "place >= 0 AND share > 0",
    )


def _add_recursion(query: Query, first: str, onward: str, has_ended: str) -> str:
    walk = lines("WITH RECURSIVE walk AS (", indented(lines(first, "UNION ALL", onward)), ")")
    return query.add("visits", lines(walk, f"SELECT * FROM walk WHERE {has_ended}"))
