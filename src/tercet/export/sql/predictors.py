"""A handler for each predictor. It adds steps that start from `cells`, and gives their outputs."""

from functools import singledispatch

from tercet.ensemble import BoostedTrees, Forest, Scorecard
from tercet.export.ensembles import TreeSum, line_tests
from tercet.export.sql.cells import category_text
from tercet.export.sql.dialects import exact
from tercet.export.sql.formulas import add_link
from tercet.export.sql.machines import add_amount, add_classifier
from tercet.export.sql.networks import add_network
from tercet.export.sql.query import Outputs, Query, cases, total
from tercet.export.sql.trees import add_tree, add_tree_sum, cell_condition
from tercet.features.scaling import BLANK, Scaling
from tercet.model.predictor import Blend, Rescaled, Scaled


@singledispatch
def add_predictor(predictor: object, query: Query) -> Outputs:
    raise NotImplementedError(type(predictor))


@singledispatch
def _add_inner(predictor: object, query: Query, inputs: Outputs) -> Outputs:
    raise NotImplementedError(type(predictor))


add_predictor.register(add_tree)
_add_inner.register(add_network)
_add_inner.register(add_classifier)
_add_inner.register(add_amount)


@add_predictor.register
def _add_boosted(boosted: BoostedTrees, query: Query) -> Outputs:
    scores = add_tree_sum(TreeSum.of(boosted.trees, boosted.baseline), query)
    return add_link(query, scores, boosted.link)


@add_predictor.register
def _add_forest(forest: Forest, query: Query) -> Outputs:
    sums = add_tree_sum(TreeSum.of(forest.trees), query)
    return query.outputs("means", sums.step, (f"{p} / {len(forest.trees)}" for p in sums.columns))


@add_predictor.register
def _add_scorecard(card: Scorecard, query: Query) -> Outputs:
    terms = [[query.dialect.as_double(base)] for base in card.base.tolist()]
    for table in card.tables:
        tests = {line: cell_condition(query, test) for line, test in line_tests(table).items()}
        for own, points in zip(terms, table.points.T.tolist(), strict=True):
            branches = [(test, exact(points[line])) for line, test in tests.items()]
            own.append(cases(branches, exact(points[-1])) if branches else exact(points[-1]))
    totals = query.outputs("points", "cells", map(total, terms))
    scores = (f"{exact(card.scale)} * {p}" for p in totals.columns)
    return add_link(query, query.outputs("scores", totals.step, scores), card.link)


@add_predictor.register
def _add_scaled(scaled: Scaled, query: Query) -> Outputs:
    inputs = query.outputs("inputs", "cells", _inputs(scaled.scaling, query))
    return _add_inner(scaled.inner, query, inputs)


def _inputs(scaling: Scaling, query: Query) -> list[str]:
    inputs, dialect = [], query.dialect
    for i, position in enumerate(scaling.numeric):
        x = f"coalesce({query.cell(position)}, {exact(scaling.fill[i])})"
        if scaling.low is not None and scaling.high is not None:
            x = query.greatest([x, exact(scaling.low[i])])
            x = f"{dialect.least}({x}, {exact(scaling.high[i])})"
        if scaling.spread[i] > 0:
            step = f"{x} - {exact(scaling.pivot[i])}"
            x = f"sign({step}) * ln(1 + abs({step}) / {exact(scaling.spread[i])})"
        inputs.append(f"({x} - {exact(scaling.center[i])}) * {exact(scaling.factor[i])}")
    for position, code in zip(scaling.indicator_column, scaling.indicator_code, strict=True):
        column = query.columns[position]
        test = "IS NULL" if code == BLANK else f"= {dialect.literal(category_text(column, code))}"
        is_set = f"CASE WHEN {query.cell(position)} {test} THEN 1 ELSE 0 END"
        inputs.append(f"CAST({is_set} AS {dialect.double})")
    return inputs


@add_predictor.register
def _add_rescaled(rescaled: Rescaled, query: Query) -> Outputs:
    inner = add_predictor(rescaled.inner, query.scope("standard"))
    amounts = (f"{exact(rescaled.center)} + {exact(rescaled.spread)} * {p}" for p in inner.columns)
    return query.outputs("rescaled", inner.step, amounts)


@add_predictor.register
def _add_blend(blend: Blend, query: Query) -> Outputs:
    steps, terms = [], []
    members = zip(blend.members, blend.weights.tolist(), blend.names, strict=True)
    for number, (member, weight, name) in enumerate(members, 1):
        step, columns = add_predictor(member, query.scope(f"{name}{number}"))
        steps.append(step)
        terms.append([f"{exact(weight)} * {step}.{column}" for column in columns])
    return query.outputs("blend", query.joined(steps), map(total, zip(*terms, strict=True)))
