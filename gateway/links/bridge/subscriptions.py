"""Emulates `subscriptions/listen` for a server that sends all notifications to its one client."""

from collections.abc import Callable

from gatewright.gateway.links import Listener
from gatewright.gateway.mcp import revisions
from gatewright.gateway.mcp.messages import Id, Request
from gatewright.gateway.mcp.revisions import LIST_CHANGES, SUBSCRIPTION, part, with_meta
from gatewright.gateway.mcp.strict_json import Object

_URIS = "resourceSubscriptions"


class Subscriptions:
    def __init__(
        self, listener: Listener, send_request: Callable[[str, Object], None], capabilities: Object
    ) -> None:
        self._listener = listener
        self._send_request = send_request
        self._capabilities = capabilities
        self._filters: dict[Id, Object] = {}

    def open(self, id: Id, wanted: Object) -> None:
        """Starts a subscription to what the client wants and the server offers, and acknowledges it."""
        agreed: Object = {}
        for kind in LIST_CHANGES.values():
            key = f"{kind}ListChanged"
            if wanted.get(key) is True and part(self._capabilities, kind).get("listChanged"):
                agreed[key] = True
        uris = revisions.items(wanted, _URIS, str)
        if uris and part(self._capabilities, "resources").get("subscribe"):
            agreed[_URIS] = uris
        watched = self._subscribed_uris()
        self._filters[id] = agreed
        self._listener.receive(revisions.acknowledgement(id, agreed), id)
        for uri in sorted(self._subscribed_uris() - watched):
            self._send_request("resources/subscribe", {"uri": uri})

    def cancel(self, id: Id) -> None:
        agreed = self._filters.pop(id, None)
        if agreed:
            for uri in sorted(set(agreed.get(_URIS, ())) - self._subscribed_uris()):
                self._send_request("resources/unsubscribe", {"uri": uri})

    def publish(self, notification: Request) -> None:
        """Sends a notification to each subscription that covers it."""
        for id, agreed in list(self._filters.items()):
            if _covers(agreed, notification):
                params = with_meta(notification.params, {SUBSCRIPTION: id})
                self._listener.receive(revisions.notification(notification.method, params), id)

    def _subscribed_uris(self) -> set[str]:
        return {uri for agreed in self._filters.values() for uri in agreed.get(_URIS, ())}


def _covers(agreed: Object, notification: Request) -> bool:
    kind = LIST_CHANGES.get(notification.method)
    if kind:
        return f"{kind}ListChanged" in agreed
    uri = notification.params.get("uri")
    if type(uri) is not str:
        return False
    # An update may be about a part of what was subscribed to.
    return any(
        uri == watched or uri.startswith(watched.rstrip("/") + "/") for watched in agreed.get(_URIS, ())
    )
