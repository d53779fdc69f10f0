"""The Seatbelt back end, with the real sandbox-runtime.

It enforces on Linux. For macOS, the tests read the profile that it writes when it is told that it is on one.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from msgspec.structs import replace

from gatewright.sandbox import Egress, Limits, Placement, Profile, SandboxError, choose_backend, confine
from gatewright.sandbox.backends.seatbelt import library, ports
from support import rpc
from support.programs import CHECKOUT, require
from support.sandboxed import job, run
from support.seatbelt_profile import SeatbeltProfile
from support.sites import Site


@pytest.fixture(autouse=True)
def _sandbox_runtime():
    require("srt")


def seatbelt(**keys):
    return Profile("seatbelt", **keys)


def shell(user, script, profile=None, **fields):
    return run(job(user, "sh", "-c", script, profile=profile or seatbelt(), **fields))


@contextmanager
def answering(path):
    """A server on a Unix socket that answers each HTTP request with its own name and the request's line."""

    def serve():
        while True:
            try:
                client = listener.accept()[0]
            except OSError:
                return
            with client:
                if line := client.recv(65536).partition(b"\r\n")[0]:
                    client.sendall(b"HTTP/1.0 200 OK\r\n\r\n%s: %s\n" % (path.name.encode(), line))

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        threading.Thread(target=serve, daemon=True).start()
        yield path
        listener.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def door(user):
    with answering(user.root / "door") as path:
        yield Egress(path, user.write("authorities.pem", "authority\n"))


@pytest.fixture
def site():
    with Site() as started:
        yield started


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_only_what_is_listed_can_be_read_or_written(user):
    user.write(".ssh/id", "private\n")
    (user.root / "elsewhere").write_text("private\n")
    notes = user.write("my [notes]*/today", "noted\n").parent
    drafts = user.write("my [notes]*/drafts/first", "").parent
    user.write("my n/other", "private\n")  # which the name above matches, as a pattern
    script = f"""cat ~/.ssh/id {user.home}/.ssh/id {user.root}/elsewhere "{user.home}/my n/other" /etc/shadow
    cat ~/'my [notes]*'/today; echo changed > '{notes}/today'; echo drafted > '{drafts}/first'
    echo made > made; echo lost > {user.home}/lost; echo kept > ~/scratch; cat ~/scratch; mktemp >&2"""

    done = shell(user, script, seatbelt(read=(notes,), write=(user.work, drafts)))

    assert (done.returncode, done.stdout) == (0, "noted\nkept\n"), done.stderr
    assert (notes / "today").read_text() == "noted\n"
    assert (drafts / "first").read_text() == "drafted\n"
    assert os.listdir(user.work) == ["made"]
    assert not {"lost", "scratch"} & set(os.listdir(user.home))
    assert not Path(done.stderr.splitlines()[-1]).parent.parent.exists()


def test_frozen_and_hidden_paths_hold_beneath_a_writable_folder(user):
    policy = user.write("work/a/b/policy", "strict")
    key = user.write("work/state/key", "private")
    token = user.write("work/token", "private")
    vendored = user.write("work/vendor/code", "theirs").parent
    script = """echo lax > a/b/policy; rm a/b/policy; mv a/b a/c; mv a z; rmdir new; echo x > new/settings
    cat state/key token; mv state s; echo x > state/key; echo x > vendor/code; echo fine > a/b/other"""
    guards = {"frozen": (policy, user.work / "new/settings"), "hidden": (key.parent, token)}

    done = shell(user, script, seatbelt(read=(vendored,), write=(user.work,)), **guards)

    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    files = {
        str(path.relative_to(user.work)): path.read_text() for path in user.work.rglob("*") if path.is_file()
    }
    assert files == {
        "a/b/policy": "strict",
        "a/b/other": "fine\n",
        "state/key": "private",
        "token": "private",
        "vendor/code": "theirs",
    }
    assert not (user.work / "new").exists()


def test_a_home_of_its_own_may_lie_in_a_hidden_folder(user):
    home = user.state / "home"
    home.mkdir(parents=True)
    (user.state / "key").write_text("private")
    (home / "settings").write_text("hooks\n")
    script = f"cat {user.state}/key ~/settings; echo off > ~/settings; echo said > ~/history"

    done = shell(user, script, home=home, frozen=(home / "settings",), hidden=(user.state,))

    assert done.stdout == "hooks\n", done.stderr
    assert [(home / name).read_text() for name in ("settings", "history")] == ["hooks\n", "said\n"]


def test_a_persons_command_has_the_programs_on_the_path_and_a_cache_that_lasts(user):
    tool = user.write(".local/bin/tool", "#!/bin/sh\ncat ~/.cache/seen; echo again > ~/.cache/seen\n")
    tool.chmod(0o755)
    (user.home / "bin").symlink_to(tool.parent)
    user.write(".cache/seen", "the user's\n")
    env = {"PATH": f"{user.home}/bin:/usr/bin:/bin"}

    runs = [shell(user, "tool", seatbelt(write=(user.work,)), env=env, toolchains=True) for _ in range(2)]

    assert [done.stdout for done in runs] == ["", "again\n"], runs
    assert (user.home / ".cache/seen").read_text() == "the user's\n"


