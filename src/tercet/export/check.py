"""Running a drafted export, and comparing its answers with the model's."""

import os
from collections.abc import Callable, Iterable
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import UNSEEN, Bools, Floats
from tercet.errors import ExportError
from tercet.export.probes import probe_rows
from tercet.export.values import Columns, iso_date, labels_of
from tercet.features import Column, Surprises, encode
from tercet.features.matching import match_columns
from tercet.features.sources import GivenTable, dense
from tercet.features.values import is_blank, plain
from tercet.model import Model
from tercet.network import Network
from tercet.svm import KernelMachine
from tercet.tables import ReadOptions
from tercet.tables.series import distinct

TOLERANCE = 1e-4  # in a probability. The network and the SVM predict in float32; exports do not.
CELLS_NAMED = 20


class Answers(NamedTuple):
    labels: list[Any]
    probabilities: Any  # rows of numbers, in the order of the classes; unused if there are none


class Draft(NamedTuple):
    """An export that has yet to be checked, and the means to run it."""

    content: str | bytes
    engine: str
    run: Callable[[Columns], Answers]


def check_draft(draft: Draft, model: Model, table: Any, read_as: ReadOptions) -> tuple[int, int]:
    """Raise unless the draft answers as the model does. Counts the probes and the table's rows."""
    probes = probe_rows(model)
    cells = [_decoded(*pair) for pair in zip(model.schema.columns, probes.T, strict=True)]
    _compare(draft, model, probes, cells, None)
    n_rows = 0
    for batch, matrix in _coded_batches(table, model, read_as):
        cells = _given_cells(model, GivenTable(batch), matrix)
        _compare(draft, model, matrix, cells, n_rows + 1)
        n_rows += len(matrix)
    return len(probes), n_rows


def _coded_batches(table: Any, model: Model, read_as: ReadOptions) -> Iterable[tuple[Any, Floats]]:
    if isinstance(table, str | os.PathLike):
        from tercet.scoring.batches import Tally, coded_batches  # loads Polars

        return coded_batches(table, model.target, read_as, Tally.of(model))
    return [] if table is None else [(table, dense(encode(model.schema, table, Surprises())))]


def _decoded(column: Column, coded: Floats) -> list[float | str | None]:
    decode: Callable[[Any], float | str] = iso_date if column.kind == "date" else float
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


def _given_cells(model: Model, source: GivenTable, matrix: Floats) -> Columns:
    """Numbers and dates as the model read them, and categories as the user spelled them."""
    cells: Columns = []
    positions = match_columns(model.schema, source)
    for column, position, coded in zip(model.schema.columns, positions, matrix.T, strict=True):
        if column.categories:
            found = distinct(source.column(position))
            texts = [None if is_blank(value) else str(plain(value)) for value in found.values]
            cells.append(np.array([*texts, None], object)[found.positions].tolist())
        else:
            cells.append(_decoded(column, coded))
    return cells


def _compare(
    draft: Draft, model: Model, matrix: Floats, cells: Columns, first_row: int | None
) -> None:
    """`first_row` numbers the rows of the user's table, and is None for probes."""
    if not len(matrix):
        return
    labels, answers = labels_of(model), draft.run(cells)
    expected = [labels[code] for code in model.predict_coded(matrix)]
    wrong = np.array([ours != its for ours, its in zip(expected, answers.labels, strict=True)])
    gaps = np.zeros(len(matrix))
    if model.has_probabilities:
        probabilities = np.array(answers.probabilities, dtype=np.float64)
        gaps = np.abs(probabilities - model.outputs_coded(matrix)).max(axis=1)
    faulty = wrong | ~(gaps <= TOLERANCE)
    if wrong.any():
        faulty[wrong] = ~_close_calls(model.fitted, model, matrix[wrong])
    faults = np.flatnonzero(faulty)
    if len(faults):
        row = int(faults[0])
        named = list(zip(model.schema.names, cells, strict=True))[:CELLS_NAMED]
        which = "a probe row" if first_row is None else f"row {first_row + row:,}"
        difference = (
            f"the model gives {expected[row]!r} and the export {answers.labels[row]!r}"
            if wrong[row]
            else f"a probability differs by {gaps[row]:.2g}"
        )
        raise ExportError(
            f"In {draft.engine}, the export disagrees with the model on {len(faults):,} of "
            f"{len(matrix):,} rows, so nothing was written. On {which}, {difference}: "
            f"{ {name: column[row] for name, column in named} }. Spell categories as in "
            "training, and fit a network or an SVM with scale=True."
        )


@singledispatch
def _close_calls(fitted: object, model: Model, matrix: Floats) -> Bools:
    """The rows whose label rounding could change. A tree has none."""
    return np.zeros(len(matrix), dtype=np.bool_)


@_close_calls.register
def _close_network_calls(network: Network, model: Model, matrix: Floats) -> Bools:
    second, first = np.sort(model.outputs_coded(matrix))[:, -2:].T
    return np.asarray(first - second <= 2 * TOLERANCE)


@_close_calls.register
def _close_machine_calls(machine: KernelMachine, model: Model, matrix: Floats) -> Bools:
    """Those with a vote that could go either way."""
    return np.asarray(np.abs(machine.decisions(model.inputs(matrix), 1)).min(axis=1) <= TOLERANCE)
