"""The stdio door for a server that runs inside the sandbox. `gate_socket` starts it outside.

    relay.py SERVER SESSION POLICY DESCRIPTOR

Stdin and stdout lead to the client, and the descriptor to the server. An empty POLICY is the default.
"""

import os
import socket
import sys
from contextlib import suppress

from gatewright.errors import UsageError
from gatewright.gateway.doors import stdio
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.links.relays import RelayOptions
from gatewright.gateway.system import identity, settings
from gatewright.policies import Session


class _ServerInside:
    """A connection, in the place of a process. It has ended when its output has."""

    def __init__(self, descriptor: int) -> None:
        self._connection = socket.socket(fileno=descriptor)
        self._connection.setblocking(False)
        self.input_fd = os.dup(descriptor)
        self.output_fd = descriptor

    def has_exited(self) -> bool:
        try:
            return not self._connection.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def close_input(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_WR)

    def stop(self, patience: float) -> int:
        self.close_input()
        return 0


def main(server: str, session: str, policy: str, descriptor: str) -> int:
    with Gates(policy or None, shares_model=True) as gates:
        return stdio.run(
            lambda: _ServerInside(int(descriptor)),
            gates,
            gates.open(session, server, Session(identity.principal()), relays=True),
            server=server,
            folders=(os.getcwd(),),
            options=RelayOptions(settings.max_frame_bytes(), settings.max_frame_depth()),
            clean_up=gates.close,
        )


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except UsageError as error:
        sys.exit(f"gatewright: {error}")