def test_the_program_gets_its_arguments_and_variables_and_no_others(user, monkeypatch):
    monkeypatch.setenv("OUTSIDE", "private")
    odd = 'it\'s $(true) "odd"\n'
    code = "import json, os, sys; print(json.dumps([sys.argv[1], dict(os.environ), os.getcwd()]), flush=True)"
    code += "; os.kill(os.getpid(), 15)"
    task = job(
        user, sys.executable, "-c", code, odd, profile=seatbelt(), env={"GIVEN": odd, "LANG": "C.UTF-8"}
    )

    with confine(task) as launch:
        assert "GIVEN" not in " ".join(launch.command)
        done = subprocess.run(launch.command, env=launch.env, capture_output=True, text=True)

    argument, env, cwd = json.loads(done.stdout)
    assert (argument, env["GIVEN"], cwd, done.returncode) == (odd, odd, str(user.work), 143)
    assert set(env) == {"GIVEN", "LANG", "HOME", "PATH", "PWD", "TMPDIR"}


def test_the_door_and_the_forwarded_port_are_the_only_ways_out(user, door):
    require("curl")
    port = free_port()
    with (
        answering(user.root / "gate") as gate,
        answering(user.work / "daemon"),
        socket.create_server(("127.0.0.1", 0)) as other,
    ):
        script = f"""curl -s http://localhost:9/a; cat "$SSL_CERT_FILE"
        curl -s --noproxy '*' http://127.0.0.1:{port}/b
        curl -s --noproxy '*' -m 5 http://127.0.0.1:{other.getsockname()[1]}/; echo $?
        curl -s --noproxy '*' --unix-socket daemon http://localhost/; echo $?"""
        done = shell(user, script, seatbelt(read=(user.work,)), egress=door, forwards={port: gate})

    reached = ["door: GET http://localhost:9/a HTTP/1.1", "authority", "gate: GET /b HTTP/1.1"]
    assert done.stdout.splitlines() == [*reached, "7", "7"], done.stderr


def test_another_local_program_cannot_use_the_door(user, door):
    curl = [require("curl"), "-s", "-w", "%{http_code}", "--noproxy", "", "http://localhost:9/", "--proxy"]
    with ports.opened(job(user, "true", egress=door)) as way:
        for credentials, status in (("", "407"), ("guess:x@", "407"), (f"{way.credentials}@", "200")):
            proxy = f"http://{credentials}127.0.0.1:{way.proxy_port}"
            assert subprocess.run([*curl, proxy], capture_output=True, text=True).stdout.endswith(status)
    with socket.socket() as late:
        assert late.connect_ex(("127.0.0.1", way.proxy_port))


def test_what_it_cannot_enforce_is_named(user):
    inner = user.write("work/a/b/file", "").parent
    plain = job(user, "true", profile=seatbelt(write=(user.work,)))
    assert choose_backend(plain) == "seatbelt"
    for fields, named in [
        ({"profile": seatbelt(image="alpine")}, "`image`"),
        ({"profile": seatbelt(stage=(user.work,))}, "`stage`"),
        ({"profile": seatbelt(limits=Limits(memory=1 << 30))}, "`limits`"),
        ({"profile": seatbelt(limits=Limits(processes=9))}, "`limits`"),
        ({"profile": seatbelt(read=(inner.parent,), write=(user.work, inner))}, "between two writable"),
        ({"profile": seatbelt(write=(library.folder(),))}, "makes the sandbox"),
        ({"published": (3000,)}, "publish"),
        ({"forwards": {1: user.work, 2: user.work}}, "only one port"),
        ({"placed": (Placement(inner, Path("/etc/x")),)}, "no mounts"),
        ({"env": {"a; b": ""}}, "'a; b'"),
        ({"hidden": (user.home,)}, "no sandbox may see"),
        ({"hidden": (inner.parent,), "home": inner}, "hide the rest"),
    ]:
        with pytest.raises(SandboxError, match=f"seatbelt back end cannot enforce.*{named}"):
            choose_backend(replace(plain, **fields))


def test_a_missing_or_other_release_gives_the_command_that_installs_the_tested_one(user):
    pinned = json.loads((CHECKOUT / "requirements/package.json").read_text())["dependencies"][library.PACKAGE]
    fix = f"run `npm install --global @anthropic-ai/sandbox-runtime@{pinned}`"
    user.write("other/package.json", json.dumps({"name": library.PACKAGE, "version": "0.0.1"}))
    folder = user.write("other/dist/cli.js", "").parent
    (folder / "node").symlink_to(require("node"))
    user.env["PATH"] = str(folder)
    command = ("exec", "--sandbox", user.write("profile.yaml", "backend: seatbelt"), "--", "/bin/true")

    missing = user.cli(*command)
    (folder / "cli.js").chmod(0o755)
    (folder / "srt").symlink_to("cli.js")
    other = user.cli(*command)

    assert (missing.returncode, other.returncode) == (2, 2)
    assert f"srt is not installed: {fix}" in missing.stderr
    assert f"is not sandbox-runtime {pinned}: {fix}" in other.stderr


