"""The home is a small tmpfs, in a mount namespace of the test's own, and something else fills it."""

import errno
import json
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from gatewright.audit import Log
from support import user as users
from support.faulty import IS_LONG, Run, allowed_marks, linux_only, long_only, marks, words
from support.hooks import Hook
from support.programs import require
from support.wire import wait_until

pytestmark = linux_only

COUNTED = "extends: balanced\nlimits: [{id: calls, max: 1000, per: session}]"
NO_ROOM = [["gatewright/no-receipt"], ["gatewright/error"], ["gatewright/error", "gatewright/no-receipt"]]


class Disk:
    def __init__(self, folder):
        self._filler = folder / "filler"

    def fill(self, but_pages=0):
        assert shutil.disk_usage(self._filler.parent).total < 1 << 23, "this is not the small disk"
        with self._filler.open("ab", buffering=0) as file:
            with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
                file.writelines([bytes(4096)] * 2048)
            file.truncate(file.tell() - but_pages * 4096)

    def make_room(self):
        self._filler.unlink()


@pytest.fixture
def disk(user, monkeypatch):
    user.state.mkdir()
    script = 'mount -t tmpfs -o size=2m,mode=700 none "$0" && echo mounted && exec cat'
    require("mount")
    command = [require("unshare"), "--map-root-user", "--mount", "sh", "-c", script, user.state]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        enter = [require("nsenter"), f"--target={holder.pid}", "-U", "-m", "--preserve-credentials"]
        monkeypatch.setattr(users, "GATEWRIGHT", [*enter, "env", f"--chdir={user.work}", *users.GATEWRIGHT])
        user.state = Path(f"/proc/{holder.pid}/root{user.state}")  # as the test sees it
        yield Disk(user.state)


def assert_recovers(user, disk, gateway):
    disk.make_room()
    assert gateway.rules("get_note", mark="afterwards") is None
    assert marks(user) <= allowed_marks(user)
    verified = user.cli("audit", "verify", "--replay")
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert "Traceback" not in user.stderr()


@pytest.mark.parametrize("policy", ["extends: balanced", COUNTED], ids=["log", "state"])
def test_a_disk_that_fills_refuses_calls_until_there_is_room(user, disk, start, door, policy):
    gateway = start(door, policy)
    assert gateway.rules("get_note", mark="before") is None
    disk.fill()

    answers = {f"n{n}": gateway.rules("get_note", mark=f"n{n}") for n in range(20)}

    assert answers["n19"] in NO_ROOM
    assert marks(user) - {"before"} == {mark for mark, rules in answers.items() if rules is None}
    # With a mark, since a shorter receipt might still fit into the last page.
    assert "room" in words(gateway.call("get_note", mark="n20"))
    assert_recovers(user, disk, gateway)


@pytest.mark.parametrize("pages", [0, 1, 2, 3, 4, 6, 12, 24, 48] if IS_LONG else [0])
def test_a_first_start_on_a_disk_with_little_room_recovers(user, disk, start, door, pages):
    disk.fill(but_pages=pages)
    gateway = start(door, COUNTED)

    gateway.call("get_note", mark="early")

    assert marks(user) <= allowed_marks(user)
    assert pages or not marks(user)
    assert_recovers(user, disk, gateway)


def test_an_edited_policy_decides_nothing_until_it_can_be_archived(user, disk, start):
    gateway = start(Run, "default: allow")
    assert gateway.rules("get_note") is None
    disk.fill()
    [file] = user.home.glob("policy-*.yaml")
    file.write_text("version: 1\nextends: balanced\n")
    wait_until(lambda: "reloaded" in user.stderr())

    assert "cannot be archived" in words(gateway.call("get_note", mark="early"))

    assert not marks(user)
    assert_recovers(user, disk, gateway)
    assert len(os.listdir(user.state / "policy-archive")) == 2


@long_only
def test_a_hook_blocks_on_a_full_disk_and_its_caches_come_to_no_harm(user, disk):
    def read(hook, path):
        event = hook.event(0, tool_name="Read", tool_input={"file_path": path})
        done = user.cli(*hook.words, input=json.dumps(event))
        return "blocked" if done.returncode == 2 or '"deny"' in done.stdout else done.stdout.strip()

    assert read(Hook(user, policy="default: allow"), "notes.txt") == "{}"
    disk.fill()
    hook = Hook(user, policy="extends: balanced")
    assert read(hook, "notes.txt") == "blocked"
    disk.make_room()
    assert [read(hook, path) for path in ("notes.txt", "~/.ssh/id_rsa")] == ["{}", "blocked"]
    assert user.cli("audit", "verify", "--replay").returncode == 0


@long_only
def test_the_log_can_be_read_and_checked_with_no_room_for_an_index_or_a_tree(user, disk, start):
    assert start(Run).rules("get_note") is None
    wait_until(lambda: user.receipts("result"))
    disk.fill()

    listed = user.cli("audit", "log")
    assert "get_note" in listed.stdout, listed.stderr
    assert user.cli("audit", "verify").returncode == 0
    assert user.cli("audit", "checkpoint").returncode in (0, 2)

    disk.make_room()
    assert "get_note" in user.cli("audit", "log").stdout
    assert user.cli("audit", "checkpoint").returncode == 0


def test_a_full_disk_leaves_a_way_out(user, disk):
    def read():
        event = hook.event(0, tool_name="Read", tool_input={"file_path": "notes.txt"})
        done = user.cli(*hook.words, input=json.dumps(event))
        return done.stdout + done.stderr

    user.env["GATEWRIGHT_RESIDENT"] = "0"
    user.env["CLAUDE_CONFIG_DIR"] = str(Path("/", *user.state.parts[4:], "claude"))  # on the same disk
    settings = user.state / "claude/settings.json"
    settings.parent.mkdir()
    settings.write_text('{"theme": "dark"}')
    assert user.cli("install", "--yes").returncode == 0
    settings.write_text(settings.read_text().replace("dark", "light"))
    hook = Hook(user)
    assert read().strip() == "{}"
    with closing(Log(user.state)) as log:
        log.append("note", {"filler": "x" * 300_000})
    disk.fill()

    assert "gatewright audit prune" in read()
    examined = user.cli("doctor")
    assert (examined.returncode, "No space left" in examined.stdout) == (1, True)
    assert "state.db is sound" in examined.stdout or "Keep the file" in examined.stdout
    for command in ("session halt --all", "uninstall --yes", "audit prune --max-size 1kB"):
        disk.fill()
        done = user.cli(*command.split())
        assert done.returncode == 0, done.stdout + done.stderr

    assert json.loads(settings.read_text()) == {"theme": "light"}
    assert "halted" in read()
    assert user.cli("session", "resume", "--all").returncode == 0
    assert read().strip() == "{}"
    assert "PRUNED" in user.cli("audit", "verify").stdout
