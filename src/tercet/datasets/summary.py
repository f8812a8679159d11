"""A dataset described, as `tercet inspect` prints it."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from tercet.datasets.findings import value_counts
from tercet.datasets.task import REGRESSION
from tercet.phrases import Phrases, message, worded
from tercet.runtime.terminal import text_table

if TYPE_CHECKING:
    from tercet.datasets.dataset import Dataset

CLASSES_SHOWN = 30


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: str  # numeric, categorical, date or ignored
    missing: int
    why_ignored: str | None  # a phrase under [reason]
    values: str


def summarise(column: pl.Series, why_ignored: str | None) -> ColumnSummary:
    if why_ignored:
        kind, values = "ignored", message(f"datasets.reason.{why_ignored}")
    elif not column.count():
        kind, values = "numeric", message("datasets.reason.empty")
    elif column.dtype.is_numeric():
        spread = {"low": column.min(), "high": column.max(), "median": column.median()}
        kind, values = "numeric", message("datasets.number_range", **spread)
    elif column.dtype.is_temporal():
        kind = "time" if column.dtype in (pl.Time, pl.Duration) else "date"
        values = message("datasets.date_range", low=column.min(), high=column.max())
    else:
        counts = [f"{value} ({count:,})" for value, count in value_counts(column).items()]
        kind, values = "categorical", message("datasets.commonest", values=counts)
    return ColumnSummary(column.name, kind, column.null_count(), why_ignored, values)


def as_dict(dataset: Dataset) -> dict[str, Any]:
    labels = dataset.labels
    target: dict[str, Any]
    if dataset.task == REGRESSION:
        target = {"amounts": _spread(labels)}
    else:
        target = {"classes": {str(label): n for label, n in value_counts(labels).items()}}
    return {
        "rows": len(labels),
        "rows_without_label": dataset.n_unlabelled,
        "target": labels.name,
        "task": dataset.task,
        "group": dataset.group,
        "time": dataset.time,
        **target,
        "columns": list(map(asdict, dataset.columns)),
        "notes": dataset.notes,
    }


def as_text(dataset: Dataset, lang: str) -> str:
    say = Phrases(lang, "datasets")
    heading = say(
        "heading",
        rows=message("datasets.rows", count=len(dataset.labels)),
        columns=message("datasets.columns", count=dataset.features.width),
        target=dataset.labels.name,
        task=message(f"datasets.task.{dataset.task}"),
    )
    header = [say(f"header.{name}") for name in ("column", "kind", "blanks", "values")]
    columns = [
        (c.name, say(f"kind.{c.kind}"), f"{c.missing:,}", worded(c.values, lang))
        for c in dataset.columns
    ]
    target = _amounts_table if dataset.task == REGRESSION else _classes_table
    return "\n\n".join([heading, text_table(header, columns, "<<><"), target(dataset.labels, say)])


def _classes_table(labels: pl.Series, say: Phrases) -> str:
    lines = [(x, f"{n:,}", f"{n / len(labels):.1%}") for x, n in value_counts(labels).items()]
    if len(lines) > CLASSES_SHOWN:
        lines[CLASSES_SHOWN:] = [(say("more_classes", count=len(lines) - CLASSES_SHOWN), "", "")]
    return text_table([say(f"header.{name}") for name in ("class", "rows", "share")], lines, "<>")


def _amounts_table(amounts: pl.Series, say: Phrases) -> str:
    spread = _spread(amounts)
    header = [say("header.target"), *(say(f"header.{name}") for name in spread)]
    return text_table(header, [(amounts.name, *(f"{x:,.10g}" for x in spread.values()))], "<>")


def _spread(amounts: pl.Series) -> dict[str, float]:
    values = amounts.to_numpy()
    places = {"min": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max": 1}
    quantiles = np.quantile(values, list(places.values())).tolist()
    return dict(zip(places, quantiles, strict=True)) | {"mean": float(f"{values.mean():.7g}")}
