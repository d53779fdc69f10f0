"""Parses the arguments of `gatewright hook`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gatewright.errors import UsageError

CLIENTS = ("claude-code", "cursor", "codex", "gemini", "openclaw", "opencode", "copilot", "vscode")
MANAGED = "--managed"

_USAGE = f"Usage: gatewright hook {'|'.join(CLIENTS)} [--policy P] [--session S]"


class Options(NamedTuple):
    client: str
    policy: str | None
    session: str | None
    is_managed: bool = False  # an administrator's settings start it


def read_options(words: Sequence[str], environment: Mapping[str, str]) -> Options:
    flags: dict[str, str] = {}
    client = None
    rest = iter(words)
    for word in rest:
        flag, equals, value = word.partition("=")
        if flag in ("--policy", "--session"):
            flags[flag] = value if equals else next(rest, "")
            if not flags[flag]:
                raise UsageError(f"{flag} needs a value. {_USAGE}")
        elif word == MANAGED:
            flags[word] = ""
        elif word in CLIENTS and client is None:
            client = word
        else:
            raise UsageError(f"{word!r} is not understood. {_USAGE}")
    if client is None:
        raise UsageError(f"the client is not named. {_USAGE}")
    session = flags.get("--session") or environment.get("GATEWRIGHT_SESSION")
    if session and (not session.isprintable() or len(session) > 128):
        raise UsageError("--session takes up to 128 printable characters")
    return Options(client, flags.get("--policy"), session or None, MANAGED in flags)
