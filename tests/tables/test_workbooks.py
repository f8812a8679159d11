"""A sheet gives what it shows."""

import zipfile
from datetime import date, time, timedelta

import pytest
import xlsxwriter

from tercet import DataError, TercetWarning, read_table
from tercet.datasets import load_dataset

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")


@pytest.fixture
def workbook(tmp_path):
    """Make a workbook from rows. `more` may add to the book and its sheet."""

    def make(rows, more=lambda book, sheet: None, corner=(0, 0), **settings):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, settings) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows, corner[0]):
                sheet.write_row(number, corner[1], row)
            more(book, sheet)
        return path

    return make


def rewrite(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in members.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new))


@pytest.mark.parametrize("date_1904", [False, True])
def test_times_and_durations_are_those_of_a_text_file(workbook, saved, date_1904):
    def more(book, sheet):
        for row, days in enumerate([0, 0.5, 1.25, 70 + 1 / 1440], 1):
            sheet.write(row, 0, days % 1, book.add_format({"num_format": "hh:mm:ss"}))
            sheet.write(row, 1, days, book.add_format({"num_format": "[h]:mm:ss"}))

    table = read_table(workbook([["at", "took"]], more, date_1904=date_1904))
    assert table.row(3) == (time(0, 1), timedelta(days=70, minutes=1))
    typed = "at,took\n00:00:00,0:00\n12:00:00,12:00\n06:00:00,30:00\n00:01:00,1680:01\n"
    assert table.equals(read_table(saved(typed)))


def test_day_zero_is_a_blank_and_early_dates_are_dates(workbook):
    def more(book, sheet):
        shown = book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_column(1, 0, [45292, 0], shown)
        sheet.write_column(1, 1, [100, 200], shown)

    rows = read_table(workbook([["seen", "born"]], more)).rows()
    assert rows == [(date(2024, 1, 1), date(1900, 4, 9)), (None, date(1900, 7, 18))]


@pytest.mark.parametrize(("top", "left"), [(0, 0), (3, 2)])
def test_merged_cells(workbook, top, left):
    rows = [[], [None, None, None, "y"], [None, "a", "b"], *([None, n, n, "k"] for n in range(6))]

    def more(book, sheet):
        def merge(first_row, first_column, last_row, last_column, value):
            corners = top + first_row, left + first_column, top + last_row, left + last_column
            sheet.merge_range(*corners, value)

        merge(0, 0, 0, 3, "Title")
        merge(1, 0, 2, 0, "site")
        merge(1, 1, 1, 2, "size")
        merge(3, 0, 6, 0, "north")
        merge(7, 0, 8, 0, "south")
        merge(8, 1, 8, 2, 9)
        merge(9, 0, 9, 3, "Source: survey")

    assert read_table(workbook(rows, more, (top, left))).to_dict(as_series=False) == {
        "site": ["north"] * 4 + ["south"] * 2,
        "size a": [0, 1, 2, 3, 4, 9],
        "size b": [0, 1, 2, 3, 4, 9],
        "y": ["k"] * 6,
    }


def test_merged_cells_in_opendocument(tmp_path):
    def cell(text, span=1):
        details = f'office:value-type="string" table:number-rows-spanned="{span}"'
        return f"<table:table-cell {details}><text:p>{text}</text:p></table:table-cell>"

    rows = [cell("x") + cell("y"), cell("a", 2) + cell(1), "<table:covered-table-cell/>" + cell(2)]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "table", "text"))
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="S">{body}</table:table>'
        archive.writestr("content.xml", f"<office:content {spaces}>{table}</office:content>")
    assert read_table(tmp_path / "t.ods").rows() == [("a", 1), ("a", 2)]


@pytest.mark.parametrize("no_value", [b"<v>0</v>", b"<v></v>", b"<v/>", b""])
def test_formulas_with_no_saved_values_are_named(workbook, no_value):
    path = workbook([["x", "twice", "y"], *([n, f"=A{n + 1}*2", "ab"[n % 2]] for n in (1, 2, 3))])
    rewrite(path, b"</f><v>0</v>", b"</f>" + no_value)
    with pytest.warns(TercetWarning, match="formulas in 'twice'"):
        assert read_table(path)["twice"].count() == 0
    with pytest.raises(DataError, match="formulas in 'twice'"):
        load_dataset(path, "twice")


def test_formulas_with_saved_values_are_read(workbook, recwarn):
    def more(book, sheet):
        sheet.write_formula("B2", "=A2*2", None, 0)
        sheet.write_formula("B3", "=A3*2", None, 2)

    assert read_table(workbook([["x", "twice"], [0], [1]], more)).rows() == [(0, 0), (1, 2)]
    assert not recwarn


@pytest.mark.parametrize("error", [b"#SPILL!", b"#ERROR!", b"#CALC!", b"#REF!"])
def test_an_error_on_any_sheet_is_a_blank(workbook, error):
    def more(book, sheet):
        sheet.write_formula("A3", "=Z1", None, "#NUM!")
        book.add_worksheet().write_formula("A1", "=Z1", None, "#NUM!")

    path = workbook([["x", "y"], [1, "a"], [None, "b"]], more)
    rewrite(path, b"#NUM!", error)
    assert read_table(path).rows() == [(1, "a"), (None, "b")]
