"""What a person should know about a table before trusting a model of it."""

from collections.abc import Iterator, Mapping

import polars as pl

from tercet.phrases import Message, message

TINY_CLASS = 5  # rows: a smaller class cannot be in every fold
IMBALANCE = 0.8  # the share of the rows in one class


def value_counts(column: pl.Series) -> dict[object, int]:
    """The commonest first."""
    counts = column.drop_nulls().rename("value").value_counts()
    return dict(counts.sort("count", "value", descending=[True, False]).iter_rows())


def set_aside_note(reasons: Mapping[str, str]) -> Message:
    columns = [
        message("datasets.column_and_reason", name=name, why=message(f"datasets.reason.{why}"))
        for name, why in reasons.items()
    ]
    return message("datasets.set_aside", columns=columns)


def class_notes(labels: pl.Series) -> Iterator[Message]:
    counts = value_counts(labels)
    if len(counts) > max(10, len(labels) / 2):
        yield message(
            "datasets.many_classes", target=labels.name, count=len(counts), rows=len(labels)
        )
        return
    if tiny := [(label, count) for label, count in counts.items() if count < TINY_CLASS]:
        yield message(
            "datasets.tiny_classes",
            classes=[message("datasets.class_size", label=label, count=n) for label, n in tiny],
        )
    commonest, most = next(iter(counts.items()))
    if len(counts) == 1:
        yield message("datasets.one_class", target=labels.name)
    elif most >= IMBALANCE * len(labels):
        yield message("datasets.imbalance", label=commonest, share=most / len(labels))
    if "NA" in counts:
        yield message("datasets.na_class")
