"""A model as an ONNX graph in double precision, with one named input a column."""

import json
import math

import numpy as np
import onnxruntime
from onnx import helper

from tercet.arrays import Array
from tercet.errors import ExportError
from tercet.export.check import Answers, Draft
from tercet.export.onnx.cells import ROWS, coded_matrix, input_type
from tercet.export.onnx.graph import Graph, declared, widened
from tercet.export.onnx.shapes import outputs_of
from tercet.export.values import Columns, labels_of, unused
from tercet.model import Model

_OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 4)]
_MOST_BYTES = 2**31 - 2**20  # of one protocol buffer, less room for the operators
_ROWS_AT_ONCE = 2048  # an SVM holds a kernel value for each row and support vector


def draft(model: Model) -> Draft:
    content = _serialized(model)
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])

    def run(cells: Columns) -> Answers:
        feed: dict[str, Array] = {}
        for column, values in zip(model.schema.columns, cells, strict=True):
            blank = math.nan if column.kind == "numeric" else ""
            filled = [blank if value is None else value for value in values]
            feed[column.name] = np.array(filled, dtype=input_type(column))[:, None]
        batches = [
            session.run(None, {name: x[start : start + _ROWS_AT_ONCE] for name, x in feed.items()})
            for start in range(0, len(cells[0]), _ROWS_AT_ONCE)
        ]
        outputs = [np.concatenate(parts) for parts in zip(*batches, strict=True)]
        return Answers(outputs[0].tolist(), outputs[-1])

    return Draft(content, f"ONNX Runtime {onnxruntime.__version__}", run)


def _serialized(model: Model) -> bytes:
    names = model.schema.names
    if "" in names:
        raise ExportError("An ONNX input needs a name. Name every column, and train again.")
    graph, labels = Graph(names), widened(labels_of(model))
    scores, probabilities = outputs_of(model.fitted, model, coded_matrix(graph, model.schema))
    label = scores.apply("ArgMax", axis=1, keepdims=0).pick(labels)
    outputs = [declared(graph.named(label, unused("label", names)), labels.dtype, [ROWS])]
    if probabilities is not None:
        probabilities = graph.named(probabilities, unused("probabilities", names))
        outputs.append(declared(probabilities, np.float64, [ROWS, len(labels)]))
    if sum(constant.ByteSize() for constant in graph.constants) > _MOST_BYTES:
        raise ExportError("The model is too large for ONNX's limit of 2 GB. Train a smaller one.")
    proto = helper.make_model_gen_version(
        graph.finish(model.learner, outputs), opset_imports=_OPSETS, producer_name="tercet"
    )
    helper.set_model_props(proto, {"classes": json.dumps(labels_of(model), ensure_ascii=False)})
    return bytes(proto.SerializeToString())
