"""When two spellings are one category, and which spellings mean a blank."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Set
from itertools import product

from tercet.tables.units import unit_key

# As keys. These are blanks in any column of features.
BLANK_MARKS = frozenset(
    {"", "?", "nan", "null", "(null)", "\\n", "<na>", "n/a", "#n/a", "(blank)", "(空白)"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!"}
    | {"#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#python!", "#getting_data"}
)
# These are blanks among numbers and dates, but can be categories: a sign, North America, no pain.
BLANK_WORDS = frozenset(
    {"na", "n.a", "nat", "none", "nil", "missing", "unknown", "-", "--", "---", ".", "..", "..."}
    | {"/", "*", "??", "无", "空", "缺失", "未知", "暂无"}
)

# As keys: the ways to write a boolean, each as (no, yes).
YES_AND_NO = (
    *(("false", "true"), ("0", "1"), ("0.0", "1.0")),
    *(("no", "yes"), ("n", "y"), ("f", "t"), ("否", "是")),
)
_NOES_AND_YESES = tuple(zip(*YES_AND_NO, strict=True))
# 2.0 is 2: one blank turns a column of whole numbers into floats.
WHOLE_WITH_POINT = r"^\s*(-?[0-9]+)\.0+\s*$"

_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_TYPOGRAPHY = str.maketrans("‘’“”‐–—−", "''\"\"----") | _INVISIBLE
_SPACE_IN_CHINESE = re.compile(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])")
_UNIT = re.compile(r"\d ?([^\W\d]+)")
_ALLELE_PAIRS = re.compile(r"(?:([a-z])/?\1 ?)+")
_ANSWER_LETTERS = ({"y", "n"}, {"t", "f"}, {"m", "f"})
_SLIP_SHARE = 0.05


def spelling_key(text: str, keep_case: bool = False) -> str:
    """`text` with spacing, Unicode form, a final full stop and, unless kept, case folded."""
    if text.isascii() and text.isprintable():
        key = " ".join(text.split())
    else:
        plain = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))
        key = _SPACE_IN_CHINESE.sub("", " ".join(plain.split()))
    if key.endswith(".") and key[-2:-1].isalnum():
        key = key[:-1]
    return key if keep_case else key.casefold()


def category_key(text: str, keep_case: bool = False) -> str:
    """As `spelling_key`, and also one key for 2 and 2.0, and for the answers "1,2" and "1, 2"."""
    key = spelling_key(text, keep_case)
    if "." in key and (whole := re.match(WHOLE_WITH_POINT, key)):
        return whole[1]
    return key.replace(", ", ",") if key[-1:].isdigit() else key


def means_blank(text: str) -> bool:
    """Whether `text`, found where a number, a date or a known category belongs, is a blank."""
    key = spelling_key(text)
    return key in BLANK_MARKS or key in BLANK_WORDS


def blanks_among(keys: Set[str]) -> Set[str]:
    """Which of a categorical column's keys are blanks, judged by the company that they keep."""
    if mixes_booleans(keys - BLANK_MARKS - BLANK_WORDS):
        return keys & (BLANK_MARKS | BLANK_WORDS)
    others = keys - BLANK_MARKS - {"na", "-", "--"}
    doubtful = set()
    if len(others) > 1:  # beside a single value, NA or a dash is the other answer
        is_code = sum(len(key) == 2 and key.isascii() for key in others) > len(others) / 2
        if not (is_code or "none" in others):
            doubtful.add("na")
        if not any("+" in key for key in others):
            doubtful |= {"-", "--"}
    return keys & (BLANK_MARKS | doubtful)


def merge_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each spelling in a column to the one that stands for it: the commonest tidy one."""
    groups: dict[str, list[str]] = defaultdict(list)
    for text in counts:
        groups[category_key(text)].append(text)
    if mixes_booleans(groups.keys()):
        return _as_one_pair(groups, counts)
    if len(groups) == len(counts):
        return {text: text for text in counts}

    answers = any(groups.keys() - BLANK_MARKS <= letters for letters in _ANSWER_LETTERS)
    merged = {}
    for key, texts in groups.items():
        cased: dict[str, list[str]] = defaultdict(list)
        for text in texts:
            cased[category_key(text, keep_case=True)].append(text)
        totals = {form: sum(counts[text] for text in same) for form, same in cased.items()}
        apart = not answers and _case_has_meaning(key, totals)
        for same in cased.values() if apart else [texts]:
            merged.update(dict.fromkeys(same, _commonest_tidy(same, counts)))
    return merged


def _commonest_tidy(texts: list[str], counts: Mapping[str, int]) -> str:
    return max(texts, key=lambda text: (_is_tidy(text), counts[text], text))


def mixes_booleans(keys: Set[str]) -> bool:
    """Whether a column writes yes and no in several ways, such as TRUE, FALSE, 1 and 0."""
    if not (len(keys) > 2 and keys <= {key for pair in YES_AND_NO for key in pair}):
        return False
    pairs = [pair for pair in YES_AND_NO if keys >= set(pair)]
    # Any other letter, or letters alone, may be codes for something else.
    letters = {key for key in keys if key in "ynft"}
    explained = {key[0] for key in keys - letters}.union(*pairs)
    has_both = all(not keys.isdisjoint(answers) for answers in _NOES_AND_YESES)
    return has_both and letters < keys and letters <= explained


def _as_one_pair(groups: Mapping[str, list[str]], counts: Mapping[str, int]) -> dict[str, str]:
    def n_rows(pair: tuple[str, ...]) -> int:
        return sum(counts[text] for key in pair for text in groups[key])

    # Both from one pair, if the column has a whole one.
    whole = [pair for pair in YES_AND_NO if groups.keys() >= set(pair)]
    present = [[key for key in keys if key in groups] for keys in _NOES_AND_YESES]
    pairs = whole or product(*present)
    chosen = [_commonest_tidy(groups[key], counts) for key in max(pairs, key=n_rows)]
    return {
        text: chosen[answer]
        for pair in YES_AND_NO
        for answer, key in enumerate(pair)
        for text in groups.get(key, ())
    }


def _case_has_meaning(key: str, counts: Mapping[str, int]) -> bool:
    """Whether spellings that differ only in case are codes (Aa, mW, k and K) rather than words."""
    if len({tuple(map(unit_key, _UNIT.findall(form))) for form in counts}) > 1:
        return True
    mixed = [form for form in counts if not (form.islower() or form.isupper())]
    paired = _ALLELE_PAIRS.fullmatch(key) is not None
    if mixed and paired:
        return True
    if len(key) <= 3 and any(not form.istitle() for form in mixed):
        return True
    rarer_share = 1 - max(counts.values()) / max(1, sum(counts.values()))
    return (len(key) == 1 or paired) and rarer_share > _SLIP_SHARE


def _is_tidy(text: str) -> bool:
    is_plain = text == " ".join(text.split()) and not re.match(WHOLE_WITH_POINT, text)
    return is_plain and unicodedata.is_normalized("NFC", text)
