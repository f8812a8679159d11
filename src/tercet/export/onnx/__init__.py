"""A model as an ONNX graph in double precision, with one named input a column."""

import json
import math
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

from tercet.arrays import Array
from tercet.errors import ExportError
from tercet.export.check import CheckedRows, EngineError, ExportAnswers, UncheckedExport
from tercet.export.onnx.cells import ROWS, coded_matrix, input_type
from tercet.export.onnx.graph import OnnxGraph, Tensor, declared, widened
from tercet.export.onnx.predictors import outputs_of
from tercet.export.sizes import n_numbers
from tercet.export.values import labels_of, unused
from tercet.features import Column
from tercet.model import Model
from tercet.phrases import message
from tercet.targets import Classes, Decision

_OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 5)]
_MOST_NUMBERS = 2**31 // 9  # in one protocol buffer, with room for the operators
_ROWS_AT_ONCE = 1024  # an SVM holds a kernel value for each row and support vector


def build(model: Model) -> UncheckedExport:
    content, options = _serialized(model), onnxruntime.SessionOptions()
    options.log_severity_level = 4  # an error is raised, and need not be printed too
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])

    def run(rows: CheckedRows) -> ExportAnswers:
        columns = zip(model.schema.columns, rows.matrix.T, strict=True)
        feed = {c.name: _fed(c, coded, rows.cells.get(c.name))[:, None] for c, coded in columns}
        try:
            batches = [
                session.run(None, {name: x[at : at + _ROWS_AT_ONCE] for name, x in feed.items()})
                for at in range(0, len(rows.matrix), _ROWS_AT_ONCE)
            ]
        except InvalidArgument as error:
            raise EngineError(str(error).partition("Name:")[2].partition(" Status")[0]) from None
        outputs = [np.concatenate(parts) for parts in zip(*batches, strict=True)]
        return ExportAnswers(outputs[0].tolist(), outputs[-1])

    return UncheckedExport(content, f"ONNX Runtime {onnxruntime.__version__}", run)


def _fed(column: Column, coded: Array, cells: list[Any] | None) -> Array:
    """A number goes in as a double, so there is no text of it that could be misread."""
    if input_type(column) is not object:
        return np.ascontiguousarray(coded)
    return np.array([cell or "" for cell in cells or [""] * len(coded)], object)


def _serialized(model: Model) -> bytes:
    if "" in model.schema.names:
        raise ExportError(message("export.empty_onnx_name"))
    if n_numbers(model.predictor) > _MOST_NUMBERS:
        raise ExportError(message("export.too_large_for_onnx"))
    graph = OnnxGraph(model.schema.names)
    outputs = _answers(model, outputs_of(model.predictor, coded_matrix(graph, model)))
    proto = helper.make_model_gen_version(
        graph.finish(model.learner, outputs), opset_imports=_OPSETS, producer_name="tercet"
    )
    if labels := labels_of(model):
        helper.set_model_props(proto, {"classes": json.dumps(labels, ensure_ascii=False)})
    return bytes(proto.SerializeToString())


def _answers(model: Model, outputs: Tensor) -> list[onnx.ValueInfoProto]:
    def named(tensor: Tensor, name: str, dtype: Any, *width: int) -> onnx.ValueInfoProto:
        tensor = tensor.graph.named(tensor, unused(name, model.schema.names))
        return declared(tensor, dtype, [ROWS, *width])

    if not isinstance(model.target_type, Classes):
        return [named(outputs.columns(0), "prediction", np.float64)]
    labels = widened(labels_of(model))
    chosen = _merits(outputs, model.target_type.decision, len(labels))
    answers = [
        named(chosen.apply("ArgMax", axis=1, keepdims=0).pick(labels), "label", labels.dtype)
    ]
    if model.has_probabilities:
        answers.append(named(outputs, "probabilities", np.float64, len(labels)))
    return answers


def _merits(probabilities: Tensor, decision: Decision, n_classes: int) -> Tensor:
    merits = probabilities if decision.weights is None else probabilities * decision.weights
    if decision.threshold is None:
        return merits
    reached = probabilities.apply("GreaterOrEqual", decision.threshold).where(math.inf, -1.0)
    return merits.graph.add("Where", np.arange(n_classes) == decision.positive, reached, merits)
