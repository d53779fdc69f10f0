"""The end of a turn: has the agent's last message checked against the receipts, and tells the person."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.doors.hooks.conversation import Sessions
from gatewright.gateway.doors.hooks.events import Object
from gatewright.gateway.doors.hooks.notes import Notes
from gatewright.gateway.gate.gates import Gates

MAX_INDEXED_BYTES = 16 << 20  # of the log, at the end of one turn

_MESSAGES = {
    "claude-code": "last_assistant_message",
    "codex": "last_assistant_message",
    "gemini": "prompt_response",  # all that the model said in the turn, between its calls too
}
_SEND_BACK = "Do it now, or correct what you told the user."


class Endings:
    def __init__(self, home: Path, sessions: Sessions, gates: Gates) -> None:
        self._beginnings = Notes(home, "beginnings")
        self._sessions = sessions
        self._gates = gates

    def note_start(self, event: Object) -> None:
        """A missing call proves something only in a conversation that the hook saw from its beginning."""
        if self._sessions.client in _MESSAGES and event.get("source") in ("startup", "clear"):
            self._beginnings.remember(self._conversation(event), "")

    def answer(self, event: Object, aside: Callable[[], AbstractContextManager[None]]) -> Object:
        client = self._sessions.client
        message = event.get(_MESSAGES[client]) if client in _MESSAGES else None
        if not isinstance(message, str):
            return {}
        check = self._gates.claim_check(self._sessions.own)
        is_whole = self._beginnings.recall(self._conversation(event)) is not None
        is_final = client != "gemini"
        with aside():
            found = check.compare(message, is_whole=is_whole, is_final=is_final, progress=_limit_indexing)
        if not found:
            return {}

        # The client sets this on a turn that a hook has sent back, so a turn is sent back only once.
        blocked = check.blocks and event.get("stop_hook_active") is False
        check.record(found, blocked=blocked)
        text = "Gatewright: " + " ".join(map(str, found))
        if blocked:
            return {"systemMessage": text, "decision": "block", "reason": f"{text} {_SEND_BACK}"}
        return {"systemMessage": text}

    def _conversation(self, event: Object) -> object:
        return self._sessions.own, event.get("session_id")


def _limit_indexing(done: int, total: int) -> None:
    """Keeps a long log from holding up a turn. What was indexed is kept, and the next check goes on."""
    if MAX_INDEXED_BYTES < done < total:
        raise UsageError("the claims were not checked, since the receipts are still being indexed")
