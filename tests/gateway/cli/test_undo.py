"""Snapshots, as the hook takes them and `gatewright undo` puts them back."""

import json
import os
import shutil
import subprocess
import time
from types import SimpleNamespace

import pytest

from gatewright.gateway.storage.snapshots import history
from gatewright.gateway.storage.snapshots.history import History
from gatewright.gateway.storage.snapshots.object_store import SnapshotError
from support.hooks import Hook
from support.programs import require


@pytest.fixture
def hook(user):
    require("git")
    user.write("work/a.txt", "one\r\n")
    user.write("work/deep/b.txt", "two")
    user.write("work/.gitignore", "*.db\n")
    user.write("work/.gitattributes", "* text=auto\n")
    user.write("work/app.db", "rows")
    hook = Hook(user)
    hook.prompt("Tidy up")
    return hook


def files(user):
    found = (path for path in user.work.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(user.work)): path.read_bytes() for path in found}


def test_what_a_script_destroyed_comes_back_and_the_restore_can_be_undone(user, hook):
    before = files(user)
    assert hook.verdict("Bash", {"command": "python tidy.py app.db"}) is None
    for name in ("deep/b.txt", "app.db"):
        (user.work / name).unlink()
    user.write("work/a.txt", "ruined")
    user.write("work/new/c.txt", "three")
    after = files(user)

    assert "+two" in user.cli("undo", "diff").stdout
    assert user.cli("undo", "restore").returncode == 2  # there is no terminal to ask in
    assert files(user) == after
    assert "bring back app.db" in user.cli("undo", "restore", "--yes").stdout
    assert files(user) == before
    assert user.cli("undo", "restore", "--yes").returncode == 0
    assert files(user).items() >= after.items()
    assert [receipt["files"] for receipt in user.receipts("restore")] == [4, 3]


def test_one_path_of_an_older_snapshot_is_restored(user, hook):
    user.write("work/a.txt", "second")
    user.write("work/deep/b.txt", "second")
    hook.prompt("Go on")
    hook.prompt("Nothing has changed since")
    _, first = map(json.loads, user.cli("undo", "list", "--json").stdout.splitlines())

    assert user.cli("undo", "restore", first["id"], "deep", "--yes").returncode == 0

    assert (files(user)["a.txt"], files(user)["deep/b.txt"]) == (b"second", b"two")
    for wrong in ("0123abcd", "nothing.txt", "../elsewhere"):
        assert user.cli("undo", "restore", wrong, "--yes").returncode == 2


def test_a_file_that_was_only_ignored_then_is_not_removed(user, hook):
    (user.work / ".gitignore").unlink()

    assert user.cli("undo", "restore", "--yes").returncode == 0

    assert {".gitignore", "app.db"} <= files(user).keys()


