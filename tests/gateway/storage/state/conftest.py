from contextlib import ExitStack, closing

import pytest

from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.postgres.database import PostgresDatabase
from gatewright.gateway.storage.state.sqlite import SqliteDatabase


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path):
    """A folder or a URL. A test that takes it, or `open_store`, runs on both databases."""
    return tmp_path if request.param == "sqlite" else request.getfixturevalue("database_url")


@pytest.fixture
def database(place):
    """Makes connections to that place. The caller closes them."""
    if isinstance(place, str):
        return lambda: PostgresDatabase(place)
    return lambda: SqliteDatabase(place / "state.db", fsync=False)


@pytest.fixture
def open_store(database):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(Store(database(), **options)))
