"""A fitted network: a stack of fully connected layers."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tercet.arrays import Floats, Floats32, Inputs, Ints, require, require_array

if TYPE_CHECKING:
    from tercet.network.prediction import Predictor

ACTIVATIONS = ("relu", "tanh", "sigmoid")
CLASS_OUTPUTS = ("softmax", "sigmoid")
OUTPUTS = (*CLASS_OUTPUTS, "linear")


@dataclass(frozen=True, eq=False)
class Network:
    """Prediction, in float32, for a row of inputs `x`:

        for W, b in layers[:-1]:
            x = activation(x @ W + b)     # max(z, 0), tanh(z) or 1 / (1 + exp(-z))
        W, b = layers[-1]
        scores = x @ W + b                # one a class, even for two classes

    The class is the first with the highest score. The probabilities are `outputs / sum(outputs)`,
    where `outputs` is `exp(scores - max(scores))` for softmax and `1 / (1 + exp(-scores))` for
    sigmoid. A linear output has one score, which is the amount. There may be no hidden layer.
    """

    sizes: Ints  # the inputs, the units of each hidden layer, the outputs
    weights: Floats32  # each layer's (inputs, units) matrix in C order, one after another
    biases: Floats32  # each layer's, one after another
    activation: str  # of the hidden layers: one of ACTIVATIONS
    output: str  # one of OUTPUTS
    loss_curve: Floats  # the training loss of each epoch

    input_dtype: ClassVar[type] = np.float32
    takes_sparse: ClassVar[bool] = False
    has_probabilities: ClassVar[bool] = True

    @property
    def cost(self) -> float:
        return len(self.weights)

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

    def likeliest(self, inputs: Inputs, n_threads: int = 1) -> Ints:
        return self._predictor.predict(inputs, n_threads, with_probabilities=False)[0]

    def outputs(self, inputs: Inputs, n_threads: int = 1) -> Floats:
        return self._predictor.predict(inputs, n_threads, with_probabilities=True)[1]

    def check(self, width: int, n_outputs: int) -> None:
        """Refuse a loaded network that does not fit its schema, or is not whole."""
        require_array(self.sizes, np.int32, (None,), "the network's list of sizes")
        sizes = self.sizes.tolist()
        require(
            len(sizes) >= 2 and (sizes[0], sizes[-1]) == (width, n_outputs) and min(sizes[1:]) > 0,
            "the network's list of sizes",
        )
        for array, length, what in (
            (self.weights, sum(m * n for m, n in pairwise(sizes)), "the network's weight array"),
            (self.biases, sum(sizes[1:]), "the network's bias array"),
        ):
            require_array(array, np.float32, (length,), what)
            require(np.isfinite(array).all(), what)
        require_array(self.loss_curve, np.float64, (None,), "the network's loss curve")
        require(np.isfinite(self.loss_curve).all(), "the network's loss curve")
        for name, known in ((self.activation, ACTIVATIONS), (self.output, OUTPUTS)):
            require(isinstance(name, str) and name in known, "the network's kind of unit")
        require((self.output == "linear") == (n_outputs == 1), "the network's kind of unit")

    @cached_property
    def _predictor(self) -> Predictor:
        from tercet.network.prediction import Predictor  # showing or exporting needs no Numba

        return Predictor(self)

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: the predictor is laid out for this processor."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
