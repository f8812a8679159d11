import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import polars as pl
import pytest

import tercet
from tercet.runtime.files import atomic_write, write_whole
from tercet.tables.writing import write_batches

SAVED_MODEL = Path(__file__).parents[1] / "model/saved/v1-tree.tercet"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes, links or limits")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_bytes(b"old")
    return path


def write_in_a_process(path, before, during):
    code = (
        f"import os, sys; from tercet.runtime.files import atomic_write\n{before}\n"
        f"with atomic_write(sys.argv[1]) as file:\n file.write(bytes(9999)); file.flush(); {during}"
    )
    return subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)


def test_an_interruption_leaves_the_old_file_and_nothing_else(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_a_kill_leaves_the_old_file(old):
    assert write_in_a_process(old, "", "os.kill(os.getpid(), 9)").returncode != 0
    assert old.read_bytes() == b"old"


@posix_only
def test_a_full_disk_leaves_the_old_file_and_names_it(old):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert "kept.txt" in write_in_a_process(old, no_room, "pass").stderr.splitlines()[-1]
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


@posix_only
def test_a_private_file_stays_private_and_a_link_stays_a_link(old):
    old.chmod(0o600)
    link = old.with_name("link")
    link.symlink_to(old)
    write_whole(link, "新")
    assert link.is_symlink()
    assert old.read_text("utf-8") == "新"
    assert old.stat().st_mode & 0o777 == 0o600


CONTENTS = {
    "b.csv": "x,y\n1,a\n",
    "one-column.csv": "x\n1\n",
    "b.txt": "x\ty\n1\ta\n2\tb\n",
    "no-ending": "x;y\r\n1,5;a\r\n2;b\r\n".encode("utf-16"),
    "page": "<!DOCTYPE html>\n<html>",
    "tree.svg": '<svg xmlns="http://www.w3.org/2000/svg">',
    "query.sql": "-- Exported\nSELECT a, b",
    "module.py": '"""A module."""\n',
    "rules.txt": "IF a THEN b (5 rows, 100%)\nIF c THEN d (9 rows, 90%)\n",
}


@pytest.mark.parametrize("name", CONTENTS)
def test_a_file_is_replaced_only_by_its_own_kind(tmp_path, name):
    is_table = list(CONTENTS).index(name) < 4
    write_whole(path := tmp_path / name, CONTENTS[name])
    before = path.read_bytes()
    writers = {other: partial(write_whole, path, CONTENTS[other]) for other in list(CONTENTS)[4:]}
    writers["model"] = partial(tercet.load(SAVED_MODEL).save, path)
    writers["table"] = partial(write_batches, [pl.DataFrame({"a": [1], "b": [2]})], path)
    own = writers.pop("table" if is_table else name)
    for write in writers.values():
        with pytest.raises(tercet.ParameterError, match="would be replaced"):
            write()
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]
    own()


def test_a_model_replaces_a_model_under_any_name_and_a_table_never_does(tmp_path):
    model = tercet.load(SAVED_MODEL)
    (path := tmp_path / "model.csv").touch()
    model.save(path)
    model.save(path)
    with pytest.raises(tercet.ParameterError, match="is a model"):
        write_batches([pl.DataFrame({"a": [1]})], path)


@posix_only
def test_standard_output_is_appended_to_and_standard_input_is_not_replaced(old):
    code = "from tercet.runtime.files import write_whole; write_whole('/dev/stdout', 'new')"
    with old.open("ab") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
    assert old.read_bytes() == b"oldnew"
    code = f"from tercet.cli.outputs import *; check_outputs([Path({str(old)!r})], ['-'])"
    with old.open("rb") as piped:
        ended = subprocess.run([sys.executable, "-c", code], stdin=piped, capture_output=True)
    assert b"already in use" in ended.stderr
