import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest

from gatewright.gateway.confinement.stages import staged
from gatewright.sandbox import Profile
from gatewright.sandbox.staging import Overlay, commit_changes, remove_tree
from support.sandboxed import shell


@pytest.fixture
def stage(user, monkeypatch):
    """Runs a script whose writes to the working folder are staged."""
    monkeypatch.setenv("GATEWRIGHT_HOME", str(user.state))

    def run(script, **fields):
        profile = Profile(stage=(user.work,))
        with staged(profile, "test") as stages:
            done = shell(user, script, profile=profile, stages=stages, **fields)
        assert done.returncode == 0, done.stderr

    yield run
    if user.state.exists():
        remove_tree(user.state)


def tree(folder):
    def describe(path):
        return os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_text()

    paths = [Path(top, name) for top, folders, files in os.walk(folder) for name in folders + files]
    return {str(path.relative_to(folder)): (describe(path), path.lstat().st_mode) for path in paths}


def diff(user):
    rows = map(json.loads, user.cli("staged", "diff", "--json").stdout.splitlines())
    return {os.path.relpath(row["path"], user.work): row for row in rows}


def test_writes_wait_and_then_are_committed_with_a_receipt(user, stage, capsys):
    for name in ("edit", "gone", "touched", "mode", "again/old", "again/same"):
        user.write(f"work/{name}", "old\n")
    before = tree(user.work)
    stage("""echo new > edit; rm gone; touch touched; chmod +x mode; ln -s edit link
    rm -r again; mkdir again; echo old > again/same""")
    assert tree(user.work) == before
    assert "5 changes are staged" in capsys.readouterr().err
    rows = diff(user)
    kinds = {"again/old": "deleted", "edit": "changed", "gone": "deleted", "link": "added", "mode": "changed"}
    assert {path: row["change"] for path, row in rows.items()} == kinds
    assert rows["edit"]["diff"][-2:] == ["-old", "+new"]
    assert user.cli("staged", "commit").stdout == "Committed 5 changes.\n"
    assert (user.work / "link").read_text() == "new\n"
    assert not (user.work / "gone").exists()
    assert [(r["event"], r["changes"]) for r in user.receipts("stage")] == [("commit", 5)]
    assert user.cli("staged", "list").stdout == "Nothing is staged.\n"


@pytest.mark.parametrize("seed", range(12))
def test_a_commit_gives_what_direct_writes_would_have(user, seed):
    chance, names = random.Random(seed), ["a", "b", "c", "a/a", "a/b", "b/a", "a/a/a", "a/a/b"]
    verbs = ["mkdir -p {0}", "rm -rf {0}", "echo {2} > {0}", "rm -rf {0}; mkdir {0}", "ln -sT c {0}"]
    verbs += ["mv -T {0} {1}", "chmod 750 {0}", "rm -rf {0}; echo {2} > {0}"]
    setup, script = (
        "\n".join(chance.choice(verbs).format(*chance.sample(names, 2), n) for n in range(count))
        for count in (8, 10)
    )
    writable = Profile(write=(user.work,))
    shell(user, f"mkdir -p a/a b; echo 1 | tee a/a/a a/b b/a\n{setup}", profile=writable)
    shutil.copytree(user.work, twin := user.home / "twin", symlinks=True)
    overlay = Overlay(user.work, user.root / "keep")
    profile = Profile(stage=(user.work,), write=(twin,))
    shell(user, f"{script}\ncd {twin}\n{script}", profile=profile, stages={user.work: overlay.keep})
    commit_changes(overlay, overlay.changes())
    assert tree(user.work) == tree(twin)
    assert overlay.changes() == []
    remove_tree(overlay.keep)


def test_discarding_leaves_the_folder_alone(user, stage):
    stage("mkdir shut; echo x > shut/new; chmod 0 shut/new shut")
    assert user.cli("staged", "discard").returncode == 0
    assert tree(user.work) == tree(user.state / "staged") == {}


def test_a_stage_with_no_changes_is_cleared_away(user, stage, capsys):
    stage("true")
    assert (tree(user.state / "staged"), capsys.readouterr().err) == ({}, "")


def test_links_are_never_followed_out(user, stage):
    outside = user.write("outside/file", "canary").parent
    (user.work / "was-link").symlink_to(outside)
    user.write("work/was-folder/file", "")
    stage(
        f"rm -r was-*; mkdir was-link; echo x > was-link/file; "
        f"ln -s {outside} was-folder; ln -s {outside}/file f"
    )
    assert "canary" not in user.cli("staged", "diff").stdout
    assert user.cli("staged", "commit").returncode == 0
    assert (outside / "file").read_text() == "canary"
    assert (user.work / "was-link/file").read_text() == "x\n"


