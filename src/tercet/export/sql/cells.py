"""The first steps of a query: from the table's columns to clean cells, and to scaled inputs."""

from collections import defaultdict
from collections.abc import Sequence

from tercet.export.sql.dialects import BLANK_TEST, TEXT, Dialect, exact
from tercet.export.sql.query import NEWLINE, Query, indented, lines, numbered
from tercet.export.values import BLANKS, spellings
from tercet.features import Column
from tercet.features.scaling import BLANK
from tercet.model import Model


def add_cells(query: Query, columns: Sequence[Column]) -> None:
    """The step `cells`: doubles, days and categories as text, under the table's own names."""
    dialect, cells = query.dialect, {}
    for column in columns:
        name = dialect.identifier(column.name)
        source = dialect.number_source if _holds_numbers(column) else TEXT
        query.texts[name] = source.format(f"{query.row}.{name}")
        cells[name] = _cell(dialect, column, name)
    query.add("blanks (spelling)", "VALUES " + ", ".join(f"('{text}')" for text in BLANKS))
    query.step("cells", "texts", cells or {"unused": "0"}, dialect.select_cells)


def category_text(column: Column, code: int) -> str:
    """A category as the step `cells` gives it."""
    return str(column.categories[code]).strip(" ")


def _holds_numbers(column: Column) -> bool:
    if column.kind != "categorical":
        return column.kind == "numeric"
    return all(type(x) in (int, float) and float(x) == x for x in column.categories)


def _cell(dialect: Dialect, column: Column, name: str) -> str:
    formula = dialect.days if column.kind == "date" else dialect.number
    number = formula.replace("\n", NEWLINE).format(name)
    if column.kind != "categorical":
        return number
    if not column.categories:  # it was all blank in training
        return f"CAST(NULL AS {dialect.double})"
    texts = [dialect.literal(category_text(column, code)) for code in range(len(column.categories))]
    if _holds_numbers(column):
        values = zip(column.categories, texts, strict=True)
        cases = [f"WHEN {exact(float(value))} THEN {text}" for value, text in values]
        unseen = f"ELSE CASE WHEN {BLANK_TEST.format(TEXT.format(name))} THEN 'unseen' END"
        return lines(f"CASE {number}", indented(lines(*cases, unseen)), "END")
    cases = [f"WHEN {name} IN ({', '.join(texts)}) THEN {name}"]
    for code, forms in _lower_case_spellings(column).items():
        cases.append(f"WHEN lower({name}) IN ({dialect.literals(forms)}) THEN {texts[code]}")
    cases.append(f"WHEN {BLANK_TEST.format(name)} THEN {name}")
    return lines("CASE", indented(lines(*cases)), "END")


def _lower_case_spellings(column: Column) -> dict[int, list[str]]:
    """What `lower` can make of each category's other spellings, where that names only it."""
    known = spellings(column)
    codes_of = defaultdict(set)
    for text, code in known.items():
        codes_of[text.lower()].add(code)
    forms: dict[int, set[str]] = defaultdict(set)
    for text, code in known.items():
        if len(codes_of[text.lower()]) == 1 and text != category_text(column, code):
            forms[code] |= {text.lower(), text.encode().lower().decode()}  # some fold only ASCII
    return {code: sorted(texts) for code, texts in sorted(forms.items())}


def add_inputs(query: Query, model: Model) -> list[str]:
    """The step `inputs`, for a network or an SVM. Returns its columns."""
    scaling, columns, dialect = model.scaling, model.schema.columns, query.dialect
    assert scaling is not None
    add_cells(query, columns)
    inputs = []
    for i, position in enumerate(scaling.numeric):
        x = f"coalesce({dialect.identifier(columns[position].name)}, {exact(scaling.fill[i])})"
        if scaling.spread[i] > 0:
            step = f"{x} - {exact(scaling.pivot[i])}"
            x = f"sign({step}) * ln(1 + abs({step}) / {exact(scaling.spread[i])})"
        inputs.append(f"({x} - {exact(scaling.center[i])}) * {exact(scaling.factor[i])}")
    for position, code in zip(scaling.indicator_column, scaling.indicator_code, strict=True):
        column = columns[position]
        test = "IS NULL" if code == BLANK else f"= {dialect.literal(category_text(column, code))}"
        inputs.append(f"CASE WHEN {dialect.identifier(column.name)} {test} THEN 1 ELSE 0 END")
    named = numbered("x", inputs)
    query.step("inputs", "cells", named)
    return list(named)
