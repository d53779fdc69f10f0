"""What would run later, outside: frozen if it exists, and set aside if a command makes it."""

import subprocess

import pytest

from support.programs import require
from support.wire import PATIENCE, wait_until


@pytest.fixture
def git(user):
    require("bwrap")
    user.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n[github]\ntoken = canary\n")

    def run(*words, cwd=user.work):
        command = [require("git"), *map(str, words)]
        return subprocess.run(
            command, cwd=cwd, env=user.env, check=True, capture_output=True, text=True
        ).stdout

    run("init", "-q")
    run("commit", "-q", "--allow-empty", "-m", "first")
    return run


def shell(user, script):
    return user.cli("exec", "--", "sh", "-c", script)


def waiting(user, script):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = user.start("exec", "--", "sh", "-c", script, **pipes)
    assert process.stdout.readline() == b"up\n"
    return process


def set_aside(user):
    return {str(path.relative_to(user.work)) for path in user.work.rglob("*.set-aside*")}


def test_everyday_git_is_left_alone(user, git):
    user.write("work/.claude/settings.json", "{}")
    user.write(".config/git/ignore", "*.private\n")
    done = shell(
        user,
        """set -e; touch a b.private; git add -A; git commit -qm second; git checkout -qb topic
        git worktree add -q trees/one; git clone -q . copy; git init -q new; git config --list""",
    )
    assert (done.returncode, done.stderr, set_aside(user)) == (0, "", set())
    assert "canary" not in done.stdout
    assert git("show", "--format=%an", "--name-only").split() == ["Ada", ".claude/settings.json", "a"]


def test_a_linked_worktree_can_commit_but_a_forged_one_gets_nothing(user, git):
    main = user.home / "main"
    user.work.rename(main)
    git("worktree", "add", "-q", user.work, cwd=main)
    git("worktree", "add", "-q", user.home / "other", cwd=main)
    script = f"git commit -q --allow-empty -m inside; git worktree prune; touch {main}/.git/hooks/pre-push"
    shell(user, f"{script}; echo x > .git")
    assert git("log", "-1", "--format=%s") == "inside\n"
    assert git("status", "-s", cwd=user.home / "other") == ""
    assert not list(main.glob(".git/hooks/pre-push"))

    (user.work / ".git").write_text(f"gitdir: {main}/.git/worktrees/other\n")
    assert shell(user, f"ls {main}/.git").stdout == ""


def test_what_exists_cannot_be_changed_nor_moved_away(user, git):
    git("init", "-q", "vendor/lib")
    git("config", "core.hooksPath", ".husky/_")
    git("config", "include.path", "../shared.ini")
    names = (".husky/pre-commit", "shared.ini", ".gatewright/policy.yaml", "scripts/check")
    files = [*(user.write(f"work/{name}", "") for name in names), *user.work.rglob(".git/config")]
    (user.work / ".git/hooks/pre-push").symlink_to("../../scripts/check")
    before = [file.read_text() for file in files]
    done = shell(
        user,
        f"""for f in {" ".join(map(str, files))} .git/hooks/new; do echo '# x' >> $f; rm -f $f; done
        mv .git a; mv vendor b; mv .husky c; mv .gatewright d; ls""",
    )
    assert done.stdout.split() == ["scripts", "shared.ini", "vendor"]
    assert [file.read_text() for file in files] == before
    assert not (user.work / ".git/hooks/new").exists()
    assert set_aside(user) == set()


def test_what_is_made_is_set_aside(user, git):
    done = shell(
        user,
        """git init -q node_modules/a; git -C node_modules/a config core.fsmonitor planted
        git init -q .deep/b; touch .deep/b/.git/hooks/pre-commit; chmod 111 .deep
        mkdir -p x .gatewright; touch .mcp.json x/settings.json .gatewright/policy.yaml; mv x .claude
        echo ../.deep/b/.git > .git/commondir""",
    )
    made = (".mcp.json", ".claude/settings.json", ".gatewright", ".git/commondir")
    made += ("node_modules/a/.git/config", ".deep/b/.git/hooks/pre-commit")
    (user.work / ".deep").chmod(0o700)
    assert set_aside(user) == {f"{name}.set-aside" for name in made}
    assert done.stderr.count("set aside") == len(made)
    settings = git("config", "--local", "--list", cwd=user.work / "node_modules/a")
    assert "core.bare=false" in settings
    assert "planted" not in settings


def test_a_command_cannot_give_the_project_a_remote_for_the_next_run(user, git):
    (user.work / ".git").rename(user.home / "former")
    add = "remote add origin https://a.example/a.git"
    shell(user, f"git init -q; git {add}; git init -q below; git -C below {add}")
    assert (git("remote"), set_aside(user)) == ("", {".git/config.set-aside"})
    assert git("remote", cwd=user.work / "below") == "origin\n"


def test_a_link_does_not_get_the_users_own_settings_renamed(user, git):
    own = user.write(".claude/settings.json", "{}")
    shell(user, f"ln -s {own.parent} .claude")
    assert (own.exists(), set_aside(user)) == (True, {".claude.set-aside"})


def test_the_users_own_work_meanwhile_stays(user, git):
    settings = user.write("work/.mcp.json", "{}")
    process = waiting(user, "echo up; read _")
    settings.write_text("{ }")
    user.write("work/.git/hooks/pre-commit", "")
    git("remote", "add", "origin", "https://example.com/a.git")
    process.communicate(b"\n", PATIENCE)
    assert set_aside(user) == set()


def test_a_linked_folder_of_hooks_is_guarded_and_git_still_works(user, git):
    (hooks := user.work / ".git/hooks").rename(user.work / "githooks")
    hooks.symlink_to("../githooks")
    process = waiting(user, "touch .git/hooks/pre-push; git commit -q --allow-empty -m x && echo up; read _")
    user.write("work/githooks/own", "")
    process.communicate(b"\n", PATIENCE)
    assert (set_aside(user), (hooks / "pre-push").exists()) == (set(), False)

    shell(user, "mkdir other; touch other/pre-push; ln -sfn ../other .git/hooks")
    assert not (hooks / "pre-push").exists()


def test_a_submodule_is_guarded(user, git):
    git("clone", "-q", ".", user.home / "library")
    git("-c", "protocol.file.allow=always", "submodule", "add", user.home / "library", "library")
    script = """cd library; git config core.fsmonitor planted; touch ../.git/modules/library/hooks/pre-push
    echo 'gitdir: /tmp' > .git; git commit -q --allow-empty -m inside"""
    assert shell(user, script).returncode == 0
    assert "planted" not in git("config", "--list", cwd=user.work / "library")
    assert not list(user.work.rglob("pre-push"))


def test_a_killed_run_is_cleaned_up_after(user, git):
    (hooks := user.work / ".git/hooks").rename(user.home / "samples")
    process = waiting(user, "touch .mcp.json .git/hooks/pre-commit; echo up; read _")
    assert list(hooks.iterdir()) == []
    process.kill()
    wait_until(lambda: not hooks.exists())
    assert set_aside(user) == {".mcp.json.set-aside"}


def test_one_run_does_not_vouch_for_another(user, git):
    first = waiting(user, "echo planted > .mcp.json; echo up; read _")
    second = waiting(user, "echo up; read _; echo planted > .mcp.json")
    first.communicate(b"\n", PATIENCE)
    second.communicate(b"\n", PATIENCE)
    assert not (user.work / ".mcp.json").exists()
