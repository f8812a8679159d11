"""Building an ONNX graph by writing formulas."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, filterfalse
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tercet.arrays import Array


@dataclass(frozen=True)
class Tensor:
    """A value in a graph. Arithmetic on it adds operators, and plain numbers become constants."""

    graph: OnnxGraph
    name: str

    def apply(self, operator: str, *others: Any, **attributes: Any) -> Tensor:
        return self.graph.add(operator, self, *others, **attributes)

    def __add__(self, other: Any) -> Tensor:
        return self.apply("Add", other)

    def __sub__(self, other: Any) -> Tensor:
        return self.apply("Sub", other)

    def __mul__(self, other: Any) -> Tensor:
        return self.apply("Mul", other)

    def __truediv__(self, other: Any) -> Tensor:
        return self.apply("Div", other)

    def __matmul__(self, other: Any) -> Tensor:
        return self.apply("MatMul", other)

    def __neg__(self) -> Tensor:
        return self.apply("Neg")

    def where(self, then: Any, otherwise: Any) -> Tensor:
        return self.apply("Where", then, otherwise)

    def columns(self, positions: Any) -> Tensor:
        return self.apply("Gather", positions, axis=1)

    def pick(self, table: Any) -> Tensor:
        """The rows of `table` at these positions."""
        return self.graph.add("Gather", table, self)

    def only(self, mask: Tensor) -> Tensor:
        return self.apply("Compress", mask, axis=0)

    def as_doubles(self) -> Tensor:
        return self.apply("Cast", to=onnx.TensorProto.DOUBLE)

    def as_integers(self) -> Tensor:
        return self.apply("Cast", to=onnx.TensorProto.INT64)

    def matches(self, pattern: str) -> Tensor:
        return self.apply("RegexFullMatch", pattern=pattern)

    def refusing(self, faulty: Tensor, complaint: str) -> Tensor:
        """The same values, unless any is `faulty`. The engine's error names the failing node."""
        name = f"{complaint} ({len(self.graph.nodes)})"
        return self + self.graph.add("Gather", [0.0], faulty.as_integers(), name=name)

    def look_up(self, table: Mapping[Any, float], default: float) -> Tensor:
        return self.apply(
            "LabelEncoder",
            domain="ai.onnx.ml",
            keys_tensor=_proto(list(table)),
            values_tensor=_proto(np.array(list(table.values()), dtype=np.float64)),
            default_tensor=_proto([float(default)]),
        )


class OnnxGraph:
    """A whole model, whose own names avoid `taken`, or the body of a loop in `outer`."""

    def __init__(self, taken: Iterable[str] = (), outer: OnnxGraph | None = None) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = outer.constants if outer else []
        self.inputs: list[onnx.ValueInfoProto] = []
        self._outer = outer
        fresh = filterfalse(set(taken).__contains__, map("t{}".format, count()))
        self._names: Iterator[str] = outer._names if outer else fresh

    def input(self, dtype: type, shape: Sequence[int | str | None], name: str = "") -> Tensor:
        tensor = Tensor(self, name or next(self._names))
        self.inputs.append(declared(tensor, dtype, shape))
        return tensor

    def add(self, operator: str, *operands: Any, **attributes: Any) -> Tensor:
        return self.add_many(operator, operands, 1, **attributes)[0]

    def add_many(
        self, operator: str, operands: Sequence[Any], n_outputs: int, **attributes: Any
    ) -> list[Tensor]:
        inputs = [self._name_of(operand) for operand in operands]
        outputs = [next(self._names) for _ in range(n_outputs)]
        self.nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return [Tensor(self, name) for name in outputs]

    def named(self, tensor: Tensor, name: str) -> Tensor:
        self.nodes.append(helper.make_node("Identity", [tensor.name], [name]))
        return Tensor(self, name)

    def finish(self, name: str, outputs: list[onnx.ValueInfoProto]) -> onnx.GraphProto:
        constants = [] if self._outer else self.constants
        return helper.make_graph(self.nodes, name, self.inputs, outputs, constants)

    def _name_of(self, operand: Any) -> str:
        if operand is None:  # an optional input that is left out
            return ""
        if isinstance(operand, Tensor):
            return operand.name
        self.constants.append(_proto(operand, next(self._names)))
        return self.constants[-1].name


def declared(tensor: Tensor, dtype: Any, shape: Sequence[int | str | None]) -> onnx.ValueInfoProto:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(tensor.name, element, shape)


def widened(values: Any) -> Array:
    """`values` as doubles, 64-bit integers, booleans or strings."""
    array = np.asarray(values)
    if array.dtype.kind == "U":
        return np.array(values, dtype=object)
    wide = {"f": np.float64, "i": np.int64, "u": np.int64}
    return array.astype(wide.get(array.dtype.kind, array.dtype))


def _proto(values: Any, name: str | None = None) -> onnx.TensorProto:
    return numpy_helper.from_array(widened(values), name)
