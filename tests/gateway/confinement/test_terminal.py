"""`exec` on a real terminal, started from an interactive shell."""

import os
import re
import select
import subprocess
import termios
import time

import pytest

from support.programs import require
from support.wire import PATIENCE

PROGRAM = """
trap 'echo "size $(stty size)"' WINCH
trap 'echo continued' CONT
trap 'exit 9' INT
stty -echo
echo "on $(stty size </dev/tty) $(readlink /proc/$$/fd/0)" >/dev/tty
while :; do read -r line && echo "got $line"; done
"""


class Terminal:
    def __init__(self, master):
        self.master = master
        self.unread = ""

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, self.unread)):
            assert select.select([self.master], [], [], max(0, deadline - time.monotonic()))[0], self.unread
            self.unread += os.read(self.master, 4096).decode()
        self.unread = self.unread[found.end() :]
        return found


@pytest.fixture
def terminal(user):
    require("bwrap")
    user.write("work/program.sh", PROGRAM)
    master, slave = os.openpty()
    termios.tcsetwinsize(master, (30, 100))
    command = [require("setsid"), "--ctty", "sh", "-i"]
    env = user.env | {"PS1": "prompt> ", "PATH": user.env["PATH"] + os.pathsep + os.defpath}
    with subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, cwd=user.work, env=env):
        os.close(slave)
        terminal = Terminal(master)
        try:
            terminal.expect("prompt> ")
            yield terminal
        finally:
            os.close(master)


def test_a_program_has_a_whole_terminal_and_gives_it_back(terminal):
    modes = termios.tcgetattr(terminal.master)
    terminal.type("gatewright exec -- sh program.sh\n")
    terminal.expect("on 30 100")
    termios.tcsetwinsize(terminal.master, (40, 120))
    terminal.expect("size 40 120")

    terminal.type("\x1a")
    terminal.expect("Stopped")
    assert termios.tcgetattr(terminal.master) == modes
    terminal.type("echo shell $((6 * 7)); fg\n")
    terminal.expect("shell 42")
    terminal.expect("continued")
    terminal.type("hello\r")
    terminal.expect("got hello")

    terminal.type("\x03")
    terminal.expect("prompt> ")
    terminal.type("echo status $?\n")
    terminal.expect("status 9")
    assert termios.tcgetattr(terminal.master) == modes


def test_a_program_does_not_hold_the_users_terminal(terminal):
    show = """sh -c 'stat -L -c "device %T." /dev/stdin'"""
    terminal.type(f"{show}; gatewright exec -- {show}\n")
    assert terminal.expect(r"device (\w+)\.")[1] != terminal.expect(r"device (\w+)\.")[1]


def test_a_program_in_a_pipeline_is_suspended_too(terminal):
    terminal.type("""gatewright exec -- sh -c 'echo up $((1 + 1)); read a; echo "got $a"' | cat\n""")
    terminal.expect("up 2")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.type("echo shell $((6 * 7)); fg\n")
    terminal.expect("shell 42")
    terminal.type("hello\n")
    terminal.expect("got hello")
