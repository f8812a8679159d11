import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet import DataError
from tercet.tables.numbers import parse_numbers


def parsed(cells, notation=None):
    return parse_numbers(pl.Series("x", cells, pl.String), notation)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " 2 ", "+3", "-4"], [1, 2, 3, -4]),
        (["1.5", "2e-8", ".5", "5."], [1.5, 2e-8, 0.5, 5]),
        (["9007199254740993", "NA"], [9007199254740993, None]),
        (["$45,000", "-$950", "$-5", "($1,200)", "$ -"], [45000, -950, -5, -1200, 0]),
        (["12%", "7.1 %", "0"], [0.12, 0.071, 0]),
        (["0.12", "15%", "0.5"], [0.12, 0.15, 0.5]),
        (["1.234,5", "12,5", "1.234", "1\u00a0234,5"], [1234.5, 12.5, 1234, 1234.5]),
        (["1,234.5", "1,234", "12,34,567", "1'234.5"], [1234.5, 1234, 1234567, 1234.5]),
        (["3,5 €", "1.200,00 €"], [3.5, 1200]),
        (["1,5E+03", "2,5e-1"], [1500, 0.25]),
        (["5.1 cm", "4.9cm"], [5.1, 4.9]),
        (["1.2k", "800", "3万", "5万元"], [1200, 800, 30000, 50000]),
        (["１２", "−3", "４．５"], [12, -3, 4.5]),
        (["5.1", "4.7", "5.5", "6.1", "6.2", "4,9"], [5.1, 4.7, 5.5, 6.1, 6.2, 4.9]),
        (["1", "NA", "?", "-", "", None, "NaN", "#N/A", "null"], [1, *[None] * 8]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    result = parsed(cells)
    assert result.values.to_list() == values
    assert result.strays.count == 0


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "about 3"],
        ["1.5", "2", "inf"],
        ["1", "2", "1.2.3"],
        ["1", "2", "10-19"],
        ["5 kg", "6 kg", "12 cm"],
        ["$5", "$6", "€7"],
        ["12%", "15%", "14"],
        ["0.7%", "1.2%", "0.9"],
    ],
)
def test_what_is_not_the_same_kind_of_number_is_a_stray(cells):
    result = parsed(cells)
    assert result.values.is_null().to_list() == [False, False, True]
    assert (result.strays.count, result.strays.examples) == (1, (cells[-1],))


def test_evidence_outranks_the_saved_notation_which_settles_the_rest():
    assert parsed(["1,234", "2,5"], ".").values.to_list() == [1.234, 2.5]
    assert parsed(["1.234", "2.5"], ",").values.to_list() == [1.234, 2.5]
    assert parsed(["1,234"], ".").values.to_list() == [1234]
    assert parsed(["1.234"], ",").values.to_list() == [1234]
    with pytest.raises(DataError, match=r"'x', 1,234 could .* --decimal"):
        parsed(["1,234", "5"])


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_formatted_amounts_come_back_exactly(cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert parsed(cells).values.to_list() == [amount / 100 for amount in cents]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["5 kg", "6 kg", "500 g", "10 lb"], [5, 6, 0.5, 4.5359237]),
        (["2 GB", "500 MB", "3 GB"], [2, 0.5, 3]),
        (["1.5", "~2.5", "3.5*", "4"], [1.5, 2.5, 3.5, 4]),
    ],
)
def test_numbers_in_related_units_or_with_marks(cells, values):
    assert parsed(cells).values.to_list() == pytest.approx(values)
