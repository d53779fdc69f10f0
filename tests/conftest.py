from collections.abc import Iterator

import pytest
from hypothesis import settings

from support.postgres import database_url, postgres  # noqa: F401 (fixtures)
from support.replicas import replica  # noqa: F401 (a fixture)
from support.user import User

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a disk, a timeout or another process."""
    cores = yield
    return cores + 1


@pytest.fixture
def user() -> Iterator[User]:
    with User() as scratch:
        yield scratch
