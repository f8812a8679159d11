"""The command line when it is interrupted, when its streams fail, and in Chinese."""

import os
import re
import subprocess
import sys

import pytest
import typer

import tercet
from tercet.cli import app
from tercet.cli.interrupts import ENDING
from tercet.numerics.cache import cache_root

TERCET = [sys.executable, "-m", "tercet"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and a shell")

INTERRUPTED_AT_IMPORT = """
import runpy, signal, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
runpy.run_module("tercet", run_name="__main__")
"""


@posix_only
@pytest.mark.parametrize("module", ["typer", "numpy._core._multiarray_umath", "numba"])
def test_ctrl_c_while_starting_is_quiet(module):
    program = INTERRUPTED_AT_IMPORT.format(module=module)
    done = subprocess.run([sys.executable, "-c", program, "compare", "iris"], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


@posix_only
@pytest.mark.parametrize("number", ENDING)
def test_a_signal_while_compiling_is_quiet(number, tmp_path):
    running = subprocess.Popen(
        [*TERCET, "compare", "iris"],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    assert b"Compiling" in running.stderr.readline()
    running.send_signal(number)
    assert running.stderr.read() == b""
    assert running.wait() == 128 + number


def in_a_shell(words, settings=""):
    command = ["sh", "-c", f'{settings} "$0" -m tercet {words}', sys.executable]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_disk_under_the_result_is_one_message():
    done = in_a_shell("inspect fish > /dev/full")
    assert (done.returncode, done.stderr) == (2, "Error: No space left on device.\n")


@posix_only
def test_notes_with_nowhere_to_go_stay_out_of_the_result():
    assert "Note" in in_a_shell("inspect lenses").stderr
    done = in_a_shell("inspect lenses 2>&-")
    assert done.returncode == 0 and "class" in done.stdout and "Note" not in done.stdout


@posix_only
def test_closed_streams_are_taken_as_empty(tmp_path):
    tercet.train("fish", "id3").model.save(model := tmp_path / "m.tercet")
    assert in_a_shell(f"predict {model} fish >&-").returncode == 0
    done = in_a_shell(f"predict {model} - <&-")
    assert done.returncode == 2 and "empty" in done.stderr


@posix_only
def test_a_report_needs_neither_a_home_nor_a_notebooks_backend(tmp_path):
    settings = f"HOME=/dev/null NUMBA_CACHE_DIR={cache_root()} MPLBACKEND=not_installed"
    done = in_a_shell(f"train iris -m cart --report {tmp_path / 'r.html'}", settings)
    assert done.returncode == 0 and "matplotlib" not in done.stderr.lower()


@posix_only
def test_a_disabled_compiler_is_named_rather_than_giving_wrong_answers():
    done = in_a_shell("train iris -m bpnn", "NUMBA_DISABLE_JIT=1")
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert "NUMBA_DISABLE_JIT" in done.stderr


@posix_only
def test_a_reader_that_stops_early_gets_no_complaint():
    assert in_a_shell("inspect fish | true").stderr == ""


def test_every_command_takes_a_language():
    for command in typer.main.get_command(app).commands.values():
        assert "lang" in [parameter.name for parameter in command.params], command.name


@pytest.mark.parametrize(
    "words",
    [
        "inspect absent.csv --lang zh",
        "show absent.tercet --lang=zh",
        "train iris --lang zh",
        "compare iris --sed 1 --lang zh",
        "train iris -m svm --set C=-1 --lang zh",
        "compare iris --effort huge --lang zh",
        "compare iris --seed x --lang zh",
        "compare iris --threshold x --lang zh",
        "show m.tercet --max-leaves -1 --lang zh",
        "compare iris extra --lang zh",
        "compare iris --lang zh --target",
        "compare iris --json=3 --lang zh",
        "compre iris --lang zh",
        "xyz --lang zh",
    ],
)
def test_mistakes_are_told_in_chinese(words):
    done = subprocess.run([*TERCET, *words.split()], capture_output=True, encoding="utf-8")
    assert done.returncode == 2 and done.stderr.startswith("错误：")
    assert not re.findall(r"[a-z]+ [a-z]+ [a-z]+", done.stderr)
