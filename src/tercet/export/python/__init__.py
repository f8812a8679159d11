"""A model as one Python module that needs only the standard library."""

import inspect
import platform
import textwrap
from collections.abc import Iterable, Iterator
from functools import singledispatch
from types import ModuleType
from typing import Any

import jinja2

from tercet.export.check import Answers, Draft
from tercet.export.forks import ROOT, Forks, Test
from tercet.export.machines import Expansion
from tercet.export.values import (
    BLANKS,
    Columns,
    iso_date,
    labels_of,
)
from tercet.features import Column
from tercet.features.scaling import BLANK
from tercet.limits import NUMBERS_AS_TEXT
from tercet.model import Model
from tercet.network import Network
from tercet.runtime.terminal import printable
from tercet.svm import KernelMachine
from tercet.svm.voting import LARGEST_LOG_ODDS, WINNER_LEAD
from tercet.tables.spelling import spelling_key
from tercet.tree import Tree
from tercet.tree.routing import TIE

_RELATIONS = {"blank": "is None", "filled": "is not None", "in": "==", "not in": "!="}


def draft(model: Model) -> Draft:
    source = _module(model.fitted, model)
    module: dict[str, Any] = {}
    exec(compile(source, "<export>", "exec"), module)

    def run(cells: Columns) -> Answers:
        names = model.schema.names
        rows = [dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True)]
        return Answers(*map(list, zip(*map(module["answer"], rows), strict=True)))

    return Draft(source, f"Python {platform.python_version()}", run)


@singledispatch
def _module(fitted: object, model: Model) -> str:
    raise NotImplementedError


@_module.register
def _tree_module(tree: Tree, model: Model) -> str:
    forks, columns = Forks.of(tree), model.schema.columns
    table = [
        (columns[f.column].name, _operand(columns[f.column], f.threshold, f.categories), *f[3:])
        for f in forks.forks
    ]
    used = [columns[position] for position in forks.columns]
    lines = _conditions(forks, model)
    return _render("tree", model, used, forks=forks, table=table, lines=lines, tie=TIE)


@_module.register
def _network_module(network: Network, model: Model) -> str:
    NUMBERS_AS_TEXT.check(network.weights.size, "The network")
    return _render_scaled("network", model, network=network)


@_module.register
def _machine_module(machine: KernelMachine, model: Model) -> str:
    expansion = Expansion.of(machine)
    NUMBERS_AS_TEXT.check(expansion.vectors.size + expansion.weights.size, "The SVM")
    constants = {"most_log_odds": LARGEST_LOG_ODDS, "lead": WINNER_LEAD}
    return _render_scaled("machine", model, machine=machine, expansion=expansion, **constants)


def _render_scaled(shape: str, model: Model, **values: Any) -> str:
    scaling, columns = model.scaling, model.schema.columns
    assert scaling is not None
    recipes = (scaling.fill, scaling.pivot, scaling.spread, scaling.center, scaling.factor)
    numbers = [
        (columns[position].name, *(float(recipe[i]) for recipe in recipes))
        for i, position in enumerate(scaling.numeric)
    ]
    indicators = [
        (columns[position].name, None if code == BLANK else columns[position].categories[code])
        for position, code in zip(scaling.indicator_column, scaling.indicator_code, strict=True)
    ]
    return _render(shape, model, columns, numbers=numbers, indicators=indicators, **values)


def _render(shape: str, model: Model, columns: Iterable[Column], **values: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["literal"] = repr
    return templates.get_template(f"{shape}.py.jinja").render(
        model=model,
        labels=labels_of(model),
        columns=columns,
        blanks=textwrap.fill(", ".join(map(repr, BLANKS)), 96, break_on_hyphens=False),
        spelling_key=_spelling_key_source(),
        **values,
    )


def _spelling_key_source() -> str:
    """The model's own function and its constants, so that the export folds just what it folds."""
    constants = [
        f"{name} = {value!r}\n"
        for name, value in sorted(inspect.getclosurevars(spelling_key).globals.items())
        if not isinstance(value, ModuleType)
    ]
    return "".join([*constants, "\n\n", inspect.getsource(spelling_key)])


def _conditions(forks: Forks, model: Model) -> Iterator[str]:
    labels = labels_of(model)
    for depth, test, place in forks.outline():
        indent = "    " * depth
        if test is not None:
            yield f"{indent}if {_condition(test, model.schema.columns[test.column])}"
            indent += "    "
        if place == ROOT:
            yield f"{indent}return blend(row)"
        elif place is not None:
            label = printable(labels[forks.leaf_classes[place]])
            yield f"{indent}return LEAVES[{place}]  # {label}"


def _condition(test: Test, column: Column) -> str:
    cell = f"row[{column.name!r}]"
    values = [repr(column.categories[code]) for code in test.categories]
    if test.threshold is not None:
        text = f"{cell} {test.relation} {test.threshold!r}:"
        text += f"  # {iso_date(test.threshold)}" if column.kind == "date" else ""
    elif len(values) > 1:
        text = f"{cell} {test.relation} {{{', '.join(values)}}}:"
    else:
        text = " ".join([cell, _RELATIONS[test.relation], *values]) + ":"
    if test.takes_blanks:
        return f"{cell} is None or {text}"
    if test.takes_blanks is False and test.relation != "in":
        return f"{cell} is not None and {text}"
    return text


def _operand(column: Column, threshold: float | None, codes: tuple[int, ...]) -> Any:
    return [column.categories[code] for code in codes] if threshold is None else threshold
