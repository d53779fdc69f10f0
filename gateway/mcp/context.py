"""What the traffic has shown about a server, and the `Call` that a request amounts to in that light."""

from urllib.parse import unquote, urlsplit

from gatewright.gateway.mcp import retries
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.mcp.table import Table
from gatewright.policies import Call

MAX_TOOLS = 16_384
MAX_ROOTS = 256
MAX_ROOT_URI = 16_384


class ServerContext:
    """Tools and roots are added and never withdrawn: a peer may still act on what it heard earlier."""

    def __init__(self, server: str, folders: tuple[str, ...]) -> None:
        self._server = server
        self._given = self._folders = folders
        self._tools: Table[str, Object] = Table(MAX_TOOLS)
        self._listing: frozenset[str] = frozenset()
        self._roots: Table[str, str] = Table(MAX_ROOTS)

    def call(self, request: Request) -> Call:
        params = request.params
        if request.method == "tools/call":
            tool, arguments = params["name"], params.get("arguments") or {}
            definition = self._tools.get(tool)
            return Call(
                request.method,
                self._server,
                tool,
                arguments,
                definition,
                self._folders,
                listing=self._listing,
            )
        # A retry is the same action as the request that it repeats.
        apart = ("_meta", *retries.MEMBERS) if request.method in retries.METHODS else ("_meta",)
        arguments = {key: value for key, value in params.items() if key not in apart}
        return Call(request.method, self._server, None, arguments, None, self._folders)

    def learn_tools(self, page: Object) -> None:
        for tool in _objects(page.get("tools")):
            if type(name := tool.get("name")) is str:
                self._tools.put(name, tool, len(encode(tool)))
        self._listing = frozenset(tool["name"] for tool in self._tools.values())

    def learn_roots(self, *results: object) -> None:
        """Take the roots from any of the client's results that list some."""
        for result in _objects(list(results)):
            for root in _objects(result.get("roots")):
                if folder := _folder(root.get("uri")):
                    self._roots.put(folder, folder, len(folder))
        self._folders = tuple(dict.fromkeys([*self._given, *self._roots.values()]))


def _objects(array: object) -> list[Object]:
    return [item for item in array if type(item) is dict] if type(array) is list else []


def _folder(uri: object) -> str | None:
    if type(uri) is not str or len(uri) > MAX_ROOT_URI:
        return None
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    path = unquote(parts.path)
    local = parts.scheme == "file" and parts.netloc.lower() in ("", "localhost")
    return path if local and path.startswith("/") and "\0" not in path else None
