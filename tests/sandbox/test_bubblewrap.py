import ctypes
import errno
import os
import pickle
import platform
import re
import signal
import socket
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import pytest

from gatewright.sandbox import (
    Egress,
    Limits,
    Placement,
    Profile,
    SandboxError,
    backends_here,
    confine,
    try_out,
)
from gatewright.sandbox.backends import bubblewrap
from gatewright.sandbox.backends.bubblewrap import user_namespaces
from support.programs import require
from support.sandboxed import job, run, shell, started

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

MIB = 1 << 20
NOBODY = 65534


def python(user, code, **fields):
    return run(job(user, sys.executable, "-c", code, **fields))


def unprivileged(user, work):
    """The result of `work()`, in a fork that has given up root if it had it."""
    if os.getuid() != 0:
        return work()
    shell(user, "true")  # imports what the other user may not be able to read
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", user.root], check=True)
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
            ctypes.CDLL(None).prctl(4, 1)  # dumpable again, as if it had been started by that user
            os.write(writer, pickle.dumps(work()))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as results:
        result = results.read()
    os.waitpid(child, 0)
    return pickle.loads(result)


@pytest.fixture(params=["this user", "unprivileged"])
def anyone(request, user):
    return (lambda work: work()) if request.param == "this user" else (lambda work: unprivileged(user, work))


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


def test_no_capabilities_no_private_settings_and_no_writable_proc(user, anyone):
    script = "grep -E '^Cap|NoNewPrivs' /proc/self/status; grep ' /proc ' /proc/mounts; ls /etc /etc/ssl"
    said = anyone(lambda: shell(user, script)).stdout
    assert re.findall(r"Cap\w+:\s(\w+)", said) == ["0" * 16] * 5
    assert "NoNewPrivs:\t1" in said
    assert "proc /proc proc ro," in said
    assert {"shadow", "ssh", "private", "machine-id"}.isdisjoint(said.split())


def test_variables_reach_the_program_and_nothing_else(user, monkeypatch):
    monkeypatch.setenv("UNLISTED", "unlisted-value")
    confined = job(user, "sh", "-c", "cat /proc/1/environ /proc/1/cmdline; echo; env", env={"A": "canary"})
    first, rest = run(confined).stdout.split("\n", 1)
    assert "canary" not in first
    assert {line.split("=")[0] for line in rest.splitlines()} == {"A", "HOME", "PATH", "PWD"}
    with confine(confined) as launch:
        assert "canary" not in repr(launch)


def test_a_variable_cannot_smuggle_in_options(user):
    with pytest.raises(SandboxError, match="NUL"):
        shell(user, "true", env={"A": "x\0--share-net"})


def test_stdin_is_the_programs_and_no_other_file_is_left_open(user):
    assert run(job(user, "sh", "-c", "cat; ls /proc/$$/fd"), input="hi\n").stdout == "hi\n0\n1\n2\n"


# Each has arguments that would do nothing if it were let through.
CALLS = {
    "ptrace": ((101, 117), (2, 0), errno.EPERM),
    "keyctl": ((250, 219), (9999,), errno.EPERM),
    "io_uring_setup": ((425, 425), (0, 0), errno.ENOSYS),
    "clone3": ((435, 435), (0, 0), errno.ENOSYS),
    "unshare a user namespace": ((272, 97), (0x10000000,), errno.EPERM),
    "mount": ((165, 40), (0, 0, 0, 0, 0), errno.EPERM),
    "TIOCSTI": ((16, 29), (-1, 0x5412, 0), errno.EPERM),
    "TIOCSTI with high bits": ((16, 29), (-1, 0x1_0000_5412, 0), errno.EPERM),
    "another ioctl": ((16, 29), (-1, 0x5413, 0), errno.EBADF),
    "x32 getpid": ((0x40000027, 0x40000027), (), errno.EPERM),
    "vsock": ((41, 198), (40, 99, 0), errno.EACCES),
    "datagram pair": ((53, 199), (1, 2, 0, 0), errno.EPERM),
    "setuid bit": ((91, 52), (-1, 0o4755), errno.EPERM),
}


def test_dangerous_system_calls_are_refused(user):
    column = platform.machine() == "aarch64"
    calls = [(numbers[column], *arguments) for numbers, arguments, _ in CALLS.values()]
    code = f"""from ctypes import *
for call in {calls}:
    set_errno(0); CDLL(None, use_errno=True).syscall(*map(c_long, call)); print(get_errno())"""
    answers = map(int, python(user, code).stdout.split())
    assert dict(zip(CALLS, answers, strict=True)) == {name: call[2] for name, call in CALLS.items()}


