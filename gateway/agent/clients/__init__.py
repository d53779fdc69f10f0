"""What each client needs in its sandbox. A new one is one more module, and one more entry."""

from collections.abc import Callable
from typing import NamedTuple

from gatewright.gateway.agent.clients import claude, codex, gemini, opencode
from gatewright.gateway.agent.setup import Setup


class Client(NamedTuple):
    hook: str  # its name to `gatewright hook`
    variables: str  # a regular expression for the names of its own, which are passed on unless secret
    prepare: Callable[[Setup], None]


CLIENTS = {
    "claude": Client("claude-code", claude.VARIABLES, claude.prepare),
    "codex": Client("codex", codex.VARIABLES, codex.prepare),
    "gemini": Client("gemini", gemini.VARIABLES, gemini.prepare),
    "opencode": Client("opencode", opencode.VARIABLES, opencode.prepare),
}
