import os
import subprocess
import sys

import pytest

from tercet.runtime.files import atomic_write, write_whole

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
