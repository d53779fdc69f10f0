"""How `run --url` starts the bridge. The gateway's own process loads no HTTP library."""

import os
import sys

import msgspec

from gatewright.gateway.links.servers import Remote

_VARIABLE = "_GATEWRIGHT_BRIDGE"  # any user can read a command line, and only its owner an environment


def command(server: Remote, max_bytes: int) -> list[str]:
    """Leaves `server` in this process's environment. `-P` keeps the working directory's modules out."""
    os.environ[_VARIABLE] = msgspec.json.encode((server, max_bytes)).decode()
    return [sys.executable, "-P", "-m", "gatewright.gateway.links.remote"]


def take_orders() -> tuple[Remote, int]:
    """In the bridge. They are removed, so that a browser does not inherit them."""
    return msgspec.json.decode(os.environ.pop(_VARIABLE), type=tuple[Remote, int])
