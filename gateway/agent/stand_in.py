"""Puts `inside.py` in the sandbox, wherever a client's settings could look for `gatewright`."""

import os
import shlex
import socket
import sys
from contextlib import suppress
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.agent.home import Home
from gatewright.gateway.install.clients.program import this_gatewright
from gatewright.sandbox import Placement

# Clients run hooks through a shell, and one of these could end it first.
_SHELL_FILES = (".profile", ".bash_profile", ".bashrc", ".zshenv", ".zprofile", ".zshrc", ".zlogin")


class StandIn:
    def __init__(self, home: Home) -> None:
        self.port = _free_port()
        self.token = os.urandom(16).hex()  # where the sandbox shares this machine's loopback
        self.python = os.path.realpath(sys.executable)
        program = home.path / ".gatewright-agent/gatewright"
        script = program.with_name("inside.py")
        self.program = home.inside(program)
        python = [self.python, "-I", "-S", "-B"]
        command = shlex.join([*python, str(home.inside(script)), str(self.port), self.token])
        home.write(script, Path(__file__).with_name(script.name).read_bytes())
        self._file = home.write(program, os.fsencode(f'#!/bin/sh\nexec {command} "$0" "$@"\n'))
        self._file.chmod(0o700)
        home.rebuild(program.parent)
        for name in _SHELL_FILES:
            home.write(home.path / name, b"")

    def over_installed(self) -> list[Placement]:
        """A project's settings name the installed program, which would keep a log of its own inside."""
        with suppress(UsageError):
            return [Placement(self._file, Path(os.path.realpath(this_gatewright().program)))]
        return []


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
