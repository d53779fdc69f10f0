"""Starts the stdio proxy for `run --url`, so that the gateway's own process loads no HTTP library."""

import os
import sys

import msgspec

from gatewright.gateway.links.servers import Remote

_VARIABLE = "_GATEWRIGHT_BRIDGE"  # any user can read a command line, and only its owner an environment


def command(server: Remote, max_bytes: int) -> list[str]:
    """The proxy's command line. Also puts `server` in this process's environment, for the proxy to inherit.

    `-P` keeps the working directory's modules out.
    """
    os.environ[_VARIABLE] = msgspec.json.encode((server, max_bytes)).decode()
    return [sys.executable, "-P", "-m", "gatewright.gateway.links.remote"]


def read_settings() -> tuple[Remote, int]:
    """In the proxy, reads what `command` left and removes it, so that a browser does not inherit it."""
    return msgspec.json.decode(os.environ.pop(_VARIABLE), type=tuple[Remote, int])
