"""A model as one Python module that needs only the standard library."""

import inspect
import platform
import re
from typing import Any

from tercet.export import notation
from tercet.export.check import CheckedRows, EngineError, ExportAnswers, UncheckedExport
from tercet.export.notation import NumberForm, clock_pattern, wanted_size
from tercet.export.python.module import PythonModule
from tercet.export.python.predictors import write_predictor
from tercet.export.sizes import require_room_as_text
from tercet.export.values import used_columns
from tercet.features import Column
from tercet.features.columns import Vocabulary
from tercet.model import Model
from tercet.tables import spelling

_PLAIN = NumberForm.of(Column("", "numeric"))


def build(model: Model) -> UncheckedExport:
    require_room_as_text(model.predictor)
    module = PythonModule(model)
    source = module.source(
        model=model,
        entry=write_predictor(model.predictor, module),
        readers={column.name: _reader(column) for column in used_columns(model).values()},
        notation=notation,
        spelling=_spelling_source(),
    )
    names: dict[str, Any] = {}
    exec(compile(source, "<export>", "exec"), names)
    answer = names["answer"] if module.labels else lambda row: (names["predict"](row), None)

    def run(rows: CheckedRows) -> ExportAnswers:
        cells, positions = rows.cells.items(), range(len(rows.matrix))
        try:
            answers = [answer({name: column[at] for name, column in cells}) for at in positions]
        except (ValueError, OverflowError) as error:
            raise EngineError(str(error)) from None
        return ExportAnswers(*map(list, zip(*answers, strict=True)))

    return UncheckedExport(source, f"Python {platform.python_version()}", run)


def _reader(column: Column) -> str:
    match column.kind:
        case "numeric":
            fields = zip(NumberForm._fields, NumberForm.of(column), _PLAIN, strict=True)
            settings = [f"{name}={x!r}" for name, x, plain in fields if x != plain]
            settings += [f"wanted={wanted_size(column)!r}"] if column.has_scale else []
            return f"number({', '.join(settings)})"
        case "date":
            return "days"
        case "time":
            return f"clock({clock_pattern(column)!r})"
    return f"one_of({', '.join(map(repr, column.categories))})"


def _spelling_source() -> str:
    """The model's own code and its constants, so that the export finds just what it finds."""
    code, waiting = inspect.getsource(Vocabulary), dict(inspect.getmembers(spelling, callable))
    code += "\n\n" + inspect.getsource(waiting.pop("means_blank"))
    while called := [name for name in waiting if re.search(rf"(?<![\w.]){name}\(", code)]:
        for function in filter(inspect.isfunction, map(waiting.pop, called)):
            code += "\n\n" + inspect.getsource(function)
    constants = [
        f"{name} = {sorted(value) if isinstance(value, frozenset) else value!r}\n"
        for name, value in vars(spelling).items()
        if name.isupper() and re.search(rf"\b{name}\b", code)
    ]
    return "".join([*constants, "\n\n", code])
