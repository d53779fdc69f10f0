"""Keeps the client's subscriptions and log level, to repeat them to a server that starts later or again."""

from collections.abc import Mapping

from gatewright.gateway.links import Listener
from gatewright.gateway.links.merged import routes
from gatewright.gateway.links.merged.member import Member
from gatewright.gateway.mcp import revisions
from gatewright.gateway.mcp.messages import Id, Request
from gatewright.gateway.mcp.revisions import LIST_CHANGES, SUBSCRIPTION, items, part
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.mcp.table import Table

MAX_WATCHED = 4096

_NAMED = {"resourceSubscriptions": "uri", "taskIds": "taskId"}


class Subscriptions:
    def __init__(self, members: Mapping[str, Member], listener: Listener) -> None:
        self._members = members
        self._listener = listener
        self._initialized: Object | None = None
        self._level: Object | None = None
        self._watched: Table[tuple[Member, str], tuple[Member, Object]] = Table(MAX_WATCHED, 4 << 20)
        self._listens: dict[Id, Request] = {}

    def initialized(self, notification: Request) -> None:
        self._initialized = notification.members
        for member in self._members.values():
            member.tell(notification.members)

    def set_level(self, request: Request) -> None:
        self._level = request.members
        for member in self._members.values():
            if member.offers("logging"):
                member.ask(request.members, _ignore)

    def watch(self, member: Member, request: Request) -> None:
        """Note a `resources/subscribe` or `unsubscribe` that the server has accepted."""
        key = (member, request.params["uri"])
        self._watched.pop(key)
        if request.method == "resources/subscribe":
            self._watched.put(key, (member, request.members), len(request.data))

    def listen(self, id: Id, request: Request) -> None:
        wanted = part(request.params, "notifications")
        agreed = _list_changes(wanted)
        for field, key in _NAMED.items():
            known = [n for n in items(wanted, field, str) if routes.owner(self._members, key, n)[0]]
            if known:
                agreed[field] = known
        self._listens[id] = request
        self._listener.receive(revisions.acknowledgement(id, agreed), id)
        for member in self._members.values():
            if member.state == "up":
                self._listen_to(member, id, request)

    def cancel(self, id: Id) -> None:
        self._listens.pop(id, None)

    def renew(self, member: Member) -> None:
        """Repeats all of the client's settings to a server that has just come up."""
        if self._initialized:
            member.tell(self._initialized)
        if self._level and member.offers("logging"):
            member.ask(self._level, _ignore)
        for watcher, request in self._watched.values():
            if watcher is member:
                member.ask(request, _ignore)
        for id, listen in list(self._listens.items()):
            self._listen_to(member, id, listen)

    def announce(self, kind: str) -> None:
        """Say that the list of tools, prompts or resources has changed."""
        method = f"notifications/{kind}/list_changed"
        if self._initialized:
            self._listener.receive(revisions.notification(method, {}))
        for id, listen in list(self._listens.items()):
            if part(listen.params, "notifications").get(f"{kind}ListChanged") is True:
                self._listener.receive(revisions.notification(method, {"_meta": {SUBSCRIPTION: id}}), id)

    def _listen_to(self, member: Member, id: Id, request: Request) -> None:
        wanted = part(request.params, "notifications")
        share = _list_changes(wanted)
        for field, key in _NAMED.items():
            owners = [routes.owner(self._members, key, name) for name in items(wanted, field, str)]
            own = [rest for owner, rest in owners if owner is member]
            if own:
                share[field] = own
        if share:
            member.ask(request.members | {"params": request.params | {"notifications": share}}, _ignore, id)


def _list_changes(wanted: Object) -> Object:
    fields = (f"{kind}ListChanged" for kind in LIST_CHANGES.values())
    return {field: True for field in fields if wanted.get(field) is True}


def _ignore(reply: Object) -> None:
    pass
