"""Parses a frame as JSON-RPC, and rejects what two parsers could read differently (request smuggling)."""

import math
import re
from codecs import BOM_UTF8
from typing import Any

from msgspec import Struct

from gatewright.detectors import mask
from gatewright.errors import GatewrightError
from gatewright.gateway.mcp import strict_json
from gatewright.gateway.mcp.commands import CLIENT, Side
from gatewright.gateway.mcp.lines import EDGE, Frame, Oversize
from gatewright.gateway.mcp.salvage import envelope_member
from gatewright.gateway.mcp.spelling import Vocabulary, fold, twin_key
from gatewright.gateway.mcp.strict_json import Object, Unreadable

Id = str | int | float

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
INTERNAL_ERROR = -32603

MAX_BATCH = 1024
MAX_INPUT_REQUESTS = 256
MAX_NAME = 1024
"""The longest id, method or tool name, in characters."""

_UNECHOABLE = re.compile("[\0\ud800-\udfff]")  # C stops at a NUL, and Go replaces half a surrogate pair

_ENVELOPE = Vocabulary("jsonrpc", "id", "method", "params", "result", "error")
_METHODS = Vocabulary(
    *("tools/call", "tools/list", "prompts/get", "resources/read", "resources/subscribe"),
    *("sampling/createMessage", "elicitation/create", "roots/list", "completion/complete"),
    *("tasks/get", "tasks/result", "tasks/update", "tasks/cancel"),
    *("notifications/cancelled", "notifications/tasks", "notifications/tasks/status"),
)
_PARAMS = Vocabulary(
    *("name", "arguments", "uri", "_meta", "requestId", "task", "taskId"),
    *("inputRequests", "inputResponses", "requestState"),
)
_RESULT = Vocabulary("content", "structuredContent", "isError", "resultType", "inputRequests", "_meta")


class Request(Struct, frozen=True):
    """A request, or with no id a notification. `data` is what may be forwarded."""

    id: Id | None
    method: str
    params: Object
    data: bytes
    members: Object
    embedded: "tuple[Request, ...]" = ()


class Response(Struct, frozen=True):
    """A result or an error. Only an error may lack an id. A result that is no object reads as empty."""

    id: Id | None
    result: Object
    failed: bool
    data: bytes
    members: Object
    embedded: tuple[Request, ...] = ()


class Malformed(Struct, frozen=True):
    """A frame that must not be forwarded, and as much as is known of what it was meant to be."""

    code: int
    problem: str
    excerpt: bytes
    id: Id | None = None
    asks: bool = False  # it seems to be a request or a notification
    answers: bool = False  # it seems to be a response


Message = Request | Response | Malformed


class _Invalid(GatewrightError):
    """The JSON is valid, but is not one unambiguous message."""


def parse(frame: Frame, sender: Side, max_depth: int) -> Message | list[Message] | None:
    """One message, the members of a batch, or None for a blank line."""
    if isinstance(frame, Oversize):
        return _unparsed(INVALID_REQUEST, "it is larger than the size limit", frame.head, frame.tail)
    data = frame.removeprefix(BOM_UTF8).strip(b" \t\r\n")
    if not data:
        return None
    if data[:1] != b"[":
        return _parse_one(data, sender, max_depth)
    try:
        members = strict_json.split_array(data, MAX_BATCH)
    except Unreadable as error:
        return Malformed(INVALID_REQUEST, str(error), data[:EDGE])
    return [_parse_one(member, sender, max_depth - 1) for member in members]


def as_list(parsed: Message | list[Message] | None) -> list[Message]:
    """What `parse` returned, as a list of messages."""
    if parsed is None:
        return []
    if isinstance(parsed, list):
        return parsed
    return [parsed]


def as_id(value: object) -> Id | None:
    """`value` if it can serve as an id: a number, or short text that a peer can echo."""
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return value
    if type(value) is str and len(value) <= MAX_NAME and not _UNECHOABLE.search(value):
        return value
    return None


def _parse_one(data: bytes, sender: Side, max_depth: int) -> Message:
    try:
        value, repeats = strict_json.decode(data, max_depth)
    except Unreadable as error:
        return _unparsed(PARSE_ERROR, str(error), data[:EDGE], data[-EDGE:])
    try:
        if sender == CLIENT:
            if repeats:
                raise _Invalid("an object repeats a key")
        elif _remove_gateway_keys(value, data) or repeats:
            # A server's slip need not cost the user a result: pass on the one reading that was checked.
            data = strict_json.encode(value)
        return _message(_envelope(value), strict_json.on_one_line(data))
    except _Invalid as error:
        return _rejected(value, str(error), data)


