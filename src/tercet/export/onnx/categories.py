"""Finding a cell among a column's categories, however it is spelled.

ONNX can match a pattern but cannot change a text. So each category has a pattern for all that
folds to it, and each bit of a category's number has one for the categories that have the bit.
"""

import math
import re
from collections import defaultdict
from itertools import batched

from tercet.arrays import UNSEEN
from tercet.export.notation import PLAIN_NUMBER
from tercet.export.onnx.graph import Tensor
from tercet.export.spellings import BETWEEN_IDEOGRAPHS, BLANKS, Folding, Spellings
from tercet.features import Column

_PATTERNS_AT_ONCE = 255  # keeps each well within RE2's memory
_UNKNOWN = -2.0  # a code, for a cell that has not been found


class SpellingPatterns:
    def __init__(self, folding: Folding) -> None:
        self.folding = folding
        self._variants: dict[str, str] = defaultdict(str)
        for character, folded in folding.usual.items():
            self._variants[folded] += character
        self._edge = self._any_of(" " + self._variants[" "] + self._variants[""]) + "*"
        self.rare = f"(?s).*([{folding.rare}]|[^ ]{self._any_of(self._variants[''])}+[^ ]).*"
        self.blank = self.any_of(BLANKS)

    def any_of(self, keys: list[str]) -> str:
        return f"{self._edge}(?:{'|'.join(map(self._pattern, keys))}){self._edge}"

    def _pattern(self, key: str) -> str:
        runs = (re.findall("ss|i\u0307|.", run, re.DOTALL) for run in BETWEEN_IDEOGRAPHS.split(key))
        return self._edge.join("".join(map(self._part, run)) for run in runs)

    def _part(self, folded: str) -> str:
        variants = self._variants[folded]
        if len(folded) == 1:
            return self._any_of(folded + variants) + "+" * (folded == " ")
        spelled_out = "".join(map(self._part, folded))
        return f"(?:{spelled_out}|{self._any_of(variants)})" if variants else spelled_out

    @staticmethod
    def _any_of(characters: str) -> str:
        return "[" + "".join(x if x.isalnum() else f"\\x{{{ord(x):x}}}" for x in characters) + "]"


def category_codes(cells: Tensor, column: Column, patterns: SpellingPatterns) -> Tensor:
    spellings = Spellings.of(column, patterns.folding)
    exact = {  # no pattern tells AA from Aa, so a stray space is listed too
        form.format(text): code
        for text, code in spellings.exact.items()
        if spellings.folded.get(patterns.folding.fold(text)) is None
        for form in ("{}", "{} ", " {}")
    }
    exact |= {str(text): code for code, text in enumerate(column.categories)}
    codes = cells.look_up({"": math.nan} | exact, _UNKNOWN)
    others = codes.apply("Equal", _UNKNOWN).where(cells, "")

    def unless_found(guess: Tensor) -> Tensor:
        return codes.apply("Equal", _UNKNOWN).where(guess, codes)

    doubtful = len(column.categories)  # a code for what could be several categories
    keys = defaultdict(list)
    for key, code in spellings.folded.items():
        keys[doubtful if code is None else code].append(key)
    for batch in batched(keys, _PATTERNS_AT_ONCE, strict=False):
        bits = []
        for bit in (1 << place for place in range(len(batch).bit_length())):
            own = [key for at, code in enumerate(batch, 1) if at & bit for key in keys[code]]
            bits.append(others.matches(patterns.any_of(own)).as_doubles() * float(bit))
        number = sum(bits[1:], bits[0]).as_integers()
        codes = unless_found(number.pick([_UNKNOWN, *batch]))
    codes = unless_found(others.matches(patterns.blank).where(math.nan, _UNKNOWN))
    if spellings.numbers:
        is_code = others.matches(".*[eE][0-9].*")  # 1E3: in the text of a double, e has a sign
        is_number = others.matches(f" *({PLAIN_NUMBER}) *").apply("And", is_code.apply("Not"))
        numbers = is_number.where(others, "0.5e-300").as_doubles()
        known = {x: doubtful if code is None else code for x, code in spellings.numbers.items()}
        codes = unless_found(numbers.look_up(known, _UNKNOWN))
    codes = unless_found(others.matches(patterns.rare).where(float(doubtful), float(UNSEEN)))
    is_doubtful = codes.apply("Equal", float(doubtful))
    return codes.refusing(is_doubtful, f"{column.name} needs a category spelled as in training")
