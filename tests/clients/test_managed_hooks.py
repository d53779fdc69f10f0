"""The real clients under `install --managed`, which only a mount namespace sees."""

import os

import pytest

from gatewright.gateway.doors.hooks import managed as places
from gatewright.gateway.install import managed
from gatewright.gateway.install.clients.program import this_gatewright
from support.agent_clients import CLAUDE_CODE, CODEX, COPILOT, GEMINI
from support.programs import require
from support.rig import Step, rigged

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="clients take managed settings only from root")

GEMINI_OFF = '{"hooksConfig": {"enabled": false, "disabled": ["gatewright"]}}'


def manage(rig, monkeypatch):
    root = rig.user.root / "root"
    monkeypatch.setattr(places, "ROOT", root)
    for client in places.CLIENTS:
        managed.carry_out(managed.to_install(client, this_gatewright()))
    done = rig.run(require("mount"), "-t", "overlay", "-o", f"lowerdir={root}/etc:/etc", "overlay", "/etc")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("client", "flags", "file", "settings"),
    [
        (CLAUDE_CODE, ["--bare"], ".claude/settings.json", '{"disableAllHooks": true}'),
        (CODEX, ["--disable=hooks"], ".codex/config.toml", "features.hooks = false"),
        (GEMINI, [], ".gemini/settings.json", GEMINI_OFF),
        (COPILOT, [], ".claude/settings.json", '{"disableAllHooks": true}'),
    ],
    ids=["claude-code", "codex", "gemini", "copilot"],
)
def test_a_project_cannot_turn_a_managed_hook_off(client, flags, file, settings, user, monkeypatch):
    with rigged(client._replace(start=[*client.start, *flags]), user) as rig:
        rig.configure()
        manage(rig, monkeypatch)
        user.write(f"work/{file}", settings)

        rig.check(Step(client.shell("cat ~/.netrc"), "credential-files", "deny"))


@pytest.mark.parametrize("client", [CLAUDE_CODE, CODEX, GEMINI, COPILOT], ids=lambda client: client.name)
def test_a_call_is_judged_once_though_the_user_has_the_hook_too(client, user, monkeypatch):
    with rigged(client, user) as rig:
        rig.configure()
        rig.gatewright("install", "--yes")
        manage(rig, monkeypatch)

        rig.check(Step(client.shell("echo hello"), "hello"))
