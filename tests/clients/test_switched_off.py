"""What the real clients do when the hook has gone or is switched off, and whether `doctor` knows."""

import sys
from pathlib import Path

import pytest

from support.agent_clients import CLIENTS
from support.rig import rigged
from support.user import GATEWRIGHT


@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.name)
def test_no_tool_runs_once_the_program_has_gone(client, user):
    link = user.home / "bin/gatewright"
    link.parent.mkdir()
    link.symlink_to(Path(sys.executable).with_name("gatewright"))
    user.env["PATH"] = f"{link.parent}:{user.env['PATH']}"
    with rigged(client, user) as rig:
        rig.configure()
        rig.gatewright("install", "--yes")
        link.unlink()

        [result] = rig.turn([client.shell("touch ran")])

        assert "hook" in result
        assert not (user.work / "ran").exists()
        assert rig.run(*GATEWRIGHT, "doctor").returncode == 1
