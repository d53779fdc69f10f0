"""`run --login`: log in ahead of time, for a gateway that has no browser."""

import asyncio
import sys

from gatewright.errors import UsageError
from gatewright.gateway.links.remote.address import Address
from gatewright.gateway.links.remote.errors import Fault
from gatewright.gateway.links.remote.login_file import LoginFile
from gatewright.gateway.links.remote.oauth import Account
from gatewright.gateway.system.terminal import visible


def log_in(address: Address) -> int:
    if "authorization" in address.headers:
        raise UsageError("--login is for OAuth, which is not used when an Authorization header is given")
    try:
        asyncio.run(Account(address, LoginFile(address.url)).log_in(None, None))
    except Fault as fault:
        problem = visible(address.redacted(str(fault)))
        print(f"gatewright: the server at {address.shown} {problem}", file=sys.stderr)
        return 1
    print(f"Logged in to {address.shown}.")
    return 0
