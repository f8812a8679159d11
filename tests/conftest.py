import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables and reference results. Tests that need it skip without it."""
    folder = os.environ.get("TERCET_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TERCET_SHARED does not name a folder")
    return Path(folder).resolve()