@pytest.fixture
def door(user):
    """A stand-in for the egress door, which answers with the first line that it was sent."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(user.root / "door"))
        listener.listen()

        def answer():
            try:
                with listener.accept()[0] as peer:
                    peer.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + peer.recv(4096).split(b"\r")[0])
            except OSError:
                pass

        threading.Thread(target=answer, daemon=True).start()
        yield Egress(user.root / "door", user.write("ca.pem", "authority"))


@pytest.mark.parametrize("networked", [False, True])
def test_the_hosts_sockets_are_out_of_reach(user, door, networked):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(user.work / "socket"))
        unix.listen()
        code = f"""import socket
print(socket.socket().connect_ex({tcp.getsockname()}), flush=True)
socket.socket(socket.AF_UNIX).connect("socket")"""
        done = python(user, code, profile=Profile(read=(user.work,)), egress=door if networked else None)
    assert done.stdout == f"{errno.ECONNREFUSED}\n"
    assert "PermissionError" in done.stderr


OWN_SOCKETS = """import os, socket, sys, threading
def attempt(address, kind=socket.SOCK_STREAM):
    try:
        print(socket.socket(socket.AF_UNIX, kind).connect_ex(address))
    except OSError as error:
        print(error.errno)
servers = {address: socket.socket(socket.AF_UNIX) for address in ("/var/tmp/own", "\\0own")}
for address, server in servers.items():
    server.bind(address); server.listen(); attempt(address)
tcp = socket.create_server(("127.0.0.1", 0))
print(socket.socket().connect_ex(tcp.getsockname()))
os.symlink(sys.argv[1], "/var/tmp/link")
os.chdir("/var/tmp")
thread = threading.Thread(target=attempt, args=("own",)); thread.start(); thread.join()
attempt(sys.argv[1]); attempt("link"); attempt("\\0" + sys.argv[1]); attempt(sys.argv[1], socket.SOCK_DGRAM)
print(socket.socket().connect_ex(("127.0.0.1", int(sys.argv[2]))))"""


def test_tools_reach_their_own_unix_sockets_and_none_of_the_hosts(user):
    path = str(user.work / "socket")
    with (
        socket.create_server(path, family=socket.AF_UNIX),
        socket.create_server("\0" + path, family=socket.AF_UNIX),
        socket.create_server(("127.0.0.1", 0)) as tcp,
    ):
        command = (require("python3"), "-c", OWN_SOCKETS, path, tcp.getsockname()[1])
        confined = job(user, *command, profile=Profile(write=(user.work,)), toolchains=True)
        done = run(confined)
    refusals = [errno.EACCES, errno.EACCES, errno.ECONNREFUSED, errno.EPERM, errno.ECONNREFUSED]
    assert list(map(int, done.stdout.split())) == [0, 0, 0, 0, *refusals], done.stderr


def test_even_loopback_goes_through_the_door(user, door):
    require("curl")
    script = 'curl -s http://localhost:9/a; echo; cat "$SSL_CERT_FILE"; echo; grep SigIgn /proc/$$/status'
    done = shell(user, f"{script}; exit 3", egress=door, env={"NO_PROXY": "*", "no_proxy": "*"})
    request, authority, ignored = done.stdout.splitlines()
    assert (done.returncode, request, authority) == (3, "GET http://localhost:9/a HTTP/1.1", "authority")
    assert not int(ignored.split()[1], 16) >> (signal.SIGPIPE - 1) & 1


DEV_SERVER = """import http.server, subprocess, sys, threading
class Echo(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(f"HTTP/1.0 200 OK\\r\\n\\r\\ninside {self.path}".encode())
server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Echo)
threading.Thread(target=server.serve_forever, daemon=True).start()
subprocess.run(sys.argv[2], shell=True)"""


def test_a_server_inside_is_reached_through_the_proxy_variables(user, door):
    require("curl")
    script = "curl -s http://localhost:3000/a; curl -s --proxytunnel http://127.0.0.1:3000/b"
    assert run(job(user, sys.executable, "-c", DEV_SERVER, 3000, script, egress=door)).stdout == (
        "inside /ainside /b"
    )


def test_a_published_port_is_reached_from_outside(user):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        script = "echo up $(ls /proc/$PPID/fd); read _"
        confined = job(user, sys.executable, "-c", DEV_SERVER, port, script, published=(port,))
        with pytest.raises(SandboxError, match=f"cannot publish port {port}"):
            run(confined)
    with started(confined) as process:
        assert process.stdout.readline() == "up 0 1 2 3\n"  # its own listener, and not the host's
        with socket.create_connection(("127.0.0.1", port)) as browser:
            browser.sendall(b"GET /c HTTP/1.0\r\n\r\n")
            assert browser.makefile().read().endswith("inside /c")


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


def test_a_python_without_memfd_create_is_enough(user, monkeypatch):
    for module, name in ((os, "memfd_create"), (os, "pidfd_open"), (signal, "pidfd_send_signal")):
        monkeypatch.delattr(module, name, raising=False)
    test_leaving_the_context_ends_the_sandbox(user)


def test_a_trial_finds_a_mount_that_fails(user):
    with pytest.raises(SandboxError, match=r"does not start: .*absent"):
        try_out(job(user, "sh", placed=(Placement(user.root / "absent", Path("/etc/a")),)))


@pytest.mark.parametrize(
    ("name", "value", "fix"),
    [
        ("user/max_user_namespaces", "0", "sysctl -w user.max_user_namespaces="),
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "apparmor_parser"),
        ("user/max_user_namespaces", "9", "Docker"),
    ],
)
def test_the_fix_for_forbidden_user_namespaces_fits_the_cause(user, monkeypatch, name, value, fix):
    user.write(name, f"{value}\n")
    monkeypatch.setattr(user_namespaces, "_SETTINGS", user.home)
    assert fix in user_namespaces.fix("/usr/bin/bwrap")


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


def test_what_cannot_be_set_up_is_an_error_that_names_the_cause(user, monkeypatch):
    with pytest.raises(SandboxError, match=r"typo, which does not exist"):
        shell(user, "true", profile=Profile(read=(user.home / "typo",)))
    with pytest.raises(SandboxError, match="cannot find a program named no-such-program"):
        run(job(user, "no-such-program"))
    with pytest.raises(SandboxError, match="cannot run an `image`"):
        shell(user, "true", profile=Profile(backend="bubblewrap", image="x"))
    monkeypatch.setattr(bubblewrap, "_bwrap", lambda: None)
    assert "install" in backends_here()["bubblewrap"]
    with pytest.raises(SandboxError, match="bwrap is not installed"):
        shell(user, "true", profile=Profile(backend="bubblewrap"))


def test_the_process_limit_holds_for_root_too(user):
    script = "for n in 1 2 3 4 5 6 7 8 9; do sleep 30 & echo $n; done"
    confined = job(user, "sh", "-c", script, profile=Profile(limits=Limits(processes=4)))
    assert unprivileged(user, lambda: run(confined)).stdout.split() == ["1", "2", "3"]
    done = shell(user, f"{script}; sleep 5; echo outlived", profile=confined.profile)
    assert done.returncode != 0
    assert "outlived" not in done.stdout


@pytest.mark.parametrize(("threads", "fits"), [(3, True), (4, False)])
def test_the_process_limit_counts_threads_exactly(user, threads, fits):
    code = f"""import threading, time
