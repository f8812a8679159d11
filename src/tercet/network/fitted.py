"""A fitted network."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tercet.arrays import Floats, Inputs, Ints, require, require_array
from tercet.network.layers import ACTIVATIONS, OUTPUTS, Layers

if TYPE_CHECKING:
    from tercet.network.prediction import NetworkEvaluator


@dataclass(frozen=True, eq=False)
class Network(Layers):
    """Prediction, in float32, for a row of inputs `x`:

        for W, b in layers[:-1]:
            x = activation(x @ W + b)     # max(z, 0), tanh(z) or 1 / (1 + exp(-z))
        W, b = layers[-1]
        scores = x @ W + b                # one a class, even for two classes

    The class is the first with the highest score. The probabilities are `outputs / sum(outputs)`,
    where `outputs` is `exp(scores - max(scores))` for softmax and `1 / (1 + exp(-scores))` for
    sigmoid. A linear output has one score, which is the amount. There may be no hidden layer.
    """

    loss_curve: Floats  # the training loss of each epoch

    input_dtype: ClassVar[type] = np.float32
    takes_sparse: ClassVar[bool] = False
    has_probabilities: ClassVar[bool] = True

    @property
    def cost(self) -> float:
        return len(self.weights)

    def likeliest(self, inputs: Inputs, n_threads: int = 1) -> Ints:
        return self._evaluator.predict(inputs, n_threads, with_outputs=False)[0]

    def outputs(self, inputs: Inputs, n_threads: int = 1) -> Floats:
        return self._evaluator.predict(inputs, n_threads, with_outputs=True)[1]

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
    def _evaluator(self) -> NetworkEvaluator:
        # Imported late, since showing or exporting a network needs no Numba.
        from tercet.network.prediction import NetworkEvaluator

        return NetworkEvaluator(self)

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: the evaluator is laid out for this processor."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
