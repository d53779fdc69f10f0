from collections.abc import Iterator

import pytest
from hypothesis import settings

from support.postgres import database_url, postgres  # noqa: F401 (fixtures)
from support.replicas import replica  # noqa: F401 (a fixture)
from support.user import User

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture
def user() -> Iterator[User]:
    with User() as scratch:
        yield scratch
