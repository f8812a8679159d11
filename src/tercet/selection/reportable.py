"""What the results of compare, train and evaluate have in common."""

import os
from typing import Any


class Reportable:
    def to_text(self, lang: str = "en") -> str:
        """The result as the command line prints it."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.to_text()

    def report(
        self: Any, path: str | os.PathLike[str], lang: str = "en", command: str = ""
    ) -> None:
        """Write one offline HTML file. `command` is shown as the way to reproduce it."""
        from tercet.report import write_report

        write_report(self, path, lang, command)

    def _repr_html_(self: Any) -> str:
        from tercet.report import notebook_html

        return notebook_html(self)
