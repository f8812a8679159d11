"""The functions and constants of a module, as its predictors' handlers add them."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import jinja2

from tercet.export.values import labels_of
from tercet.model import Model


class PythonModule:
    """The scope of every handler. Users' text enters it only by `repr`."""

    def __init__(self, model: Model) -> None:
        self.columns, self.labels = model.schema.columns, labels_of(model)
        self._functions: dict[str, str] = {}
        self._constants: dict[str, str] = {}
        self._uses = Counter[str]()
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        self._templates.filters["literal"] = repr
        self._macros = vars(self._templates.get_template("predictors.py.jinja").module)

    def function(self, macro: str, *arguments: Any) -> str:
        """Write a function by this macro, and give the name that it got."""
        name = self._fresh(macro)
        self._functions[name] = self._macros[macro](name, *arguments).strip()
        return name

    def helper(self, name: str, *arguments: Any) -> None:
        """Write a function that all predictors share."""
        self._functions[name] = self._macros[name](*arguments).strip()

    def constant(self, name: str, rows: Iterable[Any]) -> str:
        """Store numbers, and no text. Python reads JSON many times faster than its own lists."""
        name, encode = self._fresh(name), json.JSONEncoder(separators=(",", ":")).encode
        self._constants[name] = "[\n" + ",\n".join(map(encode, rows)) + "\n]"
        return name

    def source(self, **values: Any) -> str:
        functions = reversed(self._functions.values())  # the whole before its parts
        return self._templates.get_template("module.py.jinja").render(
            labels=self.labels, functions=functions, constants=self._constants, **values
        )

    def _fresh(self, name: str) -> str:
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}_{self._uses[name]}"