def _rejected(value: Any, problem: str, data: bytes) -> Malformed:
    """Describes valid JSON that is not a valid message, as a lenient parser would have read it."""
    members: Object = {}
    if type(value) is dict:
        members = {fold(key): member for key, member in value.items()} | value
    asks = "method" in members and "jsonrpc" in members
    answers = "result" in members or "error" in members or ("jsonrpc" in members and not asks)
    return Malformed(INVALID_REQUEST, problem, data[:EDGE], as_id(members.get("id")), asks, answers)


def _unparsed(code: int, problem: str, head: bytes, tail: bytes) -> Malformed:
    """Describes a frame that cannot be parsed, from its two ends."""
    head = head.removeprefix(BOM_UTF8)
    id = as_id(envelope_member(b"id", head, tail))
    asks = envelope_member(b"method", head, tail) is not None
    answers = id is not None and not asks and (b'"result"' in head or b'"error"' in head)
    return Malformed(code, problem, head, id, asks, answers)


def _envelope(value: Any) -> Object:
    if type(value) is not dict:
        raise _Invalid("a message must be an object")
    _require_exact_keys(_ENVELOPE, value)
    return value


def _message(members: Object, data: bytes) -> Request | Response:
    if members.get("jsonrpc") != "2.0":
        raise _Invalid('jsonrpc must be "2.0"')
    if ("method" in members) + ("result" in members) + ("error" in members) != 1:
        raise _Invalid("a message must have exactly one of method, result and error")
    id = as_id(members.get("id"))
    if id is None:
        notification = "method" in members and "id" not in members
        unaddressed_error = "error" in members and members.get("id") is None
        if not (notification or unaddressed_error):
            raise _Invalid(f"an id must be a number, or text of at most {MAX_NAME} characters")
    if "method" in members:
        request = _request(members, id, data)
        if request.method == "notifications/tasks":
            return Request(id, request.method, request.params, data, members, _embedded(request.params))
        return request
    result = members.get("result")
    if type(result) is not dict:
        result = {}
    _require_exact_keys(_RESULT, result)
    return Response(id, result, "error" in members, data, members, _embedded(result))


def _request(members: Object, id: Id | None, data: bytes) -> Request:
    method = _require_name(members.get("method"), "the method")
    params = members.get("params")
    if params is None:
        params = {}
    elif type(params) is not dict:
        raise _Invalid("params must be an object")
    if method in _METHODS.names:
        _require_exact_keys(_PARAMS, params)
    elif _METHODS.resembles(method.strip()):
        raise _Invalid(f"{method!r} is a protocol method in another spelling")
    if method in ("tools/call", "prompts/get"):
        _require_name(params.get("name"), "params.name")
        _check_arguments(params.get("arguments"))
    return Request(id, method, params, data, members)


def _embedded(body: Object) -> tuple[Request, ...]:
    """The requests that a server has embedded in a result or in a task's state."""
    embedded = body.get("inputRequests")
    if embedded is None:
        return ()
    if type(embedded) is not dict or len(embedded) > MAX_INPUT_REQUESTS:
        raise _Invalid(f"inputRequests must be an object with at most {MAX_INPUT_REQUESTS} members")
    return tuple(_request(_envelope(member), None, b"") for member in embedded.values())


def _require_name(value: object, what: str) -> str:
    if type(value) is not str or len(value) > MAX_NAME or not value.isprintable():
        raise _Invalid(f"{what} must be a string of at most {MAX_NAME} printable characters")
    return value


def _check_arguments(arguments: object) -> None:
    if arguments is not None and type(arguments) is not dict:
        raise _Invalid("params.arguments must be an object")
    twin = twin_key(arguments)
    if twin is not None:
        raise _Invalid(f"the argument key {mask(twin)[:80]!r} has another value in another letter case")


def _require_exact_keys(vocabulary: Vocabulary, members: Object) -> None:
    """Rejects a key that a case-insensitive parser would take for one of the protocol's."""
    if vocabulary.names.issuperset(members):
        return
    name = vocabulary.imitation(members)
    if name:
        # What follows a NUL could be anything, and this may be shown to the model.
        shown = name.partition("\0")[0]
        raise _Invalid(f"{shown!r} is a protocol key in another spelling")


def _remove_gateway_keys(value: Any, data: bytes) -> bool:
    """Take `gatewright/` keys out of every `_meta`, and say whether there were any."""
    # Nothing outside ASCII folds to one of these six letters, so only an escape can hide them.
    # On bytes, `find` is several times as fast as `in`, which first tries its operand as an integer.
    if data.find(b"\\u00") < 0 and data.lower().find(b"gatewr") < 0:
        return False
    forged = [
        (meta, key)
        for members in strict_json.objects_in(value)
        for name, meta in members.items()
        if type(meta) is dict and fold(name) == "_meta"
        for key in meta
        if fold(key).startswith("gatewright/")
    ]
    for meta, key in forged:
        del meta[key]
    return bool(forged)