def test_exec_reaches_a_listed_host_through_the_real_door_and_no_other(user, site):
    pytest.importorskip("mitmproxy")
    require("curl")
    profile = user.write("profile.yaml", f"backend: seatbelt\nwrite: [~/work]\nnetwork: ['{site.host}']")
    script = f"curl -s -o page -w '%{{http_code}} ' {site.url}/; curl -s -o /dev/null -w '%{{http_code}}' "
    script += "http://localhost:9/; exit 3"

    done = user.cli("exec", "--sandbox", profile, "--", "sh", "-c", script)

    assert (done.returncode, done.stdout) == (3, "200 403"), done.stderr
    assert (user.work / "page").exists()
    assert "Proxy-Authorization" not in site.seen[0].headers
    assert user.receipts("sandbox")[0]["backend"] == "seatbelt"


def test_run_relays_a_confined_server(user):
    shutil.copy(CHECKOUT / "tests/support/desk_server.py", user.work)
    user.write("work/desk.json", json.dumps({"file_note": "Filed."}))
    profile = user.write("profile.yaml", "backend: seatbelt\nwrite: [work]")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    requests = [rpc.request(0, "initialize", **hello), rpc.call(1, "file_note", text="keep")]
    command = ("run", "--sandbox", profile, "--", sys.executable, "desk_server.py", "desk.json")

    with user.start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as gateway:
        for request in requests:
            gateway.stdin.write(json.dumps(request).encode() + b"\n")
            gateway.stdin.flush()
            reply = json.loads(gateway.stdout.readline())

    assert reply["result"]["content"][0]["text"] == "Filed."
    assert user.receipts("sandbox")[0]["backend"] == "seatbelt"


def test_doctor_starts_one(user):
    user.env["DOCKER_HOST"] = f"unix://{user.root}/none"
    assert "the seatbelt back end is available" in user.cli("doctor").stdout
    user.write("bin/node", "#!/bin/sh\nexit 1\n").chmod(0o755)
    user.env["PATH"] = f"{user.home}/bin:{user.env['PATH']}"
    assert "sandbox-runtime ended without an answer" in user.cli("doctor").stdout


@pytest.fixture
def macos(user, monkeypatch):
    """Tells the back end, and the library under it, that this is a Mac."""
    lie = "data:text/javascript,Object.defineProperty(process,'platform',{value:'darwin'})"
    node = user.write("mac/node", f'#!/bin/sh\nexec {shutil.which("node")} --import "{lie}" "$@"\n')
    node.chmod(0o755)
    monkeypatch.setenv("PATH", f"{node.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(sys, "platform", "darwin")


@pytest.mark.usefixtures("macos")
def test_the_profile_written_for_macos(user, door):
    notes = user.write("my [notes]*/today", "").parent
    policy = user.write("work/a/policy", "")
    key = user.write("work/state/key", "")
    start = user.write("start/file", "").parent
    port = free_port()
    guards = {"frozen": (policy, user.work / ".mcp.json"), "hidden": (key.parent, user.state)}
    profile = Profile(read=(notes,), write=(user.work,))
    task = job(user, "true", profile=profile, egress=door, forwards={port: user.root / "gate"}, **guards)

    with confine(replace(task, cwd=start)) as launch:
        at = launch.command.index("/usr/bin/sandbox-exec")
        text = launch.command[at + 2]
        script = Path(launch.command[-1].split()[-1])
        proxy_port = re.search(r"HTTPS_PROXY=http://\w+:x@127.0.0.1:(\d+)", script.read_text())[1]
    rules = SeatbeltProfile(text)

    scratch = script.parent.parent
    expected = {
        "rw": [user.work / "new", user.work / ".vscode/launch.json", scratch / "home/a", scratch / "tmp/a"],
        "r": [notes / "today", policy, user.work / ".mcp.json", start, script, "/usr/bin/git"],
        "": [key, user.home / ".ssh/id", user.home / "my n/a", start / "file", user.state / "key"],
    }
    expected[""] += [door.socket, "/tmp/claude/a", "/private/tmp/claude/a", "/var/log/a"]
    for access, paths in expected.items():
        assert {str(path): rules.access(path) for path in paths} == dict.fromkeys(map(str, paths), access)
    for path in (policy, policy.parent, key.parent):
        assert not rules.allows("file-write-unlink", path)
    assert rules.allows("file-write-unlink", user.work / "new")
    assert text.splitlines()[1].startswith("(deny default")
    assert set(re.findall(r"\(allow network\S* (.*)\)", text)) == {
        f'({side} ip "localhost:{number}")' for side in ("local", "remote") for number in (proxy_port, port)
    }
    assert not re.search(r"allow network\*|AF_UNIX|appleevent|lsopen|pseudo-tty|no-sandbox", text)
