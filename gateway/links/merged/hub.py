"""One client's link to all of the servers."""

import asyncio
from collections.abc import Callable, Mapping

from gatewright.gateway.links import Listener, Opener
from gatewright.gateway.links.merged import greeting, listings, routes
from gatewright.gateway.links.merged.batches import Batches
from gatewright.gateway.links.merged.member import Member, failure
from gatewright.gateway.links.merged.questions import Questions
from gatewright.gateway.links.merged.standing import Standing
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
    def __init__(self, openers: Mapping[str, Opener], listener: Listener) -> None:
        members = [Member(server, openers[server], self) for server in sorted(openers)]
        self._members = {member.names.prefix: member for member in members}
        self._listener, self._batches = listener, Batches(listener)
        self._questions, self._standing = Questions(listener), Standing(self._members, listener)
        self._listings = listings.Listings(self._standing.announce)
        self._open: dict[Id, Request] = {}
        # A task reports progress after its call has been answered, so tokens outlive requests.
        self._tokens: Table[tuple[Member, Id | None], Id] = Table(MAX_OPEN)
        self._up: set[Member] = set()
        self._stateless: bool | None = None
        self._starting: asyncio.TimerHandle | None = None
        self._waiting: list[Callable[[], None]] = []

    def send(self, frame: bytes) -> None:
        # What is forwarded is written anew, so a guard could no longer see what was wrong with it.
        parsed = parse(frame, CLIENT, revisions.MAX_DEPTH)
        if isinstance(parsed, list):
            self._batches.begin([m.id for m in parsed if m.id is not None and not _is_answer(m)])
            for message in parsed:
                self._message(message)
        elif parsed is not None:
            self._message(parsed)

    def pause(self, paused: bool) -> None:
        for member in self._members.values():
            member.pause(paused)

    def close(self) -> None:
        self._open.clear()
        if self._starting:
            self._starting.cancel()
        for member in self._members.values():
            member.close()
            self._listings.forget(member)

    def changed(self, member: Member) -> None:
        was_up = member in self._up
        if member.state == "up":
            self._up.add(member)
            self._standing.renew(member)
        else:
            self._up.discard(member)
            self._questions.withdraw(member)
            self._listings.forget(member)
        if self._starting:
            if all(each.state != "starting" for each in self._members.values()):
                self._stop_waiting()
        elif was_up or member.state == "up":
            for kind in LIST_CHANGES.values():
                if kind in part(member.hello, "capabilities"):
                    self._standing.announce(kind)

    def heard(self, member: Member, message: Request, about: Id | None) -> None:
        method, params = message.method, message.params
        member.names.publish(method, params)
        if method in LIST_CHANGES:
            self._listings.outdate(member)
        if message.id is not None:
            self._questions.ask(member, message.id, message, about)
        elif method == "notifications/cancelled":
            self._questions.withdraw(member, params)
        elif method == "notifications/progress":
            if (id := self._tokens.get((member, as_id(params.get("progressToken"))))) is not None:
                self._listener.receive(encode(message.members), id if id in self._open else None)
        elif SUBSCRIPTION in (meta := part(params, "_meta")):
            meta[SUBSCRIPTION] = id = member.serves(as_id(meta[SUBSCRIPTION]))
            if id is not None and method != "notifications/subscriptions/acknowledged":
                self._listener.receive(encode(message.members), id)
        else:
            if method == "notifications/message":
                logger = params.get("logger")
                params["logger"] = f"{member.server}/{logger}" if type(logger) is str else member.server
            self._listener.receive(encode(message.members), about)

    def _message(self, message: Message) -> None:
        if isinstance(message, Malformed):
            problem = f"the message was rejected because {message.problem}"
            if _is_answer(message):
                self._questions.answer(message.id, failure(message.code, problem))
            else:
                self._batches.answer(message.id, replies.error(message.id, message.code, problem))
        elif isinstance(message, Response):
            self._questions.answer(message.id, message.members)
        elif message.id is None:
            self._notification(message)
        else:
            self._request(message.id, message)

    def _request(self, id: Id, request: Request) -> None:
        if objection := self._objection(id, request):
            self._batches.answer(id, objection)
            return
        self._open[id] = request
        if self._stateless is None and request.method != "ping":
            self._start(request)
        method = request.method
        if method == "ping":
            self._succeed(id, request, {})
        elif method in routes.SUBJECTS and routes.subject(request)[1] != "uri":
            self._route(id, request)  # It names its server, so it need not wait for the others.
        elif self._starting:
            self._waiting.append(lambda: self._serve(id, request))
        else:
            self._serve(id, request)

    def _objection(self, id: Id, request: Request) -> bytes | None:
        if id in self._open:
            return replies.error(id, INVALID_REQUEST, ID_IN_USE)
        if max(len(self._open), len(self._waiting)) >= MAX_OPEN:
            return replies.error(id, INVALID_REQUEST, f"{MAX_OPEN} requests are open already")
        if self._stateless is False:
            again = request.method == "initialize"
            return replies.error(id, INVALID_REQUEST, "the session has begun already") if again else None
        stateless = self._stateless or replies.is_stateless(request.params)
        if not stateless and request.method in ("initialize", "ping"):
            return None
        return revisions.stateless_objection(id, request.method, request.params)

    def _start(self, first: Request) -> None:
        self._stateless = first.method != "initialize"
        if self._members:
            loop = asyncio.get_running_loop()
            self._starting = loop.call_later(listings.PATIENCE_SECONDS, self._stop_waiting)
        for member in self._members.values():
            member.state = "starting"  # all of them, in case the first one answers at once
        for member in self._members.values():
            member.start(greeting.for_servers(first))

    def _stop_waiting(self) -> None:
        if self._starting:
            self._starting.cancel()
        waiting, self._waiting, self._starting = self._waiting, [], None
        for serve in waiting:
            serve()

    def _serve(self, id: Id, request: Request) -> None:
        method = request.method
        if self._open.get(id) is not request:
            return
        if method in routes.SUBJECTS:
            self._route(id, request)
        elif method in listings.KEYS and not (self._stateless and method == "tasks/list"):
            self._list(id, request)
        elif method == ("server/discover" if self._stateless else "initialize"):
            self._succeed(id, request, greeting.for_client(request, self._members.values()))
        elif method == "subscriptions/listen" and self._stateless:
            self._standing.listen(id, request)
        elif method != "logging/setLevel":
            self._reply(id, request, failure(METHOD_NOT_FOUND, "this method is not merged; use /mcp/NAME"))
        elif request.params.get("level") in revisions.LEVELS:
            self._standing.set_level(request)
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
        holder, key = routes.subject(request)
        member, rest = routes.owner(self._members, key, holder.get(key))

        def forward(own: str | None) -> None:
            if member is None or own is None:
                self._reply(id, request, _unknown(key, holder.get(key)))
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
                self._standing.watch(member, request)
            member.names.publish(request.method, part(reply, "result"))
            self._reply(id, request, reply)

        if (token := as_id(part(request.params, "_meta").get("progressToken"))) is not None:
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

    def _notification(self, notice: Request) -> None:
        if notice.method == "notifications/cancelled":
            if (id := as_id(notice.params.get("requestId"))) is not None and id in self._open:
                del self._open[id]
                self._standing.cancel(id)
                self._batches.answer(id, None)
                for member in self._members.values():
                    member.cancel(id, notice.params)
        elif notice.method == "notifications/progress":
            self._questions.progress(notice)
        elif notice.method == "notifications/initialized" and not self._stateless:
            self._standing.initialized(notice)
        elif notice.method == "notifications/roots/list_changed":
            for member in self._members.values():
                member.tell(notice.members)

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


def _is_answer(message: Message) -> bool:
    if isinstance(message, Malformed):
        return message.answers and not message.asks
    return isinstance(message, Response)


def _unknown(key: str, public: object) -> Object:
    error = failure(INVALID_PARAMS, f"this {key} belongs to none of the servers; use one as it was listed")
    error["error"]["data"] = {key: public}
    return error
