"""The manual's commands and code, and the examples, run as written."""

import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer

import tercet
from tercet import limits
from tercet.cli import app

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])


def python(folder, *words):
    done = subprocess.run(
        [sys.executable, "-X", "utf8", *map(str, words)],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, f"{words}\n{done.stderr}"
    return done.stdout + done.stderr


def can_run(example):
    """ONNX Runtime has no build for the newest Python."""
    return "onnx" not in example or find_spec("onnxruntime")


def words_of(text):
    return " ".join(text.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_and_code_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    blocks = re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    for language, block in blocks:
        if language == "python":
            if can_run(block):
                exec(block, names)
            continue
        for session in filter(can_run, re.split(r"^\$ ", block, flags=re.M)[1:]):
            command, *shown = session.splitlines()
            printed = words_of(python(tmp_path, "-m", *shlex.split(command, comments=True)))
            for line in shown:
                if not re.search(r"\d\.\d|\.\.\.", line):  # figures vary with the processor
                    assert words_of(line) in printed, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_names_every_command_option_name_and_limit():
    commands = (ROOT / "docs" / "commands.md").read_text("utf-8")
    for name, command in typer.main.get_command(app).commands.items():
        assert f"## {name}" in commands
        options = {word for p in command.params for word in p.opts if word.startswith("--")}
        assert {option for option in options if option not in commands} == set()

    api = (ROOT / "docs" / "python.md").read_text("utf-8")
    methods = [name for name in vars(tercet.Model) if not name.startswith("_")]
    assert [name for name in [*tercet.__all__, *methods] if name not in api] == []

    stated = (ROOT / "docs" / "limits.md").read_text("utf-8")
    mosts = [limit.most for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    assert [most for most in mosts if f"{most:,}" not in stated] == []


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("fish", "{'no surfacing': {0: 'no', 1: {'flippers': {0: 'no', 1: 'yes'}}}}"),
        ("lenses", "Advice: soft"),
        ("iris", "RBF SVM: 28 of 30 right"),
        ("own_table", "Wrote best.tercet"),
    ],
)
def test_an_example_runs(example, expected, tmp_path):
    tercet.read_table("iris").write_csv(tmp_path / "mine.csv")
    assert expected in python(tmp_path, ROOT / "examples" / f"{example}.py", "mine.csv")
