"""Namespaces in which a program has only loopback, and which end every process in them when they close.

They need no privileges. Run as a script, this file is their first process.
"""

import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Self


class Loopback:
    """`listener` is a socket on 127.0.0.1 in there, which the test serves from out here."""

    def __init__(self, unshare: str, nsenter: str, ip: str) -> None:
        self._nsenter = nsenter
        self._line, theirs = socket.socketpair()
        namespaces = ["--map-current-user", "--keep-caps", "--net", "--pid", "--mount-proc", "--kill-child"]
        with theirs:
            command = [unshare, *namespaces, sys.executable, "-I", "-S", __file__, ip]
            self._holder = subprocess.Popen(command, stdin=theirs, env={})
        _, descriptors, _, _ = socket.recv_fds(self._line, 1, 1)
        assert descriptors, "This system does not let this user make namespaces."
        self.listener = socket.socket(fileno=descriptors[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.close()
        self._line.close()
        self._holder.wait()

    def prefix(self, folder: Path) -> list[str]:
        """What to put before a command, to run it inside and in that folder."""
        held = f"/proc/{self._holder.pid}/ns"
        return [
            self._nsenter,
            f"--user={held}/user",
            f"--net={held}/net",
            f"--mount={held}/mnt",
            f"--pid={held}/pid_for_children",
            "--preserve-credentials",
            "env",  # since nsenter's --wd opens the folder among the old mounts
            f"--chdir={folder}",
        ]


def _hold(ip: str) -> None:
    subprocess.run([ip, "link", "set", "lo", "up"], check=True)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # reaps orphans
    line = socket.socket(fileno=0)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(line, [b"."], [listener.fileno()])
    line.recv(1)  # until the test closes its end, or dies


if __name__ == "__main__":
    _hold(sys.argv[1])
