"""A match: the conditions that a rule, an exception or a limit puts on a call."""

from msgspec import Struct

from gatewright.policies.call import Kind
from gatewright.policies.matching.comparisons import Comparison
from gatewright.policies.matching.globs import PathGlob


class Match(Struct, frozen=True):
    """Keys are ANDed and the values of a key ORed. An empty key was left out. Strings are regexes."""

    name: str  # how facts refer to it
    method: tuple[str, ...] = ()
    server: tuple[str, ...] = ()
    tool: tuple[str, ...] = ()
    principal: tuple[str, ...] = ()
    task: tuple[str, ...] = ()
    did: tuple[str, ...] = ()
    claim: tuple[str, ...] = ()
    args: tuple[Comparison, ...] = ()
    session: tuple[str, ...] = ()
    flag: tuple[str, ...] = ()
    effect: tuple[Kind, ...] = ()
    path: tuple[PathGlob, ...] = ()
    host: tuple[str, ...] = ()
    to: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    table: tuple[str, ...] = ()

    @property
    def tests_call(self) -> bool:
        caller = (self.principal, self.claim, self.task, self.did)
        return any((self.method, self.server, self.tool, *caller, self.args))