for _ in range({threads}): threading.Thread(target=time.sleep, args=({0.3 if fits else 5},)).start()"""
    assert (python(user, code, profile=Profile(limits=Limits(processes=4))).returncode == 0) == fits


def test_the_memory_limit_stops_an_allocation_and_suits_node(user):
    limited = Profile(limits=Limits(memory=256 * MIB))
    assert "MemoryError" in python(user, f"bytearray({300 * MIB})", profile=limited).stderr
    assert run(job(user, require("node"), "-p", "6 * 7", profile=limited)).stdout == "42\n"
    hog = f"const kept = Buffer.alloc({270 * MIB}, 1); setTimeout(() => kept, 10000)"
    assert run(job(user, "node", "-e", hog, profile=limited)).returncode == 128 + signal.SIGKILL


def test_the_memory_limit_is_for_all_the_processes_together(user, anyone):
    hog = "sleep 10 | dd if=/dev/zero bs=24M count=1 2>/dev/null | sleep 10"
    confined = job(
        user, "sh", "-c", f"{hog} & {hog} & {hog}", profile=Profile(limits=Limits(memory=40 * MIB))
    )
    assert anyone(lambda: run(confined)).returncode == 128 + signal.SIGKILL


def test_the_sandbox_dies_with_its_parent(user):
    code = """import pickle, subprocess, sys
from gatewright import sandbox
with sandbox.confine(pickle.load(sys.stdin.buffer)) as launch:
    subprocess.run(launch.command, env=launch.env, pass_fds=launch.pass_fds)"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        parent.stdin.write(pickle.dumps(job(user, "sh", "-c", "setsid sleep 60 & echo up; wait")))
        parent.stdin.flush()
        assert parent.stdout.readline() == b"up\n"
        parent.kill()
        assert parent.communicate(timeout=20)[0] == b""  # the pipe closes only when all of them are gone


def test_leaving_the_context_ends_the_sandbox(user):
    with confine(job(user, "sh", "-c", "echo up; sleep 60")) as launch:
        process = subprocess.Popen(launch.command, env={}, pass_fds=launch.pass_fds, stdout=subprocess.PIPE)
        assert process.stdout.readline() == b"up\n"
    process.communicate(timeout=20)
    assert process.returncode == 128 + signal.SIGKILL


def test_strace_sees_in_from_outside(user, door):
    trace = user.root / "trace"
    around = [require("strace"), "-f", "--seccomp-bpf", "-e", "trace=openat", "-o", trace]
    assert run(job(user, "cat", "/canary", egress=door), around).returncode == 1
    assert '"/canary"' in Path(trace).read_text()
