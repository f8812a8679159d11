"""The kernel cache, through new processes that run a small kernel in a copy of the package."""

import ast
import importlib
import inspect
import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.dispatcher import Dispatcher

import tercet
from tercet.numerics.cache import KernelCache, reached_sources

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


def called_by(function):
    """The functions of Tercet that a function names, directly or as `module.name`."""
    names = set(function.__code__.co_names)
    named = [value for name, value in function.__globals__.items() if name in names]
    named += [cell.cell_contents for cell in function.__closure__ or ()]
    for module in [value for value in named if inspect.ismodule(value)]:
        named += [value for name, value in vars(module).items() if name in names]
    plain = map(inspect.unwrap, filter(callable, named))
    return {f for f in plain if inspect.isfunction(f) and f.__module__.startswith("tercet.")}


def test_each_kernels_digest_covers_every_file_that_it_calls_into():
    modules = pkgutil.walk_packages(tercet.__path__, "tercet.")
    names = [module.name for module in modules if ".export" not in module.name]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    kernels = {
        value.py_func
        for value in values
        if isinstance(value, Dispatcher) and isinstance(value._cache, KernelCache)
    }
    crossings = set()
    for kernel in kernels:
        own, called, waiting = Path(kernel.__code__.co_filename), set(), [kernel]
        while waiting:
            new = called_by(waiting.pop()) - called
            called |= new
            waiting += new
        files = {Path(function.__code__.co_filename) for function in called}
        assert files <= reached_sources(own), kernel
        crossings |= {(own.parent.name, file.parent.name) for file in files}
    assert {("svm", "numerics"), ("trees", "tree"), ("trees", "ensemble")} <= crossings


def test_a_program_that_outlives_an_upgrade_leaves_no_old_code_for_the_new(copy):
    callee = copy / "tercet" / "far" / "callee.py"
    upgrade = f"import tercet.near.caller; open({str(callee)!r}, 'w').write({CALLEE.format(10)!r})"
    assert run(copy, upgrade)[0] == RIGHT
    assert run(copy)[0] == "11 10.5"
