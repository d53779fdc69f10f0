"""The package registries and git remotes of a project, and what a request to one of them would do."""

import re
from typing import Literal, NamedTuple
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.doors.egress.calls import plain_path, read
from gatewright.gateway.doors.egress.hosts import Target
from gatewright.gateway.doors.egress.messages import Request
from gatewright.policies import Call

ASK_SECONDS = 60.0

Use = Literal["fetch", "push", "publish"]

_GIT_PATH = r"(?:\.git)?/(?:info/refs|git-upload-pack|git-receive-pack|HEAD|(?:objects|info/lfs)/\w[\w/.-]*)"
# Queries that are sent as a POST. `npm install` makes one unasked.
_QUERIES = ("/-/npm/v1/security/advisories/bulk", "/-/npm/v1/security/audits/quick")
_GIT_QUERIES = ("/git-upload-pack", "/info/lfs/objects/batch", "/info/lfs/locks/verify")
_PACKET_LENGTH = re.compile(rb"[0-9a-f]{4}")
_KEEPS_REF = re.compile(rb"shallow |[0-9a-f]{40,64} (?!0{40})[0-9a-f]{40,64} ")


class SshRemote(Struct, frozen=True):
    command: str  # the user's ssh, as a shell reads it
    destination: str  # [user@]host
    port: int | None
    path: str


class Source(Struct, frozen=True):
    """A registry, or one repository. Its credential is used for nothing else on its host."""

    kind: Literal["registry", "git"]
    scheme: str
    target: Target
    path: str  # with no final slash
    authorization: bytes = b""
    ssh: SshRemote | None = None

    def __repr__(self) -> str:
        return f"Source({self.scheme}://{self.target}{self.path})"

    def holds(self, request: Request, target: Target) -> bool:
        """Servers differ in how they read a path, so it must lie within, as sent and as normalised."""
        if (request.scheme, target) != (self.scheme, self.target):
            return False
        spelt = request.path.partition(b"?")[0].decode("latin-1")
        if self.kind == "git":
            pattern = re.escape(self.path.removesuffix(".git")) + _GIT_PATH
            return bool(re.fullmatch(pattern, spelt)) and "/." not in spelt[len(self.path) :]
        is_within = f"{plain_path(spelt)}/".startswith(f"{unquote(self.path)}/")
        return is_within and f"{spelt}/".startswith(f"{self.path}/")


class Route(NamedTuple):
    source: Source
    use: Use

    def call(self, request: Request, plain: Call) -> Call:
        """What the gate is shown in place of the `plain` call."""
        if self.use == "fetch":  # some queries are sent as a POST
            return replace(plain, tool="http:fetch", is_projects=True)
        if self.use == "push":  # a pack is compressed, so searching it would only take time
            commands = request.body.partition(b"0000PACK")[0]
            return replace(read(replace(request, body=commands), plain.server).call, is_projects=True)
        return plain


class ProjectNetwork(Struct, frozen=True):
    """With one, a door asks about other hosts, where it would otherwise refuse them."""

    folder: str
    sources: tuple[Source, ...] = ()
    credential_settings: tuple[tuple[str, str], ...] = ()  # git's, as they were at the start
    ask_seconds: float = ASK_SECONDS

    def route(self, request: Request, target: Target) -> Route | None:
        holding = [source for source in self.sources if source.holds(request, target)]
        if not holding:
            return None
        source = max(holding, key=lambda each: (each.kind == "git", bool(each.authorization), len(each.path)))
        return Route(source, _use(source, request))


def _use(source: Source, request: Request) -> Use:
    path = request.path.decode("latin-1")
    if request.opens_websocket:
        return "publish"
    if request.method in ("GET", "HEAD") and not request.body:
        return "fetch"
    if source.kind == "registry":
        is_query = request.method == "POST" and path.removeprefix(source.path) in _QUERIES
        return "fetch" if is_query else "publish"
    if request.method == "POST" and path.endswith(_GIT_QUERIES) and "?" not in path:
        return "fetch"
    if request.method == "POST" and path.endswith("/git-receive-pack") and _keeps_every_ref(request.body):
        return "push"
    if request.method == "PUT" and "/info/lfs/objects/" in path.partition("?")[0]:
        return "push"
    return "publish"


def _keeps_every_ref(push: bytes) -> bool:
    """Whether the commands that open a push can be read, and none of them deletes a branch or a tag."""
    at = 0
    while _PACKET_LENGTH.match(push, at):
        length = int(push[at : at + 4], 16)
        if length == 0:
            return True
        if not _KEEPS_REF.match(push, at + 4, at + length):
            return False
        at += length
    return False
