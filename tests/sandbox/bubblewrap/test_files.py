"""Which files a program under bubblewrap can see and change."""

from pathlib import Path

import pytest

from gatewright.sandbox import (
    Placement,
    Profile,
    SandboxError,
)
from support.programs import require
from support.sandboxed import job, shell, started

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def test_only_the_listed_paths_are_there(user, anyone):
    note, diary = user.write("notes/a", "a note\n"), user.write("diary", "dear diary")
    profile = Profile(read=(note.parent,), write=(user.work,))
    script = f"cat {note} {diary}; echo x > {note}; echo made > out; exit 7"
    done = anyone(lambda: shell(user, script, profile=profile))
    assert (done.returncode, done.stdout) == (7, "a note\n")
    assert note.read_text() == "a note\n"
    assert (user.work / "out").read_text() == "made\n"


def test_the_working_folder_is_empty_unless_listed(user):
    user.write("work/secret", "x")
    assert shell(user, "pwd; ls -A").stdout == f"{user.work}\n"


def test_files_and_sockets_can_be_put_where_a_program_expects_them(user, door):
    require("curl")
    state, settings = user.write("../kept/history", "").parent, user.write("../made", "managed\n")
    placed = (
        Placement(settings, Path("/etc/client/settings")),
        Placement(state, user.home / ".client", writable=True),
        Placement(settings, user.home / ".client/settings"),
    )
    script = """echo x > ~/.client/settings; cat /etc/client/settings; echo said > ~/.client/history
    curl -s http://127.0.0.1:7000/gate"""
    done = shell(user, script, placed=placed, forwards={7000: door.socket})
    assert (done.stdout, (state / "history").read_text()) == ("managed\nGET /gate HTTP/1.1", "said\n")


def test_a_frozen_file_cannot_be_changed_moved_or_made(user, anyone):
    policy = user.write("work/a/b/policy", "strict")
    frozen = (policy, user.work / ".mcp.json", user.work / "new/settings")
    script = """echo lax > a/b/policy; rm a/b/policy; ln a/b/policy hard; mv a/b a/c; mv a z
    rmdir .mcp.json new; echo x > .mcp.json; mkdir -p new; echo x > new/settings; echo fine > a/b/other"""
    anyone(lambda: shell(user, script, profile=Profile(write=(user.work,)), frozen=frozen))
    assert policy.read_text() == "strict"
    assert {str(p.relative_to(user.work)) for p in user.work.rglob("*")} == {
        "a",
        "a/b",
        "a/b/policy",
        "a/b/other",
    }


def test_one_sandbox_ending_does_not_thaw_anothers_missing_file(user):
    fields = {"profile": Profile(write=(user.work,)), "frozen": (user.work / ".mcp.json",)}
    with started(job(user, "sh", "-c", "echo up; read _; echo x > .mcp.json; echo tried", **fields)) as slow:
        assert slow.stdout.readline() == "up\n"
        shell(user, "true", **fields)
        assert slow.communicate("\n")[0] == "tried\n"
    assert list(user.work.iterdir()) == []


def test_a_frozen_link_cannot_be_repointed(user):
    real, link = user.write("dotfiles/settings", "strict"), user.work / "config/settings"
    link.parent.mkdir()
    link.symlink_to(real)
    script = "echo lax > config/settings; ln -sf /tmp config/settings; mv config old"
    shell(user, script, profile=Profile(write=(user.home,)), frozen=(link,))
    assert link.read_text() == "strict"
    with pytest.raises(SandboxError, match="link in a writable folder"):
        shell(user, "true", profile=Profile(write=(link.parent,)), frozen=(link,))


def test_hidden_paths_stay_hidden_beneath_a_listed_folder(user):
    key, token = user.write("a/state/key", "canary"), user.write("token", "canary")
    script = f"cat {key} {token}; echo x > {key.parent}/new; mv ~/a ~/b; echo ran"
    done = shell(user, script, profile=Profile(write=(user.home,)), hidden=(key.parent, token))
    assert done.stdout == "ran\n"
    assert list(key.parent.iterdir()) == [key]
    with pytest.raises(SandboxError, match="no sandbox may see"):
        shell(user, "true", profile=Profile(read=(key,)), hidden=(key.parent,))


def test_another_folder_can_stand_in_for_home(user):
    user.write("which", "real")
    (fake := user.root / "fake").mkdir()
    (fake / "which").write_text("fake")
    assert shell(user, "cat ~/which; touch ~/new", home=fake).stdout == "fake"
    assert (fake / "new").exists()


def test_a_listed_link_works_unless_a_sandbox_could_have_planted_it(user):
    diary = user.write("private/diary", "dear diary")
    (link := user.work / "docs").symlink_to(diary.parent)
    assert shell(user, "cat docs/diary", profile=Profile(read=(link,))).stdout == "dear diary"
    with pytest.raises(SandboxError, match="could change"):
        shell(user, "true", profile=Profile(read=(link,), write=(user.work,)))
