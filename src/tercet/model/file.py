"""The model file: a zip of one JSON description and NumPy arrays. See docs/model-file.md."""

import dataclasses
import hashlib
import io
import json
import os
import zipfile
import zlib
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from tercet import limits
from tercet.arrays import Array, require
from tercet.errors import ModelFileError, TercetError
from tercet.runtime.files import atomic_write
from tercet.schema import Column, Kind, Scaling, Schema
from tercet.schema.values import plain

if TYPE_CHECKING:
    from tercet.model.model import Model

FORMAT_VERSION = 1
DESCRIPTION = "model.json"
CHECKSUM = "checksum.json"

# The package and class of each learner's fitted shape. Only the one that a file needs is imported.
_TREE = ("tercet.tree", "Tree")
_SHAPES = {
    "id3": _TREE,
    "c45": _TREE,
    "cart": _TREE,
    "bpnn": ("tercet.network", "Network"),
    "svm": ("tercet.svm", "KernelMachine"),
}


def write_model_file(model: "Model", path: str | os.PathLike[str]) -> None:
    members: dict[str, bytes] = {}
    description = {
        "format": "tercet",
        "format_version": FORMAT_VERSION,
        "learner": model.learner,
        "settings": model.settings,
        "target": model.target,
        "classes": [plain(label) for label in model.classes],
        "class_type": model.classes.dtype.name if model.classes.dtype.kind in "biuf" else "text",
        "named": model.schema.named,
        "columns": [
            {field.name: getattr(column, field.name) for field in dataclasses.fields(column)}
            for column in model.schema.columns
        ],
        "fitted": _pack(model.fitted, "fitted", members),
        "scaling": model.scaling and _pack(model.scaling, "scaling", members),
    }
    members[DESCRIPTION] = json.dumps(description, ensure_ascii=False, indent=1).encode()
    members[CHECKSUM] = _checksum(members)
    limits.MODEL_BYTES.check(sum(map(len, members.values())), "The model")
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in sorted(members.items()):
            # A ZipInfo has a fixed date, so the same model gives the same bytes. Nothing is
            # compressed: weights hardly shrink, and trying would be most of a save's time.
            archive.writestr(zipfile.ZipInfo(name), content)


def _pack(part: Any, folder: str, members: dict[str, bytes]) -> dict[str, Any]:
    """Put a dataclass's arrays among the members, and return its other fields."""
    scalars = {}
    for field in dataclasses.fields(part):
        value = getattr(part, field.name)
        if isinstance(value, np.ndarray):
            content = io.BytesIO()
            np.save(content, np.ascontiguousarray(value), allow_pickle=False)
            members[f"{folder}/{field.name}.npy"] = content.getvalue()
        else:
            scalars[field.name] = value.item() if isinstance(value, np.generic) else value
    return scalars


def _checksum(members: dict[str, bytes]) -> bytes:
    digests = {name: hashlib.sha256(members[name]).hexdigest() for name in sorted(members)}
    return json.dumps(digests, indent=1).encode()


def read_model_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of a `Model`, each checked: compiled loops trust them."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                limits.MODEL_BYTES.check(sum(m.file_size for m in archive.infolist()), str(path))
                members = {m.filename: _unzip(archive, m) for m in archive.infolist()}
            description = json.loads(members[DESCRIPTION])
            require(description["format"] == "tercet", "the format")
            if description["format_version"] <= FORMAT_VERSION:
                require(members.pop(CHECKSUM) == _checksum(members), "the checksum")
                return _unpack_model(description, members)
        except _SIGNS_OF_DAMAGE as error:
            if isinstance(error, TercetError) and not isinstance(error, ModelFileError):
                raise
            reason = f" ({error})" if isinstance(error, ModelFileError) else ""
            raise ModelFileError(
                f"{path} is not a Tercet model file, or is damaged or altered{reason}. "
                "Copy it again, or save the model again."
            ) from error
    raise ModelFileError(
        f"{path} has format version {description['format_version']}, from a newer Tercet than "
        f"this one, which reads up to version {FORMAT_VERSION}. Upgrade Tercet."
    )


# What zipfile, json, NumPy and the fields' own types raise on content that is not as written.
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "the compression")
    with archive.open(member) as content:
        return content.read(member.file_size)  # a bare read() inflates first, and cuts after


def _unpack_model(description: dict[str, Any], members: dict[str, bytes]) -> dict[str, Any]:
    require(description["format_version"] == FORMAT_VERSION, "the format version")
    schema = Schema(tuple(map(_unpack_column, description["columns"])), bool(description["named"]))
    require(0 < len(schema.names) == len(set(schema.names)), "the list of columns")
    classes = _unpack_classes(description["classes"], description["class_type"])
    require(isinstance(description["target"], str | None), "the target's name")

    shape = _SHAPES[description["learner"]]
    fitted_class = getattr(import_module(shape[0]), shape[1])
    fitted = fitted_class(**description["fitted"], **_unpack_arrays("fitted", members))
    if shape is _TREE:
        scaling = None
        fitted.check(schema.n_categories, len(classes))
    else:
        scaling = Scaling(**_unpack_arrays("scaling", members))
        scaling.check(schema.n_categories)
        fitted.check(scaling.width, len(classes))
    return {
        "learner": description["learner"],
        "schema": schema,
        "classes": classes,
        "fitted": fitted,
        "scaling": scaling,
        "settings": dict(description["settings"]),
        "target": description["target"],
    }


def _unpack_column(fields: dict[str, Any]) -> Column:
    column = dataclasses.replace(Column(**fields), categories=tuple(fields["categories"]))
    require(isinstance(column.name, str) and column.kind in get_args(Kind), "a column")
    require(isinstance(column.notation, str | None), "a column's notation")
    require(isinstance(column.timed, bool), "a column's times")
    require(column.kind == "categorical" or not column.categories, "a column's kind")
    require(_are_distinct_values(column.categories), "a column's vocabulary")
    return column


def _unpack_classes(labels: list[Any], class_type: str) -> Array:
    require(len(labels) >= 2 and _are_distinct_values(labels), "the list of classes")
    limits.CLASSES.check(len(labels), "The model")
    classes = np.array(labels, dtype=object if class_type == "text" else class_type)
    require(classes.ndim == 1 and classes.dtype.kind in "Obiuf", "the classes' type")
    return classes


def _are_distinct_values(values: Any) -> bool:
    simple = all(isinstance(value, str | int | float) for value in values)
    return simple and len(set(values)) == len(values)


def _unpack_arrays(folder: str, members: dict[str, bytes]) -> dict[str, Array]:
    arrays = {}
    for name, content in members.items():
        if name.startswith(f"{folder}/"):
            stream = io.BytesIO(content)
            require(np.lib.format.read_magic(stream) == (1, 0), name)
            shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
            require(not is_fortran, name)
            # Unlike `np.load`, this allocates what is there and not what the header claims.
            cells = np.frombuffer(content, dtype, offset=stream.tell())
            arrays[Path(name).stem] = cells.reshape(shape).copy()
    return arrays