def test_setuid_bits_and_pipes_are_not_carried(user, stage):
    stage("echo x > tool; mkfifo pipe")
    next(user.state.glob("staged/*/0/upper/tool")).chmod(0o6755)
    assert user.cli("staged", "commit").returncode == 1
    assert user.cli("staged", "commit", "--partial").returncode == 0
    assert tree(user.work) == {"tool": ("x\n", 0o100755)}


def test_the_persons_own_changes_are_not_overwritten(user, stage):
    for name in ("both", "folder/old"):
        user.write(f"work/{name}", "old")
    stage("echo theirs | tee both new free; rm -r folder")
    time.sleep(0.02)  # file times come from a coarse clock
    mine = [user.write(f"work/{name}", "mine") for name in ("both", "new", "folder/added")]
    before = tree(user.work)
    refused = user.cli("staged", "commit")
    assert (refused.returncode, refused.stdout.count("has changed since"), tree(user.work)) == (1, 3, before)
    assert user.cli("staged", "commit", "--partial").returncode == 0
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert set(tree(user.work)) == {"both", "new", "free", "folder", "folder/added"}


@pytest.mark.parametrize(
    ("script", "place"),
    [
        ("rm -r build", "build/mine"),
        ("rm -r build; mkdir build", "build/mine"),
        ("rm -r build", "build"),
        ("mkdir -p new/deep; echo theirs > new/deep/thesis", "new"),
        ("echo theirs > new", "new"),
        ("mkdir deep; echo theirs > deep/thesis", ""),
    ],
)
def test_a_folder_that_was_moved_in_is_spared(user, stage, script, place):
    user.write("work/build/a.o", "o")
    mine = user.write("mine/deep/thesis", "mine").parents[1]
    time.sleep(0.02)
    stage(script)
    if (user.work / place).exists():
        (user.work / place).rename(user.home / "aside")
    mine.rename(user.work / place)
    (user.work / place / "scratch").touch()  # so that its two times agree again
    (user.work / place / "scratch").unlink()

    assert user.cli("staged", "commit").returncode == 1
    assert user.cli("staged", "commit", "--partial").returncode == 0
    assert (user.work / place / "deep/thesis").read_text() == "mine"


def test_a_folder_that_came_with_its_parent_is_spared(user, stage):
    page = user.write("work/project/site/index.html", "old")
    user.write("work/mine/site/index.html", "mine")
    time.sleep(0.02)
    profile = Profile(stage=(page.parent,))
    with staged(profile, "test") as stages:
        assert shell(user, f"echo theirs > {page}", profile=profile, stages=stages).returncode == 0
    (user.work / "project").rename(user.work / "aside")
    (user.work / "mine").rename(user.work / "project")

    assert user.cli("staged", "commit").returncode == 1
    assert page.read_text() == "mine"


def test_work_beside_a_staged_change_does_not_hold_it_back(user, stage):
    edited = user.write("work/src/lib/a.py", "old")
    stage("echo new > src/lib/a.py")
    for folder in ("work", "work/src", "work/src/lib"):
        user.write(f"{folder}/mine", "mine")

    assert user.cli("staged", "commit").returncode == 0
    assert edited.read_text() == "new\n"


def test_controls_are_never_committed(user, stage):
    script = "mkdir -p a/b; touch policy.yaml a/.mcp.json a/b/settings.json; ln -s b a/.claude; ln -s a rules"
    stage(script, frozen=(user.work / "policy.yaml", user.work / "rules/more.yaml"))
    user.cli("staged", "commit", "--partial")
    assert set(tree(user.work)) == {"a", "a/b", "a/b/settings.json"}


def test_hostile_names_and_contents_stay_text(user, stage):
    stage(r"""printf 'a\033[2J\rb\n' > "$(printf 'x\033]0;\n\377y')" """)
    shown = user.cli("staged", "diff").stdout
    assert shown.replace("\n", "").isprintable()
    assert r"x\x1b]0;\n\udcffy" in shown
    assert r"+a\x1b[2J\rb" in shown
    assert user.cli("staged", "commit").returncode == 0
    assert os.listdir(bytes(user.work)) == [b"x\033]0;\n\377y"]


def test_a_stage_in_use_is_neither_committed_nor_discarded(user, stage):
    with staged(Profile(stage=(user.work,)), "../a server"):
        assert json.loads(user.cli("staged", "list", "--json").stdout)["in_use"]
        for command in ("commit", "discard"):
            done = user.cli("staged", command)
            assert (done.returncode, "is in use" in done.stderr) == (2, True)


def test_the_stored_format_is_read_and_a_later_one_is_refused(user):
    golden = (Path(__file__).parent / "golden/stage-v1.json").read_text()
    for name, text in (("now", golden), ("later", golden.replace('"v":1', '"v":2'))):
        (user.state / "staged" / name).mkdir(parents=True)
        (user.state / "staged" / name / "stage.json").write_text(text)
    done = user.cli("staged", "list", "--json")
    assert json.loads(done.stdout)["began"] == "2026-01-01T00:00:00Z"
    assert (done.returncode, "another version" in done.stderr) == (1, True)
