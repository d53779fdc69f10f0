import json
import os
import subprocess
import sys
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gatewright.sandbox import Profile, SandboxError
from gatewright.sandbox.paths import follow
from support.programs import SEARCH_PATH, require
from support.sandboxed import job, run, started


def call(confined, tool, arguments):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    with started(confined) as server:

        def send(**frame):
            print(json.dumps({"jsonrpc": "2.0", **frame}), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        server.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": tool, "arguments": arguments})
        return json.loads(server.stdout.readline())["result"]["content"][0]["text"]


def test_the_filesystem_server_works_confined(user):
    note = user.write("work/a.txt", "a note")
    confined = job(user, require("mcp-server-filesystem"), user.work, profile=Profile(read=(user.work,)))
    assert call(confined, "read_text_file", {"path": str(note)}) == "a note"


def test_the_git_server_works_confined(user):
    subprocess.run([require("git"), "init", "-q", user.work], check=True, env=user.env)
    user.write("work/new.txt", "")
    confined = job(user, require("mcp-server-git"), profile=Profile(write=(user.work,)))
    assert "new.txt" in call(confined, "git_status", {"repo_path": str(user.work)})


def test_a_script_is_there_without_its_neighbours_or_its_arguments(user):
    script = user.write("work/server.py", "import os; print(os.listdir())")
    data = user.write("work/private.py", "")
    assert run(job(user, sys.executable, "-X", "utf8", "server.py", data)).stdout == "['server.py']\n"
    assert run(job(user, sys.executable, "-c", script.read_text(), data)).stdout == "[]\n"
    assert run(job(user, "cat", script)).returncode == 1


def test_a_linked_program_in_the_home_folder_does_not_bring_the_home_folder(user):
    user.write("lib/diary", "")
    user.write("tools/real", "#!/usr/bin/env sh\nls ~").chmod(0o755)
    (user.home / "bin").mkdir()
    (user.home / "bin/python3").symlink_to("../tools/real")
    assert run(job(user, user.home / "bin/python3")).stdout.split() == ["bin", "tools", "work"]


def test_a_script_that_the_sandbox_swapped_for_a_link_shows_nothing(user):
    (user.work / "server.sh").symlink_to(user.write("private.sh", "echo canary"))
    assert run(job(user, "sh", "server.sh", profile=Profile(write=(user.work,)))).stdout == ""


def test_a_pyenv_shim_starts_the_chosen_version(user, monkeypatch):
    monkeypatch.delenv("PYENV_VERSION", raising=False)
    for name in ("shims/python", "versions/3.1.4/bin/python", "versions/3.12.0/bin/python"):
        user.write(f".pyenv/{name}", f"#!/bin/sh\necho {name}").chmod(0o755)
    user.write(".pyenv/version", "3.1\n")
    assert run(job(user, user.home / ".pyenv/shims/python")).stdout == "versions/3.1.4/bin/python\n"


def test_a_node_script_finds_its_packages(user):
    user.write("work/node_modules/answer/index.js", "module.exports = 42")
    script = user.write("work/src/server.js", "console.log(require('answer'))")
    assert run(job(user, require("node"), script)).stdout == "42\n"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def warm_then_confine(user, cache, *command):
    env = {"HOME": str(user.home), "PATH": SEARCH_PATH}
    subprocess.run(command, env=env, cwd=user.work, check=True, capture_output=True)
    before = snapshot(cache)
    done = run(replace(job(user, *command), profile=Profile(read=(user.work,)), env={"HOME": str(user.home)}))
    assert done.stdout == "ran 2\n", done.stderr  # it saw what the first run left in the cache
    assert snapshot(cache) == before
    assert list((user.root / "cache").iterdir()) == []


@pytest.fixture
def default_caches(monkeypatch):
    monkeypatch.setenv("PATH", SEARCH_PATH)
    for name in ("npm_config_cache", "UV_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)


def test_npx_uses_the_cache_and_cannot_poison_it(user, default_caches):
    user.write("package/package.json", '{"name": "tool", "version": "1.0.0", "bin": "tool.js"}')
    source = """#!/usr/bin/env node
const fs = require("fs"), mark = __dirname + "/../../mark"
fs.appendFileSync(mark, "x"); console.log("ran " + fs.statSync(mark).size)"""
    user.write("package/tool.js", source)
    with tarfile.open(user.work / "tool.tgz", "w:gz") as archive:
        archive.add(user.home / "package", "package")
    command = (require("npx"), "--offline", "--yes", "--package", "./tool.tgz", "tool")
    warm_then_confine(user, user.home / ".npm", *command)


def test_uvx_uses_the_cache_and_cannot_poison_it(user, default_caches):
    source = """import os, sys
def main():
    with open(sys.prefix + "/mark", "a") as mark: mark.write("x")
    print("ran", os.path.getsize(mark.name))"""
    with zipfile.ZipFile(wheel := user.work / "tool-1-py3-none-any.whl", "w") as archive:
        archive.writestr("tool.py", source)
        archive.writestr("tool-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tool\nVersion: 1\n")
        archive.writestr("tool-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("tool-1.dist-info/entry_points.txt", "[console_scripts]\ntool = tool:main\n")
        archive.writestr("tool-1.dist-info/RECORD", "")
    warm_then_confine(user, user.home / ".cache/uv", require("uvx"), "--offline", "--from", wheel, "tool")


def test_following_links_agrees_with_the_system(user):
    (user.work / "a/b").mkdir(parents=True)
    for name, text in {"up": "..", "deep": "a/b", "a/far": str(user.work / "deep"), "loop": "loop"}.items():
        (user.work / name).symlink_to(text)

    @given(st.lists(st.sampled_from(["a", "b", "up", "deep", "far", "work", ".."]), max_size=6))
    def agrees(parts):
        path = user.work.joinpath(*parts)
        assert str(follow(path)[0]) == os.path.realpath(path)

    agrees()
    with pytest.raises(SandboxError, match="loop"):
        follow(user.work / "loop")
