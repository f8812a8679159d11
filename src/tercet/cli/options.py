"""The arguments and options that commands share."""

import ast
import csv
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from tercet.errors import ParameterError
from tercet.phrases import message

Data = Annotated[
    str,
    Argument(
        metavar="DATA", help="A file, - for standard input, or a built-in: iris, lenses, fish."
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A saved model.")]
Learner = Annotated[
    str,
    Option(
        "--model",
        "-m",
        metavar="NAME",
        help="id3, c45, cart, scorecard, forest, boost, bpnn, svm or blend.",
    ),
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A parameter of the learner. Repeat for more."),
]
SaveAs = Annotated[Path | None, Option("--output", "-o", help="Save the model here.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Report = Annotated[Path | None, Option(help="Write a one-file HTML report here.")]
Lang = Annotated[Literal["en", "zh"], Option(help="The language: English or Chinese.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option(help="Cores to use. Default: all.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the work on this Dask scheduler's workers.")
]
Metric = Annotated[
    Literal["accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "log_loss", "rmse", "mae", "r2"]
    | None,
    Option(help="What to tune for and rank by. Default: log_loss, or rmse for an amount."),
]
Effort = Annotated[Literal["quick", "normal", "thorough"], Option(help="How much to search.")]
Test = Annotated[str | None, Option(metavar="FILE", help="Score on this file's rows.")]
Group = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Never score on a group that was trained on; or none."),
]
Time = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Score only on rows later than those trained on; or none."),
]
Task = Annotated[
    Literal["classification", "regression"] | None,
    Option(help="Predict classes or an amount. Default: as the target suggests."),
]
Positive = Annotated[
    str | None, Option(metavar="LABEL", help="The class of interest. Default: the rarer of two.")
]
Cost = Annotated[
    list[str] | None,
    Option(metavar="LABEL=N", help="Missing a row of this class costs N, and any other 1."),
]
Threshold = Annotated[
    float | None, Option(metavar="P", help="Answer the positive class from this probability up.")
]
Validation = Annotated[
    str | None, Option(metavar="FILE", help="Rows for reduced-error pruning or early stopping.")
]
Prefer = Annotated[
    list[str] | None, Option(metavar="A,B", help="These columns win tied gains, in this order.")
]

_Columns = list[str] | None


@dataclass(frozen=True)
class Reading:
    """How to read a table. `reads_table` makes each field an option of a command."""

    target: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The labels: a name or a number from 1. Default: the last."),
    ] = None
    ignore: Annotated[_Columns, Option(metavar="A,B", help="Columns to leave out.")] = None
    keep: Annotated[
        _Columns, Option(metavar="A,B", help="Columns to learn from that would be set aside.")
    ] = None
    categorical: Annotated[
        _Columns, Option(metavar="A,B", help="Columns whose numbers are categories.")
    ] = None
    numeric: Annotated[
        _Columns,
        Option(metavar="A,B", help="Columns to keep as numbers, though they look like IDs."),
    ] = None
    names: Annotated[_Columns, Option(metavar="A,B", help="Names for the columns.")] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether a row names the columns.")
    ] = None
    sheet: Annotated[str | None, Option(help="A workbook's sheet: a name or number.")] = None
    separator: Annotated[str | None, Option(help="The character between cells.")] = None
    encoding: Annotated[str | None, Option(help="The text's encoding, such as gbk.")] = None
    decimal: Annotated[
        Literal[".", ","] | None, Option(help="The decimal mark, if 1,234 could be either.")
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(help="How to read 03/04/24.")
    ] = None

    @property
    def ignored(self) -> list[str]:
        return column_list(self.ignore)

    @property
    def kept(self) -> list[str]:
        return column_list(self.keep)

    @property
    def file_options(self) -> dict[str, Any]:
        """The keywords of `ReadOptions`."""
        given = vars(self) | {
            "categorical": column_list(self.categorical),
            "numeric": column_list(self.numeric),
            "names": column_list(self.names) or None,
        }
        others = ("target", "ignore", "keep")
        return {name: value for name, value in given.items() if name not in others}


def column_list(given: _Columns) -> list[str]:
    """Names from a repeated option, each a list with commas. Quotes keep a comma in a name."""
    return [name for row in csv.reader(given or [], skipinitialspace=True) for name in row]


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `Reading` in place of its parameter `reading`."""
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    shared = inspect.signature(Reading).parameters

    @functools.wraps(command)
    def with_reading(**given: Any) -> None:
        command(reading=Reading(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*own, *shared.values()]
    with_reading.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_reading.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_reading


def parse_settings(assignments: list[str] | None) -> dict[str, Any]:
    """`--set` values: numbers, lists such as 10,5, true, false, none, or else text."""
    settings = {}
    for assignment in assignments or []:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise ParameterError(message("selection.bad_assignment", given=assignment))
        is_keyword = text.lower() in ("true", "false", "none")
        try:
            settings[name] = ast.literal_eval(text.capitalize() if is_keyword else text)
        except ValueError, SyntaxError, TypeError:
            settings[name] = text
    return settings
