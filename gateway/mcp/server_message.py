"""A server's message as the gate inspects it, and what is left of it for the client."""

from collections.abc import Sequence
from typing import Any

from gatewright.detectors import Finding
from gatewright.gateway.gate import Gate, Passage, Ruling
from gatewright.gateway.gate.ruling import NO_LABELS
from gatewright.gateway.mcp import list_changes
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

_Place = tuple[Any, Any]  # a list or object, and an index or key in it


class ServerMessage:
    """Making one begins its inspection."""

    __slots__ = (
        "_content",
        "_is_amended",
        "_method",
        "_server",
        "defining",
        "exchange",
        "inspection",
        "labels",
        "message",
    )

    def __init__(
        self, gate: Gate, message: Request | Response, exchange: Exchange | None, server: str
    ) -> None:
        self.message = message
        self.exchange = exchange
        self.labels = NO_LABELS  # that delivering it added to the session
        self._server = server
        if isinstance(message, Request):
            self._method = message.method
            self.defining = False
        else:
            self._method = exchange.method if exchange else ""
            self.defining = self._method in _DEFINING and bool(message.result)
        self._is_amended = False
        if isinstance(message, Response) and self._method == "initialize":
            self._is_amended = list_changes.advertise(message.result, gate)
        self._content = _MessageContent(message.members, self._method, server, defining=self.defining)
        self.inspection = gate.inspect(self._content, exchange.ruling if exchange else None)

    def deliver(self, origin: Ruling | None, *, done: bool) -> bytes | Ruling:
        """What the client may have, or the refusal that stands in its place."""
        review = self.inspection.review(origin or Call(self._method, self._server), done=done)
        self.labels = review.labels
        if review.refusal:
            return review.refusal
        if not (self._is_amended or review.redactions or review.warning or any(review.withheld)):
            return self.message.data
        self._content.remove_definitions(review.withheld)
        if review.warning:
            add_warning(self.message.members, self._method, review.warning)
        return encode(self.message.members)


class _MessageContent:
    __slots__ = ("_places", "_text", "passages")

    def __init__(self, members: Object, method: str, server: str, *, defining: bool) -> None:
        self._places: Sequence[_Place] = ()
        if defining:
            self._split_definitions(members, method, server)
            return
        self._text = _text_of(members)
        body = members.get("result") or members.get("params") or members.get("error")
        self.passages = [Passage(self._text.text, "result", self._text.fields, None, body)]

    def redact(self, findings: Sequence[Finding]) -> None:
        self._text.redact(findings)

    def remove_definitions(self, withheld: Sequence[bool]) -> None:
        # From the end, so that the indexes of the others stay right.
        for (holder, key), is_withheld in reversed(list(zip(self._places, withheld, strict=True))):
            if is_withheld and key == "serverInfo":  # clients require one
                holder[key] = {"name": "withheld", "version": "0"}
            elif is_withheld:
                del holder[key]

    def _split_definitions(self, members: Object, method: str, server: str) -> None:
        """Each is judged and cached by itself. So is the rest, or it could load the model at every start."""
        self._places = _definitions_in(members["result"], method)
        self.passages = []
        for holder, key in self._places:
            text = MessageText(holder, [key]).text
            subject = _subject(holder[key], key, method, server)
            self.passages.append(Passage(text, "description", defines=subject, body=holder[key]))

        # The rest is read with the definitions taken out for a moment.
        for holder, key in self._places:
            holder[key] = None
        self._text = _text_of(members)
        for (holder, key), passage in zip(self._places, self.passages, strict=True):
            holder[key] = passage.body
        self.passages.append(Passage(self._text.text, "description"))


def _definitions_in(result: Object, method: str) -> list[_Place]:
    if method not in _LISTINGS:
        return [(result, key) for key in ("instructions", "serverInfo") if key in result]
    items = result.get(_LISTINGS[method])
    if type(items) is not list:
        return []
    return [(items, index) for index in range(len(items))]


def _subject(definition: object, key: str | int, method: str, server: str) -> Call:
    """The call by which rules and exemptions name a definition."""
    name: object = key
    if type(definition) is dict and isinstance(key, int):
        name = definition.get("name")
    # A name that no call could give is not kept: it may be the injection itself.
    if type(name) is not str or len(name) > MAX_NAME or not name.isprintable():
        return Call(method, server)
    if method == "tools/list":
        return Call(method, server, name)
    return Call(method, server, None, {"name": name})


def _text_of(members: Object) -> MessageText:
    return MessageText(members, [key for key in members if key not in _ADDRESSING])
