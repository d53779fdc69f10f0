"""The servers' requests to the client, under ids and progress tokens that cannot clash."""

import itertools

from msgspec import Struct

from gatewright.gateway.links import Listener
from gatewright.gateway.links.merged.member import Member
from gatewright.gateway.mcp import revisions
from gatewright.gateway.mcp.messages import Id, Request, as_id
from gatewright.gateway.mcp.revisions import part
from gatewright.gateway.mcp.strict_json import Object, encode


class _Question(Struct):
    member: Member
    id: Id
    token: object
    about: Id | None


class Questions:
    """Each server's guard limits how many of its requests may be open."""

    def __init__(self, listener: Listener) -> None:
        self._listener, self._numbers = listener, itertools.count(1)
        self._open: dict[Id | None, _Question] = {}

    def ask(self, member: Member, id: Id, request: Request, about: Id | None) -> None:
        public, meta = next(self._numbers), part(request.params, "_meta")
        self._open[public] = _Question(member, id, meta.get("progressToken"), about)
        if "progressToken" in meta:
            meta["progressToken"] = public
        self._listener.receive(encode(request.members | {"id": public}), about)

    def answer(self, public: Id | None, reply: Object) -> None:
        if question := self._open.pop(public, None):
            question.member.names.restore(part(reply, "result"))
            question.member.tell(reply | {"id": question.id})

    def progress(self, notice: Request) -> None:
        question = self._open.get(as_id(notice.params.get("progressToken")))
        if question and question.token is not None:
            question.member.tell(
                notice.members | {"params": notice.params | {"progressToken": question.token}}
            )

    def withdraw(self, member: Member, params: Object | None = None) -> None:
        """The one that a server's cancellation names, or all of that server's."""
        for public, question in list(self._open.items()):
            if question.member is member and (params is None or params.get("requestId") == question.id):
                del self._open[public]
                frame = revisions.notification(
                    "notifications/cancelled", (params or {}) | {"requestId": public}
                )
                self._listener.receive(frame, question.about)
