"""`subscriptions/listen`, on top of a server that tells its one client everything."""

from collections.abc import Callable

from gatewright.gateway.links import Listener
from gatewright.gateway.mcp import revisions
from gatewright.gateway.mcp.messages import Id, Request
from gatewright.gateway.mcp.revisions import LIST_CHANGES, SUBSCRIPTION, part, with_meta
from gatewright.gateway.mcp.strict_json import Object

_URIS = "resourceSubscriptions"


class Subscriptions:
    def __init__(self, listener: Listener, tell: Callable[[str, Object], None], capabilities: Object) -> None:
        self._listener, self._tell, self._capabilities = listener, tell, capabilities
        self._filters: dict[Id, Object] = {}

    def open(self, id: Id, wanted: Object) -> None:
        agreed: Object = {
            f"{kind}ListChanged": True
            for kind in LIST_CHANGES.values()
            if wanted.get(f"{kind}ListChanged") is True and part(self._capabilities, kind).get("listChanged")
        }
        uris = revisions.items(wanted, _URIS, str)
        if uris and part(self._capabilities, "resources").get("subscribe"):
            agreed[_URIS] = uris
        watched = self._watched()
        self._filters[id] = agreed
        self._listener.receive(revisions.acknowledgement(id, agreed), id)
        for uri in sorted(self._watched() - watched):
            self._tell("resources/subscribe", {"uri": uri})

    def cancel(self, id: Id) -> None:
        if agreed := self._filters.pop(id, None):
            for uri in sorted(set(agreed.get(_URIS, ())) - self._watched()):
                self._tell("resources/unsubscribe", {"uri": uri})

    def publish(self, notice: Request) -> None:
        for id, agreed in list(self._filters.items()):
            if _covers(agreed, notice):
                params = with_meta(notice.params, {SUBSCRIPTION: id})
                self._listener.receive(revisions.notification(notice.method, params), id)

    def _watched(self) -> set[str]:
        return {uri for agreed in self._filters.values() for uri in agreed.get(_URIS, ())}


def _covers(agreed: Object, notice: Request) -> bool:
    if kind := LIST_CHANGES.get(notice.method):
        return f"{kind}ListChanged" in agreed
    uri = notice.params.get("uri")
    # An update may be about a part of what was subscribed to.
    return type(uri) is str and any(
        uri == watched or uri.startswith(watched.rstrip("/") + "/") for watched in agreed.get(_URIS, ())
    )
