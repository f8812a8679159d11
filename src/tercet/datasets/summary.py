"""A dataset described, as `tercet inspect` prints it."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from tercet.datasets.findings import value_counts
from tercet.phrases import message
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
    elif column.dtype.is_numeric():
        spread = column.min(), column.max(), column.median()
        kind, values = "numeric", "{:.8g} to {:.8g}, median {:.8g}".format(*spread)
    elif column.dtype.is_temporal():
        kind, values = "date", f"{column.min()!s} to {column.max()!s}"
    else:
        counts = [f"{value} ({count:,})" for value, count in value_counts(column).items()]
        kind, values = "categorical", message("datasets.commonest", values=counts)
    return ColumnSummary(column.name, kind, column.null_count(), why_ignored, values)


def as_dict(dataset: Dataset) -> dict[str, Any]:
    return {
        "rows": len(dataset.labels),
        "rows_without_label": dataset.n_unlabelled,
        "target": dataset.labels.name,
        "classes": {str(label): count for label, count in value_counts(dataset.labels).items()},
        "columns": list(map(asdict, dataset.columns)),
        "notes": dataset.notes,
    }


def as_text(dataset: Dataset) -> str:
    n_rows, counts = len(dataset.labels), value_counts(dataset.labels)
    columns = [(c.name, c.kind, f"{c.missing:,}", c.values) for c in dataset.columns]
    classes = [(label, f"{n:,}", f"{n / n_rows:.1%}") for label, n in counts.items()]
    if len(classes) > CLASSES_SHOWN:
        classes[CLASSES_SHOWN:] = [(f"and {len(classes) - CLASSES_SHOWN:,} more", "", "")]
    sections = (
        message(
            "datasets.heading",
            rows=message("datasets.rows", count=n_rows),
            columns=message("datasets.columns", count=dataset.features.width),
            target=dataset.labels.name,
        ),
        text_table(("column", "kind", "blanks", "values"), columns, "<<><"),
        text_table(("class", "rows", "share"), classes, "<>"),
    )
    return "\n\n".join(sections)
