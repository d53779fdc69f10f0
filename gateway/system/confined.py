"""Tells a gate that it serves a sandbox, in which any program can pose as the client.

`gatewright agent` sets this outside, for the hooks and relays that it starts.
"""

import os

_VARIABLE = "_GATEWRIGHT_CONFINED"


def variables(*, tools_too: bool) -> dict[str, str]:
    return {_VARIABLE: "client and tools" if tools_too else "client"}


def has_confined_client() -> bool:
    """If so, an answer from the client is no person's."""
    return _VARIABLE in os.environ


def has_confined_tools() -> bool:
    """If so, the calls run in the sandbox, and prompts and results may be made up."""
    return os.environ.get(_VARIABLE) == "client and tools"
