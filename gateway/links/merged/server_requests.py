"""Passes the servers' requests to the client, under ids and progress tokens that cannot clash."""

import itertools

from msgspec import Struct

from gatewright.gateway.links import Listener
from gatewright.gateway.links.merged.member import Member
from gatewright.gateway.mcp import revisions
from gatewright.gateway.mcp.messages import Id, Request, as_id
from gatewright.gateway.mcp.revisions import part
from gatewright.gateway.mcp.strict_json import Object, encode


class _OpenRequest(Struct):
    member: Member
    id: Id
    token: object
    about: Id | None


class ServerRequests:
    """The servers' requests that wait for the client. Each server's guard limits how many may be open."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._numbers = itertools.count(1)
        self._open: dict[Id | None, _OpenRequest] = {}

    def ask(self, member: Member, id: Id, request: Request, about: Id | None) -> None:
        public = next(self._numbers)
        meta = part(request.params, "_meta")
        self._open[public] = _OpenRequest(member, id, meta.get("progressToken"), about)
        if "progressToken" in meta:
            meta["progressToken"] = public
        self._listener.receive(encode(request.members | {"id": public}), about)

    def answer(self, public: Id | None, reply: Object) -> None:
        open_request = self._open.pop(public, None)
        if open_request:
            open_request.member.names.restore(part(reply, "result"))
            open_request.member.tell(reply | {"id": open_request.id})

    def progress(self, notification: Request) -> None:
        open_request = self._open.get(as_id(notification.params.get("progressToken")))
        if open_request and open_request.token is not None:
            open_request.member.tell(
                notification.members | {"params": notification.params | {"progressToken": open_request.token}}
            )

    def withdraw(self, member: Member, params: Object | None = None) -> None:
        """Cancels the request that `params` names, or with no `params` all of that server's."""
        for public, open_request in list(self._open.items()):
            if open_request.member is member and (
                params is None or params.get("requestId") == open_request.id
            ):
                del self._open[public]
                frame = revisions.notification(
                    "notifications/cancelled", (params or {}) | {"requestId": public}
                )
                self._listener.receive(frame, open_request.about)