def test_the_users_repository_is_untouched_and_runs_nothing(user):
    git = [require("git"), "-C", user.work]
    user.write("work/.gitignore", "*.db\n")
    user.write("work/kept.db", "tracked")
    for words in (["init"], ["add", "-f", "kept.db"], ["config", "core.fsmonitor", "touch ran"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    before = {path: path.read_bytes() for path in (user.work / ".git").rglob("*") if path.is_file()}
    Hook(user).prompt("Hello")
    (user.work / "kept.db").unlink()

    assert user.cli("undo", "restore", "--yes").returncode == 0

    assert files(user).keys() == {".gitignore", "kept.db"}
    assert {path: path.read_bytes() for path in (user.work / ".git").rglob("*") if path.is_file()} == before


def test_a_wrapped_server_takes_one_before_it_overwrites(user):
    require("git")
    user.write("work/a.txt", "one")
    assert user.wrap().verdict("write_file", path=str(user.work / "a.txt"), content="two") == "allow"

    assert "before write_file" in user.cli("undo", "list").stdout


def test_the_home_folder_is_skipped_and_an_agent_cannot_restore(user, hook):
    hook.prompt("Hello", cwd=str(user.home))

    assert len(list((user.state / "snapshots").iterdir())) == 1
    assert hook.verdict("Bash", {"command": "gatewright undo restore --yes"}) == "deny"


def test_a_huge_tree_is_skipped_and_old_snapshots_go(user, monkeypatch):
    require("git")
    user.state.mkdir(exist_ok=True)
    monkeypatch.setattr(history, "MAX_SNAPSHOTS", 4)
    own = History(user.state, str(user.work))
    with own.store.locked():
        for number in range(12):
            user.write("work/a.txt", "x" * number)
            own.take(f"number {number}")
        assert own.snapshots()[0].cause == "number 11"
        assert len(own.snapshots()) <= 5

        monkeypatch.setattr(history, "MAX_FILES", 0)
        user.write("work/b.txt", "")
        with pytest.raises(SnapshotError):
            own.take("too many")
    assert "is being skipped" in user.cli("undo", "list").stderr


def test_what_the_session_made_itself_may_go(user, hook):
    def run(command):
        return hook.verdict("Bash", {"command": command})

    assert run("mkdir trial kept && touch probe.txt") is None
    assert run("mv a.txt kept/a.txt") is None
    for name in ("trial/x.txt", "probe.txt"):
        user.write(f"work/{name}", "x")
    (user.work / "kept").mkdir()
    os.rename(user.work / "a.txt", user.work / "kept/a.txt")

    assert [run("rm -r trial probe.txt"), run("rm -r kept"), run("rm -r deep")] == [None, "ask", "ask"]
    assert Hook(user, session="other").verdict("Bash", {"command": "rm probe.txt"}) == "ask"


def restore(user, *words):
    done = user.cli("undo", "restore", *words, "--yes")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_odd_names_and_links_come_back(user, hook):
    names = ["-rf", "a b\n*.txt", ":(top)x", os.fsdecode(b"caf\xe9"), "\x1b[2J"]
    for name in names:
        (user.work / name).write_text("odd")
    (user.work / "link").symlink_to("deep")
    hook.prompt("Go on")
    before = files(user)
    for name in [*names, "link"]:
        (user.work / name).unlink()

    assert "\x1b" not in restore(user)

    assert files(user) == before
    assert os.readlink(user.work / "link") == "deep"


def test_ignored_files_in_the_way_are_listed_and_kept(user, hook):
    user.write("work/.gitignore", "*.db\nswapped\n!swapped/\n")
    user.write("work/swapped/c.txt", "three")
    hook.prompt("Go on")
    before = files(user)
    (user.work / "a.txt").unlink()
    user.write("work/a.txt/inner.db", "in a folder that was a file")
    shutil.rmtree(user.work / "swapped")
    user.write("work/swapped", "a file that was a folder")
    after = files(user)

    assert "remove     a.txt/inner.db" in restore(user)
    assert files(user) == before
    restore(user)
    assert files(user) == after


def test_a_restore_stops_at_what_it_cannot_keep(user, hook):
    (user.work / "a.txt").unlink()
    user.write("work/a.txt/.git/HEAD", "a repository")

    assert "Move it aside" in user.cli("undo", "restore", "--yes").stderr
    assert (user.work / "a.txt/.git/HEAD").exists()


def test_a_folder_that_became_a_link_is_not_written_through(user, hook):
    outside = user.home / "outside"
    (user.work / "deep").rename(outside)
    (outside / "b.txt").write_text("outside")
    (user.work / "deep").symlink_to(outside)

    restore(user)

    assert files(user)["deep/b.txt"] == b"two"
    assert (outside / "b.txt").read_text() == "outside"


def test_an_ignored_file_that_git_clean_would_remove_is_kept(user, hook):
    subprocess.run([require("git"), "init", user.work], check=True, capture_output=True)
    assert hook.verdict("Bash", {"command": "git clean -fdX"}) == "ask"
    (user.work / "app.db").unlink()

    assert "takes that back" not in restore(user, "app.db")

    assert files(user)["app.db"] == b"rows"


def test_the_last_snapshot_of_a_dormant_folder_outlives_the_next_accident(user, monkeypatch):
    require("git")
    user.state.mkdir(exist_ok=True)
    user.write("work/a.txt", "one")
    own = History(user.state, str(user.work))
    with own.store.locked():
        own.take("long ago")
        later = time.time() + 2 * history.KEEP_SECONDS
        monkeypatch.setattr(history, "time", SimpleNamespace(time=lambda: later))
        os.utime(own.store.path / "lock", (later, later))
        user.write("work/a.txt", "ruined")
        own.take("after the accident")

        assert [each.cause for each in own.snapshots()] == ["after the accident", "long ago"]


def test_a_clock_that_is_ahead_deletes_no_snapshots(user, monkeypatch):
    require("git")
    user.state.mkdir(exist_ok=True)
    own, other = (History(user.state, str(user.write(f"{name}/a", "").parent)) for name in ("work", "other"))
    for each in (other, own):
        with each.store.locked():
            for text in "12":
                user.write("work/a", text)
                each.take(text)
    later = time.time() + 2 * history.KEEP_SECONDS
    monkeypatch.setattr(history, "time", SimpleNamespace(time=lambda: later))
    user.write("work/a", "3")
    with own.store.locked():
        own.take("3")

    assert [each.cause for each in own.snapshots()] == ["3", "2", "1"]
    assert other.snapshots()
