"""The reader of strace's output, on text as strace writes it and on the real program."""

import json
import os
import random
import subprocess
import sys

import pytest

from gatewright.sandbox.tracing import events, traced
from gatewright.sandbox.tracing.lines import system_calls
from support.programs import require

START = '7 execve("/bin/server", ["server", "-v"], 0x1 /* 2 vars */) = 0'
AWKWARD = ['"', "\\", "<", ">", ", ", ") = 3", "\n", "é", "\udcff", " <unfinished ...>", "1", "\t", "[", "a"]


def read(*lines):
    found = events([f"{line}\n".encode() for line in lines], ["/bin/server", "-v"], "/work")
    return [(event.kind, event.target, event.failed) for event in found][1:]


def test_the_calls_of_the_sandbox_itself_are_left_out():
    assert read(
        '5 execve("/bin/bwrap", ["bwrap", "--", "server", "-v"], 0x1) = 0',
        '7 mkdir("/newroot/etc", 0755) = 0',
        '7 execve("/sbin/server", ["server", "-v"], 0x1) = -1 ENOENT (No such file or directory)',
        START,
        '5 unlink("/of/bwrap") = 0',
        '8 unlink("/of/a/child") = 0',
    ) == [("delete", "/of/a/child", False)]


def test_a_call_that_was_cut_in_two_keeps_its_place():
    assert read(
        START,
        '7 openat(AT_FDCWD</work>, "link", O_RDONLY <unfinished ...>',
        '8 open("never", O_WRONLY|O_CREAT, 0666 <unfinished ...>',
        '9 rmdir("/b") = -1 EROFS (Read-only file system)',
        "7 <... openat resumed>)   = 3</real>",
        "9 <... openat resumed>) = 4</nobody/began/this>",
        "8 +++ killed by SIGKILL +++",
    ) == [("read", "/real", False), ("write", "/work/never", False), ("delete", "/b", True)]


def test_an_address_is_read_from_the_call_and_never_from_its_data():
    address = '{sa_family=AF_INET, sin_port=htons(53), sin_addr=inet_addr("192.0.2.1")}'
    six = '{sin6_port=htons(80), sin6_flowinfo=htonl(0), inet_pton(AF_INET6, "2001:db8::1", &sin6_addr)}'
    assert read(
        START,
        f"7 connect(3<socket:[1]>, {six}, 28) = -1 ENETUNREACH (Network is unreachable)",
        f'7 sendto(3<socket:[1]>, "x", 1, 0, {address}, 16) = 1',
        f"7 sendmsg(3<socket:[1]>, {{msg_name=NULL, msg_iov=[{{iov_base={json.dumps(address)}}}]}}, 0) = 1",
    ) == [("connect", "[2001:db8::1]:80", True), ("connect", "192.0.2.1:53", False)]


@pytest.mark.parametrize("seed", range(3))
def test_any_name_comes_back_from_the_real_strace(tmp_path, seed):
    require("strace")
    chance = random.Random(seed)
    names = [f"{n}-{''.join(chance.choices(AWKWARD, k=6))}" for n in range(60)]
    (folder := tmp_path.resolve() / "in> (here").mkdir()
    script = """if 1:
        import json, os, sys
        from concurrent.futures import ThreadPoolExecutor
        folder, names = json.load(sys.stdin)
        os.chdir(folder)
        def use(name):
            open(name, "w").close()
            os.symlink(name, name + "~")
            open(name + "~").close()
            os.unlink(name)
        list(ThreadPoolExecutor(4).map(use, names))"""
    command, given = [sys.executable, "-SB", "-c", script], json.dumps([str(folder), names]).encode()
    subprocess.run(traced(command, tmp_path / "trace"), input=given, check=True)
    with (tmp_path / "trace").open("rb") as trace:
        seen = {(e.kind, e.target) for e in events(trace, command, "/") if e.target.startswith(f"{folder}/")}
    uses = [("write", ""), ("write", "~"), ("read", ""), ("delete", "")]
    assert seen == {(kind, os.path.join(folder, name + end)) for name in names for kind, end in uses}


def test_no_damage_to_a_line_stops_the_reader():
    chance = random.Random(1)
    line = b'7 renameat2(3</a\\76>, "b\\"\\303", AT_FDCWD</c>, "d", [{x}]) = 0</e>'
    for _ in range(2000):
        start, end = sorted(chance.choices(range(len(line)), k=2))
        lines = [START.encode(), line[:start] + chance.randbytes(chance.randrange(3)) + line[end:]]
        assert system_calls(lines)[0].name == "execve"
        assert all(event.target.startswith("/") for event in events(lines, ["server", "-v"], "/"))
