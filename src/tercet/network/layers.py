"""A stack of fully connected layers, as plain arrays."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tercet.arrays import Floats32, Ints

ACTIVATIONS = ("relu", "tanh", "sigmoid")
CLASS_OUTPUTS = ("softmax", "sigmoid")
OUTPUTS = (*CLASS_OUTPUTS, "linear")


@dataclass(frozen=True, eq=False)
class Layers:
    """A network's weights and biases, or anything shaped as they are: a gradient, say."""

    sizes: Ints  # the inputs, the units of each hidden layer, the outputs
    weights: Floats32  # each layer's (inputs, units) matrix in C order, one after another
    biases: Floats32  # each layer's, one after another
    activation: str  # of the hidden layers: one of ACTIVATIONS
    output: str  # one of OUTPUTS

    @property
    def layer_weights(self) -> list[Floats32]:
        """An (inputs, units) matrix for each layer."""
        shapes = list(pairwise(self.sizes.tolist()))
        pieces = np.split(self.weights, np.cumsum([m * n for m, n in shapes])[:-1])
        return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]

    @property
    def layer_biases(self) -> list[Floats32]:
        return np.split(self.biases, np.cumsum(self.sizes[1:-1]))

    @property
    def layers(self) -> list[tuple[Floats32, Floats32]]:
        """`(weights, biases)` for each layer, the output layer last."""
        return list(zip(self.layer_weights, self.layer_biases, strict=True))
