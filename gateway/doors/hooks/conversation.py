"""Names the session that a hook's event belongs to. The client writes these members, never the model."""

import re
from hashlib import sha256
from typing import NamedTuple

from gatewright.gateway.doors.hooks.events import Object
from gatewright.gateway.doors.hooks.options import Options

_PLAIN_ID = re.compile(r"[\w.:@+-]{1,96}", re.ASCII)


class Sessions(NamedTuple):
    client: str  # that sent the event
    own: str  # of the event's conversation
    process: str  # of the client's wrapped servers. It is the same if no conversation is named.


def sessions_of(options: Options, client: str, event: Object, process: str) -> Sessions:
    if options.session:
        return Sessions(client, options.session, options.session)
    # A subagent of Copilot CLI has an id of its own, but what it reads reaches its parent.
    id = event.get("parent_agent_id") if client == "copilot" else None
    id = id or event.get("conversation_id") or event.get("session_id")
    if not isinstance(id, str) or not id:
        return Sessions(client, process, process)
    if not _PLAIN_ID.fullmatch(id):
        id = sha256(ascii(id).encode()).hexdigest()[:32]
    return Sessions(client, f"{client}-{id}", process)
