"""The table that was learned from: its target, its columns, and the notes on it."""

import numpy as np

from tercet.datasets import Dataset
from tercet.explain.drawing.scene import RULE, class_colour
from tercet.phrases import message
from tercet.report.sections import Section
from tercet.report.subject import Subject
from tercet.report.verdict import is_grave
from tercet.report.words import Words, clipped, number, share

MOST_CLASSES, MOST_COLUMNS, LONGEST_VALUES = 10, 60, 160

type Bar = tuple[str, float, str | None, str]  # name, length, colour and figure


def classes_data(subject: Subject, say: Words) -> Section | None:
    dataset, classes = subject.dataset, subject.model.classes
    if dataset is None:
        return _data(subject, say, [], [])
    labels = subject.model.target_type.code(dataset.labels).astype(np.intp)
    counts = np.bincount(labels, minlength=len(classes))[: len(classes)]
    n_classes = int(np.count_nonzero(counts))
    largest = np.argsort(-counts, kind="stable")[: min(n_classes, MOST_CLASSES)].tolist()
    bars: list[Bar] = [
        (
            clipped(classes[c]),
            counts[c] / counts.max(),
            class_colour(c) if n_classes <= MOST_CLASSES else RULE,
            say("data.size", rows=counts[c], share=share(counts[c] / len(dataset.rows))),
        )
        for c in largest
    ]
    sentences = [
        say("data.classes", target=say.quoted(dataset.labels.name), classes=n_classes),
        say("data.more_classes", count=n_classes - MOST_CLASSES) if n_classes > len(bars) else "",
    ]
    return _data(subject, say, sentences, bars)


def amounts_data(subject: Subject, say: Words) -> Section | None:
    dataset = subject.dataset
    if dataset is None:
        return _data(subject, say, [], [])
    amounts = dataset.labels.to_numpy()
    low, median, high = (number(value, 7) for value in np.quantile(amounts, [0, 0.5, 1]))
    target = say.quoted(dataset.labels.name)
    sentence = say("data.amounts", target=target, low=low, high=high, median=median)
    return _data(subject, say, [sentence], [])


def _data(subject: Subject, say: Words, target: list[str], bars: list[Bar]) -> Section | None:
    dataset, notes = subject.dataset, [say.note(n) for n in subject.notes if not is_grave(n)]
    if dataset is None:
        body = say.html("sections/data", bars=[], notes=notes, columns=[])
        return Section("data", [], body) if notes else None
    summary = say("data.summary", rows=len(dataset.rows), count=dataset.features.width)
    body = say.html("sections/data", bars=bars, notes=notes, columns=_columns(dataset, say))
    first = say("data.first_columns", shown=MOST_COLUMNS, count=len(dataset.columns))
    return Section(
        "data", [summary, *target], body, [first] * (len(dataset.columns) > MOST_COLUMNS)
    )


def _columns(dataset: Dataset, say: Words) -> list[tuple[str, str, int, str]]:
    """A column that was set aside may hold names or IDs: its summary gives only the reason."""
    return [
        (
            clipped(column.name),
            say.note(message(f"datasets.kind.{column.kind}")),
            column.missing,
            clipped(say.note(column.values), LONGEST_VALUES),
        )
        for column in dataset.columns[:MOST_COLUMNS]
    ]
