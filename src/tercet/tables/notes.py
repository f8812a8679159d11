"""The wording of what was noticed in a table, or in learning from it."""

from collections.abc import Callable, Iterable
from typing import Any

# Why a column is no feature.
REASONS = {
    "asked": "as asked",
    "constant": "constant",
    "empty": "empty",
    "free_text": "free text",
    "id": "an ID",
    "nested": "not plain values",
    "row_number": "a row number",
}


class Note(str):
    """An English sentence that keeps its facts, so that a report can word it in another way."""

    kind: str
    values: dict[str, Any]


def note(kind: str, **values: Any) -> Note:
    sentence = Note(_WORDING[kind](**values))
    sentence.kind, sentence.values = kind, values
    return sentence


def listed(items: Iterable[object], most: int = 5) -> str:
    words = list(map(str, items))
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def list_names(names: Iterable[object], most: int = 5) -> str:
    return listed(map(repr, names), most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


_WORDING: dict[str, Callable[..., str]] = {
    "sheet": lambda sheet, count: f"Read sheet {sheet!r}, of {count}. --sheet picks another.",
    "encoding": lambda encoding: f"Read as {encoding}. If text looks wrong, give its --encoding.",
    "titles": lambda start: f"Skipped what stands above the table, from {start!r}.",
    "units": lambda start: f"Skipped a row of units below the header, from {start!r}.",
    "footer": lambda start: f"Skipped a row below the table, from {start!r}.",
    "margin": lambda: "Skipped cells to the right of the table, which have no heading.",
    "empty_rows": lambda count: f"Skipped {counted(count, 'empty row')} within the table.",
    "no_header": lambda first, last: (
        f"The table seems to have no header, so its columns are {first!r} to {last!r}. Name them "
        "with --names, or use --header if the first row holds their names."
    ),
    "unlabelled": lambda count, rows: (
        f"Left out {counted(count, 'row')} without a label. Data rows: {listed(rows)}."
    ),
    "set_aside": lambda columns: (
        f"Set aside: {listed((f'{name!r} ({REASONS[why]})' for name, why in columns), 10)}."
    ),
    "strays": lambda columns: (
        "Cells with no readable number or date were taken as blank: "
        f"{listed(f'{n:,} in {name!r} (such as {cell!r})' for name, n, cell in columns)}."
    ),
    "unseen": lambda columns: (
        f"{counted(sum(n for _, n, _ in columns), 'unseen value')}, in no category that the model "
        f"was trained on: {listed(f'{n:,} in {name!r} (such as {c!r})' for name, n, c in columns)}."
    ),
    "new_labels": lambda labels: (
        f"Labels that the model never saw count as mistakes: {list_names(labels)}."
    ),
    "spellings": lambda merged: (
        "Spellings were merged: "
        f"{listed((f'{old!r} as {new!r} in {name!r}' for name, old, new in merged), 3)}."
    ),
    "many_classes": lambda target, count, rows: (
        f"The target {target!r} has {count:,} different values in {rows:,} rows. If it is not the "
        "class, name the right column with --target."
    ),
    "one_class": lambda target: f"The target {target!r} has only one class.",
    "tiny_classes": lambda classes: (
        "Too few rows to learn or score a class reliably: "
        + listed(f"{label!r} ({counted(n, 'row')})" for label, n in classes)
        + "."
    ),
    "imbalance": lambda label, share: (
        f"The classes are imbalanced: {label!r} is {share:.1%} of the rows. Judge a model by "
        "balanced accuracy."
    ),
    "na_class": lambda: "The label 'NA' is a class. If it means no label, leave those cells empty.",
    "duplicates": lambda count, share: (
        f"Kept {counted(count, 'duplicate row')}."
        + " Copies on both sides of a split flatter a score." * (share > 0.05)
    ),
    "leak": lambda columns, target: (
        f"{list_names(columns)} {'each give' if columns[1:] else 'gives'} the target away: "
        f"alone it predicts {target!r} almost perfectly. If it is a copy of the target, or is "
        "known only afterwards, leave it out with --ignore."
    ),
    "in_test": lambda found: f"In the test rows: {found}",
    "no_early_stopping": lambda rows: (
        f"Early stopping was left out: {rows} rows are too few to set some aside."
    ),
    "network_unconverged": lambda epochs: (
        f"The network had not converged after max_iter={epochs} epochs. Raise max_iter, or set "
        "tol=0 to ask for just that many."
    ),
    "svm_unconverged": lambda steps, gap, tol, scaled: (
        f"The SVM had not converged after {steps:,} steps: its gap is {gap:.3g}, and tol is "
        f"{tol:g}. {'Lower C' if scaled else 'Use scale=True, lower C'}, or raise tol or max_iter."
    ),
}
