"""What a client has settled with a server, and so must be said again to one that takes its place."""

from typing import NamedTuple

from gatewright.gateway.mcp.replies import is_stateless
from gatewright.gateway.mcp.strict_json import Object

MAX_SUBSCRIPTIONS = 1024

_INITIALIZED = "notifications/initialized"
_IDENTITY = tuple(
    f"io.modelcontextprotocol/{name}" for name in ("protocolVersion", "clientCapabilities", "clientInfo")
)


class Step(NamedTuple):
    method: str
    params: Object


class Setup:
    METHODS = ("initialize", "tools/list", "logging/setLevel", "resources/subscribe", "resources/unsubscribe")

    def __init__(self) -> None:
        self.has_tools = False
        self._agreed: dict[str, Object] = {}
        self._subscriptions: dict[str, Object] = {}
        self._stateless: Object = {}

    def agreed(self, method: str, params: Object) -> None:
        """A request of one of the `METHODS` has succeeded."""
        uri = str(params.get("uri"))
        if method == "tools/list":
            self.has_tools = True
        elif method == "resources/unsubscribe":
            self._subscriptions.pop(uri, None)
        elif method != "resources/subscribe":
            self._agreed[method] = params
        elif len(self._subscriptions) < MAX_SUBSCRIPTIONS:
            self._subscriptions[uri] = {"uri": params.get("uri")}

    def told(self, method: str) -> None:
        if method == _INITIALIZED:
            self._agreed[method] = {}

    def speak_like(self, params: Object) -> None:
        """With no handshake, each request says who is asking."""
        if is_stateless(params):
            self._stateless = {
                "_meta": {key: params["_meta"][key] for key in _IDENTITY if key in params["_meta"]}
            }

    def steps(self) -> list[Step]:
        if "initialize" not in self._agreed:
            return [Step("tools/list", self._stateless)] if self._stateless or self.has_tools else []
        order = ("initialize", _INITIALIZED, "logging/setLevel")
        return [
            *(Step(method, self._agreed[method]) for method in order if method in self._agreed),
            *(Step("resources/subscribe", params) for params in self._subscriptions.values()),
            Step("tools/list", {}),
        ]
