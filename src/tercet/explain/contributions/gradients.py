"""Integrated gradients of an RBF machine, for one that is too large to ask about many mixed rows.

A typical row moves in a straight line to the explained row, and each input is credited with its
move times the mean slope along the way (the Aumann-Shapley value; Sundararajan and others, 2017).
From b to b + move, with k(t) the kernel value of a support vector s at b + t * move:

    ln k(t) = -gamma * (|b - s|^2 + 2t move.(b - s) + t^2 |move|^2)
    the slope of k(t) = 2 gamma * k(t) * (s - b - t * move)

So two matrix products serve all the columns, where a walk needs two for each column.
"""

import math
from typing import cast

import numpy as np

from tercet.arrays import Array, Floats, Inputs, Ints
from tercet.explain.contributions.sampling import Answer
from tercet.explain.contributions.scales import Contributions, score_weights
from tercet.explain.what_if import row_blocks
from tercet.features.sources import dense
from tercet.model.predictor import InputPredictor, Scaled
from tercet.svm import KernelMachine, RegressionMachine
from tercet.svm.voting import pair_numbers

POINTS = (0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5)  # Gauss and Legendre's rule, from 0 to 1
WEIGHTS = (5 / 18, 8 / 18, 5 / 18)
CACHED_VALUES = 2**15
POINT_COST, INPUT_COST = 70, 3  # operations for each support vector
MOST_CELLS = 20_000_000  # of the support vectors, with their indicators spelled out
LEAST_EXPONENT = -60  # smaller kernel values count for nothing, and slow the processor down


def gradient_cost(predictor: InputPredictor) -> float:
    """Operations for one row and one typical row; infinite if the method does not apply."""
    match predictor:
        case KernelMachine(kernel="rbf") | RegressionMachine(kernel="rbf"):
            n_vectors, width = len(predictor.slots), predictor.width
            if 0 < n_vectors * width <= MOST_CELLS:
                return n_vectors * (len(POINTS) * POINT_COST + INPUT_COST * width)
    return math.inf


class KernelGradients:
    def __init__(self, scaled: Scaled) -> None:
        self.scaled, self.machine = scaled, cast(KernelMachine | RegressionMachine, scaled.inner)
        self.vectors = _spelled_out(self.machine.support_vectors)
        self.coefficients = self.machine.pair_coefficients
        self.columns = np.concat([scaled.scaling.numeric, scaled.scaling.indicator_column])

    def integrated(
        self, answer: Answer, matrix: Floats, followed: Ints, starts: Floats
    ) -> tuple[Floats, Floats]:
        """The baselines and the parts of `answer`, averaged over the typical rows in `starts`."""
        ends, by_input = self.scaled.inputs(matrix), np.zeros((len(matrix), self.machine.width))
        outputs, output_of_row = np.unique(followed, return_inverse=True)
        baseline, coefficients = np.zeros(len(matrix)), self._coefficients(starts, ends, followed)
        cells = _spelled_out(ends)
        for start, count in zip(*np.unique(starts, axis=0, return_counts=True), strict=True):
            baseline += count * answer(np.tile(start, (len(outputs), 1)), outputs)[output_of_row]
            origin = _spelled_out(self.scaled.inputs(start[None]))
            by_input += count * self._credits(origin, cells - origin, coefficients)
        parts = np.zeros(matrix.shape)
        np.add.at(parts.T, self.columns, by_input.T)
        found = Contributions(baseline / len(starts), parts / len(starts))
        return found.stretched_to(answer(matrix, followed))[:2]

    def _coefficients(self, starts: Floats, ends: Inputs, followed: Ints) -> Array:
        """(rows, vectors): each kernel value's weight in the row's answer."""
        machine = self.machine
        if isinstance(machine, RegressionMachine):
            return np.broadcast_to(
                machine.dual_coef.astype(np.float32), (len(ends), len(self.vectors))
            )
        pairs, rows = pair_numbers(machine.n_classes)[followed], np.arange(len(ends))[:, None]
        # A pair speaks for its first class. These factors make it speak for the followed one.
        factors = np.where(np.arange(machine.n_classes - 1) < followed[:, None], -1.0, 1.0)
        slopes = np.ones(pairs.shape) if machine.slopes is None else machine.slopes[pairs]
        weights = np.zeros((len(ends), len(machine.intercept)))
        weights[rows, pairs] = factors * slopes
        if machine.n_classes > 2:  # the closer a rival comes, the more its pair counts
            first = machine.decisions(self.scaled.inputs(starts), 1).mean(axis=0)[pairs]
            last = machine.own_decisions(ends, followed, 1)
            start, end = (np.pad(-factors * slopes * x, [(0, 0), (1, 0)]) for x in (first, last))
            weights[rows, pairs] *= -score_weights(start, end, np.zeros_like(followed))[:, 1:]
        return np.ascontiguousarray(weights @ self.coefficients, np.float32)

    def _credits(self, origin: Floats, moves: Floats, coefficients: Array) -> Floats:
        """(rows, inputs). The sums are float32, about an origin that keeps them small."""
        root = math.sqrt(self.machine.gamma)
        vectors = (root * (self.vectors - origin)).astype(np.float32)
        moves, squares = (root * moves).astype(np.float32), (vectors**2).sum(axis=1)
        along, drag = 2 * moves @ vectors.T, np.zeros((len(moves), 1), np.float32)
        for rows in row_blocks(len(moves), len(vectors), CACHED_VALUES // len(vectors) + 1):
            lengths, pull = (
                (moves[rows] ** 2).sum(axis=1, keepdims=True),
                np.zeros_like(along[rows]),
            )
            for t, weight in zip(POINTS, WEIGHTS, strict=True):
                terms = along[rows] * t
                terms -= squares
                terms += math.log(weight) - t * t * lengths
                pull += np.exp(np.maximum(terms, LEAST_EXPONENT, out=terms), terms)
                drag[rows, 0] += t * np.vecdot(terms, coefficients[rows])
            np.multiply(pull, coefficients[rows], along[rows])
        return np.asarray(2 * moves * (along @ vectors - drag * moves), np.float64)


def _spelled_out(inputs: Inputs) -> Floats:
    rows = np.zeros((len(inputs), inputs.width + 1))  # an unused slot, -1, falls in the last place
    rows[:, : inputs.numbers.shape[1]] = dense(inputs.numbers)
    np.put_along_axis(rows, inputs.slots, 1, axis=1)
    return rows[:, :-1]
