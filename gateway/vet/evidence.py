"""The raw record of what a server did while it ran."""

from typing import NamedTuple

from msgspec import Struct

from gatewright.gateway.mcp.strict_json import Object
from gatewright.sandbox import Event


class Request(NamedTuple):
    host: str
    port: int
    text: str  # all that was sent


class Step(Struct):
    """A stretch of time: start-up, the calls to one tool, the exit."""

    name: str
    claims: frozenset[str] = frozenset()
    tool: Object | None = None
    calls: list[Object] = []
    results: list[object] = []
    worked: bool = False  # some call was answered with no error
    said: str = ""  # on its standard output
    logged: str = ""  # on its standard error
    events: list[Event] = []
    requests: list[Request] = []
    decoys_read: list[str] = []  # by their access times
    fault: str | None = None


class Evidence(Struct):
    server: str
    steps: list[Step] = []
    revisions: list[str] = []  # one for each era that it speaks
    listings: list[list[list[Object]]] = []  # for each era, its tools before the calls and after
    others: list[object] = []  # definitions that are no tools

    @property
    def tools(self) -> list[Object]:
        return [tool for era in self.listings for listing in era for tool in listing]
