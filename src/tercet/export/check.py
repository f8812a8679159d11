"""Running an export, and comparing its answers with the model's."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import UNSEEN, Array, Bools, Floats
from tercet.errors import ExportError
from tercet.export.probes import probe_rows
from tercet.export.rounding import leeway
from tercet.export.values import as_written, labels_of, used_columns
from tercet.features import Column, Surprises, encode
from tercet.features.matching import match_columns
from tercet.features.sources import GivenTable, dense
from tercet.features.values import is_blank, plain
from tercet.model import Model
from tercet.phrases import message
from tercet.tables import ReadOptions
from tercet.tables.series import distinct

CELLS_NAMED = 20


class CheckedRows(NamedTuple):
    """Rows as the model reads them, and as an export is given them."""

    matrix: Floats
    cells: dict[str, list[float | str | None]]  # of each column that the model uses


class ExportAnswers(NamedTuple):
    predictions: list[Any]
    probabilities: Any  # rows of numbers, in the order of the classes; unused if there are none


class UncheckedExport(NamedTuple):
    content: str | bytes
    engine: str
    run: Callable[[CheckedRows], ExportAnswers]


class EngineError(ExportError):
    """What an engine said when it could not run an export."""


def check_export(
    export: UncheckedExport, model: Model, table: Any, read_as: ReadOptions
) -> tuple[int, int]:
    """Raise unless the export answers as the model does. Counts the probes and the table's rows."""
    probes, columns = probe_rows(model), used_columns(model)
    cells = {column.name: _decoded(column, probes[:, at]) for at, column in columns.items()}
    _compare(export, model, CheckedRows(probes, cells), None)
    n_rows = 0
    for batch, matrix in _coded_batches(table, model, read_as):
        source = GivenTable(batch)
        positions = match_columns(model.schema, source)
        cells = {
            column.name: _as_typed(column, source.column(positions[at]), matrix[:, at])
            for at, column in columns.items()
        }
        if len(matrix):
            _compare(export, model, CheckedRows(matrix, cells), n_rows + 1)
        n_rows += len(matrix)
    return len(probes), n_rows


def _coded_batches(table: Any, model: Model, read_as: ReadOptions) -> Iterable[tuple[Any, Floats]]:
    if isinstance(table, str | os.PathLike):
        from tercet.scoring.batches import Tally, coded_batches  # loads Polars

        return coded_batches(table, model.target, read_as, Tally.of(model))
    return [] if table is None else [(table, dense(encode(model.schema, table, Surprises())))]


def _decoded(column: Column, coded: Floats) -> list[float | str | None]:
    decode: Callable[[Any], float | str] = partial(as_written, column)
    if column.kind == "categorical":
        texts = list(map(str, column.categories))
        decode = (dict(enumerate(texts)) | {UNSEEN: _unseen(column)}).__getitem__
    return [None if cell != cell else decode(cell) for cell in coded.tolist()]


def _unseen(column: Column) -> str:
    """A number, which suits a column of any type, that is no category."""
    number = 987_654
    while column.vocabulary.find(number) is not None:
        number += 1
    return str(number)


def _as_typed(column: Column, given: Any, coded: Floats) -> list[float | str | None]:
    """Text stays just as the user typed it. A number or a date keeps its value."""
    if isinstance(given, np.ndarray) and column.kind != "categorical":
        return _decoded(column, coded)
    found = distinct(given)
    if column.kind == "categorical":
        texts = [None if is_blank(value) else str(plain(value)) for value in found.values]
    else:
        texts = [value if isinstance(value, str) else None for value in found.values]
    cells = np.array([*texts, None], object)[found.positions]
    valued = np.flatnonzero(np.equal(cells, np.array(None)) & ~np.isnan(coded))
    cells[valued] = _decoded(column, coded[valued])
    return list(cells)


def _compare(
    export: UncheckedExport, model: Model, rows: CheckedRows, first_row: int | None
) -> None:
    """`first_row` numbers the rows of the user's table, and is None for probes."""
    try:
        answers = export.run(rows)
    except EngineError as error:
        key = "export.cannot_run" if first_row is None else "export.refuses_rows"
        raise ExportError(message(key, engine=export.engine, error=error)) from None
    expected, given = model.predict_coded(rows.matrix), np.array(answers.predictions, object)
    if labels := labels_of(model):
        expected = np.array(labels, object)[expected]
        gaps = _gaps(model, rows.matrix, answers.probabilities)
        wrong = np.asarray(expected != given)
    else:
        gaps = _gaps(model, rows.matrix, given[:, None])
        wrong = np.zeros(len(given), np.bool_)
    allowed = leeway(model.predictor, rows.matrix)
    faulty = ~(gaps <= allowed)
    if wrong.any():
        faulty[wrong] |= ~_close_calls(model, rows.matrix[wrong], allowed[wrong])
    if faulty.any():
        row = int(faulty.argmax())
        if labels and not wrong[row]:
            difference = message("export.probability_differs", gap=gaps[row])
        else:
            difference = message("export.answer_differs", ours=expected.item(row), its=given[row])
        which = "export.probe_row" if first_row is None else "export.given_row"
        shown = {name: cells[row] for name, cells in list(rows.cells.items())[:CELLS_NAMED]}
        facts = {"count": int(faulty.sum()), "rows": len(faulty), "difference": difference}
        facts |= {"row": message(which, number=(first_row or 0) + row), "cells": shown}
        raise ExportError(message("export.disagrees", engine=export.engine, **facts))


def _gaps(model: Model, matrix: Floats, outputs: Array) -> Floats:
    if not model.predictor.has_probabilities:
        return np.zeros(len(matrix))
    return np.asarray(np.abs(np.array(outputs, float) - model.outputs_coded(matrix)).max(axis=1))


def _close_calls(model: Model, matrix: Floats, allowed: Floats) -> Bools:
    """The rows whose class would change if one probability gained, and the rest lost, `allowed`."""
    if not model.predictor.has_probabilities:
        return allowed >= 1
    outputs, decide = model.outputs_coded(matrix), model.target_type.decide
    chosen = decide(outputs)
    lean = np.where(np.arange(outputs.shape[1]) == chosen[:, None], -1, 1) * allowed[:, None]
    return np.asarray(decide(outputs + lean) != chosen)
