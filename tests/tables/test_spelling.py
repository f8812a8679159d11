from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet import DataError
from tercet.tables import find_column
from tercet.tables.spelling import means_blank, merge_spellings, spelling_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Monthly ", "monthly"),
        ("New  York", "new\u00a0york"),
        ("caf\u00e9", "cafe\u0301"),
        ("ＡＢＣ", "abc"),
        ("Xi’an", "Xi'an"),
        ("北\u3000京", "北京"),
        (">50K.", ">50K"),
        ("yes\0", "\u200byes"),
    ],
)
def test_spellings_of_one_value_share_a_key(one, other):
    assert spelling_key(one) == spelling_key(other)


@pytest.mark.parametrize(
    ("counts", "kept"),
    [
        ({"Annual ": 9, "annual": 2, "monthly": 5}, {"annual", "monthly"}),
        ({"yes": 9, "Yes": 3, "YES": 1, "no": 5, "No": 1}, {"yes", "no"}),
        ({"Y": 5, "y": 4, "N": 5, "n": 4}, {"Y", "N"}),
        ({"A": 99, "a": 1, "B": 50}, {"A", "B"}),
        ({"AA": 900, "Aa": 9, "aa": 1}, {"AA", "Aa", "aa"}),
        ({"AaBb": 3, "AABB": 3, "aabb": 3}, {"AaBb", "AABB", "aabb"}),
        ({"K": 5, "k": 5, "Q": 5, "q": 5}, {"K", "k", "Q", "q"}),
        ({"mW": 5, "MW": 5}, {"mW", "MW"}),
    ],
)
def test_case_is_merged_unless_it_has_meaning(counts, kept):
    assert set(merge_spellings(counts).values()) == kept


@given(st.dictionaries(st.text("aAbByYnN .", max_size=3), st.integers(1, 50), max_size=12))
def test_merging_is_idempotent_and_ignores_order(counts):
    merged = merge_spellings(counts)
    assert merge_spellings(dict(reversed(counts.items()))) == merged
    after = Counter()
    for text, count in counts.items():
        after[merged[text]] += count
    assert merge_spellings(after) == {text: text for text in after}


def test_blanks():
    assert all(map(means_blank, ["", " ", "NA", "n/a", "N.A.", "?", "—", "NULL", "#DIV/0!"]))
    assert not any(map(means_blank, ["0", "no", "+", "Namibia"]))


def test_a_column_is_found_by_name_spelling_or_number():
    names = ["body_mass", "Age", "age", "1"]
    wanted = ["Body Mass", "BodyMass", "age", "2", "1", 1]
    found = ["body_mass", "body_mass", "age", "Age", "1", "body_mass"]
    assert [find_column(names, one) for one in wanted] == found
    with pytest.raises(DataError, match="Did you mean 'body_mass'"):
        find_column(names, "body_mas")
