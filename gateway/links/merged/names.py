"""What the client calls one server's tools, prompts, resources and tasks.

A public name depends on nothing but the server's name and the thing's own. A prefix never holds `__`
or ends in `_`, so the first `__` ends it; and only a name that had to be altered ends in a digest.
"""

import hashlib
import re

from gatewright.gateway.mcp.revisions import items, part
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.mcp.table import Table

MAX_LENGTH = 64
"""With letters, digits, `_` and `-` only: what the strictest model APIs accept as a tool's name."""
MAX_PREFIX = 32
MAX_REMEMBERED = 16384
RELATED_TASK = "io.modelcontextprotocol/related-task"

_SEPARATOR = "__"
_SCHEME = "mcp://"
_PLAIN_PREFIX = re.compile(r"[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]+")
_DIGEST = re.compile(r"--[0-9a-f]{12}\Z")


def split_name(public: object) -> tuple[str, str]:
    """Splits a public name or task id into the server's prefix and the rest."""
    if type(public) is not str or _SEPARATOR not in public:
        return "", ""
    prefix, _, rest = public.partition(_SEPARATOR)
    return prefix, rest


def split_uri(public: str) -> tuple[str, str]:
    if not public.startswith(_SCHEME):
        return "", public
    prefix, _, rest = public.removeprefix(_SCHEME).partition("/")
    return prefix, rest


class Names:
    """Maps one server's own names to the public ones, and back."""

    def __init__(self, server: str) -> None:
        self.prefix = _fit(server, _PLAIN_PREFIX, MAX_PREFIX)
        self._altered: Table[str, str] = Table(MAX_REMEMBERED, 4 << 20)
        self._uris: Table[str, bool] = Table(MAX_REMEMBERED, 4 << 20)

    def name(self, own: str) -> str | None:
        """The public name of a tool or prompt. None if two of the server's names share a digest."""
        fitted = _fit(own, _PLAIN_NAME, MAX_LENGTH - len(self.prefix) - len(_SEPARATOR))
        if fitted != own:
            if self._altered.get(fitted) not in (None, own):
                return None
            self._altered.put(fitted, own, len(own))
        return self.prefix + _SEPARATOR + fitted

    def own_name(self, rest: str) -> str | None:
        """The server's own name for `rest`. None for an altered name that has not been listed yet."""
        if _DIGEST.search(rest):
            return self._altered.get(rest)
        return rest

    def uri(self, own: str) -> str:
        """The public URI of a resource. It only adds a prefix, so that a template still expands correctly."""
        self._uris.put(own, True, len(own))
        return f"{_SCHEME}{self.prefix}/{own}"

    def has_mentioned(self, uri: str) -> bool:
        return self._uris.get(uri) is not None

    def publish_entry(self, key: str, entry: Object) -> bool:
        """Rename an entry of the listing `key` in place, and say whether it can be listed."""
        if key in ("tools", "prompts"):
            own = entry.get("name")
            entry["name"] = self.name(own) if type(own) is str else None
            return entry["name"] is not None
        if key == "tasks":
            return self._publish_task(entry)
        if key == "resources":
            return self._publish_uri(entry)
        return self._publish_uri(entry, "uriTemplate")

    def publish(self, method: str, body: Object) -> None:
        """Rename, in place, what a result or a server's parameters refer to."""
        self._publish_task(part(part(body, "_meta"), RELATED_TASK))
        if method.startswith(("tasks/", "notifications/tasks")) or body.get("resultType") == "task":
            self._publish_task(body)
            self._publish_content(part(body, "result"))
        if method == "notifications/resources/updated":
            self._publish_uri(body)
        elif method in ("tools/call", "prompts/get", "resources/read", "tasks/result"):
            self._publish_task(part(body, "task"))
            self._publish_content(body)

    def restore(self, body: Object) -> None:
        """Give the task that a client's message refers to its own id again."""
        related = part(part(body, "_meta"), RELATED_TASK)
        prefix, own = split_name(related.get("taskId"))
        if prefix == self.prefix:
            related["taskId"] = own

    def _publish_content(self, result: Object) -> None:
        for contents in items(result, "contents", dict):
            self._publish_uri(contents)
        messages = items(result, "messages", dict)
        for block in items(result, "content", dict) + [part(message, "content") for message in messages]:
            if block.get("type") == "resource":
                self._publish_uri(part(block, "resource"))
            elif block.get("type") == "resource_link" and type(own := block.get("uri")) is str:
                public = self.uri(own)
                if not own.startswith(("https://", "http://")):  # which a client may fetch by itself
                    block["uri"] = public

    def _publish_uri(self, holder: Object, key: str = "uri") -> bool:
        if type(holder.get(key)) is not str:
            return False
        holder[key] = self.uri(holder[key])
        return True

    def _publish_task(self, holder: Object) -> bool:
        if type(holder.get("taskId")) is not str:
            return False
        holder["taskId"] = self.prefix + _SEPARATOR + holder["taskId"]
        return True


def _fit(name: str, plain: re.Pattern[str], room: int) -> str:
    """`name` if it is plain and fits in `room`. Otherwise a plain, shortened form that ends in its digest."""
    if len(name) <= room and plain.fullmatch(name) and not _DIGEST.search(name):
        return name
    digest = "--" + hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:12]
    return re.sub("[^A-Za-z0-9-]+", "_", name).strip("_")[: room - len(digest)] + digest
