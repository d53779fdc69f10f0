"""A policy once it has been read."""

from pathlib import Path

from msgspec import Struct

from policies.actions.declaration import Declaration
from policies.call import FindingKind, Kind, Treatment, Verdict
from policies.matching.comparisons import Comparison
from policies.matching.globs import PathGlob


class Match(Struct, frozen=True):
    """Keys are ANDed and the values of a key ORed. An empty key was left out. Strings are regexes."""

    name: str  # how facts refer to it
    method: tuple[str, ...] = ()
    server: tuple[str, ...] = ()
    tool: tuple[str, ...] = ()
    principal: tuple[str, ...] = ()
    task: tuple[str, ...] = ()
    did: tuple[str, ...] = ()
    args: tuple[Comparison, ...] = ()
    session: tuple[str, ...] = ()
    flag: tuple[str, ...] = ()
    effect: tuple[Kind, ...] = ()
    path: tuple[PathGlob, ...] = ()
    host: tuple[str, ...] = ()
    to: tuple[str, ...] = ()
    command: tuple[str, ...] = ()

    @property
    def tests_call(self) -> bool:
        return any((self.method, self.server, self.tool, self.principal, self.task, self.did, self.args))


class Rule(Struct, frozen=True):
    id: str
    verdict: Verdict
    when: tuple[Match, ...]
    unless: tuple[Match, ...] = ()  # its own, and the exceptions made to it
    reason: str = ""
    fixed: bool = False  # guards the gateway itself: no policy narrows it


class NamedMatch(Struct, frozen=True):
    """An entry of `matches`, read both ways: a pattern reaches further where it refuses."""

    permitting: tuple[Match, ...]
    restricting: tuple[Match, ...]


class FindingRule(Struct, frozen=True):
    """An entry of `findings`."""

    when: NamedMatch
    treatments: dict[FindingKind, Treatment]
    exempt: frozenset[str]  # fingerprints


class AspFile(Struct, frozen=True):
    path: Path
    text: str


class Rulebook(Struct, frozen=True):
    """A policy file together with all that it extends."""

    default: Verdict = "deny"
    rules: dict[str, Rule] = {}
    matches: dict[str, NamedMatch] = {}
    tools: tuple[tuple[str, Declaration], ...] = ()  # by pattern; the first that matches applies
    asp: tuple[AspFile, ...] = ()
    findings: tuple[FindingRule, ...] = ()

    def every_match(self) -> list[Match]:
        named = [match for m in self.matches.values() for match in (*m.permitting, *m.restricting)]
        ruled = [match for rule in self.rules.values() for match in (*rule.when, *rule.unless)]
        return list({match.name: match for match in (*(named if self.asp else ()), *ruled)}.values())
