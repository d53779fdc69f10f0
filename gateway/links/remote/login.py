"""`run --login`: log in ahead of time, for a gateway that has no browser."""

import asyncio
import sys

from gateway.errors import UsageError
from gateway.links.remote.address import Address
from gateway.links.remote.faults import Fault
from gateway.links.remote.login_file import LoginFile
from gateway.links.remote.oauth import Account
from gateway.terminal import visible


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
