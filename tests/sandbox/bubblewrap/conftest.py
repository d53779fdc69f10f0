"""Who starts the sandbox, and the door that it is given."""

import socket
import threading

import pytest

from gatewright.sandbox import (
    Egress,
)
from support.sandboxed import unprivileged


@pytest.fixture(params=["this user", "unprivileged"])
def anyone(request, user):
    return (lambda work: work()) if request.param == "this user" else (lambda work: unprivileged(user, work))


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
