"""The phrase files against each other and against the source."""

import ast
import re
from collections import Counter
from pathlib import Path
from string import Formatter

import pytest

import tercet
from tercet.phrases import LANGUAGES, message, templates, worded

PACKAGE = Path(tercet.__file__).parent
MODULES = {
    str(path.relative_to(PACKAGE)): ast.parse(path.read_text("utf-8"))
    for path in sorted(PACKAGE.rglob("*.py"))
}
PAGES = "\n".join(path.read_text("utf-8") for path in PACKAGE.glob("report/**/*.html"))
ANY = "\0"  # stands for a computed part of a string
SENTENCE = re.compile(r"\b[A-Za-z]{2,} [a-z]+\b")


def phrases(lang):
    """Each phrase's forms, by its whole key."""
    return {
        f"{path.stem}.{key}": [template] if isinstance(template, str) else template
        for path in (PACKAGE / "phrases" / lang).glob("*.toml")
        for key, template in templates(path.stem, lang).items()
    }


ENGLISH, CHINESE = map(phrases, LANGUAGES)


def fields(forms):
    parsed = (field for form in forms for _, field, _, _ in Formatter().parse(form) if field)
    return {re.split(r"[.\[]", field)[0] for field in parsed}


def strings(node):
    """The strings that an expression can be, as far as the source shows."""
    match node:
        case ast.Constant(str(text)):
            return [text]
        case ast.JoinedStr(parts):
            return ["".join(p.value if isinstance(p, ast.Constant) else ANY for p in parts)]
        case ast.IfExp(_, first, second) | ast.BinOp(first, _, second):
            return strings(first) + strings(second)
    return []


def calls(*names):
    """Every call of a function or method with one of these names, and where it is."""
    for module, tree in MODULES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in names:
                yield f"{module}:{node.lineno}", node


def matching(text, is_whole=False):
    """The keys that `text` can stand for. Unless it is whole, it may lack its topic."""
    pattern = re.escape(text).replace(ANY, ".*")
    return list(filter(re.compile(pattern if is_whole else rf"\w+\.{pattern}").fullmatch, ENGLISH))


def keys_in_pages():
    found = re.findall(r"""say\(["']([\w.]+)["']( \+)?""", PAGES)
    return {f"report.{key}{ANY if is_joined else ''}" for key, is_joined in found}


def test_the_languages_have_the_same_keys_and_fields():
    assert ENGLISH.keys() ^ CHINESE.keys() == set()
    # English may spell out a count of one, or use it only to choose between its two forms.
    differing = {key: fields(ENGLISH[key]) ^ fields(CHINESE[key]) for key in ENGLISH}
    plural = {key: {"count"} if len(ENGLISH[key]) == 2 else set() for key in ENGLISH}
    assert {key: odd for key, odd in differing.items() if odd - plural[key]} == {}


def test_no_chinese_phrase_is_an_english_sentence():
    text = {key: re.sub(r"\{.*?\}|`.*?`", "", " ".join(forms)) for key, forms in CHINESE.items()}
    english = [key for key in text if SENTENCE.search(text[key]) and text[key].isascii()]
    assert not english, "\n".join(english)


def test_every_key_in_the_source_exists_and_is_given_its_fields():
    faults = [key for key in keys_in_pages() if not matching(key, is_whole=True)]
    for place, call in calls("message", "say"):
        given = {keyword.arg for keyword in call.keywords}
        for text in strings(call.args[0]):
            keys = matching(text, is_whole=ast.unparse(call.func) == "message")
            needs = [
                fields(ENGLISH[key] + CHINESE.get(key, []) + ["{count}"] * (len(ENGLISH[key]) - 1))
                for key in keys
            ]
            if not any(None in given or needed <= given for needed in needs):
                faults.append(f"{place} {text}")
    assert not faults, "\n".join(faults)


def test_every_phrase_is_used():
    nodes = [node for tree in MODULES.values() for node in ast.walk(tree)]
    texts = {text for node in nodes for text in strings(node)} | keys_in_pages()
    # A plot's key also names its axes.
    texts |= {text + axis for text in texts for axis in ("_x", "_y")}
    patterns = [text for text in texts if ANY in text and re.match(r"\w+\.[\w.\0]*$", text)]
    computed = {key for text in patterns for key in matching(text) + matching(text, is_whole=True)}
    named = {key for key in ENGLISH if {key, key.partition(".")[2]} & texts}
    unused = sorted(ENGLISH.keys() - named - computed)
    assert not unused, "\n".join(unused)


def test_no_error_or_note_is_written_in_the_source():
    errors = [name for name in vars(tercet.errors) if name.endswith(("Error", "Warning"))]
    speakers = calls(*errors, "BadParameter", "warn", "info", "note", "fail", "task", "print")
    notes = ((p, call) for p, call in calls("append") if "note" in ast.unparse(call.func))
    literal = [
        place
        for place, call in (*speakers, *notes)
        if any(SENTENCE.search(text) for argument in call.args for text in strings(argument))
    ]
    assert not literal, "\n".join(literal)


def test_no_class_name_is_defined_twice():
    nodes = (node for tree in MODULES.values() for node in ast.walk(tree))
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    repeated = [name for name, count in names.items() if count > 1]
    assert not repeated, "\n".join(repeated)


def test_a_message_inside_a_message_is_translated_too():
    error = tercet.TercetError(message("cli.error", text=message("cli.no_memory")))
    assert str(error).isascii()
    assert not re.search("[a-z]{3} [a-z]{3}", worded(error, "zh"))


@pytest.mark.parametrize(
    ("names", "english", "chinese"),
    [("a", "a", "a"), ("abc", "a, b and c", "a、b和c"), ("abcdefg", "2 more", "2")],
)
def test_lists_are_worded_in_each_language(names, english, chinese):
    listed = message("report.list.all", items=list(names))
    assert listed.endswith(english) and chinese in worded(listed, "zh")
