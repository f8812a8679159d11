"""The spellings of a category, for SQL and ONNX, which cannot run the model's own folding.

They fold the usual variants of a character. Where a cell matches no category and holds a rare
variant, they raise an error: taking it for an unseen category could give a wrong answer.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain, product
from typing import Self

from tercet.arrays import UNSEEN
from tercet.export.notation import PLAIN_NUMBER
from tercet.features import Column
from tercet.features.values import plain
from tercet.tables.spelling import BLANK_MARKS, BLANK_WORDS, means_blank, spelling_key

# In lower case. A known category comes before them.
BLANKS = sorted(filter(means_blank, map("".join, product(BLANK_MARKS | BLANK_WORDS, ("", ".")))))
LONG_LETTERS = "ßẞİ"  # the everyday letters that fold to two
# A space here means nothing.
BETWEEN_IDEOGRAPHS = re.compile("(?<=[\u4e00-\u9fff])(?=[\u4e00-\u9fff])")
EXACT_NUMBERS = 2**53  # below this, a double keeps all of a code's digits

_USUAL_BLOCKS = ((0x1, 0x1CFF), (0x1E00, 0x206F), (0x2212, 0x2212), (0x3000, 0x3000))
_FULL_WIDTH = (0xFEFF, 0xFFEF)
_BLOCKS_WITH_VARIANTS = (
    (0x1, 0x33FF),
    (0xA640, 0xABFF),
    (0xF900, 0x107FF),
    (0x1CC00, 0x1FBFF),
    (0x2F800, 0x2FA1F),
)
_CASED_BY_HAND = 6  # letters: every way to case a code such as AaBb is listed up to this length


@dataclass(frozen=True)
class Folding:
    """How characters fold, as far as they could make one of some columns' categories or a blank."""

    usual: dict[str, str]  # each gives one character or none, but for LONG_LETTERS
    rare: str  # as the inside of a character class

    @classmethod
    def for_columns(cls, columns: Iterable[Column]) -> Self:
        texts = chain(BLANKS, *(map(str, (*x.categories, *x.vocabulary.booleans)) for x in columns))
        keys = " \0".join(map(spelling_key, texts))
        taken_apart = unicodedata.normalize("NFD", keys)
        alphabet = {"", *keys, *taken_apart}
        usual, rare = {}, set(taken_apart) - set(keys)
        rare = {x for x in rare if not x.isalpha() or "HANGUL" in unicodedata.name(x, "")}
        for character, folded in _variants().items():
            if folded in alphabet or (alphabet.issuperset(folded) and folded in keys):
                if _is_usual(character, folded):
                    usual[character] = folded
                else:
                    rare.add(character)
        return cls(usual, _as_ranges(rare))

    @property
    def one_for_one(self) -> list[str]:
        return [character for character, folded in self.usual.items() if len(folded) < 2]

    def fold(self, text: str) -> str:
        """What SQL makes of a cell that is not spelled as any category."""
        folded = "".join(self.usual.get(character, character) for character in text)
        return " ".join(filter(None, folded.split(" ")))


@dataclass(frozen=True)
class Spellings:
    """Each way to write a column's categories, with its code, as the model would find it."""

    exact: dict[str, int]  # as they were in training; UNSEEN for aA among AA, Aa and aa
    folded: dict[str, int | None]  # None if several categories fold to it
    numbers: dict[float, int | None]  # None if the number does not say which category it was

    @classmethod
    def of(cls, column: Column, folding: Folding) -> Self:
        find = column.vocabulary.find
        texts = [str(category) for category in column.categories]
        exact = {text.strip(" "): code for code, text in enumerate(texts)}
        owners = defaultdict(set)
        for text in [*texts, *column.vocabulary.booleans]:
            for form in _forms(text):
                owners[folding.fold(form)].add(find(form))
        folded = {}
        for key, codes in owners.items():
            if codes := codes - {None}:
                folded[key] = codes.pop() if len(codes) == 1 else None
        for key, code in folded.items():
            if code is None and len(key) <= _CASED_BY_HAND:
                for cased in map("".join, product(*({x, x.upper()} for x in key))):
                    if find(cased) is None and not means_blank(cased):
                        exact[cased] = UNSEEN
        # Among yes and no, 1.00 is yes if it came as a number, and unseen if it came as text.
        numbers: dict[float, int | None] = dict.fromkeys(
            [0.0, 1.0] if column.vocabulary.booleans else []
        )
        for text in texts:
            if not re.fullmatch(PLAIN_NUMBER, text.strip()):
                continue
            if abs(value := float(text)) >= EXACT_NUMBERS:
                if str(plain(value)) == text:  # no other code can have come as a double
                    numbers[value] = None
            elif (code := find(plain(value))) is not None:
                numbers[value] = code
        return cls(dict(sorted(exact.items())), folded, numbers)

    @property
    def chinese(self) -> list[str]:
        """The folded spellings that could also be spaced in some places and not in others."""
        keys = (key for key in self.folded if len(BETWEEN_IDEOGRAPHS.findall(key)) > 1)
        return sorted({key.replace(" ", "") for key in keys})


def _forms(text: str) -> list[str]:
    """Spellings that folding a character at a time would not reach."""
    key = spelling_key(text, keep_case=True)
    spaced = BETWEEN_IDEOGRAPHS.sub(" ", key)
    forms = [text, key, f"{key}.", spaced, unicodedata.normalize("NFD", key)]
    if key[-1:].isdigit():  # a list of answers
        forms += [re.sub(", ?", comma, key) for comma in (",", ", ")]
    if whole := re.fullmatch(r"(-?[0-9]+)(\.0+)?", key):
        forms += [whole[1], f"{whole[1]}.0"]
    if re.fullmatch(PLAIN_NUMBER, key):  # 01234 may have lost its zero
        forms.append(str(plain(float(key))))
    return list(dict.fromkeys(forms))


@cache
def _variants() -> dict[str, str]:
    """Each character that the model folds, and what to."""
    variants = {}
    for first, last in _BLOCKS_WITH_VARIANTS:
        for character in map(chr, range(first, last + 1)):
            if (folded := spelling_key(f"|{character}|")[1:-1]) != character:
                variants[character] = folded
    return variants


def _is_usual(character: str, folded: str) -> bool:
    in_use = any(first <= ord(character) <= last for first, last in (*_USUAL_BLOCKS, _FULL_WIDTH))
    return (in_use and len(folded) <= 1) or character in LONG_LETTERS


def _as_ranges(characters: set[str]) -> str:
    """Past the alphabets, near neighbours are symbols of one family, and share a range."""
    ranges: list[list[int]] = []
    for point in sorted(map(ord, characters)):
        if ranges and point - ranges[-1][1] <= (48 if point > 0x2070 else 1):
            ranges[-1][1] = point
        else:
            ranges.append([point, point])
    return "".join(chr(a) if a == b else f"{chr(a)}-{chr(b)}" for a, b in ranges)
