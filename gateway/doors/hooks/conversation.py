"""Names the session that a hook's event belongs to. The client writes these members, never the model."""

import re
from hashlib import sha256
from typing import NamedTuple

from gatewright.gateway.doors.hooks.events import Object
from gatewright.gateway.doors.hooks.options import Options

_PLAIN_ID = re.compile(r"[\w.:@+-]{1,96}", re.ASCII)


class Sessions(NamedTuple):
    own: str  # of the event's conversation
    process: str  # of the client's wrapped servers. It is the same if no conversation is named.


def sessions_of(options: Options, event: Object, process: str) -> Sessions:
    if options.session:
        return Sessions(options.session, options.session)
    id = event.get("conversation_id") or event.get("session_id")
    if not isinstance(id, str) or not id:
        return Sessions(process, process)
    if not _PLAIN_ID.fullmatch(id):
        id = sha256(ascii(id).encode()).hexdigest()[:32]
    client = "cursor" if "cursor_version" in event else options.client
    return Sessions(f"{client}-{id}", process)
