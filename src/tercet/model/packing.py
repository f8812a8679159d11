"""Nested dataclasses as JSON, with their arrays as members of the model file."""

import dataclasses
import io
import pkgutil
from typing import Any, cast

import numpy as np

from tercet.arrays import Array, require
from tercet.features.values import plain

type Members = dict[str, bytes]

# Every class that a file may hold. The name on the left is part of the format. A module is
# imported only if a file needs it.
PARTS = {
    "Amount": "tercet.targets",
    "Binning": "tercet.ensemble",
    "Blend": "tercet.model.predictor",
    "BoostedTrees": "tercet.ensemble",
    "Classes": "tercet.targets",
    "Column": "tercet.features",
    "Decision": "tercet.targets",
    "FlatTrees": "tercet.ensemble",
    "Forest": "tercet.ensemble",
    "Intervals": "tercet.model.intervals",
    "KernelMachine": "tercet.svm",
    "Network": "tercet.network",
    "PointsTable": "tercet.ensemble",
    "Profile": "tercet.features.profile",
    "RegressionMachine": "tercet.svm",
    "RegressionTree": "tercet.tree",
    "Rescaled": "tercet.model.predictor",
    "Scaled": "tercet.model.predictor",
    "Scaling": "tercet.features",
    "Schema": "tercet.features",
    "Scorecard": "tercet.ensemble",
    "Tree": "tercet.tree",
}


def pack_fields(part: Any, folder: str, members: Members) -> dict[str, Any]:
    return {
        field.name: _pack(getattr(part, field.name), f"{folder}{field.name}", members)
        for field in dataclasses.fields(part)
    }


def _pack(value: Any, name: str, members: Members) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple):
        return [_pack(item, f"{name}/{place}", members) for place, item in enumerate(value)]
    if isinstance(value, dict):
        return {"record": value}
    if not isinstance(value, np.ndarray):
        kind = type(value).__name__
        assert kind in PARTS, f"{kind} could be saved but never loaded"
        return {"part": kind} | pack_fields(value, f"{name}/", members)
    if value.dtype.kind not in "biuf":
        return {"objects": list(map(plain, value))}
    content = io.BytesIO()
    np.save(content, np.ascontiguousarray(value), allow_pickle=False)
    members[f"{name}.npy"] = content.getvalue()
    return {"array": f"{name}.npy"}


def unpack_fields(fields: dict[str, Any], members: Members) -> dict[str, Any]:
    return {name: _unpack(value, members) for name, value in fields.items()}


def _unpack(value: Any, members: Members) -> Any:
    match value:
        case list():
            return tuple(_unpack(item, members) for item in value)
        case {"part": kind, **fields}:
            build = pkgutil.resolve_name(f"{PARTS[kind]}:{kind}")
            return build(**unpack_fields(cast(dict[str, Any], fields), members))
        case {"array": name}:
            return read_array(members.pop(name), name)  # once each, so memory follows the file
        case {"objects": objects}:
            return np.array(objects, dtype=object)
        case {"record": record}:
            return dict(record)
    return value


def read_array(content: bytes, name: str) -> Array:
    """Unlike `np.load`, this allocates what is there and not what the header claims."""
    stream = io.BytesIO(content)
    require(np.lib.format.read_magic(stream) == (1, 0), name)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    require(not is_fortran and dtype.kind in "biuf", name)
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).copy()
