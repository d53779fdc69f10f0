import pytest

from support import console
from support.browser import browser, page  # noqa: F401 (fixtures)


@pytest.fixture
def visitor(user, monkeypatch):
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setenv("GATEWRIGHT_HOME", str(user.state))
    with console.visiting(user.state) as visitor:
        yield visitor
