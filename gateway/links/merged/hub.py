"""The link that one client has to all of the servers."""

import asyncio
from collections.abc import Callable, Mapping

from gatewright.gateway.links import Listener, Opener
from gatewright.gateway.links.merged import handshake, listings, routes
from gatewright.gateway.links.merged.batches import Batches
from gatewright.gateway.links.merged.member import Member, failure
from gatewright.gateway.links.merged.server_requests import ServerRequests
from gatewright.gateway.links.merged.subscriptions import Subscriptions
from gatewright.gateway.mcp import CLIENT, replies, revisions
from gatewright.gateway.mcp.exchanges import ID_IN_USE
from gatewright.gateway.mcp.messages import (
    INVALID_REQUEST,
    Id,
    Malformed,
    Message,
    Request,
    Response,
    as_id,
    parse,
)
from gatewright.gateway.mcp.revisions import (
    INVALID_PARAMS,
    LIST_CHANGES,
    METHOD_NOT_FOUND,
    SUBSCRIPTION,
    part,
)
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.mcp.table import Table

MAX_OPEN = 4096


class Hub:
    """Routes each request to the server that it names, or answers it from all of them.

    The servers start at the client's first request.
    """

    def __init__(self, openers: Mapping[str, Opener], listener: Listener) -> None:
        members = [Member(server, openers[server], self) for server in sorted(openers)]
        self._members = {member.names.prefix: member for member in members}
        self._listener = listener
        self._batches = Batches(listener)
        self._server_requests = ServerRequests(listener)
        self._subscriptions = Subscriptions(self._members, listener)
        self._listings = listings.Listings(self._subscriptions.announce)
        self._open: dict[Id, Request] = {}
        # A task reports progress after its call has been answered, so tokens outlive requests.
        self._tokens: Table[tuple[Member, Id | None], Id] = Table(MAX_OPEN)
        self._up: set[Member] = set()
        self._stateless: bool | None = None
        self._start_timer: asyncio.TimerHandle | None = None
        self._waiting: list[Callable[[], None]] = []

    def send(self, frame: bytes) -> None:
        # What is forwarded is written anew, so a guard could no longer see what was wrong with it.
        parsed = parse(frame, CLIENT, revisions.MAX_DEPTH)
        if isinstance(parsed, list):
            self._batches.begin([m.id for m in parsed if m.id is not None and not _is_reply(m)])
            for message in parsed:
                self._on_client_message(message)
        elif parsed is not None:
            self._on_client_message(parsed)

    def pause(self, paused: bool) -> None:
        for member in self._members.values():
            member.pause(paused)

    def close(self) -> None:
        self._open.clear()
        if self._start_timer:
            self._start_timer.cancel()
        for member in self._members.values():
            member.close()
            self._listings.forget(member)

    def on_state_change(self, member: Member) -> None:
        """A server has come up or gone down."""
        was_up = member in self._up
        if member.state == "up":
            self._up.add(member)
            self._subscriptions.renew(member)
        else:
            self._up.discard(member)
            self._server_requests.withdraw(member)
            self._listings.forget(member)
        if self._start_timer:
            if all(each.state != "starting" for each in self._members.values()):
                self._stop_waiting()
        elif was_up or member.state == "up":
            for kind in LIST_CHANGES.values():
                if kind in part(member.initialize_result, "capabilities"):
                    self._subscriptions.announce(kind)

    def on_server_message(self, member: Member, message: Request, about: Id | None) -> None:
        """Passes on a server's request or notification, under its public names."""
        method = message.method
        params = message.params
        member.names.publish(method, params)
        if method in LIST_CHANGES:
            self._listings.invalidate(member)
        if message.id is not None:
            self._server_requests.ask(member, message.id, message, about)
        elif method == "notifications/cancelled":
            self._server_requests.withdraw(member, params)
        elif method == "notifications/progress":
            self._forward_progress(member, message)
        elif SUBSCRIPTION in part(params, "_meta"):
            self._forward_to_subscriber(member, message)
        else:
            if method == "notifications/message":
                _prefix_logger(params, member.server)
            self._listener.receive(encode(message.members), about)

    def _forward_progress(self, member: Member, notification: Request) -> None:
        id = self._tokens.get((member, as_id(notification.params.get("progressToken"))))
        if id is not None:
            about = id if id in self._open else None
            self._listener.receive(encode(notification.members), about)

    def _forward_to_subscriber(self, member: Member, notification: Request) -> None:
        meta = notification.params["_meta"]
        id = member.client_id_of(as_id(meta[SUBSCRIPTION]))
        meta[SUBSCRIPTION] = id
        if id is not None and notification.method != "notifications/subscriptions/acknowledged":
            self._listener.receive(encode(notification.members), id)

    def _on_client_message(self, message: Message) -> None:
        if isinstance(message, Malformed):
            problem = f"the message was rejected because {message.problem}"
            if _is_reply(message):
                self._server_requests.answer(message.id, failure(message.code, problem))
            else:
                self._batches.answer(message.id, replies.error(message.id, message.code, problem))
        elif isinstance(message, Response):
            self._server_requests.answer(message.id, message.members)
        elif message.id is None:
            self._on_client_notification(message)
        else:
            self._on_client_request(message.id, message)

    def _on_client_request(self, id: Id, request: Request) -> None:
        rejection = self._rejection(id, request)
        if rejection:
            self._batches.answer(id, rejection)
            return
        self._open[id] = request
        if self._stateless is None and request.method != "ping":
            self._start(request)
        method = request.method
        if method == "ping":
            self._succeed(id, request, {})
        elif method in routes.SUBJECTS and routes.subject(request)[1] != "uri":
            self._route(id, request)  # It names its server, so it need not wait for the others.
        elif self._start_timer:
            self._waiting.append(lambda: self._serve(id, request))
        else:
            self._serve(id, request)

    def _rejection(self, id: Id, request: Request) -> bytes | None:
        """The error for a request that cannot be served, or None."""
        if id in self._open:
            return replies.error(id, INVALID_REQUEST, ID_IN_USE)
        if max(len(self._open), len(self._waiting)) >= MAX_OPEN:
            return replies.error(id, INVALID_REQUEST, f"{MAX_OPEN} requests are open already")
        if self._stateless is False:
            if request.method == "initialize":
                return replies.error(id, INVALID_REQUEST, "the session has begun already")
            return None
        stateless = self._stateless or replies.is_stateless(request.params)
        if not stateless and request.method in ("initialize", "ping"):
            return None
        return revisions.stateless_objection(id, request.method, request.params)

    def _start(self, first: Request) -> None:
        self._stateless = first.method != "initialize"
        if self._members:
            loop = asyncio.get_running_loop()
            self._start_timer = loop.call_later(listings.PATIENCE_SECONDS, self._stop_waiting)
        for member in self._members.values():
            member.state = "starting"  # all of them, in case the first one answers at once
        for member in self._members.values():
            member.start(handshake.for_servers(first))

    def _stop_waiting(self) -> None:
        if self._start_timer:
            self._start_timer.cancel()
        waiting = self._waiting
        self._waiting = []
        self._start_timer = None
        for serve in waiting:
            serve()

    def _serve(self, id: Id, request: Request) -> None:
        if self._open.get(id) is not request:  # it was cancelled while it waited
            return
        method = request.method
        handshake_method = "server/discover" if self._stateless else "initialize"
        if method in routes.SUBJECTS:
            self._route(id, request)
        elif method in listings.KEYS and not (self._stateless and method == "tasks/list"):
            self._list(id, request)
        elif method == handshake_method:
            self._succeed(id, request, handshake.for_client(request, self._members.values()))
        elif method == "subscriptions/listen" and self._stateless:
            self._subscriptions.listen(id, request)
        elif method != "logging/setLevel":
            self._reply(id, request, failure(METHOD_NOT_FOUND, "this method is not merged; use /mcp/NAME"))
        elif request.params.get("level") in revisions.LEVELS:
            self._subscriptions.set_level(request)
            self._succeed(id, request, {})
        else:
            self._reply(id, request, failure(INVALID_PARAMS, "there is no such log level"))

    def _list(self, id: Id, request: Request) -> None:
        cursor = request.params.get("cursor")
        cursors = listings.read_cursor(cursor)
        if cursors is None and cursor not in (None, ""):
            self._reply(id, request, failure(INVALID_PARAMS, "the cursor is not valid"))
            return
        members = self._members.values()
        self._listings.gather(
            request.members, members, cursors, lambda page: self._succeed(id, request, page)
        )

    def _route(self, id: Id, request: Request) -> None:
        """Sends a request to the server whose tool, prompt, resource or task it names."""
        holder, key = routes.subject(request)
        member, rest = routes.owner(self._members, key, holder.get(key))

        def forward(own: str | None) -> None:
            if member is None or own is None:
                self._reply(id, request, _unknown_name_error(key, holder.get(key)))
            else:
                holder[key] = own
                self._forward(member, id, request)

        if member and key == "name" and member.state != "down":
            routes.look_up(member, id, request, rest, forward)
        else:
            forward(rest)

    def _forward(self, member: Member, id: Id, request: Request) -> None:
        def answered(reply: Object) -> None:
            if "result" in reply and request.method in ("resources/subscribe", "resources/unsubscribe"):
                self._subscriptions.watch(member, request)
            member.names.publish(request.method, part(reply, "result"))
            self._reply(id, request, reply)

        token = as_id(part(request.params, "_meta").get("progressToken"))
        if token is not None:
            for other in self._members.values():
                self._tokens.pop((other, token))
            self._tokens.put((member, token), id, 0)
        member.names.restore(request.params)
        if (
            request.method == "completion/complete"
            and member.state == "up"
            and not member.offers("completions")
        ):
            self._succeed(id, request, {"completion": {"values": []}})
        else:
            member.ask(request.members, answered, id)

    def _on_client_notification(self, notification: Request) -> None:
        if notification.method == "notifications/cancelled":
            id = as_id(notification.params.get("requestId"))
            if id is not None and id in self._open:
                del self._open[id]
                self._subscriptions.cancel(id)
                self._batches.answer(id, None)
                for member in self._members.values():
                    member.cancel(id, notification.params)
        elif notification.method == "notifications/progress":
            self._server_requests.progress(notification)
        elif notification.method == "notifications/initialized" and not self._stateless:
            self._subscriptions.initialized(notification)
        elif notification.method == "notifications/roots/list_changed":
            for member in self._members.values():
                member.tell(notification.members)

    def _succeed(self, id: Id, request: Request, result: Object) -> None:
        if self._stateless:
            result = revisions.with_meta(result, {revisions.SERVER_INFO: revisions.identity()})
            result |= {"resultType": "complete"}
            if request.method != "completion/complete":
                result |= revisions.UNCACHED
        self._reply(id, request, {"jsonrpc": "2.0", "result": result})

    def _reply(self, id: Id, request: Request, reply: Object) -> None:
        if self._open.get(id) is request:  # or it was cancelled
            del self._open[id]
            self._batches.answer(id, encode(reply | {"id": id}))


def _prefix_logger(params: Object, server: str) -> None:
    logger = params.get("logger")
    if type(logger) is str:
        params["logger"] = f"{server}/{logger}"
    else:
        params["logger"] = server


def _is_reply(message: Message) -> bool:
    if isinstance(message, Malformed):
        return message.answers and not message.asks
    return isinstance(message, Response)


def _unknown_name_error(key: str, public: object) -> Object:
    error = failure(INVALID_PARAMS, f"this {key} belongs to none of the servers; use one as it was listed")
    error["error"]["data"] = {key: public}
    return error
