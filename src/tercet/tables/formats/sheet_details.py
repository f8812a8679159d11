"""What a workbook's XML holds that its reader passes over: merged cells, and formulas' values."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from tercet import limits
from tercet.phrases import message

_PLACE = rb"([A-Z]{1,3})(\d{1,7})"
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+\d+:)?%b"' % _PLACE)
_MERGED = re.compile(rb'mergeCell ref="%b:%b"' % (_PLACE, _PLACE))
_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="(?P<column>[A-Z]+)\d+"(?P<details>[^>]*)><(?:\w+:)?f\b[^>]*'
    rb"(?:/>|>[^<]*</[\w:]+>)(?:<(?:\w+:)?v>(?P<value>[^<]*)</[\w:]+>)?"
)
# The reader knows the errors of 2007, and refuses a workbook that has any other.
_NEWER_ERROR = re.compile(
    rb't="e"([^>]*>(?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[\w:]+>))?<(?:\w+:)?v>)'
    rb"(?!#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)<)[^<]*"
)
_LONG_FRACTION = re.compile(rb"\.\d{10}|E-\d|e-\d")


class Area(NamedTuple):
    """A rectangle of cells, counted from 0."""

    rows: range
    columns: range


@dataclass
class SheetDetails:
    merged: list[Area] = field(default_factory=list)
    uncomputed: set[int] = field(default_factory=set)  # columns with formulas that have no value
    may_have_long_fractions: bool = True


def examine(content: bytes) -> tuple[bytes, dict[str, SheetDetails]]:
    """The workbook as its reader can take it, and its sheets' details by their names."""
    if not is_zipfile(io.BytesIO(content)):
        return content, {}
    with ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.WORKBOOK_BYTES.check(size, message("formats.the_workbook"))
        if "content.xml" in archive.namelist():
            return content, dict(_opendocument_details(archive.read("content.xml")))
        if "xl/workbook.xml" not in archive.namelist():
            return content, {}
        details, mended = {}, {}
        awaits_computing = b"fullCalcOnLoad" in archive.read("xl/workbook.xml")
        for name, member in _sheet_members(archive):
            _check_extent(archive, member)
            xml = archive.read(member)
            readable, uncomputed = _without_false_values(xml, awaits_computing)
            if readable != xml:
                mended[member] = readable
            has_long = _LONG_FRACTION.search(xml, max(0, xml.find(b"sheetData"))) is not None
            details[name] = SheetDetails(_merged_areas(xml), uncomputed, has_long)
        return _repacked(archive, mended) if mended else content, details


def _sheet_members(archive: ZipFile) -> Iterator[tuple[str, str]]:
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        target = targets.get(_attributes(sheet).get("id"), "")
        member = str(PurePosixPath("/xl", target))[1:]
        if member in archive.namelist():
            yield sheet.get("name", ""), member


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _column_at(letters: bytes) -> int:
    return int(sum((code - 64) * 26**n for n, code in enumerate(reversed(letters)))) - 1


def _check_extent(archive: ZipFile, member: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-flung cell can exhaust the memory."""
    with archive.open(member) as part:
        if extent := _EXTENT.search(part.read(4096)):
            n_cells = (_column_at(extent[1]) + 1) * int(extent[2])
            limits.SHEET_CELLS.check(n_cells, message("formats.a_sheet"))


def _merged_areas(xml: bytes) -> list[Area]:
    return [
        Area(range(int(top) - 1, int(bottom)), range(_column_at(left), _column_at(right) + 1))
        for left, top, right, bottom in _MERGED.findall(xml, xml.rfind(b"sheetData"))
    ]


def _without_false_values(xml: bytes, awaits_computing: bool) -> tuple[bytes, set[int]]:
    """A sheet with blanks for errors and for formulas never computed, and the latter's columns."""
    xml = _NEWER_ERROR.sub(rb't="e"\1#N/A', xml)
    if not re.search(rb"f>", xml):
        return xml, set()
    formulas = _FORMULA.findall(xml)
    # A program that cannot compute a formula writes no value, or a 0 for every one.
    if awaits_computing and {value for _, _, value in formulas} == {b"0"}:
        xml = _FORMULA.sub(lambda cell: cell[0][: cell.end("details") + 1 - cell.start()], xml)
    else:
        formulas = [cell for cell in formulas if not cell[2] and b't="str"' not in cell[1]]
    return xml, set(map(_column_at, {column for column, _, _ in formulas}))


def _repacked(archive: ZipFile, mended: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w") as copy:
        for member in archive.namelist():
            copy.writestr(member, mended.get(member) or archive.read(member))
    return content.getvalue()


def _opendocument_details(xml: bytes) -> Iterator[tuple[str, SheetDetails]]:
    if not re.search(rb'-spanned="(?!1")', xml):
        return
    for table in ElementTree.fromstring(xml).iterfind(".//{*}table"):
        merged, top = [], 0
        for row in table.iterfind(".//{*}table-row"):
            left = 0
            for cell in map(_attributes, row):
                height = int(cell.get("number-rows-spanned", 1))
                width = int(cell.get("number-columns-spanned", 1))
                if height * width > 1:
                    merged.append(Area(range(top, top + height), range(left, left + width)))
                left += int(cell.get("number-columns-repeated", 1))
            top += int(_attributes(row).get("number-rows-repeated", 1))
        yield _attributes(table).get("name", ""), SheetDetails(merged)
