"""What each column adds to a network's or an SVM's decision on a row.

The decision is the lead of the predicted class over its closest rival: a log of odds in a
network, a decision value in an SVM. A column's contribution is the part of that lead which is
lost when the column alone is made ordinary: a number takes the value that fills its blanks, and
for a category the lead is averaged over the column's categories.
"""

from functools import singledispatch
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Inputs, Ints
from tercet.errors import ParameterError
from tercet.explain.what_if import one_cell_changed
from tercet.model import Model
from tercet.network import Network
from tercet.runtime.threads import thread_count
from tercet.svm import KernelMachine

LEAST_PROBABILITY = 1e-37  # about the least that a network's float32 can hold
MOST_STAND_INS = 8  # categories averaged over; a longer list is sampled evenly


class Contributions(NamedTuple):
    labels: Ints  # positions in the model's classes
    rivals: Array
    values: Floats  # (rows, columns); positive where the cell speaks for the label


def contributions(model: Model, matrix: Floats) -> Contributions:
    if model.scaling is None:
        raise ParameterError("A tree has paths, not contributions. Use explain().")
    n_categories = model.schema.n_categories
    n_stand_ins = n_categories.clip(1, MOST_STAND_INS)
    turns = np.arange(n_stand_ins.max())[:, None]
    stand_ins = np.floor(turns * n_categories / n_stand_ins)  # a row of them a turn
    stand_ins[:, model.scaling.numeric] = model.scaling.fill

    labels, every_row = model.predict_coded(matrix), np.arange(len(matrix))
    leads = _leads(model.fitted, model.inputs(matrix), labels)
    leads[every_row, labels] = np.inf
    rivals = leads.argmin(axis=1)

    values = np.zeros(matrix.shape)
    for turn, stand_in in enumerate(stand_ins):
        others = np.where(turn < n_stand_ins, stand_in, matrix)
        for rows, columns, changed in one_cell_changed(matrix, others):
            without = _leads(model.fitted, model.inputs(changed), labels[rows])
            rival = rivals[rows]
            values[rows, columns] += leads[rows, rival] - without[np.arange(len(rows)), rival]
    return Contributions(labels, rivals, values / n_stand_ins)


@singledispatch
def _leads(fitted: object, inputs: Inputs, labels: Ints) -> Floats:
    """How far each row's label is ahead of every class."""
    raise NotImplementedError


@_leads.register
def _(network: Network, inputs: Inputs, labels: Ints) -> Floats:
    probabilities = network.outputs(inputs, thread_count(None))
    logs: Floats = np.log(np.maximum(probabilities, LEAST_PROBABILITY))
    return np.take_along_axis(logs, labels[:, None], axis=1) - logs


@_leads.register
def _(machine: KernelMachine, inputs: Inputs, labels: Ints) -> Floats:
    decisions = machine.own_decisions(inputs, labels, thread_count(None))
    order = np.arange(machine.n_classes) - labels[:, None]
    leads = np.zeros(order.shape)
    leads[order != 0] = decisions.ravel()
    return np.asarray(leads * np.sign(order))  # a decision speaks for its pair's first class
