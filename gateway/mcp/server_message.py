"""One message of a server's, as passages to scan, and what is left of it once they have been reviewed."""

from collections.abc import Sequence
from typing import Any, Protocol

from gatewright.gateway.gate import Passage, Review, Ruling
from gatewright.gateway.mcp.exchanges import Exchange
from gatewright.gateway.mcp.message_text import MessageText
from gatewright.gateway.mcp.messages import MAX_NAME, Request, Response
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.mcp.warning import add_warning
from gatewright.policies import Call

_LISTINGS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
_DEFINING = frozenset({*_LISTINGS, "initialize", "server/discover"})
_ADDRESSING = frozenset({"jsonrpc", "id", "method"})


class Reviewer(Protocol):
    """The part of the gate that reads what a server says."""

    def quick_scan(self, passages: Sequence[Passage]) -> bool: ...

    def review(self, origin: Ruling, passage: Passage, *, done: bool) -> Review | None: ...

    def withhold(self, passages: Sequence[Passage]) -> list[bool]: ...


class ServerMessage:
    """Its passages are one for each definition that it holds, and last, one for all the rest."""

    __slots__ = ("_changed", "_places", "_speech", "defining", "exchange", "message", "method", "passages")

    def __init__(self, message: Request | Response, exchange: Exchange | None, server: str) -> None:
        self.message, self.exchange = message, exchange
        self.method = message.method if isinstance(message, Request) else exchange.method if exchange else ""
        self.defining = self.method in _DEFINING and isinstance(message, Response) and bool(message.result)
        self._changed = False
        if self.defining:
            self._split_definitions(message.members["result"], server)
        else:
            self._speech = _speech_of(message.members)
            members = message.members
            body = members.get("result") or members.get("params") or members.get("error")
            self.passages = [Passage(self._speech.text, "result", self._speech.fields, None, body)]

    def deliver(self, reviewer: Reviewer, origin: Ruling, *, done: bool) -> bytes | Ruling:
        """What the client may have, or the refusal that stands in its place."""
        review = reviewer.review(origin, self.passages[-1], done=done)
        if review and review.refusal:
            return review.refusal
        if review:
            self._speech.redact(review.redactions)
        if self.defining:
            self._remove(reviewer.withhold(self.passages))
        if review and review.warning:
            add_warning(self.message.members, self.method, review.warning)
        return encode(self.message.members) if review or self._changed else self.message.data

    def _split_definitions(self, result: Object, server: str) -> None:
        """Each is judged and cached by itself. So is the rest, or it could load the model at every start."""
        self._places: list[tuple[Any, Any]] = []
        if self.method not in _LISTINGS:
            self._places = [(result, key) for key in ("instructions", "serverInfo") if key in result]
        elif type(items := result.get(_LISTINGS[self.method])) is list:
            self._places = [(items, index) for index in range(len(items))]
        self.passages = [
            Passage(
                MessageText(holder, [key]).text,
                "description",
                defines=self._subject(holder[key], key, server),
                body=holder[key],
            )
            for holder, key in self._places
        ]
        definitions = [holder[key] for holder, key in self._places]
        for holder, key in self._places:
            holder[key] = None
        self._speech = _speech_of(self.message.members)
        for (holder, key), definition in zip(self._places, definitions, strict=True):
            holder[key] = definition
        self.passages.append(Passage(self._speech.text, "description"))

    def _subject(self, definition: object, key: str | int, server: str) -> Call:
        name = key if isinstance(key, str) else definition.get("name") if type(definition) is dict else None
        if type(name) is not str:
            return Call(self.method, server)
        # A name that no call could give is not kept: it may be the planted text itself.
        if len(name) > MAX_NAME or not name.isprintable():
            return Call(self.method, server)
        if self.method == "tools/list":
            return Call(self.method, server, name)
        return Call(self.method, server, None, {"name": name})

    def _remove(self, withheld: Sequence[bool]) -> None:
        for (holder, key), is_withheld in reversed(list(zip(self._places, withheld, strict=False))):
            if is_withheld:
                self._changed = True
                if key == "serverInfo":  # clients require one
                    holder[key] = {"name": "withheld", "version": "0"}
                else:
                    del holder[key]


def _speech_of(members: Object) -> MessageText:
    return MessageText(members, [key for key in members if key not in _ADDRESSING])
