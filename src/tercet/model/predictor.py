"""What a model needs from a fitted learner, and the predictors that are made of others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from tercet.arrays import Array, Bools, Floats, Inputs, Ints, Sparse, require, require_array
from tercet.features import Scaling
from tercet.features.sources import dense
from tercet.runtime.threads import run_all

LEARNER_NAMES = ("id3", "c45", "cart", "scorecard", "forest", "boost", "bpnn", "svm", "blend")
BLOCK_ROWS, BLOCK_CELLS = 2048, 2**18  # the least of each, in a block of a large prediction


class Predictor(Protocol):
    """A fitted learner: a frozen dataclass of plain data, which reads the coded matrix."""

    def outputs(self, matrix: Floats, n_threads: int = 1, /) -> Floats:
        """A column of probabilities for each class, or one column of amounts."""

    def likeliest(self, matrix: Floats, n_threads: int = 1, /) -> Ints:
        """The first class with the highest probability, which is often quicker to find."""

    def check(self, n_categories: Ints, n_outputs: int, /) -> None:
        """Refuse loaded arrays that do not fit the model: compiled loops check no index."""

    @property
    def has_probabilities(self) -> bool: ...

    @property
    def used_columns(self) -> Bools:
        """Whether each column can change the outputs."""

    @property
    def cost(self) -> float:
        """Roughly the arithmetic operations that one row takes."""


class InputPredictor(Protocol):
    """A network or an SVM: like a `Predictor`, but it reads scaled inputs with no blanks."""

    input_dtype: ClassVar[type]
    takes_sparse: ClassVar[bool]

    def outputs(self, inputs: Inputs, n_threads: int, /) -> Floats: ...

    def likeliest(self, inputs: Inputs, n_threads: int, /) -> Ints: ...

    def check(self, width: int, n_outputs: int, /) -> None: ...

    @property
    def has_probabilities(self) -> bool: ...

    @property
    def cost(self) -> float: ...


@dataclass(frozen=True, eq=False)
class Scaled:
    """A network or an SVM, behind the scaling that makes its inputs."""

    scaling: Scaling
    inner: InputPredictor

    def inputs(self, matrix: Floats | Sparse) -> Inputs:
        stays_sparse = self.inner.takes_sparse and self.scaling.keeps_zeros
        return self.scaling.apply(matrix if stays_sparse else dense(matrix), self.inner.input_dtype)

    def outputs(self, matrix: Floats | Sparse, n_threads: int = 1) -> Floats:
        return in_blocks(self.inner.outputs, self.inputs, matrix, n_threads)

    def likeliest(self, matrix: Floats | Sparse, n_threads: int = 1) -> Ints:
        return in_blocks(self.inner.likeliest, self.inputs, matrix, n_threads)

    @property
    def has_probabilities(self) -> bool:
        return self.inner.has_probabilities

    @property
    def used_columns(self) -> Bools:
        return self.scaling.used_columns

    @property
    def cost(self) -> float:
        return len(self.scaling.numeric) + self.inner.cost

    def check(self, n_categories: Ints, n_outputs: int) -> None:
        self.scaling.check(n_categories)
        self.inner.check(self.scaling.width, n_outputs)


@dataclass(frozen=True, eq=False)
class Rescaled:
    """Amounts that were learned in standard units: `center + spread * inner`.

    A float32 network could not hold an amount near 1e9 to the nearest unit.
    """

    inner: Predictor
    center: float
    spread: float

    has_probabilities: ClassVar[bool] = True

    def outputs(self, matrix: Floats, n_threads: int = 1) -> Floats:
        return self.center + self.spread * self.inner.outputs(matrix, n_threads)

    def likeliest(self, matrix: Floats, n_threads: int = 1) -> Ints:
        return self.inner.likeliest(matrix, n_threads)

    @property
    def used_columns(self) -> Bools:
        return self.inner.used_columns

    @property
    def cost(self) -> float:
        return self.inner.cost

    def check(self, n_categories: Ints, n_outputs: int) -> None:
        require(n_outputs == 1 and abs(self.center) + abs(self.spread) < 1e150, "Rescaled")
        self.inner.check(n_categories, n_outputs)


@dataclass(frozen=True, eq=False)
class Blend:
    """The weighted mean of its members' outputs."""

    members: tuple[Predictor, ...]
    weights: Floats  # above 0, and adding up to 1
    names: tuple[str, ...]  # each member's learner

    has_probabilities: ClassVar[bool] = True

    def outputs(self, matrix: Floats, n_threads: int = 1) -> Floats:
        parts = zip(self.weights.tolist(), self.members, strict=True)
        return np.asarray(sum(weight * one.outputs(matrix, n_threads) for weight, one in parts))

    def likeliest(self, matrix: Floats, n_threads: int = 1) -> Ints:
        return np.asarray(self.outputs(matrix, n_threads).argmax(axis=1), np.int32)

    @property
    def used_columns(self) -> Bools:
        return np.asarray(np.any([member.used_columns for member in self.members], axis=0))

    @property
    def cost(self) -> float:
        return sum(member.cost for member in self.members)

    def check(self, n_categories: Ints, n_outputs: int) -> None:
        require_array(self.weights, np.float64, (len(self.members),), "Blend.weights")
        require((self.weights > 0).all() and abs(self.weights.sum() - 1) < 1e-9, "Blend.weights")
        require(type(self.names) is tuple and len(self.names) == len(self.members), "Blend.names")
        require(set(self.names) <= set(LEARNER_NAMES), "Blend.names")
        for member in self.members:
            member.check(n_categories, n_outputs)
            require(member.has_probabilities, "Blend.members")


def in_blocks[Rows](
    answer: Callable[[Rows, int], Array],
    convert: Callable[[Floats | Sparse], Rows],
    matrix: Floats | Sparse,
    n_threads: int,
) -> Array:
    """Convert and answer a block of rows at a time, while they are still in the cache."""
    n_rows, n_columns = matrix.shape
    if n_rows < 2 * BLOCK_ROWS:
        return answer(convert(matrix), n_threads)
    n_blocks = n_rows // max(BLOCK_ROWS, BLOCK_CELLS // n_columns) + 1
    bounds = np.linspace(0, n_rows, n_blocks + -n_blocks % n_threads + 1, dtype=int)
    blocks = list(map(slice, bounds, bounds[1:]))
    return np.concatenate(run_all(lambda rows: answer(convert(matrix[rows]), 1), blocks, n_threads))
