import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# A shell starts a background job deaf to Ctrl-C, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables and reference results. Tests that need it skip without it."""
    folder = os.environ.get("TERCET_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TERCET_SHARED does not name a folder")
    return Path(folder).resolve()


def pytest_make_parametrize_id(val, argname):
    """Name a file's content by its argument, not by itself.

    Parallel workers must collect the same names, and gzip and zip files hold the time of writing.
    Windows also cannot hold a long name in the environment, where pytest puts it.
    """
    if isinstance(val, bytes) or (isinstance(val, str) and len(val) > 80):
        return argname
    return None
