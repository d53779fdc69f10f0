"""`gatewright audit key`: print the public key that vouches for every replica's chain."""

import argparse

from gatewright.audit import public_pem
from gatewright.errors import UsageError
from gatewright.gateway.storage.fleet.key_file import VARIABLE, configured_keys


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_print)


def _print(_: argparse.Namespace) -> int:
    if not (keys := configured_keys()):
        raise UsageError(f"only a fleet with a key file has such a key. Set {VARIABLE} to that file.")
    print(public_pem(keys.vouching).decode(), end="")
    return 0
