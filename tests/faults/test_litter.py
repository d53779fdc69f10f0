"""The files that macOS and Windows leave in every folder fail nothing."""

import json
import os
import subprocess

from support.clients import CURSOR
from support.hooks import Hook
from support.programs import require

APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0Mac OS X\xff\xfe"


def litter(home):
    for path in [*home.rglob("*")]:
        (path.parent / f"._{path.name}").write_bytes(APPLE_DOUBLE)
        for name in (".DS_Store", "Thumbs.db", "desktop.ini"):
            (path.parent / name).write_bytes(APPLE_DOUBLE)


def test_litter_in_every_folder_of_the_home_fails_nothing(user):
    subprocess.run([require("git"), "init", "-q", user.work], check=True)
    user.write("work/notes.txt", "one")
    user.write(".cursor/mcp.json", CURSOR)
    hook = Hook(user)
    kept = user.state / "kept"
    user.cli("install", "--yes")
    assert hook.verdict("Bash", {"command": "echo two >> notes.txt"}) is None
    user.write("work/notes.txt", "two")
    user.cli("audit", "checkpoint", "--to", kept)
    user.cli("audit", "log", "--last", "1")

    litter(user.state)
    [tidied] = user.state.glob("snapshots/*/tidied")
    os.utime(tidied, (0, 0))  # so that the next snapshot tidies its store

    hook.prompt("Go on")
    assert hook.verdict("Bash", {"command": "echo three >> notes.txt"}) is None
    assert not any(user.state.glob("snapshots/*/refs/**/Thumbs.db"))
    for command in (
        "doctor",
        f"audit verify --replay --checkpoint {kept}",
        "audit export --format airep",
        "audit rotate",
        "audit checkpoint",
        "audit prune --before 0s",
        "staged list",
        "undo diff",
        "uninstall --yes",
    ):
        done = user.cli(*command.split())
        assert (done.returncode, done.stderr) == (0, ""), command + done.stdout
    assert len([*map(json.loads, user.cli("undo", "list", "--json").stdout.splitlines())]) == 2
