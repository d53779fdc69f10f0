"""Translates between a stateless client (2026-07-28) and a server that uses the handshake.

A request from the server becomes an `input_required` result for the client. The call is then parked: it stays
open at the server until the client's retry brings the answer.
"""

import asyncio
import itertools
import secrets
from dataclasses import dataclass, field

from gatewright.gateway.links import Link, Listener
from gatewright.gateway.links.bridge.subscriptions import Subscriptions
from gatewright.gateway.mcp import CLIENT, SERVER, Frame, replies, retries, revisions
from gatewright.gateway.mcp.messages import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    MAX_INPUT_REQUESTS,
    Id,
    Malformed,
    Message,
    Request,
    Response,
    as_id,
    parse,
)
from gatewright.gateway.mcp.revisions import (
    CAPABILITIES,
    CLIENT_INFO,
    INVALID_PARAMS,
    LEVELS,
    LOG_LEVEL,
    MAX_DEPTH,
    SERVER_INFO,
    UNCACHED,
    VERSION,
    part,
    with_meta,
)
from gatewright.gateway.mcp.strict_json import Object, encode

PARKED_SECONDS = 600.0
MAX_PARKED = 256

_REQUIRED_CAPABILITY = {"sampling/createMessage": "sampling", "elicitation/create": "elicitation"}
_CACHEABLE = (
    *("server/discover", "tools/list", "prompts/list"),
    *("resources/list", "resources/templates/list", "resources/read"),
)
_OLD_NOT_FOUND = -32002


@dataclass
class _Call:
    """A client's request that is open at the server."""

    number: int  # its id and progress token at the server, which outlive the client's
    request: Request  # the latest, if there were retries
    questions: dict[str, Request] = field(default_factory=dict)
    state: str = ""  # set while it is parked
    expiry: asyncio.TimerHandle | None = None
    reply: Response | None = None  # one that came while it was parked

    @property
    def meta(self) -> Object:
        return part(self.request.params, "_meta")


