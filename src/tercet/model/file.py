"""The model file: a zip of one JSON description and NumPy arrays. See docs/model-file.md."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tercet import limits
from tercet.arrays import require
from tercet.errors import ModelFileError, TercetError
from tercet.model.migration import from_format_1
from tercet.model.packing import Members, pack_fields, unpack_fields
from tercet.phrases import message
from tercet.runtime.files import atomic_write

FORMAT_VERSION = 2
DESCRIPTION = "model.json"
CHECKSUM = "checksum.json"


def write_model_file(model: Any, path: str | os.PathLike[str]) -> None:
    members: Members = {}
    heading = {"format": "tercet", "format_version": FORMAT_VERSION}
    description = heading | pack_fields(model, "", members)
    members[DESCRIPTION] = json.dumps(description, ensure_ascii=False, indent=1).encode()
    members[CHECKSUM] = _checksum(members)
    limits.MODEL_BYTES.check(sum(map(len, members.values())), limits.MODEL)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in sorted(members.items()):
            # A ZipInfo has a fixed date, so the same model gives the same bytes. Nothing is
            # compressed: weights hardly shrink, and trying would be most of a save's time.
            archive.writestr(zipfile.ZipInfo(name), content)


def _checksum(members: Members) -> bytes:
    digests = {name: hashlib.sha256(members[name]).hexdigest() for name in sorted(members)}
    return json.dumps(digests, indent=1).encode()


def read_model_file[Built](
    path: str | os.PathLike[str], build: Callable[[dict[str, Any]], Built]
) -> Built:
    """`build` makes and checks the model from its fields. Its failure, too, is a sign of damage."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                limits.MODEL_BYTES.check(sum(m.file_size for m in archive.infolist()), str(path))
                members = {m.filename: _unzip(archive, m) for m in archive.infolist()}
            description = json.loads(members[DESCRIPTION])
            require(description.pop("format") == "tercet", "the format")
            version = description.pop("format_version")
            if version <= FORMAT_VERSION:
                require(members.pop(CHECKSUM) == _checksum(members), "the checksum")
                require(version in (1, 2), "the format version")
                if version == 1:
                    description = from_format_1(description, members)
                return build(unpack_fields(description, members))
        except _SIGNS_OF_DAMAGE as error:
            if isinstance(error, ModelFileError):
                text = message("model.damaged_because", path=path, reason=error)
            elif isinstance(error, TercetError):
                raise
            else:
                text = message("model.damaged", path=path)
            raise ModelFileError(text) from error
    raise ModelFileError(message("model.newer", path=path, version=version, newest=FORMAT_VERSION))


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
