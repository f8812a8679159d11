"""The kernel cache, through new processes that run a small kernel in a copy of the package."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tercet

PACKAGE = Path(tercet.__file__).parent
CALLEE = """
from tercet.numerics.jit import inlined
@inlined
def step(x):
    return x + {}
"""
CALLER = """
from tercet.far.callee import step
from tercet.numerics.jit import kernel
@kernel
def run(x):
    return step(x)
"""
PROGRAM = """
import logging
logging.basicConfig(level="INFO")
from tercet.near.caller import run
print(run(1), run(0.5))
"""
RIGHT = "2 1.5"


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "tercet")
    for package, name, source in (("far", "callee", CALLEE.format(1)), ("near", "caller", CALLER)):
        (tmp_path / "tercet" / package).mkdir()
        (tmp_path / "tercet" / package / f"{name}.py").write_text(source)
    return tmp_path


def run(copy, before="", **environment):
    """What the kernel gives, and what is said about compiling it."""
    places = {"PYTHONPATH": str(copy), "NUMBA_CACHE_DIR": str(copy / "cache")}
    done = subprocess.run(
        [sys.executable, "-c", before + PROGRAM],
        env=os.environ | places | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


def test_a_kernel_is_compiled_again_when_its_callee_in_another_package_changes(copy):
    answer, notice = run(copy)
    assert answer == RIGHT and notice.count("It is kept") == 1
    (copy / "tercet" / "limits.py").write_text("# nothing that a kernel reads")
    assert run(copy) == (RIGHT, "")
    (copy / "tercet" / "far" / "callee.py").write_text(CALLEE.format(10))
    assert run(copy)[0] == "11 10.5"


def test_damaged_files_are_compiled_again_and_mended(copy):
    run(copy)
    first, second = (copy / "cache").rglob("*.nbc")
    content = second.read_bytes()
    for damage in ((b"", content[:-100]), (content, content[:500] + bytes(64) + content[564:])):
        first.write_bytes(damage[0])
        second.write_bytes(damage[1])
        answer, notice = run(copy)
        assert answer == RIGHT and "Compiling" in notice
    assert run(copy) == (RIGHT, "")


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_full_disk_costs_only_time_and_the_notice_says_so(copy):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    answer, notice = run(copy, full, PYTHONDONTWRITEBYTECODE="1")
    assert answer == RIGHT
    assert "Every run will have to" in notice and "It is kept" not in notice
    assert not [path for path in (copy / "cache").rglob("*") if path.is_file()]


def test_a_generic_build_is_not_shared_between_vector_widths(copy):
    host = """
from llvmlite import binding
features = binding.get_host_cpu_features()
features["avx512f"] = {}
binding.get_host_cpu_features = lambda: features
"""
    run(copy, host.format(True), NUMBA_CPU_NAME="generic")
    assert "Compiling" in run(copy, host.format(False), NUMBA_CPU_NAME="generic")[1]


def test_the_source_imports_itself_only_in_the_way_that_the_digest_follows():
    for file in PACKAGE.rglob("*.py"):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.Import):
                assert not any(name.name.startswith("tercet") for name in node.names), file
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, file
