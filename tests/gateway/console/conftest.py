import pytest

from support import console


@pytest.fixture
def visitor(user, monkeypatch):
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setenv("GATEWRIGHT_HOME", str(user.state))
    with console.visiting(user.state) as visitor:
        yield visitor
