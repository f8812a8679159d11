"""What kind of thing a file is, so that an output replaces only an earlier one of its kind."""

import csv
import io
import re
import zipfile
from itertools import islice
from pathlib import Path

from tercet.errors import ParameterError
from tercet.phrases import message

HEAD_BYTES = 2**16

# Each kind is a phrase under [kind].
_BY_START = {
    "table": rb"PAR1|\x1f\x8b\x08|\xd0\xcf\x11\xe0",
    "picture": rb"\x89PNG|\s*(?:<\?xml[^>]*>\s*)?<svg|digraph\b",
    "page": rb"(?i)\s*<(?:!doctype html|html)",
    "onnx": rb"(?s)\x08.\x12.{1,2}[Tt]ercet",
    "sql": rb"-- ",
    "python": rb'"""',
    "other": rb"%PDF-|SQLite format",
}
_BY_ENDING = {
    "table": ".csv .tsv .tab .data .dat .arff .libsvm .parquet .pq .xlsx .xlsm .xlsb .xls .ods",
    "picture": ".png .svg .dot .gv",
    "page": ".html .htm",
    "model": ".tercet",
    "onnx": ".onnx",
    "sql": ".sql",
    "python": ".py",
}


def require_replaceable(path: Path, kind: str) -> None:
    """Refuse to put a file of this kind in the place of another kind."""
    if not (path.is_file() and path.stat().st_size):
        return
    found = kind_of(path, path.suffix.lower())
    if found != kind:
        old, new = message(f"files.kind.{found}"), message(f"files.kind.{kind}")
        raise ParameterError(message("files.other_kind", path=path, old=old, new=new))


def kind_of(path: Path, ending: str = "") -> str:
    """By the content's own signature; failing that by `ending`; failing that by its look."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if head.startswith(b"PK\x03\x04") and (kind := _kind_of_archive(path)):
        return kind
    signed = (kind for kind, start in _BY_START.items() if re.match(start, head))
    named = (kind for kind, endings in _BY_ENDING.items() if ending in endings.split())
    if kind := next(signed, None) or next(named, None):
        return kind
    is_utf16 = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = head.decode("utf-16" if is_utf16 else "latin-1", errors="replace")
    return "other" if "\0" in text else "table" if _has_columns(text) else "text"


def _kind_of_archive(path: Path) -> str | None:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except zipfile.BadZipFile:
        return None
    if "model.json" in names:
        return "model"
    if sum(name.startswith("xl/worksheets/sheet") for name in names) > 1:
        return "workbook"  # a table would take the place of all its sheets
    return "table" if any(name.startswith("xl/") for name in names) else "other"


def _has_columns(text: str) -> bool:
    """Whether the first lines have equal numbers of cells. Prose has a space after a comma."""
    cells = re.sub("[,;] ", " ", text)
    for separator in ",;\t":
        rows = filter(None, csv.reader(io.StringIO(cells, newline=None), delimiter=separator))
        widths = [len(row) for row in islice(rows, 20)][: -1 if len(text) == HEAD_BYTES else None]
        if len(widths) > 1 and min(widths) == max(widths) > 1:
            return True
    return False
