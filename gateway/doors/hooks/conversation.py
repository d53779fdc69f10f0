"""Names the session that a hook's event belongs to. The client writes these members, never the model."""

import re
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gatewright.gateway.doors.hooks.events import Object
from gatewright.gateway.doors.hooks.notes import Notes
from gatewright.gateway.doors.hooks.options import Options

if TYPE_CHECKING:
    from gatewright.audit import Log

CONTINUING = ("resume", "fork", "compact")  # the sources of a start whose model has read something

_PLAIN_ID = re.compile(r"[\w.:@+-]{1,96}", re.ASCII)


class Sessions(NamedTuple):
    client: str  # that sent the event
    own: str  # of the event's conversation
    process: str  # of the client's wrapped servers. It is the same if no conversation is named.


def sessions_of(options: Options, client: str, event: Object, process: str, home: Path) -> Sessions:
    if options.session:
        return Sessions(client, options.session, options.session)
    id = event.get("conversation_id") or event.get("session_id")
    if client == "copilot" and event.get("parent_agent_id"):
        id = _first_ancestor(id, str(event["parent_agent_id"]), Notes(home, "subagents"))
    if not isinstance(id, str) or not id:
        return Sessions(client, process, process)
    if not _PLAIN_ID.fullmatch(id):
        id = sha256(ascii(id).encode()).hexdigest()[:32]
    return Sessions(client, f"{client}-{id}", process)


def place_of(log: "Log", client_and_folders: object) -> str:
    return log.digest(ascii(client_and_folders).encode())[:32]


def _first_ancestor(subagent: object, parent: str, ancestors: Notes) -> str:
    """A subagent has an id of its own, but what it reads reaches the conversation that the user sees."""
    ancestor = ancestors.recall(subagent)
    if ancestor is None:
        ancestor = ancestors.recall(parent) or parent
        ancestors.remember(subagent, ancestor)
    return ancestor