class Translator:
    def __init__(self, link: Link, listener: Listener, initialize_result: Object) -> None:
        self._link = link
        self._listener = listener
        self._initialize_result = initialize_result
        self._numbers = itertools.count(1)
        self._calls: dict[Id | None, _Call] = {}
        self._parked: dict[str, _Call] = {}
        self._subscriptions = Subscriptions(
            listener, self._send_request, part(initialize_result, "capabilities")
        )
        self._log_level_unset = "logging" in part(initialize_result, "capabilities")

    def send(self, frame: bytes) -> None:
        message = parse(frame, CLIENT, MAX_DEPTH)
        match message:
            case Request() if message.id is not None:
                self._on_client_request(message.id, message)
            case Request(method="notifications/cancelled"):
                self._cancel(as_id(message.params.get("requestId")))
            case Request():
                self._link.send(frame)
            case list():
                for member in message:
                    if isinstance(member, Request) and member.id is not None:
                        self._refuse(member.id, INVALID_REQUEST, "stateless requests cannot be batched")

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        parsed = parse(frame, SERVER, MAX_DEPTH)
        if isinstance(parsed, Malformed) and parsed.id is None:
            self._listener.receive(frame)  # for the relay to report
        elif isinstance(parsed, list):
            for message in parsed:
                self._on_server_message(message, about)
        elif parsed is not None:
            self._on_server_message(parsed, about)

    def close(self) -> None:
        for call in list(self._parked.values()):
            self._unpark(call)

    def _on_client_request(self, id: Id, request: Request) -> None:
        error = revisions.stateless_objection(id, request.method, request.params)
        if error:
            self._listener.receive(error, id)
        elif request.method == "server/discover":
            self._listener.receive(
                revisions.result(id, self._stateless_result(request, self._discovery())), id
            )
        elif request.method == "subscriptions/listen":
            self._subscriptions.open(id, part(request.params, "notifications"))
        elif "requestState" in request.params:
            self._resume(id, request)
        else:
            self._begin(_Call(next(self._numbers), request))

    def _discovery(self) -> Object:
        capabilities = {
            k: v for k, v in part(self._initialize_result, "capabilities").items() if k != "tasks"
        }
        result = {"supportedVersions": [revisions.STATELESS], "capabilities": capabilities}
        if "instructions" in self._initialize_result:
            result["instructions"] = self._initialize_result["instructions"]
        return result

    def _begin(self, call: _Call) -> None:
        if self._log_level_unset and LOG_LEVEL in call.meta:
            self._log_level_unset = False
            self._send_request(
                "logging/setLevel", {"level": LEVELS[0]}
            )  # each request's own level is applied here
        meta = {
            k: v for k, v in call.meta.items() if k not in (VERSION, CAPABILITIES, CLIENT_INFO, LOG_LEVEL)
        }
        if "progressToken" in meta:
            meta["progressToken"] = call.number
        params = {k: v for k, v in call.request.params.items() if k not in ("_meta", "inputResponses")}
        if meta:
            params = with_meta(params, meta)
        self._calls[call.number] = call
        self._link.send(encode(call.request.members | {"id": call.number, "params": params}))

    def _resume(self, id: Id, retry: Request) -> None:
        """Continues a parked call with the answers in the client's retry."""
        state = retry.params["requestState"]
        call = None
        if type(state) is str:
            call = self._parked.get(state)
        if call is None or _retry_key(call.request) != _retry_key(retry):
            self._refuse(id, INVALID_PARAMS, "this requestState has expired, or belongs to another request")
            return
        self._unpark(call)
        call.request = retry
        if call.reply:
            self._finish(call, call.reply)
            return
        for key, answer in part(retry.params, "inputResponses").items():
            if type(answer) is dict and (question := call.questions.pop(key, None)):
                self._link.send(encode({"jsonrpc": "2.0", "id": question.id, "result": answer}))
        if call.questions:
            self._park(call)

    def _cancel(self, id: Id | None) -> None:
        if id is not None:
            self._subscriptions.cancel(id)
        for call in list(self._calls.values()):
            if call.request.id == id and not call.state:
                self._abandon(call)

    def _abandon(self, call: _Call) -> None:
        """Cancels a call at the server, and fails the server's requests that belong to it."""
        self._unpark(call)
        del self._calls[call.number]
        for question in call.questions.values():
            self._link.send(replies.error(question.id, INTERNAL_ERROR, "the client did not answer"))
        if call.reply is None:
            self._link.send(revisions.notification("notifications/cancelled", {"requestId": call.number}))

    def _on_server_message(self, message: Message, about: Id | None) -> None:
        if isinstance(message, Request):
            if message.id is None:
                self._on_server_notification(message, about)
            else:
                self._on_server_request(message.id, message, about)
        elif isinstance(message, Response):
            call = self._calls.get(message.id)
            if call:
                self._finish(call, message)
        elif message.answers:
            problem = f"the server's reply was rejected because {message.problem}"
            self.receive(replies.error(message.id, INTERNAL_ERROR, problem))
        elif message.asks and message.id is not None:
            self._link.send(replies.error(message.id, message.code, message.problem))

    def _finish(self, call: _Call, reply: Response) -> None:
        """Passes the server's reply on, or keeps it for the retry if the call is parked."""
        if call.state:
            call.reply = reply
            return
        del self._calls[call.number]
        members: Object = reply.members | {"id": call.request.id}
        if not reply.failed:
            members["result"] = self._stateless_result(call.request, reply.result)
        elif call.request.method == "resources/read" and part(members, "error").get("code") == _OLD_NOT_FOUND:
            members["error"] |= {"code": INVALID_PARAMS}
        self._listener.receive(encode(members), call.request.id)

    def _stateless_result(self, request: Request, result: Object) -> Object:
        if request.method in _CACHEABLE:
            result = UNCACHED | result
        result = result | {"resultType": "complete"}
        info = part(self._initialize_result, "serverInfo")
        if info:
            return with_meta(result, {SERVER_INFO: info})
        return result

    def _on_server_notification(self, notification: Request, about: Id | None) -> None:
        params = notification.params
        if (
            notification.method in revisions.LIST_CHANGES
            or notification.method == "notifications/resources/updated"
        ):
            self._subscriptions.publish(notification)
        elif notification.method == "notifications/progress":
            self._on_progress(notification)
        elif notification.method == "notifications/cancelled":
            for call in self._calls.values():
                call.questions = {k: q for k, q in call.questions.items() if q.id != params.get("requestId")}
        else:
            cause = self._causing_call(about)
            if cause and not cause.state and _passes_log_level(notification, cause.meta):
                self._listener.receive(notification.data, cause.request.id)

    def _on_progress(self, notification: Request) -> None:
        call = self._calls.get(as_id(notification.params.get("progressToken")))
        if call is None or call.state:
            return
        token = call.meta.get("progressToken")
        if token is not None:
            frame = revisions.notification(
                notification.method, notification.params | {"progressToken": token}
            )
            self._listener.receive(frame, call.request.id)

    def _on_server_request(self, id: Id, question: Request, about: Id | None) -> None:
        call = self._causing_call(about)
        if question.method == "ping":
            self._link.send(revisions.result(id, {}))
        elif call is None or call.request.method not in retries.METHODS:
            problem = "a stateless client can be asked only during a call, and it must be clear which"
            self._link.send(replies.error(id, INTERNAL_ERROR, problem))
        elif _REQUIRED_CAPABILITY.get(question.method) not in part(call.meta, CAPABILITIES):
            self._link.send(replies.error(id, revisions.METHOD_NOT_FOUND, "the client does not offer this"))
        elif len(call.questions) >= MAX_INPUT_REQUESTS:
            self._link.send(replies.error(id, INTERNAL_ERROR, "too many requests wait for the client"))
        else:
            call.questions[str(next(self._numbers))] = question
            if not call.state:
                self._park(call)

    def _causing_call(self, about: Id | None) -> _Call | None:
        """The call that caused a server's message.

        Open calls may be different clients', so if several could have, it is None.
        """
        if about is not None:
            return self._calls.get(about)
        calls = [c for c in self._calls.values() if c.request.method in retries.METHODS and c.reply is None]
        if len(calls) == 1:
            return calls[0]
        return None

    def _park(self, call: _Call) -> None:
        """Answers the client with `input_required`, and keeps the call open for its retry."""
        if len(self._parked) >= MAX_PARKED:
            self._abandon(next(iter(self._parked.values())))
        call.state = secrets.token_hex(16)
        call.expiry = asyncio.get_running_loop().call_later(PARKED_SECONDS, self._abandon, call)
        self._parked[call.state] = call
        asked = {key: {"method": q.method, "params": q.params} for key, q in call.questions.items()}
        result = {"resultType": "input_required", "inputRequests": asked, "requestState": call.state}
        frame = encode({"jsonrpc": "2.0", "id": call.request.id, "result": result})
        self._listener.receive(frame, call.request.id)

    def _unpark(self, call: _Call) -> None:
        self._parked.pop(call.state, None)
        call.state = ""
        if call.expiry:
            call.expiry.cancel()

    def _send_request(self, method: str, params: Object) -> None:
        """Sends a request whose reply nobody waits for."""
        self._link.send(revisions.request(next(self._numbers), method, params))

    def _refuse(self, id: Id, code: int, problem: str) -> None:
        self._listener.receive(replies.error(id, code, problem), id)


def _retry_key(request: Request) -> list[object]:
    """What a retry must share with the request that it repeats."""
    params = request.params
    return [request.method, params.get("name"), params.get("uri"), params.get("arguments") or {}]


def _passes_log_level(notification: Request, meta: Object) -> bool:
    if notification.method != "notifications/message":
        return True
    threshold = meta.get(LOG_LEVEL)
    level = notification.params.get("level")
    return threshold in LEVELS and level in LEVELS[LEVELS.index(threshold) :]
