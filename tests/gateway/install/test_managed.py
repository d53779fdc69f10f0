"""`install --managed`, with a scratch folder in place of the machine's root."""

import argparse
import json
import os
import stat
import sys
import tomllib
from pathlib import Path

import pytest

from gatewright.errors import UsageError
from gatewright.gateway.cli import managed_install
from gatewright.gateway.doors.hooks import managed as places
from gatewright.gateway.doors.hooks.conversation import Sessions
from gatewright.gateway.doors.hooks.options import read_options
from gatewright.gateway.install import managed
from gatewright.gateway.install.clients.wrapping import Gatewright

YES = argparse.Namespace(dry_run=False, yes=True)
REQUIREMENTS = '# Ours\nallowed_sandbox_modes = ["read-only"]\n\n[features]\nhooks = false\n'


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / "root/etc").mkdir(parents=True)
    monkeypatch.setattr(places, "ROOT", tmp_path / "root")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(managed, "check_program", lambda _: None)
    return tmp_path / "root"


def write(client, text):
    file = places.settings_file(client)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_every_user_can_read_the_files_and_uninstall_leaves_none(root):
    umask = os.umask(0o077)
    try:
        assert managed_install.install(YES) == 0
    finally:
        os.umask(umask)
    installed = contents(root)

    assert {stat.S_IMODE(path.stat().st_mode) for path in root.glob("*/**/*")} == {0o644, 0o755}
    assert all(map(managed.covers, places.CLIENTS))
    assert (managed_install.install(YES), contents(root)) == (0, installed)
    assert (managed_install.uninstall(YES), contents(root)) == (0, {})


def test_an_administrators_file_is_given_back_as_it_was(root):
    file = write("codex", REQUIREMENTS)

    managed_install.install(YES)
    installed = tomllib.loads(file.read_text())
    managed_install.install(YES)
    managed_install.uninstall(YES)

    assert (installed["features"], installed["allowed_sandbox_modes"]) == ({"hooks": True}, ["read-only"])
    assert contents(root) == {file: REQUIREMENTS.encode()}


def test_edits_made_since_are_kept(root):
    managed_install.install(YES)
    file = places.settings_file("gemini")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"ui": {"theme": "dark"}}))

    managed_install.uninstall(YES)

    assert json.loads(file.read_text()) == {"ui": {"theme": "dark"}}


def test_a_broken_file_is_left_and_named(root, capsys):
    file = write("gemini", "{")

    assert managed_install.install(YES) == 1
    assert file.read_text() == "{"
    assert f"{file} is left as it is" in capsys.readouterr().out


def test_it_needs_root(root, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)

    with pytest.raises(UsageError, match="as root"):
        managed_install.install(YES)


@pytest.mark.parametrize(
    ("mode", "owner", "group", "problem"),
    [
        (0o755, 1000, 0, "belongs to a user"),
        (0o700, 0, 0, "is closed"),
        (0o777, 0, 0, "can be written"),
        (0o775, 0, 50, "can be written"),
    ],
)
@pytest.mark.parametrize("folder", ["/opt/program", "/opt/python"])
def test_a_program_that_users_could_replace_or_not_run_is_refused(
    folder, mode, owner, group, problem, monkeypatch
):
    def status(path, **_):
        bits, user, users = (mode, owner, group) if str(path) == folder else (0o755, 0, 0)
        return os.stat_result((stat.S_IFDIR | bits, 0, 0, 1, user, users, 0, 0, 0, 0))

    with monkeypatch.context() as patched:
        patched.setattr(sys, "executable", "/opt/python/python3")
        patched.setattr(Path, "stat", status)
        with pytest.raises(UsageError, match=f"but {folder} {problem}"):
            managed.check_program(Gatewright("/opt/program/gatewright"))


def test_a_users_hook_stands_down_only_beside_a_managed_one_that_runs(root, tmp_path):
    def stands_down(*flags, process="one"):
        options = read_options(["codex", *flags], {})
        return places.stands_down(tmp_path / "home", options, Sessions("codex", "chat", process))

    managed_install.install(YES)
    assert not stands_down()
    assert not stands_down("--managed")
    assert stands_down()
    assert not stands_down("--managed")
    assert not stands_down("--policy", "strict")
    assert not stands_down(process="resumed")
    managed_install.uninstall(YES)
    assert not stands_down()
