import pytest

from support.remote_servers import Scripted


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def _scratch_state(user, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_HOME", str(user.state))


@pytest.fixture
def server():
    with Scripted() as scripted:
        yield scripted
