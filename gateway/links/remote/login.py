"""`run --login`: log in ahead of time, for a gateway that has no browser, or as a registered client."""

import asyncio
import getpass
import sys

from gatewright.errors import UsageError
from gatewright.gateway.links.remote.address import Address
from gatewright.gateway.links.remote.errors import Fault
from gatewright.gateway.links.remote.login_file import LoginFile
from gatewright.gateway.links.remote.oauth import Account
from gatewright.gateway.links.remote.registration import Registration
from gatewright.gateway.system.terminal import visible


def log_in(address: Address, registration: Registration) -> int:
    """An empty `registration` leaves the stored one in use."""
    if "authorization" in address.headers:
        raise UsageError("--login is for OAuth, which is not used when an Authorization header is given")
    account = Account(address, LoginFile(address.url))
    try:
        if registration == Registration():
            asyncio.run(account.log_in(None, None))
        else:
            asyncio.run(account.log_in_as(registration))
    except Fault as fault:
        problem = visible(address.redacted(str(fault)))
        print(f"gatewright: the server at {address.shown} {problem}", file=sys.stderr)
        return 1
    print(f"Logged in to {address.shown}.")
    return 0


def read_secret() -> str:
    """From the terminal without an echo, or else from the first line of standard input."""
    secret = getpass.getpass("Client secret: ") if sys.stdin.isatty() else sys.stdin.readline()
    secret = secret.lstrip("\ufeff").strip()
    if not secret:
        raise UsageError("--client-secret-stdin found no secret on standard input")
    return secret
