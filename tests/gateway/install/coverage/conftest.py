"""A scratch machine, with none of this one's variables or managed settings."""

import os

import pytest

from gatewright.gateway.install.coverage import layers
from support.machine import Machine


@pytest.fixture
def machine(user, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in (user.env | {"PATH": str(user.home / "bin")}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(user.work)
    monkeypatch.setattr(layers, "ROOT", user.root)
    return Machine(user)
