import sys

import pytest

from gatewright.policies import controls


@pytest.fixture
def installed(home, monkeypatch):
    packages = home.path / "venv/lib/site-packages"
    monkeypatch.setattr(controls, "PACKAGE", packages / "gatewright")
    monkeypatch.setattr(sys, "prefix", str(home.path / "venv"))
    return home.load("observe")


@pytest.mark.parametrize(
    "name",
    [
        "lib/site-packages/gatewright/gateway/__init__.py",
        "lib/site-packages/gatewright/policies/packs/x.yaml",
        "bin/gatewright",
    ],
)
def test_an_installed_copy_may_be_read_and_not_changed(home, installed, name):
    path = str(home.path / "venv" / name)
    assert home.decide(installed, "write_file", path=path, content="").rules == ("gatewright/policy",)
    assert home.decide(installed, "read_file", path=path).verdict == "allow"


def test_the_packages_beside_it_may_be_changed(home, installed):
    path = str(home.path / "venv/lib/site-packages/gatewright_client/api.py")
    assert home.decide(installed, "write_file", path=path, content="").verdict == "allow"


def test_a_checkout_may_be_worked_on(home, monkeypatch):
    monkeypatch.setattr(controls, "PACKAGE", home.work / "src/gatewright")
    path = str(home.work / "src/gatewright/__init__.py")
    assert home.decide(home.load("observe"), "write_file", path=path, content="").verdict == "allow"
